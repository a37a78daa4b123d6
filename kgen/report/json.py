"""Findings for programs."""

from __future__ import annotations

import json
from collections.abc import Sequence

from kgen.core.findings import Finding
from kgen.core.objects import Json


def findings_as_json(findings: Sequence[Finding]) -> str:
    return json.dumps({"findings": [finding_record(finding) for finding in findings]}, indent=2) + "\n"


def finding_record(finding: Finding) -> Json:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help,
        "file": finding.location.file,
        "line": finding.location.line,
        "column": finding.location.column,
        "path": finding.location.path,
        "notes": [{"message": text, "file": at.file, "line": at.line} for text, at in finding.notes],
    }
