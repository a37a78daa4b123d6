"""Knative's flags in a diff."""

from kgen.systems.knative.impact.features import explain as explain
from kgen.systems.knative.impact.job import at_commit as at_commit
from kgen.systems.knative.impact.job import in_cluster as in_cluster

MARKS = {"knative.dev/example-checksum"}
UNREAD = {("config-features", "_example")}
