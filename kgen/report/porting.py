"""Images by architectures, as a table."""

from __future__ import annotations

from collections.abc import Sequence

from kgen.engine.check.porting import Status
from kgen.report.terminal import paint, printable

LEGEND = """\
needed: a pod that runs the image can land there. declared: under `images`, or by Katib's release. present, absent: in
the registry, by kgen.lock. MISSING: needed, and not there. not checked: needed, and neither says.
"""


def porting_table(statuses: Sequence[Status], *, colour: bool) -> str:
    architectures = sorted({arch for each in statuses for arch in (*each.needed, *each.declared)})
    architectures = architectures or sorted({arch for each in statuses for arch in each.published or ()})
    rows = [["IMAGE", *architectures]]
    rows += [[printable(each.name), *(_cell(each, arch) for arch in architectures)] for each in statuses]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "".join(line.replace("MISSING", paint("MISSING", "bold", "red", colour=colour)) + "\n" for line in lines)


def _cell(status: Status, arch: str) -> str:
    needed, declared = arch in status.needed, arch in status.declared
    words = ["needed"] * needed + ["declared"] * declared
    if status.published is None:
        words += [] if declared or not needed else ["MISSING" if status.declared else "not checked"]
    elif arch in status.published:
        words.append("present")
    elif words:
        words.append("MISSING" if needed else "absent")
    return ", ".join(words) or "-"
