"""Keeps a trial's command and its searched values as they were typed.

Three things rewrite them on the way to the process, in this order:
1. Katib pastes each value into the Job's JSON text, unescaped.
2. For most collectors, Katib joins command and args with spaces and hands them to a shell.
3. The kubelet turns `$$` into `$`, and `$(NAME)` into a variable's value.
"""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence

from kgen.core.objects import Json
from kgen.systems.katib.trials import placeholder

TRIAL_FACTS = ("trialSpec.Name", "trialSpec.Namespace")
_REFERENCE = re.compile(r"\$\{trialParameters\.([^{}]+)\}|\$\(([A-Za-z_][A-Za-z0-9_]*)\)")
_PLAIN = re.compile(r"[\w.,:/@%+= -]*")
# What sh would take for its own syntax, or run in place of the program of that name.
_SHELL_WORD = re.compile(
    "case|coproc|do|done|echo|elif|else|esac|eval|exec|exit|fi|for|function|if|in|kill|printf|select|set|test|then|"
    "time|until|while"
)


def pasteable(value: str) -> str:
    """What to give Katib so that the container gets `value`. A value without \\, ", $ or a line break is unchanged."""
    escaped = json.dumps(value.replace("$", "$$"), ensure_ascii=False)[1:-1]
    return escaped.replace("{trialParameters", "\\u007btrialParameters")


class Words:
    """Spells the words of one trial's command."""

    def __init__(self, values: Mapping[str, Sequence[str]], variables: Collection[str]) -> None:
        self._variables = variables  # of the container: `$(NAME)` stands for one of these, and is otherwise text
        # A value that might end a quotation reaches the shell in a variable.
        awkward = [name for name, choices in sorted(values.items()) if not all(map(_PLAIN.fullmatch, choices))]
        self._carriers = {name: f"KGEN_PARAMETER_{index}" for index, name in enumerate(awkward)}
        self.env: dict[str, Json] = {}  # the carriers that were used

    def direct(self, word: str) -> str:
        """For a command that no shell sees."""
        return "".join(match[0] if match else _doubled(text) for text, match in self._pieces(word))

    def quoted(self, word: str) -> str:
        """As one word of a shell's command."""
        if not any(match for _, match in self._pieces(word)):
            return _doubled(shlex.quote(word))
        inside = "".join(
            self._in_quotes(match) if match else _doubled(text).replace("'", "'\\''")
            for text, match in self._pieces(word)
        )
        return f"'{inside}'".removeprefix("''")

    def script(self, words: Sequence[str]) -> str:
        """One shell command, after which Katib can add its own."""
        script = " ".join(map(self.quoted, words))
        return f"(exec {script})" if _SHELL_WORD.fullmatch(words[0]) or "=" in words[0] else script

    def _in_quotes(self, match: re.Match[str]) -> str:
        parameter, variable = match.groups()
        if parameter in self._carriers:
            variable = self._carriers[parameter]
            self.env[variable] = {"name": variable, "value": placeholder(parameter)}
        return f"'\"$${variable}\"'" if variable else match[0]

    def _pieces(self, word: str) -> Iterator[tuple[str, re.Match[str] | None]]:
        start = 0
        for match in _REFERENCE.finditer(word):
            if match[1] or match[2] in self._variables:
                yield word[start : match.start()], None
                yield match[0], match
                start = match.end()
        yield word[start:], None


def _doubled(text: str) -> str:
    return text.replace("$", "$$")
