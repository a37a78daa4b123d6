"""Whether the Job that sets Knative's flags will run."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.checking.registry import for_scene
from kgen.checking.rules.kubernetes.labels import selects
from kgen.core.scene import Scene
from kgen.findings import Problem, error, warning
from kgen.model.cluster import KUBECTL_ARCHITECTURES, KUBECTL_IMAGE
from kgen.names import NAMESPACE_LABEL, QUEUE_LABEL
from kgen.objects import mapping
from kgen.words import listing


@for_scene
def job_can_run(scene: Scene) -> Iterator[Problem]:
    if not (scene.rendered and scene.rendered.flags):
        return
    knative, kueue = scene.config.cluster.knative, mapping(scene.rendered.kueue_configuration)
    labels = {NAMESPACE_LABEL: knative.namespace}
    is_managed = selects(mapping(kueue, "managedJobsNamespaceSelector"), labels)
    if kueue.get("manageJobsWithoutQueueName") and is_managed and QUEUE_LABEL not in knative.job.labels:
        message = f"Kueue holds every Job in {knative.namespace} that has no queue, so Knative's flags are never set"
        help = f"take {knative.namespace} out of managedJobsNamespaceSelector, or add {QUEUE_LABEL} to "
        yield error("knative/job-cannot-run", ("cluster", "kueue", "config"), message, help + "knative.job.labels")
    architectures = {platform.arch for platform in scene.config.platforms.values()}
    if (
        knative.job.image == KUBECTL_IMAGE
        and architectures
        and architectures.isdisjoint((None, *KUBECTL_ARCHITECTURES))
    ):
        message = f"the Job that sets Knative's flags needs a node that is {listing(KUBECTL_ARCHITECTURES, 'or')}"
        help = "set cluster.knative.job.image to an image with kubectl for these platforms"
        yield warning("knative/job-cannot-run", ("platforms",), message, help)
