"""Credentials in text: a value, a command, a script, a message, or lines of YAML that need not parse."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from kgen.credentials.words import NOUNS, WRAPPERS, is_credential, is_literal, is_random, may_assign_one

_HINT = re.compile(rf"{NOUNS}|@|bearer|basic|curl|[a-z0-9_-]{{24}}|a[ks]ia|slack")
# The other patterns are compiled when they are first needed.
_ADDRESS = r"://[^\s\"'<>`]+"
_USER = r"://([^\s/?#\"<>`]*)@(?!sha\d+:)"
# A password may have an unescaped / ? or #, as AWS's keys do. A port or a tag after the colon is none.
_USER_UNESCAPED = r"://([\w.%+-]+:(?!\d{1,5}[/?#,;]|[$%{])[^\s@\"'<>`]{1,200})@(?!sha\d+:)(?=[\w\[])"
_USER_WITHOUT_SCHEME = (
    r"(?<![^\s\"'=\[(,])([\w.-]+:(?!//)[^\s/@:\"']{1,200})@(?=tcp\(|[\w-]+(?:\.[\w-]+)*\.[a-z]+[:/]\w)"
)
_PARAMETER = r"[?&;#]([\w.-]{1,60})=([^\s&;#]+)"
_SIGNED = r"(?i:sig|signature|x-\w+-(?:signature|credential)|awsaccesskeyid)"
# Tokens that their issuers made recognisable.
_SHAPES = (
    r"(?<![A-Za-z0-9])(?:hf_[A-Za-z0-9]{30,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}|gl(?:pat|dt|rt)-[\w-]{20,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|ya29\.[\w-]{30,}|xox[abprs]-[\w-]{20,}|pypi-Ag[\w-]{40,}"
    r"|sk-(?:(?:proj|ant|svcacct)-[\w-]{30,}|[A-Za-z0-9]{32,})|[sr]k_live_\w{20,}|nvapi-[\w-]{40,}|dapi[0-9a-f]{32}"
    r"|npm_[A-Za-z0-9]{36}|dckr_pat_[\w-]{20,}|hvs\.[\w-]{24,}|wandb_v1_\w{40,}|AGE-SECRET-KEY-1\w{50,}"
    r"|(?<![_-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}|(?<=hooks\.slack\.com/services/)T\w+/B\w+/\w{20,}"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n)+[\w+/=\s\\:,]{20,}(?:-(?!----END)[\w+/=\s\\:,]*)*"
    r"(?:-----END [A-Z ]*-----)?)"
)
_QUOTED = r"""\\"(?P<escaped>[^"\n]*)\\"|"(?P<double>(?:[^"\\\n]|\\.)*)"?|'(?P<single>[^'\n]*)'?"""
_NAMED = rf"(?<![\w.$-])(?P<name>(?=[\w.-]{{1,100}}(?![\w.-]))[\w.-]*?(?i:{NOUNS})[\w.-]*)"
_OPTION = rf"(?<![\w.-])(?P<name>--?(?=[\w.-]{{1,100}}(?![\w.-]))[\w.-]*?(?i:{NOUNS})[\w.-]*)"
_ITEM = r"[^\s\"',\]}]"
_IN_BRACKETS = r"[^\s\"',\]}][^\n\",\]}]*"
_VARIABLE = r"\b[Nn]ame\\?[\"']?: ?\\?[\"']?(?P<name>[\w.-]{1,100})\\?[\"']?"
_VALUE = r"\\?[\"']?\b[Vv]alue\\?[\"']?: ?"
# Each way to give a name a value. The value is in a lookahead, as it may itself hold the next name.
_ASSIGNMENTS = (
    # NAME=VALUE
    rf"{_NAMED}(?:[\"']\])?(?: = |=)(?!=)(?=(?:{_QUOTED}|(?P<word>[^\s\"';&]{{1,4096}})))",
    # --name VALUE, in a command or in a list
    rf"{_OPTION}(?:\\?[\"']?(?:, *|[ \t]*\n[ \t]*- +)| +(?:\\\n *)?)(?=(?:{_QUOTED}|(?P<bare>(?!-){_ITEM}+)))",
    # name: VALUE, in block style and then in brackets
    rf"(?m:^)[ \t#-]*[\"']?{_NAMED}[\"']?:[ \t]*(?:[ \t]|(?:[|>]-?)?\n[ \t]+(?![\w.\"'/-]+:\s|- ))"
    rf"(?=(?:{_QUOTED}|(?P<rest>[^\s\[{{#].*)))",
    rf"(?<=[{{,\"'\[]) ?{_NAMED}(?:\\?[\"']: ?|: )(?=(?:{_QUOTED}|(?P<bare>(?![\[{{]){_IN_BRACKETS})))",
    # name: {value: VALUE}
    rf"{_NAMED}[\"']?:(?: ?\{{|[ \t]*\n(?:.*\n){{0,2}}?)[ \t\"']*(?:{'|'.join(WRAPPERS)})[\"']?: ?"
    rf"(?=(?:{_QUOTED}|(?P<bare>(?![\[{{]){_IN_BRACKETS})))",
    # Kubernetes' variable: in brackets, in block style, and with its value first
    rf"{_VARIABLE},\s*{_VALUE}(?=(?:{_QUOTED}|(?P<bare>{_IN_BRACKETS})))",
    rf"{_VARIABLE}[ \t]*(?:#.*)?\n\s*{_VALUE}(?=(?:{_QUOTED}|(?P<rest>\S.*)))",
    rf"{_VALUE}(?:{_QUOTED}|(?P<bare>[^\s\"',}}][^\n,}}]{{0,4096}}))(?:,\s*|\n[ \t]*)[\"']?{_VARIABLE}",
)
_HEADER = (
    r"(?:(?i:authorization)[\\\"':= ]{1,6}(?i:basic|token|bearer)|\bBearer|^Basic(?= [\w+/]{8,}=*$)) +([\w+/=.~-]{8,})"
)
_LOGIN = r"\bcurl\b[^\n|;]{0,400}? (?:-u ?|--user[ =])[\"']?[^\s:\"']+:([^\s\"']+)"
# The right-hand side of an assignment in a program, or a type's name.
_CODE = (
    rf"[A-Za-z_][\w.]*[(\[].*|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+\W*|[A-Za-z_]*(?i:{NOUNS})[A-Za-z_]*\W*|[A-Za-z_]+[,)]\W*"
)
_TYPE = r"(?:str|string|bytes|int|bool|Optional|Any)\b.*|[A-Za-z_]+(?: [^ ]+){4,}.*"


class Span(NamedTuple):
    start: int
    end: int
    name: str  # of the variable, option or parameter that it is given to, if any
    in_address: bool = False


@lru_cache(maxsize=1024)  # findings share their lines and their help
def spans(text: str) -> tuple[Span, ...]:
    """Where the credentials are, in order. None overlaps another."""
    if not _HINT.search(text.lower()):
        return ()
    found: list[Span] = []
    for span in sorted((*_in_addresses(text), *_literals(text)), key=lambda each: (each.start, not each.in_address)):
        if not found or span.start >= found[-1].end:
            found.append(span)
        elif span.end > found[-1].end and not found[-1].in_address:
            found[-1] = found[-1]._replace(end=span.end)
    return tuple(found)


def addresses(text: str) -> list[str]:
    """Every word with a scheme, whatever it holds."""
    return re.findall(rf"(?<![\w+.-])[\w+.-]+{_ADDRESS}", text) if "://" in text else []


def is_python(text: str) -> bool:
    return "\n" in text and bool(re.search(r"(?m)^(?:(?:async )?def \w+\(|import \w|from [\w.]+ import )", text))


def _in_addresses(text: str) -> Iterator[Span]:
    if "@" in text:
        for pattern in (_USER, _USER_UNESCAPED, _USER_WITHOUT_SCHEME):
            for match in re.finditer(pattern, text):
                if _is_login(match[1], is_web=text.endswith(("http", "https"), 0, match.start())):
                    yield Span(*match.span(1), "", True)
    for address in re.finditer(_ADDRESS, text) if "=" in text else ():
        for match in re.finditer(_PARAMETER, address[0]):
            name, value = match[1], match[2].rstrip("\\,.)]" if "(" not in match[2] else "\\,.")
            value = value if "{" in value else value.rstrip("}")
            if is_credential(name, value) or (re.fullmatch(_SIGNED, name) and is_literal(value)):
                start = address.start() + match.start(2)
                yield Span(start, start + len(value), name, True)


def _is_login(userinfo: str, *, is_web: bool) -> bool:
    """With no password, it is a user's or a container's name, unless a web server takes a token in that place."""
    user, colon, password = userinfo.partition(":")
    if not is_literal(user) and not is_literal(userinfo.rpartition(":")[2]):
        return False
    if password and is_literal(password) and password != "x-oauth-basic":
        return True
    is_a_name = len(user) < 12 or re.fullmatch(r"(?:[A-Za-z][a-z]*+[._-]?)+\d{0,4}|.*(?:@|%40).*", user)
    return is_web and is_literal(user) and (is_random(user) or not is_a_name or (bool(colon) and not password))


def _literals(text: str) -> Iterator[Span]:
    if re.search(r"[\w-]{20}|PRIVATE KEY|slack", text):
        yield from (Span(*m.span(), "") for m in re.finditer(_SHAPES, text) if len(set(m[0][-16:])) > 4)
    for match in re.finditer(_HEADER, text) if re.search("Bearer|Basic|(?i:authorization)", text) else ():
        if not re.fullmatch("[A-Z]?[a-z.]+|[A-Z_-]+", match[1]):  # as in "Bearer authentication"
            yield Span(*match.span(1), "")
    for match in re.finditer(_LOGIN, text) if "curl" in text else ():
        if is_literal(match[1]):
            yield Span(*match.span(1), "")
    if re.search("[=: ,]", text) and may_assign_one(text):
        in_python = is_python(text)
        for pattern in _ASSIGNMENTS:
            yield from filter(None, (_assigned(match, in_python) for match in re.finditer(pattern, text)))


def _assigned(match: re.Match[str], in_python: bool) -> Span | None:
    name = match["name"]
    form = next(key for key, value in match.groupdict().items() if value is not None and key != "name")
    value = match[form].partition(" #")[0].rstrip() if form in ("rest", "bare") else match[form]
    if in_python and form in ("word", "rest", "bare") and not name.startswith("-") and not is_random(value):
        return None
    is_whole = form == "word" and match.start() == 0 and match.end(form) == len(match.string)
    in_program = not (name.isupper() and " = " not in match[0]) and not name.startswith("-") and not is_whole
    if in_program and re.fullmatch({"word": _CODE, "rest": _TYPE, "bare": f"{_TYPE}|{_CODE}"}.get(form, ""), value):
        return None
    return Span(match.start(form), match.start(form) + len(value), name) if is_credential(name, value) else None
