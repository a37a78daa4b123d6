"""Kubernetes' probes."""

from typing import Annotated, Any, Literal

from kgen.model.base import Mistake, ReadBy, Section, Shorthand, optional, required
from kgen.model.types import Count, Positive
from kgen.source.scalars import typed


def _port(value: Any) -> int | str:
    port = typed(value)
    if type(port) not in (int, str):
        raise Mistake("expected a port", "write its number or its name")
    return port if isinstance(port, int) else str(port)


PortReference = Annotated[Any, ReadBy(_port, {"type": ["integer", "string"]})]


class Header(Section):
    """An HTTP header."""

    name: str = required("Its name.")
    value: str = required("Its value.")


class SocketCheck(Section):
    """Open a TCP connection."""

    port: PortReference = optional("The port. By default the one that the container serves.")
    host: str | None = optional("The host. By default the pod.")


class HttpCheck(SocketCheck):
    """Send a GET request."""

    path: str | None = optional("The path.")
    scheme: Literal["HTTP", "HTTPS"] | None = optional("HTTP by default.")
    http_headers: tuple[Header, ...] = optional("Headers to send.", ())


class CommandCheck(Section):
    """Run a command in the container."""

    command: tuple[str, ...] = required("The command and its arguments.")


class GrpcCheck(Section):
    """Call gRPC's health service."""

    port: Positive = required("The port.")
    service: str | None = optional("The service to ask about.")


class ProbeFields(Section):
    """Kubernetes' probe."""

    http_get: HttpCheck | None = optional("Send a GET request.")
    tcp_socket: SocketCheck | None = optional("Open a TCP connection.")
    exec: CommandCheck | None = optional("Run a command.")
    grpc: GrpcCheck | None = optional("Call gRPC's health service.")
    initial_delay_seconds: Count | None = optional("The wait before the first try.")
    period_seconds: Count | None = optional("The time between tries.")
    timeout_seconds: Count | None = optional("How long a try may take.")
    success_threshold: Count | None = optional("Successes in a row that count as healthy.")
    failure_threshold: Count | None = optional("Failures in a row that count as unhealthy.")
    termination_grace_period_seconds: Positive | None = optional("The time to stop after a failure.")


Probe = Annotated[
    ProbeFields, Shorthand(lambda v: {"httpGet": {"path": v}} if isinstance(v, str) else v, {"type": "string"})
]


class Probes(Section):
    """Health checks: each is a path to GET, or Kubernetes' probe."""

    readiness: Probe | None = optional("Whether it takes requests.")
    liveness: Probe | None = optional("Whether to restart it.")
    startup: Probe | None = optional("Whether it has finished starting.")
