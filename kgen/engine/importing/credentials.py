"""The input without its credentials. A container reads each from a Secret instead; any other leaves a marked gap."""

from __future__ import annotations

import json
import re
import shlex

from kgen.core import names
from kgen.core.findings import At, KeyPath, Location, Problem, warning
from kgen.core.objects import Json, Object, dig, entries, sequence, text
from kgen.credentials import LEFT_OUT
from kgen.credentials.masking import spliced
from kgen.credentials.text import Span
from kgen.credentials.values import Held, held_in
from kgen.engine.importing.cleaning import where
from kgen.engine.importing.draft import Draft, free_key
from kgen.engine.importing.importer import importers

_Keys = dict[tuple[str, str], dict[tuple[str, str], str]]  # by Secret, then by a variable's name and value


def leave_out_of_objects(objects: list[Object], problems: list[Problem]) -> None:
    keys: _Keys = {}
    for obj in objects:
        if found := [held for held in held_in(obj.body) if held.spans]:
            _leave_out(obj, found, _Secret(obj, keys, problems))


def _leave_out(obj: Object, found: list[Held], secret: _Secret) -> None:
    obj.body = json.loads(json.dumps(obj.body))  # it shares its parts with the input, and aliases with one another
    literal = sum((each.literal_variables for each in importers()), ("",))
    for held in found:
        holder, key = dig(obj.body, *held.path[:-1]), held.path[-1]
        is_variable = held.path[-3::2] == ("env", "value") and _is_container(held.path[:-3])
        if is_variable and text(holder, "name") not in literal and "$(" not in held.text:
            del holder["value"]
            holder |= secret.variable(holder["name"], held.text, held.path, f"the value of {holder['name']}")
        elif held.path[-2:-1] in (("args",), ("command",)) and _is_container(held.path[:-2]):
            holder[key] = secret.word(held)
        else:
            holder[key] = _with_gaps(held)
    for container in {held.path[:-3] for held in found if held.path[-3:-2] == ("env",)} | secret.containers:
        _put_first(obj, (*container, "env"), secret.name)


def leave_out_of_scripts(draft: Draft) -> None:
    """Out of the values that scripts gave the draft, and out of the scripts' copies."""
    for held in held_in({key: draft.data[key] for key in draft.scripted}):
        dig(draft.data, *held.path[:-1])[held.path[-1]] = _with_gaps(held)
    for path, content in draft.files.items():
        for held in (each for each in held_in([content]) if each.spans):
            draft.files[path] = _with_gaps(held)
            help = f"replace {LEFT_OUT} there: read it from os.environ, and give the step that variable under `secrets`"
            draft.problems.append(_left_out(Location(""), f"a credential was not copied to {path}", help))


def _with_gaps(held: Held) -> str:
    return spliced(held.text, held.spans, lambda _: LEFT_OUT)


def _left_out(at: At, message: str, help: str) -> Problem:
    return warning("import/credential-left-out", at, message, help)


def _is_container(path: KeyPath) -> bool:
    """One of Kubernetes', which takes valueFrom and expands $(NAME)."""
    return path[-2:-1] in (("containers",), ("initContainers",)) or any(
        path[-len(end) :] == end for each in importers() for end in each.containers
    )


class _Secret:
    """The Secret that an object's containers now read, and that the user must create."""

    def __init__(self, obj: Object, keys: _Keys, problems: list[Problem]) -> None:
        self.name = names.as_dns_label(f"{obj.name[:50]}-credentials")
        self.containers: set[KeyPath] = set()  # those that got a new variable
        self._obj, self._problems = obj, problems
        self._keys = keys.setdefault((obj.namespace, self.name), {})  # objects of two kinds may have one name

    def variable(self, name: str, value: str, path: KeyPath, what: str) -> Json:
        key = self._keys.setdefault((name, value), free_key(re.sub(r"[^\w.-]", "_", name), self._keys.values()))
        namespace = f" -n {shlex.quote(self._obj.namespace)}" if self._obj.namespace else ""
        message = f"a credential was not copied, and is now read from the Secret {self.name}: {what}"
        command = f"kubectl create secret generic {self.name}{namespace} --from-literal={key}=<value>"
        help = f"before you sync, give that Secret the key {key}: by a SealedSecret, an ExternalSecret, or `{command}`"
        self._problems.append(_left_out(where(self._obj, *path)._replace(text=""), message, help))
        return {"name": name, "valueFrom": {"secretKeyRef": {"name": self.name, "key": key}}}

    def word(self, held: Held) -> str:
        """An argument that refers to new variables of its container."""
        container = dig(self._obj.body, *held.path[:-2])
        variables = container["env"] = sequence(container, "env")
        self.containers.add(held.path[:-2])

        def refer(span: Span) -> str:
            what = f"the value of {span.name}" if span.name else "a part of an argument"
            what = "what stands before the @ of an address" if span.in_address and not span.name else what
            wanted = re.sub(r"[^A-Z0-9]+", "_", span.name.upper()).strip("_") or "CREDENTIAL"
            # A variable of the option's own name, such as HF_TOKEN or API_KEY, could mean something to the program.
            name = free_key(f"ARG_{wanted}", {text(variable, "name") for variable in variables})
            variables.append(self.variable(name, held.of(span), held.path, what))
            return f"$({name})"

        return spliced(held.text, held.spans, refer)


def _put_first(obj: Object, path: KeyPath, secret: str) -> None:
    """Variables that come first get the short key `secrets`. Each keeps its line of the input."""
    variables = sequence(obj.body, *path)
    first = [index for index, each in entries(variables) if text(each, "valueFrom", "secretKeyRef", "name") == secret]
    order = [*first, *(index for index in range(len(variables)) if index not in first)]
    obj.origins = obj.origins | {(*path, new): obj.at(*path, old).path for new, old in enumerate(order)}
    variables[:] = [variables[index] for index in order]
