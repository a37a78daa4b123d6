"""From the model to objects and files: pure functions, one package a system."""
