"""Rewrite the files that are generated from the source: `python -m scripts.generate`. A test keeps them fresh."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from kgen.model.schema import schema_text
from scripts.reference import reference_text
from scripts.rules import rules_text

ROOT = Path(__file__).parent.parent
GENERATED: dict[str, Callable[[], str]] = {
    "schemas/kgen.schema.json": schema_text,
    "docs/reference.md": reference_text,
    "docs/rules.md": rules_text,
}

if __name__ == "__main__":
    for path, text in GENERATED.items():
        (ROOT / path).write_bytes(text().encode())
