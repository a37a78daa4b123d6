"""`namespaces` and `manifests`: objects that kgen carries rather than derives."""

from __future__ import annotations

from pathlib import Path

from kgen import names
from kgen.findings import Invalid, KeyPath, Problem, error, warning
from kgen.rendering.context import Context
from kgen.source.files import display
from kgen.source.manifests import manifest_files, read_manifests


def render_namespaces(ctx: Context) -> None:
    for key, entry in ctx.config.namespaces.items():
        obj = ctx.make("v1", "Namespace", entry, ("namespaces", key), {})
        if names.is_subdomain(obj.name) and not names.is_dns_label(obj.name):
            message = f"{obj.name!r} is not a valid name for a namespace"
            help = f"use at most 63 lower-case letters, digits and -, such as {names.as_dns_label(obj.name)}"
            ctx.problems.append(error("input/invalid-name", obj.at("metadata", "name"), message, help))
        obj.keep = True
        ctx.objects.append(obj)


def include_manifests(ctx: Context) -> None:
    """A folder that holds the environment does not bring in kgen's own input and output."""
    own = {layer.path.resolve() for layer in ctx.source.layers}
    rendered = ctx.source.environment.folder.resolve() / "rendered"
    for index, written in enumerate(ctx.config.manifests):
        at = ("manifests", index)
        files = manifest_files(ctx.source.resolve(written, at))
        if not files:
            message, help = f"{written} has no manifests", "manifests end in .yaml, .yml or .json"
            ctx.problems.append(warning("input/not-an-object", at, message, help))
        for file in files:
            if file in own or file.is_relative_to(rendered):
                continue
            own.add(file)
            try:
                objects, problems = read_manifests(ctx.source.read(file, at), display(file))
            except Invalid as invalid:
                objects, problems = [], list(invalid.problems)
            ctx.problems += problems
            if not objects and not problems and (len(files) == 1 or file.stem == "kustomization"):
                ctx.problems.append(_nothing_in(file, at))
            for obj in objects:
                obj.keep = (obj.group, obj.kind) == ("", "Namespace")
                if obj.name:
                    ctx.objects.append(obj)
                else:
                    message, help = (
                        f"this {obj.kind} has no name",
                        "add metadata.name: a sync cannot follow generateName",
                    )
                    ctx.problems.append(error("input/missing-key", obj.at("metadata"), message, help))


def _nothing_in(file: Path, at: KeyPath) -> Problem:
    message, help = (
        f"{display(file)} holds no Kubernetes object",
        "check that the file is whole, or take it off the list",
    )
    if file.stem == "kustomization":
        message = f"{display(file)} is not built, so its resources, patches and namespace have no effect"
        help = "save what `kustomize build` prints, and list that file instead"
    return warning("input/not-an-object", at, message, help)
