"""Whether a name says that its value is a credential, and whether the value is one or only stands for one."""

from __future__ import annotations

import re
from functools import lru_cache

from kgen.credentials import HIDDEN, LEFT_OUT

# The last word of a name that may hold one.
NOUNS = "password|passwd|passphrase|pass|pwd|token|secret|key|credentials?|authorization|auth|signature|sig|pat"
# Keys that hand on their holder's name: `token: {value: ...}`.
WRAPPERS = ("value", "default", "defaultValue", "constant", "runtimeValue")
_NAME = rf"(.*?)({NOUNS})(?:_?\d+|_(?:value|base|b64|base64|prod|dev|staging|test|read|write))?"
# What the words before the noun make of it.
_MODELS_TOKEN = (
    r"(?:.*_)?(?:[be]o[sdt]|pad|unk|sep|cls|mask|stop|start|end|special|image|video|audio|first|last|next|page|per"
    r"|max|min|num|placeholder|initializer|instance|class|think|prefix|suffix"
    r"|\w*mount_service_account)_"
)
_OTHER_PASS = r"(?:.*_)?(?:first|second|single|one|two|multi|forward|backward|low|high|band)_"
_SECRETS_NAME = r".*(?:pull|tls|ssl|certs?|certificate|ca|existing|k8s|kube|kubernetes|credentials?|creds|config)_?"
_SHARED_SECRET = r".*(?:client|consumer|api|app|jwt|oauth|session|cookie|signing|shared|hmac)_?"
_PRIVATE_KEY = (
    r".*(?:api|access|secret|private|account|license|master|admin|encryption|signing|subscription|auth|openai)_?"
)
_OPEN_KEY = r".*(?:public|pub|cache|idempotency|partition|sort|primary|routing|object|label|topology|kms|host)_?"

# As Kubernetes, a shell, Python, a template or a manual spells one. A word of a command may be only its start.
_REFERENCE = (
    r"\$\([^)]*\)?|\$\{[^}]*\}?|\$[A-Z_][A-Z0-9_]*|\$[a-z][A-Za-z_.:-]*|\$\d|`[a-z]+(?: .*`)?"
    r"|\{\{[^}]*\}\}|\{[\w.\[\]()']*\}|%(?:\(\w+\))?[sv]|<[^<>\n]*>\W?"
)
_STAND_IN = rf"{_REFERENCE}|ENC\[\S*|(?:vault|ref\+\w+|secretref|op):\S*|(?i:placeholder|\*+|\.+|x{{3,}})|\s*"
_SETTING = (
    r"(?i:true|false|yes|no|on|off|null|none|nil|empty|dummy|fake|unused|auto|default|enabled|disabled|required"
    r"|optional|not[-_ ]?(?:needed|used|set)|your[-_ ].*|redacted|str|bool|int|[01~|>-]|[|>][-+])"
)
_PLACE = r"[~.]*/[a-z_.-]+(?:/[\w.-]*)*|[\w./-]+\.(?:json|ya?ml|txt|pem|key|crt|p12|env)|[a-z][\w+.-]*://.*"


def is_stand_in(value: str) -> bool:
    """Whether all of it is a reference that something fills in later, ciphertext, or a blank."""
    return value in (HIDDEN, LEFT_OUT) or bool(re.fullmatch(_STAND_IN, value))


def is_literal(value: str) -> bool:
    return (
        not is_stand_in(value)
        and not re.search(r"\$\(\w+\)|\$\{\w|\s\$\w|\{\{|\{[\w.]+[\[(]|\(hidden", value)
        and LEFT_OUT not in value
    )


def is_random(value: str) -> bool:
    """Whether a machine drew it: no one writes so long a run of mixed letters and digits as a name."""
    return bool(re.fullmatch(r"[\w+/=%~.-]{16,}", value, re.ASCII)) and _has_random_run(value)


def _has_random_run(text: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9]{12,}", text) if len(text) >= 12 else ()
    return any(len(re.findall(r"[0-9][A-Za-z]|[a-z][A-Z][^a-z]", run)) >= 2 for run in runs)


def is_credential(name: str, value: str) -> bool:
    """Whether the variable, option, parameter or key `name` has one as its value."""
    if not (noun := _noun(name)) or not is_literal(value) or re.fullmatch(f"{_SETTING}|{_PLACE}", value):
        return False
    if noun == "doubtful":
        return is_random(value)
    return noun == "password" or not re.fullmatch(r"[\d.]{1,7}[a-z]{0,2}|<?[\[|]\w+[\]|]>?", value)


def may_assign_one(text: str) -> bool:
    """Whether it has a name, and for a doubtful name a value, that `is_credential` could take."""
    words = set(re.findall(r"[\w.-]+", text))
    nouns = set(map(_noun, words))
    return bool(nouns - {"", "doubtful"}) or ("doubtful" in nouns and any(map(_has_random_run, words)))


@lru_cache(maxsize=4096)
def _noun(name: str) -> str:
    """`password`, which may be a short number; `token`; `doubtful`, where only the value can tell; or nothing."""
    if len(name) > 100 or not re.search(NOUNS, name.lower()):
        return ""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).lower().strip("_")
    if not (match := re.fullmatch(_NAME, words)):
        return ""
    before, noun = match.groups()
    is_field = name[0].islower()  # in Kubernetes' own fields, `secret` and `secretKey` name a Secret and its entry
    if noun in ("password", "passwd", "passphrase"):
        return "password"
    if noun == "token":
        return "" if re.fullmatch(_MODELS_TOKEN, before) else "token"
    if noun == "secret":
        is_name = re.fullmatch(_SECRETS_NAME, before) or (is_field and not re.fullmatch(_SHARED_SECRET, before))
        return "doubtful" if is_name else "token"
    if noun == "key" and re.fullmatch(_PRIVATE_KEY, before):
        return "doubtful" if name.endswith("ecretKey") and is_field else "token"
    if before[-1:] not in ("", "_") or (noun == "key" and re.fullmatch(_OPEN_KEY, before)):
        return ""  # bypass, monkey, compat
    if noun in ("pass", "pwd"):
        return "" if re.fullmatch(_OTHER_PASS, before) else "token"
    return "doubtful"
