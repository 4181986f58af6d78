"""The solver for several inputs."""
