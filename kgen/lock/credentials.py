"""A registry's credentials, from where `docker login` keeps them."""

from __future__ import annotations

import json
import os
import re
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any, NamedTuple

from kgen.core.objects import mapping, text
from kgen.core.references import DOCKER_HUB
from kgen.http import Failure

_HUB_KEY = "https://index.docker.io/v1/"
_HUB_HOSTS = ("index.docker.io", "registry-1.docker.io")
_HELPER_SECONDS = 60


class Login(NamedTuple):
    user: str = ""
    password: str = ""
    identity_token: str = ""  # traded for a token, in place of the two above

    @property
    def basic(self) -> dict[str, str]:
        pair = f"{self.user}:{self.password}".encode(errors="replace")
        return {"Authorization": f"Basic {b64encode(pair).decode()}"} if self.user or self.password else {}

    def __repr__(self) -> str:
        return "Login(...)"


def login_for(registry: str) -> Login | None:
    """In Docker's order: the registry's own helper, the general one, then the file itself."""
    path = Path(os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker"), "config.json")
    try:
        config = json.loads(path.read_bytes().strip() or b"{}")
        helper = _entry(config, "credHelpers", registry) or text(config, "credsStore")
        return (_from_helper(str(helper), registry) if helper else None) or _stored(_entry(config, "auths", registry))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError):
        raise Failure(f"{path} cannot be read as Docker's configuration") from None


def _entry(config: Any, section: str, registry: str) -> Any:
    """Keys may be URLs, as Docker Hub's always is."""
    for key, entry in mapping(config, section).items():
        host = key.rpartition("://")[2].partition("/")[0].lower()
        if (DOCKER_HUB if host in _HUB_HOSTS else host) == registry.lower():
            return entry
    return None


def _stored(entry: Any) -> Login | None:
    user, _, password = b64decode(text(entry, "auth")).decode().partition(":")
    login = Login(user or text(entry, "username"), password or text(entry, "password"), text(entry, "identitytoken"))
    return login if any(login) else None


def _from_helper(name: str, registry: str) -> Login | None:
    """What a helper prints is never repeated."""
    program, server = f"docker-credential-{name}", _HUB_KEY if registry == DOCKER_HUB else registry
    if not re.fullmatch(r"[\w.-]+", name):
        raise Failure("Docker's configuration has a credential helper whose name is not valid")
    try:
        done = subprocess.run([program, "get"], input=server.encode(), capture_output=True, timeout=_HELPER_SECONDS)
        if done.returncode and b"credentials not found" in done.stdout + done.stderr:
            return None
        done.check_returncode()
        answer = json.loads(done.stdout)
    except FileNotFoundError:
        raise Failure(f"{program} is not on PATH") from None
    except (OSError, ValueError, subprocess.SubprocessError):
        raise Failure(f"{program} failed") from None
    user, secret = text(answer, "Username"), text(answer, "Secret")
    return (Login(identity_token=secret) if user == "<token>" else Login(user, secret)) if secret else None
