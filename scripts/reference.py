"""docs/reference.md, from the schema of kgen.yaml."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from kgen.model.schema import schema_text

Schema = dict[str, Any]
_INTRODUCTION = """\
# Reference: every key of kgen.yaml

Generated from the models by `python -m scripts.generate`. [The format](format.md) explains how the keys work together,
and `kgen explain PATH` prints one key's meaning with its value.
"""


def reference_text() -> str:
    schema = json.loads(schema_text())
    definitions = {"Top level": schema} | schema["definitions"]
    order = ["Top level"]
    lines = [_INTRODUCTION]
    for name in order:  # it grows as sections are met, so each comes after the first that refers to it
        section = definitions[name]
        lines += [f"## {_title(name)}\n", f"{section['description']}\n", "| key | value | meaning |", "|---|---|---|"]
        for key, field in section["properties"].items():
            default = f" Default: `{json.dumps(field['default'])}`." if field.get("default") not in (None, "") else ""
            meaning = (field["description"] + default).replace("|", "\\|")
            lines.append(f"| `{key}` | {' or '.join(dict.fromkeys(_shapes(field, order)))} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


def _title(name: str) -> str:
    return name.removesuffix("Fields")


def _shapes(field: Schema, order: list[str]) -> Iterator[str]:
    kind = field.get("type", [None])[0]
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        order += [] if name in order else [name]
        yield f"[{_title(name)}](#{_title(name).lower()})"
    elif "anyOf" in field or "allOf" in field:
        for each in field.get("anyOf") or field["allOf"]:
            yield from _shapes(each, order)
    elif "enum" in field:
        yield from (f"`{value}`" for value in field["enum"] if value is not None)
    elif kind in ("array", "object"):
        inner = field.get("items") or field.get("additionalProperties")
        shapes = list(_shapes(inner, order)) if isinstance(inner, dict) else []
        of = f" of ({' or '.join(shapes)})" if len(shapes) > 1 else f" of {shapes[0]}" if shapes else ""
        yield ("list" if kind == "array" else "map") + of
    else:
        yield {"string": "text", None: "any value"}.get(kind, str(kind))
