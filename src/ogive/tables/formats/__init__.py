"""Text, workbooks and arrays."""
