"""`kgen explain`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from kgen.cli.console import wants_colour, write
from kgen.findings import KgenError
from kgen.words import nearest


def explain(
    topic: Annotated[
        str, typer.Argument(metavar="[CODE]", help="A finding's code, or its area and a slash. By default, list them.")
    ] = "",
) -> None:
    """Give a finding's cause, an example and the fix.

    Example: kgen explain schema/unknown-field
    """
    write(_explain_code(topic, wants_colour(sys.stdout)))


def _explain_code(code: str, colour: bool) -> str:
    from kgen.explanations import explanations
    from kgen.report.explanation import codes_as_text, explanation_as_text

    known = explanations()
    if code in known:
        return explanation_as_text(known[code], colour=colour)
    if area := [each for each in known.values() if not code or each.code.startswith(f"{code.rstrip('/')}/")]:
        return codes_as_text(area, colour=colour)
    by_name = {each.partition("/")[2]: each for each in known}  # the area may be wrong, or left out
    match = by_name.get(code.rpartition("/")[2]) or nearest(code, known) or by_name.get(nearest(code, by_name) or "")
    help = f"did you mean {match}?" if match else "run `kgen explain` for the list of codes"
    raise KgenError(f"there is no finding with the code {code}", help)
