"""KFP's intermediate representation, as a PipelineVersion holds it: its writer, its one reader, and its checks."""

import re

from kgen.core.findings import KeyPath
from kgen.systems.kfp.graph import Component, Graph

SCHEMA_VERSION = "2.1.0"
PIPELINE_NAME = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,126}[a-z0-9])?")
TASK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*")
GROUPS = {"artifacts": "Artifact", "parameters": "Parameter"}  # with the word for one in the names of fields
# Paths in a PipelineVersion.
SPEC: KeyPath = ("spec", "pipelineSpec")
ROOT: KeyPath = (*SPEC, "root")
TASKS: KeyPath = (*ROOT, "dag", "tasks")
COMPONENTS: KeyPath = (*SPEC, "components")
EXECUTORS: KeyPath = (*SPEC, "deploymentSpec", "executors")
PLATFORM: KeyPath = ("spec", "platformSpec")
KUBERNETES: KeyPath = (*PLATFORM, "platforms", "kubernetes")
PODS: KeyPath = (*KUBERNETES, "deploymentSpec", "executors")


def components(graph: Graph) -> dict[KeyPath, Component]:
    """The pipeline itself and all its components, by their paths."""
    return {ROOT: graph.root} | {(*COMPONENTS, name): each for name, each in graph.components.items()}
