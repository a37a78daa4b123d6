"""Findings for programs."""

from __future__ import annotations

import json
from collections.abc import Sequence

from kgen.findings import Finding


def findings_as_json(findings: Sequence[Finding]) -> str:
    records = [
        {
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
        for finding in findings
    ]
    return json.dumps({"findings": records}, indent=2) + "\n"
