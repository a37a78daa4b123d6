"""What `kgen explain` says of a path, for a terminal."""

from __future__ import annotations

from kgen.engine.explain.answer import Answer
from kgen.output.emit import emit
from kgen.report.terminal import paint, printable

_PLACES = 20


def answer_as_text(answer: Answer, environment: str, *, colour: bool = False) -> str:
    lines = [answer.meaning]
    if answer.value is not None:
        lines += emit([{"value": answer.value}]).splitlines()
    for text, at in answer.places[:_PLACES]:
        lines.append(f"{text} at {at}")
        if excerpt := at.text.strip():
            lines.append(f" | {excerpt}")
    if len(answer.places) > _PLACES:
        lines.append(f"and {len(answer.places) - _PLACES:,} more")
    title = paint(answer.title, "bold", colour=colour) + (printable(f" in {environment}") if environment else "")
    return "".join(f"{line}\n" for line in (title, *(f"  {printable(line)}" for line in lines)))
