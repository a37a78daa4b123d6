"""An import from start to end."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from kgen.build import Build
from kgen.core.findings import Finding, Invalid, KgenError, Location, error, has_errors, locate, resolve
from kgen.core.objects import Json, compact
from kgen.engine.importing.cleaning import select
from kgen.engine.importing.credentials import leave_out_of_objects, leave_out_of_pipelines
from kgen.engine.importing.draft import Draft, metadata_of
from kgen.engine.importing.exact import make_exact
from kgen.engine.importing.externals import refer_from_pods, refer_from_uris, report_externals
from kgen.engine.importing.inputs import Input
from kgen.engine.importing.nodes import Nodes
from kgen.engine.importing.platforms import draft_flavors, draft_other_nodes
from kgen.engine.importing.saving import save, schema_file
from kgen.engine.importing.spellings import kserve_settings, kueue_settings, to_model_shape
from kgen.engine.importing.text import as_text
from kgen.engine.importing.tracing import traced
from kgen.engine.importing.verifying import compare
from kgen.model.schema import schema_text
from kgen.source.discovery import Environment, config_file
from kgen.source.files import display
from kgen.systems.knative.importing import draft_knative, without_flags_job
from kgen.systems.kserve.importing.services import draft_services
from kgen.systems.kserve.pods.components import is_service
from kgen.systems.kueue.importing.queues import draft_kueue


class Imported(NamedTuple):
    file: Path  # the kgen.yaml
    written: list[Path]  # the files that are new or changed
    data: Json  # what kgen.yaml holds
    objects: int  # how many were imported
    carried: int  # how many of them are under `manifests`
    is_exact: bool  # whether they render as they were
    findings: list[Finding]


def import_environment(found: Input, folder: Path, *, force: bool = False) -> Imported:
    """Write the environment, even if the input has faults. Raises Invalid where there is nothing to import."""
    if os.path.isfile(folder) or folder.suffix in (".yaml", ".yml"):
        raise KgenError(f"{display(folder)} is no folder", "name the environment's folder, such as environments/prod")
    file = config_file(folder) or folder / "kgen.yaml"
    draft = _draft(found, folder)
    if not draft.objects and not draft.data.get("pipelines"):
        message, help = "there is nothing to import", "name Kubernetes manifests, or a script with Kale's @pipeline"
        nothing = [] if has_errors(draft.problems) else [error("import/nothing-found", Location(""), message, help)]
        raise Invalid(*draft.problems, *nothing)
    carried = make_exact(draft)
    if found.kueue_configuration:  # the checks need it: it says which pods and resources Kueue counts
        draft.data["cluster"]["kueue"]["config"] = "kueue-config.yaml"
        draft.files["kueue-config.yaml"] = found.kueue_configuration
    draft.data["cluster"] = compact(draft.data["cluster"])
    written = save(_contents(draft, file), force=force, inputs=found.files)
    build = Build(Environment.at(file))
    inexact = list(compare(draft.objects, [*build.objects, *build.flags]))
    told = {(each.code, locate(each.at, None)) for each in found.problems}  # a carried object is read twice
    checked = [each for each in traced(build, draft.objects) if (each.code, each.at) not in told]
    findings = resolve([*draft.problems, *inexact, *checked], build.source)
    return Imported(file, written, draft.data, len(draft.objects), len(carried), not inexact, findings)


def _draft(found: Input, folder: Path) -> Draft:
    problems = list(found.problems)
    objects, job = without_flags_job(select(found.objects, problems))
    for service in filter(is_service, objects):
        to_model_shape(service)
    leave_out_of_objects(objects, problems)
    draft, nodes = Draft(objects, problems), Nodes(found.nodes)
    draft.data["cluster"] = {
        "context": found.context,
        "kueue": kueue_settings(objects, found.kueue_configuration, problems),
        "kserve": kserve_settings(objects, found.default_mode),
    }
    draft_knative(draft, job)
    for namespace in draft.of_kind("", "Namespace"):
        draft.add("namespaces", namespace, metadata_of(namespace))
    draft_flavors(draft, nodes)
    draft_kueue(draft)
    draft_services(draft, nodes)
    draft_other_nodes(draft, nodes)
    if found.scripts:
        from kgen.systems.kfp.kale import draft_pipelines

        draft_pipelines(draft, found.scripts, folder)
        leave_out_of_pipelines(draft)
    if not found.context:  # in a cluster, what is not there is missing
        refer_from_pods(draft)
    refer_from_uris(draft)
    problems += report_externals(draft, is_live=bool(found.context))
    return draft


def _contents(draft: Draft, file: Path) -> dict[Path, str]:
    """kgen.yaml comes last, so that it is never there without the files that it names."""
    schema = schema_file(file.parent)
    link = quote(Path(os.path.relpath(schema, file.parent.resolve())).as_posix())
    contents = {} if os.path.lexists(schema) else {schema: schema_text()}
    contents |= {file.parent / path: data for path, data in draft.files.items()}
    return contents | {file: as_text(draft.data, link)}
