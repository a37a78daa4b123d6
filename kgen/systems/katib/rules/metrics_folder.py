"""The empty volume that Katib mounts in a trial's container, on the folder that its collector reads."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath

from kgen.core.findings import KeyPath, Problem, error
from kgen.core.objects import Json, Object, entries, mapping, sequence, text
from kgen.engine.check.wording import only_if
from kgen.systems.katib.trials import Job, collector_kind

_PATH = ("spec", "metricsCollectorSpec", "source", "fileSystemPath")
_VOLUME = "metrics-volume"
_DEFAULT_FILE, _DEFAULT_EVENTS = "/var/log/katib/metrics.log", "/var/log/katib/tfevent"
_INTERPRETER = re.compile(r"python[\d.]*|(?:ba|da|a|z)?sh|Rscript|julia|node|perl|ruby|torchrun")
_SYSTEM = ("/bin", "/lib", "/usr", "/usr/bin", "/usr/lib")
_USUAL_WORKING_FOLDERS = ("/app", "/code", "/src", "/usr/src/app", "/workspace")
_MOVE = "have the trial write its metrics to a folder of their own, such as /var/log/katib, and give that path here"


def check_metrics_folder(obj: Object, job: Job, path: KeyPath) -> Iterator[Problem]:
    """`path` is that of the primary container in the job."""
    file, folder = _read_from(obj)
    if not folder.startswith("/") or folder == "/":
        return
    container, at = mapping(job.body, *path), obj.at(*_PATH, "path")
    mounts = [posixpath.normpath(text(mount, "mountPath")) for _, mount in entries(container, "volumeMounts")]
    mounting = f"Katib mounts an empty volume on {folder} for its collector"
    for index, volume in entries(job.body, *path[:-2], "volumes"):
        if volume.get("name") == _VOLUME:
            place, message = job.at(*path[:-2], "volumes", index), f"Katib adds a volume of its own named {_VOLUME}"
            yield error("katib/metrics-folder-taken", place, message, "rename this one")
    for index, mount in enumerate(mounts):
        if mount in (folder, file):
            place = job.at(*path, "volumeMounts", index, "mountPath")
            message = f"{mounting}, and the trial has a volume at {mount}"
            help = f"mount it elsewhere, or give the collector a folder of its own, such as {folder}/katib"
            yield error("katib/metrics-folder-taken", place, message, help)
    if folder in _SYSTEM:
        yield error("katib/metrics-folder-taken", at, f"{mounting}, which hides the image's own programs", _MOVE)
    deeper = [mount for mount in mounts if _is_in(mount, folder)]
    for program, is_certain in _programs(container, folder):
        if _is_in(program, folder) and not any(_is_in(program, mount) for mount in deeper):
            message = f"{mounting}, which {'hides' if is_certain else 'may hide'} the program {program}"
            yield only_if(is_certain, error("katib/metrics-folder-taken", at, message, _MOVE))
            break


def _read_from(obj: Object) -> tuple[str, str]:
    """The collector's file, if it reads one, and its folder."""
    kind, written = collector_kind(obj), text(obj.body, *_PATH, "path")
    if kind == "TensorFlowEvent" or (kind == "Custom" and text(obj.body, *_PATH, "kind") == "Directory"):
        return "", posixpath.normpath(written or _DEFAULT_EVENTS)
    file = {"StdOut": _DEFAULT_FILE, "File": written or _DEFAULT_FILE, "Custom": written}.get(kind, "")
    return file, posixpath.normpath(posixpath.dirname(file))


def _is_in(path: str, folder: str) -> bool:
    return PurePosixPath(path).is_relative_to(folder)


def _programs(container: Json, folder: str) -> Iterator[tuple[str, bool]]:
    """The files that it runs. One is not certain if an earlier command may make it, or its folder is a guess."""
    working, is_certain = text(container, "workingDir"), True
    words = [str(word) for key in ("command", "args") for word in sequence(container, key)]
    for command in _commands(words) if container.get("command") else ():
        first, *rest = command
        if first == "cd" and rest:
            working = posixpath.join(working, rest[0])
            continue
        files = [first] if "/" in first else []
        if _INTERPRETER.fullmatch(posixpath.basename(first)) and not {"-m", "-c"} & set(rest[:2]):
            files += [word for word in rest if not word.startswith("-")][:1]
        for file in files:
            if (found := posixpath.normpath(posixpath.join(working, file))).startswith("/"):
                yield found, is_certain
            elif folder in _USUAL_WORKING_FOLDERS:
                yield posixpath.join(folder, found), False
        is_certain = False


def _commands(words: list[str]) -> Iterator[list[str]]:
    """The simple commands in a container's words, through any `sh -c`."""
    if len(words) < 3 or not re.fullmatch(r"(.*/)?(ba)?sh -[a-z]*c", " ".join(words[:2])):
        yield words
        return
    lexer = shlex.shlex(words[2], posix=True, punctuation_chars="();&|\n")
    lexer.whitespace, lexer.whitespace_split = " \t", True
    try:
        tokens = list(lexer)
    except ValueError:
        return
    for is_operator, group in groupby(tokens, lambda token: not token.strip("();&|\n")):
        command = [word for word in group if word != "exec"]
        if command and not is_operator:
            yield from _commands(command)
