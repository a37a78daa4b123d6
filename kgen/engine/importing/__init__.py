"""`kgen import`: manifests, a live cluster or a system's own files, back to kgen.yaml.

Each object is first drafted in the short form. The draft is rendered by the real renderer, and whatever then differs
from the input becomes the entry's `patch`. So a draft may be incomplete, but the result is exact.
"""
