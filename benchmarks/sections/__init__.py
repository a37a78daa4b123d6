"""Each module here is a section of `python -m benchmarks`, named after it and titled by its docstring.

A section has `run(folder, size, runs)`: an empty scratch folder, the fleet's `Size`, and how often to time a command.
"""
