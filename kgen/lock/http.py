"""HTTP with timeouts, retries and limits. httpx drops Authorization on a redirect to another origin."""

from __future__ import annotations

import ipaddress
import json
import os
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx

from kgen.lock import Failure

ATTEMPTS = 4
FIRST_PAUSE = 0.25  # seconds; it doubles
LONGEST_PAUSE = 60
TIMEOUT = 30  # for a connection, and between two bytes
PATIENCE = 300  # for a whole answer
_TRANSIENT = (408, 429, 500, 502, 503, 504)


class Answer(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes
    url: httpx.URL  # after redirects

    def json(self) -> Any:
        """None for anything else."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None

    def failure(self, help: str = "") -> Failure:
        phrase = httpx.codes.get_reason_phrase(self.status)
        return Failure(f"{host_of(self.url)} answered {self.status} {phrase}".rstrip(), help)


class Http:
    """Threads share one."""

    def __init__(self) -> None:
        direct = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))
        try:
            tls = httpx.create_ssl_context()
            tls.load_default_certs()
            if bundle := certificate_bundle():
                tls.load_verify_locations(bundle)
            self._client = httpx.Client(verify=tls, timeout=TIMEOUT, mounts=direct, headers={"User-Agent": "kgen"})
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as cause:
            help = "check HTTPS_PROXY, ALL_PROXY, SSL_CERT_FILE, REQUESTS_CA_BUNDLE and PIP_CERT"
            raise Failure("the proxy or certificate settings cannot be used", help) from cause

    def close(self) -> None:
        self._client.close()

    def request(
        self,
        method: str,
        url: httpx.URL,
        headers: Mapping[str, str] | None = None,
        *,
        form: Mapping[str, str] | None = None,
        limit: int = 8 << 20,
    ) -> Answer:
        """An answer of any status but a transient one, or else Failure. A form is never redirected.

        With a `limit` of 0 the body is not read.
        """
        for attempt in range(ATTEMPTS):
            pause = FIRST_PAUSE * 2**attempt
            try:
                answer = self._once(method, url, headers, form, limit)
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as cause:
                failure, transient = _explain(url, cause)
                if not transient:
                    raise failure from None
            else:
                if answer.status not in _TRANSIENT:
                    return answer
                pause = max(pause, retry_after(answer.headers.get("Retry-After", "")))
                when = f"in {pause:,.0f} seconds" if pause > LONGEST_PAUSE else "later"
                failure = answer.failure(f"try again {when}" + (", or log in" if answer.status == 429 else ""))
            if pause > LONGEST_PAUSE or attempt == ATTEMPTS - 1:
                break
            time.sleep(pause)
        raise failure

    def _once(
        self, method: str, url: httpx.URL, headers: Mapping[str, str] | None, form: Mapping[str, str] | None, limit: int
    ) -> Answer:
        deadline, body = time.monotonic() + PATIENCE, bytearray()
        with self._client.stream(method, url, headers=headers, data=form, follow_redirects=not form) as response:
            for chunk in response.iter_bytes() if limit else ():
                body += chunk
                if len(body) > limit:
                    raise Failure(f"{host_of(response.url)} sent more than the limit of {limit >> 20} MiB")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("too slow")
        return Answer(response.status_code, response.headers, bytes(body), response.url)


def _explain(url: httpx.URL, cause: Exception) -> tuple[Failure, bool]:
    """The failure, and whether it may pass. Only the system's own words are repeated: httpx's can quote a header."""
    host, help = host_of(url), "check the name, the network and the proxy settings"
    if isinstance(cause, httpx.TimeoutException):
        return Failure(f"{host} did not answer in time", help), True
    if isinstance(cause, httpx.ConnectError) and ssl.SSLCertVerificationError.__name__ in _causes(cause):
        return Failure(f"cannot trust {host}: {cause}", "put its authority's certificate in SSL_CERT_FILE"), False
    if isinstance(cause, httpx.NetworkError):
        return Failure(f"cannot reach {host}: {cause}", help), True
    failure = Failure(f"the request to {host} broke off ({type(cause).__name__})", help)
    return failure, isinstance(cause, httpx.RemoteProtocolError | httpx.ProxyError)


def _causes(error: BaseException | None) -> list[str]:
    return [type(error).__name__, *_causes(error.__cause__ or error.__context__)] if error else []


def retry_after(value: str) -> float:
    """The header's seconds, or those until its date."""
    with suppress(ValueError, OverflowError):
        return float(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
    return 0


def certificate_bundle() -> str:
    return next(filter(None, map(os.environ.get, ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE"))), "")


def address(text: str, what: str) -> httpx.URL:
    """`what` names it in a failure, since `text` may hold credentials."""
    with suppress(httpx.InvalidURL, ValueError):
        if (url := httpx.URL(text)).scheme in ("http", "https") and url.host and (url.port or 0) < 1 << 16:
            return url
    raise Failure(f"{what} is not a valid http:// or https:// address")


def host_of(url: httpx.URL) -> str:
    return url.netloc.decode()


def same_origin(one: httpx.URL, other: httpx.URL) -> bool:
    return (one.scheme, one.netloc) == (other.scheme, other.netloc)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
