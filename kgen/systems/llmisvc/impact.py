"""What Kueue will not let change in the Deployments and LeaderWorkerSets that KServe makes."""

from kgen.core.words import listing
from kgen.engine.diff.changes import Level
from kgen.engine.diff.comparison import Comparison
from kgen.systems.kserve import GROUP
from kgen.systems.kueue.impact.frozen import frozen_labels, frozen_shape


def explain(comparison: Comparison) -> None:
    version = comparison.config.cluster.kueue.version
    for pair in (pair for pair in comparison.pairs if pair.fields and pair.kind == (GROUP, "LLMInferenceService")):
        earlier = {each.pods[0].what: each for each in comparison.before.run_by(pair) if each.gangs[1]}
        for new in comparison.after.run_by(pair):
            pod, old = new.pods[0], earlier.get(new.pods[0].what)
            if not (old and new.gangs[1] and (pod.queue or old.pods[0].queue)):
                continue
            frozen = dict(frozen_labels(old.pods[0].labels, pod.labels, version))
            if pod.queue and not new.pod_by_pod:
                frozen |= frozen_shape(old, new, version)
            if frozen:
                child, pair.replaced = "Deployment" if new.pod_by_pod else "LeaderWorkerSet", True
                pair.say(
                    Level.BREAKS,
                    f"Kueue refuses this change to the {listing(frozen)} of the {child} of {pod.what}, so the sync "
                    "succeeds and neither this edit nor a later one reaches its pods. To replace it: sync; move its "
                    f"traffic, as it will be down; delete that {child}, and KServe makes it again",
                )
