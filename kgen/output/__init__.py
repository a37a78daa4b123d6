"""From objects to the bytes of `rendered/`, and onto the disk."""
