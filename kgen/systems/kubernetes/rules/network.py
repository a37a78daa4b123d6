"""How a pod resolves names."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_address

from kgen.core import names
from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, entries, sequence, text
from kgen.core.state import DesiredState
from kgen.core.words import suggest
from kgen.core.workloads import Pod
from kgen.engine.check.registry import for_pods
from kgen.engine.check.wording import Fault, shown
from kgen.systems.kubernetes.rules.labels import is_placeholder

_POLICIES = ("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
_NAME_HELP = "use lower-case letters, digits, - and ."


@for_pods("dnsPolicy", "dnsConfig", "hostAliases")
def resolution(pod: Pod, state: DesiredState) -> Iterator[Problem]:
    for path, message, help in (*_dns(pod.spec), *_aliases(pod.spec)):
        yield error("kubernetes/invalid-value", pod.at("spec", *path), message, help)


def _dns(spec: Json) -> Iterator[Fault]:
    policy, servers = text(spec, "dnsPolicy"), sequence(spec, "dnsConfig", "nameservers")
    if policy and policy not in _POLICIES:
        yield ("dnsPolicy",), f"{shown(policy)} is not a dnsPolicy", suggest(policy, _POLICIES)
    elif policy == "None" and not servers:
        yield ("dnsPolicy",), "with the dnsPolicy None the pod has no name server", "add dnsConfig.nameservers"
    if len(servers) > 3:
        yield ("dnsConfig", "nameservers"), f"there are {len(servers)} name servers", "keep at most 3"
    for index, server in enumerate(servers):
        yield from _address(server, ("dnsConfig", "nameservers", index))
    for index, domain in enumerate(sequence(spec, "dnsConfig", "searches")):
        if domain != "." and not _is_host(str(domain).removesuffix(".").replace("_", "a")):
            yield ("dnsConfig", "searches", index), f"{shown(domain)} is not a domain", _NAME_HELP
    for index, option in entries(spec, "dnsConfig", "options"):
        if not option.get("name"):
            yield ("dnsConfig", "options", index), "this option has no name", "add one, such as ndots"


def _aliases(spec: Json) -> Iterator[Fault]:
    for index, alias in entries(spec, "hostAliases"):
        yield from _address(alias.get("ip"), ("hostAliases", index, "ip"))
        for position, host in enumerate(sequence(alias, "hostnames")):
            if not _is_host(str(host)):
                yield ("hostAliases", index, "hostnames", position), f"{shown(host)} is not a host's name", _NAME_HELP


def _is_host(name: str) -> bool:
    return names.is_subdomain(name) or is_placeholder(name)


def _address(written: object, path: KeyPath) -> Iterator[Fault]:
    """Kubernetes takes leading zeros here, and Python does not."""
    try:
        ip_address(".".join(part.lstrip("0") or part[:1] for part in str(written).split(".")))
    except ValueError:
        if not is_placeholder(written):
            yield path, f"{shown(written)} is not an IP address", "write one such as 10.0.0.10"
