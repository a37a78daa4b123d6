"""The saved forms that a lock and a requirements file both take."""

from tests.support.encodings import ENCODINGS

SAVED_FORMS = ENCODINGS | {
    "leading-dashes": lambda text: f"---\n{text}".encode(),
    "trailing-blanks": lambda text: text.replace("\n", " \t\n").encode(),
}
