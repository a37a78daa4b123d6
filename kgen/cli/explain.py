"""`kgen explain`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from kgen.cli.console import Environments, wants_colour, write
from kgen.core.findings import Invalid, KgenError
from kgen.core.words import nearest
from kgen.source.discovery import Environment, all_environments, find


def explain(
    topic: Annotated[
        str,
        typer.Argument(
            metavar="CODE|PATH",
            help="A finding's code or area; a key of kgen.yaml; a rendered field, as KIND/NAME.FIELD or FILE:LINE; "
            "or a Knative flag. By default, list the codes.",
        ),
    ] = "",
    environments: Environments = None,
) -> None:
    """Give a finding's cause and fix, a key's meaning and value, or the line that caused a rendered field.

    Example: kgen explain queues.batch.quota env/prod
    """
    colour = wants_colour(sys.stdout)
    text = _explain_code(topic, colour) or _explain_path(topic, environments, colour)
    if not text:
        raise KgenError(f"there is no code, key, rendered field or Knative flag {topic}", _help_for(topic))
    write(text)


def _explain_path(topic: str, environments: list[str] | None, colour: bool) -> str:
    from kgen.build import Build
    from kgen.engine.explain import trace
    from kgen.report.answer import answer_as_text

    texts = []
    found: list[Environment | None] = [*(find(environments) if environments else all_environments())]
    for environment in found or [None]:
        build = Build(environment, check=False) if environment else None
        if build and not build.source:
            raise Invalid(*build.problems)
        if answer := trace(topic, build):
            texts.append(answer_as_text(answer, environment.name if environment else "", colour=colour))
    return "\n".join(texts)


def _explain_code(code: str, colour: bool) -> str:
    from kgen.explanations import explanations
    from kgen.report.explanation import codes_as_text, explanation_as_text

    known = explanations()
    if code in known:
        return explanation_as_text(known[code], colour=colour)
    if area := [each for each in known.values() if not code or each.code.startswith(f"{code.rstrip('/')}/")]:
        return codes_as_text(area, colour=colour)
    return ""


def _help_for(code: str) -> str:
    from kgen.explanations import explanations

    known = explanations()
    by_name = {each.partition("/")[2]: each for each in known}  # the area may be wrong, or left out
    match = by_name.get(code.rpartition("/")[2]) or nearest(code, known) or by_name.get(nearest(code, by_name) or "")
    return f"did you mean {match}?" if match else "run `kgen explain` for the list of codes"
