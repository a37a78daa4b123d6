"""`python`: a function, run by the programs in `pod`."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from kgen.findings import Invalid, Place, Problem, error, warning
from kgen.model.pipelines import Step
from kgen.objects import compact
from kgen.quantity import Quantity
from kgen.rendering.pipelines.files import Files
from kgen.rendering.pipelines.packages import StepPackages, torch
from kgen.rendering.pipelines.packages.requirements import Reader, normalised
from kgen.rendering.pipelines.pod import program
from kgen.rendering.pipelines.steps import Body, Kind
from kgen.rendering.pipelines.text import encode, encode_json, is_inert, stand_in
from kgen.rendering.pipelines.wiring import ANY, FILE, Port, Ports, Wire, definitions
from kgen.words import counted, suggest

ARGUMENT_BYTES = 128 * 1024  # Linux's MAX_ARG_STRLEN
_REST_OF_CONTAINER = 1024  # its image, resources and keys
_NEARLY = 96 * 1024
_PYTHON_IMAGE = re.compile(r"(?:.*/)?python:(3\.\d{1,2})(?!\d)")
_STOCK_IMAGE = re.compile(r"(?:(?:docker\.io/)?library/)?python(?:[:@].*)?")


class PythonStep(Kind):
    packages: StepPackages

    def __init__(self, step: Step, at: Place, files: Files) -> None:
        super().__init__(step, at, files)
        place = at / "python"
        relative, _, self.name = (step.python or "").rpartition(":")
        if not relative or not self.name.isidentifier():
            message, help = f"{step.python} does not name a function", "write FILE:FUNCTION, such as steps.py:train"
            raise Invalid(error("pipeline/unknown-function", place, message, help))
        self.path = files.path(relative, place)
        file = files.python(self.path, place)
        if self.name not in file.definitions:
            help = suggest(self.name, file.definitions, "define it there with def")
            raise Invalid(
                error("pipeline/unknown-function", place, f"{relative} defines no function {self.name}", help)
            )
        self.function = file.function(self.name)
        self.defined, self.takes_any = self.function.at, self.function.takes_any
        inputs = {name: Port(ANY, required) for name, required in self.function.arguments.items()}
        self.ports = Ports(inputs, dict.fromkeys(step.outputs, Port(ANY)))
        self.problems += self._function_problems()
        if step.command:
            self.refuse("command", "kgen runs the function", "remove it, or remove python")

    def read_packages(
        self, image: str, architectures: tuple[str, ...], disk: Quantity | None, *, has_gpu: bool
    ) -> None:
        """Set `packages`, which `body` needs."""
        step, reader = self.step, Reader(self.files.text)
        for index, url in enumerate(step.index_urls):
            reader.source("--index-url", url, self.at / "indexUrls" / index)
        for index, url in enumerate(step.find_links):
            reader.source("--find-links", url, self.at / "findLinks" / index)
        if step.requirements:
            at = self.at / "requirements"
            reader.file(str(self.files.path(step.requirements, at)), at)
        if step.packages:
            at = self.at / "packages"
            folder = str(self.files.path(".", at))
            for index, line in enumerate(step.packages):
                reader.line(line, at / index, folder)
        version = _PYTHON_IMAGE.match(image)
        written = reader.result(self.at)._replace(
            torch=step.torch,
            architectures=architectures,
            python=version[1] if version else "",
            disk=disk,
        )
        self.packages = torch.for_cpu(written) if step.torch else written
        self.problems += [*reader.problems, *torch.problems(written, has_gpu=has_gpu), *self._import_problems(image)]
        if version and int(version[1][2:]) < 8:
            message, help = f"a step needs Python 3.8 or later, and {image} has {version[1]}", "use a later image"
            self.problems.append(error("pipeline/python-too-old", self.at / "image", message, help))

    def body(self, wires: dict[str, Wire], values: dict[str, tuple[str, str]]) -> Body:
        step, outputs = self.step, list(self.ports.outputs)
        files = [name for name, wire in wires.items() if wire.kind == FILE]
        likes = {name: _floats(wire.value) for name, wire in wires.items()}
        likes |= {n: 0.0 for n, wire in wires.items() if wire.kind == "NUMBER_DOUBLE" or n in self.function.floats}
        fragile = {name: value for name, value in step.env.items() if not is_inert(value)}
        exact = {name: wire.value for name, wire in wires.items() if wire.is_stand_in or _has_order(wire.value)}
        plan = {
            "module": self.files.module_name(self.path),
            "function": self.name,
            "files": files,
            "outputs": outputs,
            "positional": self.function.positional,
            "like": compact(likes),
            "standIns": {name: [stand_in(value), value] for name, value in exact.items()},
            "values": {key: [outputs.index(name), kind == "STRING"] for key, (name, kind) in values.items()},
            "mounts": [volume.mount_path.rstrip("/") + "/" for volume in step.volumes.values()],
            "env": fragile,
            "args": list(step.args),
        }
        args = ["{{$}}", encode_json(compact(plan)), encode(self.function.source)]
        args += [f"{{{{$.inputs.artifacts['{name}'].path}}}}" for name in files]
        args += [f"{{{{$.outputs.artifacts['{name}'].path}}}}" for name in outputs]
        command = ["python3", "-uc", program("run")]
        if self.packages.requirements:
            install = compact(
                {"pip": [*torch.first_pip_calls(self.packages), self.packages.pip_call()], "env": fragile}
            )
            command = ["python3", "-uc", program("install"), encode_json(install), "python", *command[1:]]
        words = (*command, *args, *step.env, *step.env.values())
        self.problems += self._size_problems(_REST_OF_CONTAINER + sum(map(_json_size, words)))
        return Body(
            definitions({name: wire.kind for name, wire in wires.items()}),
            definitions(dict.fromkeys(outputs, FILE) | {key: kind for key, (_, kind) in values.items()}),
            command,
            args,
            {name: value for name, value in step.env.items() if name not in fragile},
        )

    def _function_problems(self) -> Iterator[Problem]:
        if self.function.is_component:
            message = f"{self.name} is a component of the KFP SDK, which cannot be called as a function"
            help = "remove its decorator, or compile it and name that file with component:"
            yield error("pipeline/unknown-function", self.at / "python", message, help, ("it is", self.function.at))
        returns, wanted = self.function.returns, len(self.step.outputs)
        if wanted and returns and (returns == {0} or (wanted > 1 and wanted not in returns)):
            gives = "nothing" if returns == {0} else counted(max(returns), "value")
            message = f"the step has {counted(wanted, 'output')}, but {self.name} returns {gives}"
            help = "name one output for each value that it returns"
            note = ("the function is", self.function.at)
            yield error("pipeline/wrong-outputs", self.at / "outputs", message, help, note)
        for name, at in self.function.undefined:
            message = f"{name} is not defined in the step's pod"
            help = "define or import it in this file, outside the __main__ block; Kale's names are left behind"
            yield warning("pipeline/undefined-name", at, message, help)

    def _import_problems(self, image: str) -> Iterator[Problem]:
        installed = {requirement.name for requirement in self.packages.requirements}
        for module, at in self.function.imports:
            if module in sys.stdlib_module_names or normalised(module) in installed:
                continue
            relative = module.startswith(".")
            if found := (f"the module {module}" if relative else self.files.neighbour(self.path, module)):
                # An image of the user's own may have the repository's code in it.
                say = error if relative or _STOCK_IMAGE.fullmatch(image) else warning
                message = f"{found} is in the repository, and a step takes along only code from its own file"
                help = "move the code into this file, or install it: as one of packages, or in the image"
                yield say("pipeline/imports-local-file", at, message, help)

    def _size_problems(self, size: int) -> Iterator[Problem]:
        if size >= _NEARLY:
            say = error if size >= ARGUMENT_BYTES else warning
            limit = f"the limit of one command-line argument is {ARGUMENT_BYTES >> 10} KiB"
            message = f"the step takes along {size >> 10} KiB, and {limit}"
            help = "move data and large helpers into a package, the image or a volume"
            yield say("pipeline/source-too-large", self.at / "python", message, help)


@lru_cache(maxsize=64)  # every step repeats kgen's own programs
def _json_size(word: str) -> int:
    """KFP's driver gets the whole container as one argument, in Go's JSON, which takes six bytes for <, > and &."""
    data = json.dumps(word, ensure_ascii=False).encode(errors="replace")
    return len(data) + 5 * sum(map(data.count, b"<>&")) + len(", ")


def _has_order(value: Any) -> bool:
    """Whether it has a map of several keys, whose order KFP does not keep."""
    if isinstance(value, dict):
        return len(value) > 1 or any(map(_has_order, value.values()))
    return isinstance(value, list) and any(map(_has_order, value))


def _floats(value: Any) -> Any:
    """Where a value has floats: 0.0 in their places, and nothing for a part that has none."""
    if isinstance(value, dict):
        return compact({key: _floats(item) for key, item in value.items()}) or None
    if isinstance(value, list):
        likes = [_floats(item) for item in value]
        while len(likes) > 1 and likes[-1] == likes[-2]:
            likes.pop()  # the last one goes for all that follow
        return None if likes in ([], [None]) else likes
    return 0.0 if isinstance(value, float) else None
