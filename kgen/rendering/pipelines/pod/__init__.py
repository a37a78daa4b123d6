"""Programs that run inside a step's pod, on Python 3.8 or later, with the standard library alone.

Their text is part of every step and so of every version's name: any edit but a comment's renames users' versions.
"""

from __future__ import annotations

import os
import re
from functools import cache

_REMARK = re.compile(r'^ *(?:#.*|""".*""")?\n|  # .*', re.MULTILINE)


@cache
def program(name: str) -> str:
    """A program's text without blank lines, comments and one-line docstrings, indented by one space a level."""
    with open(os.path.join(os.path.dirname(__file__), f"{name}.py"), encoding="utf-8") as file:
        return _REMARK.sub("", file.read()).replace("    ", " ")
