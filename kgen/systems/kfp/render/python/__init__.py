"""Reading a step's Python file without running it."""
