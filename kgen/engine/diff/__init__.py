"""What differs between a render and a cluster or a git ref, and what that means.

`compare.compare` takes two object bodies; `run.diff` takes a whole Build.
"""
