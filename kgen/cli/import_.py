"""`kgen import`."""

from __future__ import annotations

import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgen.cli.console import say, show_findings
from kgen.core.findings import KgenError, has_errors
from kgen.core.words import counted, listing
from kgen.source import limits
from kgen.source.files import display

if TYPE_CHECKING:
    from kgen.engine.importing.importer import Input
    from kgen.engine.importing.run import Imported

_NOUNS = {
    "namespaces": "namespace",
    "platforms": "platform",
    "cohorts": "cohort",
    "queues": "queue",
    "priorities": "priority",
    "admissionChecks": "admission check",
    "inferenceServices": "service",
    "pipelines": "pipeline",
}


def import_(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write kgen.yaml.")],
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Manifests, folders or Kale scripts; - is standard input."),
    ] = None,
    cluster: Annotated[bool, typer.Option("--cluster", help="Read a live cluster, with get and list alone.")] = False,
    context: Annotated[str | None, typer.Option(help="With --cluster, the kubeconfig context to read.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite files in FOLDER.")] = False,
) -> None:
    """Write a kgen.yaml that renders what you already have.

    Example: helm template ./chart | kgen import - -o environments/prod
    """
    from kgen.build import paused_collector
    from kgen.engine.importing.run import import_environment

    if paths and cluster:
        raise KgenError("import reads paths or a cluster, not both", "leave out one of them")
    if context and not cluster:
        raise KgenError("--context is for a live cluster", "add --cluster")
    with paused_collector():
        result = import_environment(
            _read_cluster(context) if cluster else _read_paths(paths or [], output), output, force=force
        )
    show_findings(result.findings)
    _summarise(result)
    raise typer.Exit(int(has_errors(result.findings)))


def _read_cluster(context: str | None) -> Input:
    from kgen.cluster import connect
    from kgen.engine.importing.live import read_cluster

    with connect(context) as cluster:
        found = read_cluster(cluster)
    for line in found.unread:
        say(f"note: {line}", err=True)
    return found


def _read_paths(paths: list[str], output: Path) -> Input:
    from kgen.engine.importing.inputs import read_paths

    if not paths and sys.stdin.isatty():
        raise KgenError("there is nothing to read", "name files or folders, pipe manifests in, or pass --cluster")
    paths = paths or ["-"]
    return read_paths(paths, output, sys.stdin.buffer.read(limits.FILE_BYTES + 1) if "-" in paths else b"")


def _summarise(result: Imported) -> None:
    parts = [
        counted(len(entries), noun, "priorities" if key == "priorities" else "")
        for key, noun in _NOUNS.items()
        if (entries := result.data.get(key))
    ]
    parts += [f"{counted(result.carried, 'object')} under manifests"] if result.carried else []
    state = "wrote" if result.file in result.written else "unchanged"
    say(f"{state} {display(result.file)}" + (f": {listing(parts)}" if parts else ""))
    others = [path for path in result.written if path != result.file]
    for folder, count in Counter(path.parent for path in others).items():
        files = [display(path) for path in others if path.parent == folder]
        say(f"wrote {listing(files)}" if count <= 2 else f"wrote {count} files in {display(folder)}")
    if result.objects:
        verdict = "the same, but for kgen's labels and sync annotations" if result.is_exact else "they differ"
        say(f"rendered and compared {counted(result.objects, 'object')}: {verdict}")
    first = "correct the errors above, then " if has_errors(result.findings) else ""
    say(f"next: {first}kgen render {shlex.quote(display(result.file.parent))}")
