"""One request to an API server, with its retries and its time limit."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from kgen.core.findings import KgenError
from kgen.core.objects import Json, text
from kgen.credentials.masking import masked

CONNECTIONS = 8
_ATTEMPTS = 4
_FIRST_PAUSE = 0.1
_PASSING = (429, 500, 502, 503, 504)
_HELP = {
    401: "the credentials have expired or are not this cluster's: log in again",
    403: "give the account get and list on it",
    429: "the server is overloaded: try again later",
}


class Refused(KgenError):
    """The server answered, with an error."""

    def __init__(self, what: str, status: int, reason: str, body: Json) -> None:
        self.status = status
        self.detail = text(body, "message")
        self.body = body  # Kubernetes' Status
        detail = f": {self.detail}" if self.detail and self.detail != reason else ""
        super().__init__(
            f"cannot {what}: {status} {reason}{detail}", _HELP.get(status, "check the API server's health")
        )


class Transport:
    """The library's connection pool and credentials, without its models, whose decoding is slow."""

    def __init__(self, configuration: Any, timeout: float) -> None:
        from kubernetes.client.rest import RESTClientObject

        self.server: str = configuration.host
        self._configuration = configuration
        self._timeout = timeout
        configuration.connection_pool_maxsize = CONNECTIONS
        try:
            self._pool = RESTClientObject(configuration).pool_manager
        except Exception as cause:  # urllib3 has no one type for a bad proxy, and quotes any part of its URL
            message = f"cannot connect to {self.server}: the proxy's URL cannot be used"
            raise KgenError(message, "write http://HOST:PORT in the kubeconfig's proxy-url, or HTTPS_PROXY") from cause

    def close(self) -> None:
        self._pool.clear()

    def get(
        self, what: str, path: str, query: Mapping[str, Any] | None = None, accept: str = "", retry: bool = True
    ) -> Json:
        """`what` completes "cannot ..." in a failure's message."""
        headers = {"Accept": f"{accept},application/json".lstrip(",")}
        return self._request(what, "GET", path, query or {}, headers, None, _PASSING if retry else ())

    def dry_apply(self, what: str, path: str, body: Json, manager: str) -> Json:
        """The only request that is not a GET. A 500 is how the server refuses an unknown field, so it is final."""
        query = {"dryRun": "All", "fieldManager": manager, "force": "true", "fieldValidation": "Strict"}
        headers = {"Accept": "application/json", "Content-Type": "application/apply-patch+yaml"}
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        return self._request(what, "PATCH", path, query, headers, content, (429, 502, 503, 504))

    def _request(
        self,
        what: str,
        method: str,
        path: str,
        query: Mapping[str, Any],
        headers: dict[str, str],
        content: bytes | None,
        passing: tuple[int, ...],
    ) -> Json:
        from urllib3 import exceptions

        url = f"{self.server}{path}?{urlencode({key: value for key, value in query.items() if value})}".rstrip("?")
        deadline, attempt = time.monotonic() + self._timeout, 0
        while True:
            pause, attempt = _FIRST_PAUSE * 2**attempt, attempt + 1
            failure: KgenError
            try:
                response, data = self._send(method, url, headers, content, deadline)
            except (exceptions.HTTPError, OSError, ValueError) as cause:
                failure = self._unreachable(what, cause)
                if isinstance(cause, exceptions.SSLError | ValueError):
                    raise failure from cause
            else:
                body = _decoded(data)
                if response.status < 300 and body is not None:
                    return body
                if response.status < 300:
                    help = "check that the kubeconfig's server is a Kubernetes API server"
                    raise KgenError(f"cannot {what}: the reply of {self.server} is not a JSON object", help)
                tokens = (value.rpartition(" ")[2] for value in self._credentials().values())
                said = {"message": masked(text(body, "message"), tokens)}  # a proxy may repeat what it refuses
                failure = Refused(what, response.status, response.reason or "", (body or {}) | said)
                if response.status not in passing:
                    raise failure
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, float(asked))
            if attempt >= _ATTEMPTS or time.monotonic() + pause >= deadline:
                raise failure
            time.sleep(pause)

    def _send(
        self, method: str, url: str, headers: dict[str, str], content: bytes | None, deadline: float
    ) -> tuple[Any, bytes]:
        """A socket's timeout starts again with each byte, so the deadline is also checked between reads."""
        response = self._pool.request(
            method,
            url,
            body=content,
            headers=headers | {"User-Agent": "kgen", "Accept-Encoding": "gzip"} | self._credentials(),
            timeout=max(deadline - time.monotonic(), 0.001),
            retries=False,
            preload_content=False,
        )
        chunks = []
        while chunk := response.read1(1 << 20, decode_content=True):
            chunks.append(chunk)
            if time.monotonic() > deadline:
                response.close()
                raise TimeoutError
        response.release_conn()
        return response, b"".join(chunks)

    def _credentials(self) -> dict[str, str]:
        """As headers. They are asked for each time, as a token may expire."""
        settings = self._configuration.auth_settings().values()
        return {each["key"]: each["value"].strip() for each in settings if each["value"]}

    def _unreachable(self, what: str, cause: Exception) -> KgenError:
        from urllib3 import exceptions

        if isinstance(cause, exceptions.NewConnectionError):
            reason = f"cannot connect to {self.server} ({getattr(cause.__cause__, 'strerror', None) or cause})"
        elif isinstance(cause, exceptions.TimeoutError | TimeoutError):
            reason = f"timed out after {self._timeout:g} s waiting for {self.server}"
        elif type(cause) is ValueError:  # http.client would quote the header
            reason = "the token has characters that a header cannot hold"
        else:
            reason = f"the connection to {self.server} failed ({cause})"
        return KgenError(f"cannot {what}: {reason}", "check the network, and that kubectl reaches the cluster")


def _decoded(data: bytes) -> Json | None:
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None
