"""What kgen does with any system's objects. Nothing here names a system."""
