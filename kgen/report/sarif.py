"""Findings as SARIF 2.1.0, for code scanning services."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from kgen.core.findings import Finding, Location
from kgen.core.objects import Json
from kgen.explanations import explanations

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def findings_as_sarif(findings: Sequence[Finding]) -> str:
    codes = sorted({finding.code for finding in findings})
    run = {
        "tool": {"driver": {"name": "kgen", "version": version("kgen-gitops"), "rules": list(map(_rule, codes))}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, codes.index(finding.code)) for finding in findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(code: str) -> Json:
    if not (explanation := explanations().get(code)):
        return {"id": code}
    fix = f"Fix: {explanation.fix}"
    return {
        "id": code,
        "shortDescription": {"text": explanation.summary},
        "fullDescription": {"text": explanation.cause},
        "help": {"text": fix, "markdown": fix},
    }


def _result(finding: Finding, rule: int) -> Json:
    related = [
        {"id": number, "message": {"text": text}, **_location(at)} for number, (text, at) in enumerate(finding.notes)
    ]
    return {
        "ruleId": finding.code,
        "ruleIndex": rule,
        "level": finding.severity,
        "message": {"text": f"{finding.message}\nhelp: {finding.help}" if finding.help else finding.message},
        "locations": [_location(finding.location)],
        "relatedLocations": related,
    }


def _location(at: Location) -> Json:
    location: Json = {}
    if at.file:
        uri = Path(at.file).as_uri() if os.path.isabs(at.file) else quote(os.fsencode(at.file))
        region = {"startLine": at.line, "startColumn": at.column}
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": region}
    if at.path:
        location["logicalLocations"] = [{"fullyQualifiedName": at.path}]
    return location
