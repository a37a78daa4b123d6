"""Seeded changes to objects, which know nothing of the rules."""

import random
from copy import deepcopy

WORDS = ("", "a", "A_b", "a.b", "a b", "-a", "9a", "x" * 64, "x" * 254, "a/b", "a/b/c", "/a", "../a", "a=b", "é")
AMOUNTS = ("0", "3", "-1", "1500m", "0.5", 0.5, "1n", "3Mi", "64Gi", "1GB", 100)
NUMBERS = (0, 1, 2, -1, 101, 8012, 70000)
ODD = (True, 7, [], {}, None)
NEIGHBOURS = (
    ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Equal"),
    ("NoSchedule", "NoExecute", "PreferNoSchedule"),
    ("Never", "Any", "LowerPriority", "Always", "OnFailure"),
    ("TryNextFlavor", "MayStopSearch", "Borrow", "Preempt"),
    ("h2c", "http", "http1", "grpc"),
    ("TCP", "UDP"),
    ("cpu", "memory", "gpu", "nvidia.com/gpu", "example.com/licence", "hugepages-2Mi", "ephemeral-storage"),
    ("a100", "licences"),
    ("scratch", "models", "keys"),
    ("/scratch", "/scratch/", "/models", "/keys", "/dev", "keys"),
    ("kserve-container", "fetch", "metrics", "queue-proxy"),
    ("MODE", "TOKEN", "PORT", "K_SERVICE"),
    ("kubernetes.io/hostname", "example.com/rack"),
)
FREE_MAPS = ("labels", "annotations", "nodeSelector", "nodeLabels", "matchLabels", "requests", "limits")
QUANTITIES = ("nominalQuota", "borrowingLimit", "lendingLimit", "sizeLimit", "requests", "limits", "fairSharing")


def paths(value, path=()):
    """Of every field. Images are left out: references have rules and tests of their own."""
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in items:
        if (*path, key) not in (("apiVersion",), ("kind",), ("metadata",)) and key != "image":
            yield (*path, key)
        yield from paths(item, (*path, key))


def holder_of(body, path):
    for part in path[:-1]:
        body = body[part]
    return body


def like(rng, value, path):
    """Another value of the same type, more often than not a plausible one."""
    if isinstance(value, bool):
        return not value
    if any(part in QUANTITIES for part in path[-2:]):
        return rng.choice(AMOUNTS)
    return rng.choice(NUMBERS) if isinstance(value, int) else word(rng, value)


def word(rng, value):
    family = next((family for family in NEIGHBOURS if value in family), None)
    return rng.choice(family if family and rng.random() < 0.7 else WORDS)


def change(rng, body, path):
    """Change `body` in place, and say how."""
    holder, key, chance = holder_of(body, path), path[-1], rng.random()
    value = holder[key]
    if isinstance(value, list) and value and chance < 0.6:
        holder[key] = rng.choice((value[::-1], value + deepcopy(value[:1]), []))
    elif isinstance(value, dict | list) or chance < 0.2:
        del holder[key]
        return f"{path} removed"
    elif len(path) > 1 and path[-2] in FREE_MAPS and chance < 0.5:
        holder[name := word(rng, key)] = holder.pop(key)
        return f"{path} renamed {name!r}"
    else:
        holder[key] = like(rng, value, path)
    return f"{path} = {str(holder[key])[:60]!r}"


def mutants(seeds, count, seed, under=()):
    """`count` pairs of a description and a changed object. Larger seeds are drawn more often."""
    rng = random.Random(seed)
    choices = [
        (body, path) for body in seeds for path in paths(body) if path[: len(under)] == under != path or not under
    ]
    for _ in range(count):
        original, path = rng.choice(choices)
        body = deepcopy(original)
        yield f"{body['kind']} {change(rng, body, path)}", body


def misshapen(body):
    """The object with each of its fields in turn replaced by each kind of value."""
    for path in paths(body):
        for value in (*ODD, "text", [[]], [{"name": []}], {"name": {}}):
            changed = deepcopy(body)
            holder_of(changed, path)[path[-1]] = value
            yield changed
