"""How much input kgen takes. Each limit is far above real use, and is stated in docs/limits.md."""

FILE_BYTES = 16 * 2**20
NESTING = 100
ALIAS_VALUES = 1_000_000  # values that aliases may add to one file; 64 characters of text count as one more
EXTENDS_DEPTH = 32
NUMBER_CHARACTERS = 64
