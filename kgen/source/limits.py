"""How much input kgen takes. Each limit is far above real use, and is stated in docs/limits.md."""

FILE_BYTES = 16 * 2**20
SOURCE_BYTES = 2**20  # a step's Python, requirements or component file: these take far longer to read
NESTING = 100
VALUES = 500_000  # in one YAML file, with its aliases expanded; 64 characters of aliased text count as one more
EXTENDS_DEPTH = 32
NUMBER_CHARACTERS = 64
