"""Whether the Job that sets Knative's flags will run."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Problem, error, warning
from kgen.core.names import NAMESPACE_LABEL, QUEUE_LABEL
from kgen.core.objects import mapping
from kgen.core.state import DesiredState
from kgen.core.words import listing
from kgen.engine.check.registry import for_state
from kgen.systems.knative.model import KUBECTL_ARCHITECTURES, KUBECTL_IMAGE
from kgen.systems.kubernetes.rules.labels import selects


@for_state
def job_can_run(state: DesiredState) -> Iterator[Problem]:
    if not (state.rendered and state.rendered.flags):
        return
    knative, kueue = state.config.cluster.knative, mapping(state.rendered.kept.get("kueue"))
    labels = {NAMESPACE_LABEL: knative.namespace}
    is_managed = selects(mapping(kueue, "managedJobsNamespaceSelector"), labels)
    if kueue.get("manageJobsWithoutQueueName") and is_managed and QUEUE_LABEL not in knative.job.labels:
        message = f"Kueue holds every Job in {knative.namespace} that has no queue, so Knative's flags are never set"
        help = f"take {knative.namespace} out of managedJobsNamespaceSelector, or add {QUEUE_LABEL} to "
        yield error("knative/job-cannot-run", ("cluster", "kueue", "config"), message, help + "knative.job.labels")
    architectures = {platform.arch for platform in state.config.platforms.values()}
    if (
        knative.job.image == KUBECTL_IMAGE
        and architectures
        and architectures.isdisjoint((None, *KUBECTL_ARCHITECTURES))
    ):
        message = f"the Job that sets Knative's flags needs a node that is {listing(KUBECTL_ARCHITECTURES, 'or')}"
        help = "set cluster.knative.job.image to an image with kubectl for these platforms"
        yield warning("knative/job-cannot-run", ("platforms",), message, help)
