"""Ways to save a text that must not change what it means."""

from tests.source.test_saved_files import ENCODINGS

SAVED_FORMS = ENCODINGS | {
    "leading-dashes": lambda text: f"---\n{text}".encode(),
    "trailing-blanks": lambda text: text.replace("\n", " \t\n").encode(),
}
