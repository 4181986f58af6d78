"""Reading networks that other libraries have trained."""
