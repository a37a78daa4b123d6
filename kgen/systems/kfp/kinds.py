"""The kinds of KFP's Kubernetes store."""

from kgen.core.kinds import Frozen, Kind, Wave
from kgen.core.objects import Identity, text
from kgen.systems.kfp import GROUP

MUTABLE = ("displayName", "tags")  # of a version's spec
KINDS = {
    (GROUP, "Pipeline"): Kind(wave=Wave.PIPELINES, holds="its versions, which past and recurring runs refer to"),
    (GROUP, "PipelineVersion"): Kind(
        wave=Wave.PIPELINE_VERSIONS,
        holds="the pages of its past runs",
        frozen=(Frozen(("spec",), but=tuple(f"spec.{field}" for field in MUTABLE)),),
        owner=lambda body: Identity(
            GROUP, "Pipeline", text(body, "metadata", "namespace"), text(body, "spec", "pipelineName")
        ),
    ),
}
