"""`pipelines`: Kubeflow pipelines."""

from typing import Annotated, Literal

from kgen.core.versions import Version
from kgen.model.base import Section, Shorthand, collection, one_or_many, optional, parsed
from kgen.model.types import VERSION, Count, Duration, Entry, FilePath, Name, ShortName, Texts, Typed, version_of
from kgen.model.workload import Workload
from kgen.systems.kfp import SYSTEM


class Step(Workload):
    """A step: `python`, or `image` with `command`, or `component`. It has been laid over `defaults` already."""

    python: FilePath | None = optional("A Python function, as FILE:FUNCTION.")
    files: Annotated[tuple[FilePath, ...], Shorthand(one_or_many, {"type": "string"})] = optional(
        "Data that travels with a Python step's code: files, folders or patterns.", ()
    )
    component: FilePath | None = optional("The file of an existing KFP component.")
    inputs: dict[str, Typed] = collection("Binds an argument to another name, to STEP.OUTPUT, or to {value: ...}.")
    outputs: Texts = optional("Names for what the step returns.", ())
    after: Texts = optional("Steps that must finish first, though no data passes.", ())
    before: str | None = optional("Puts this step ahead of an inherited one, in the order that binds names.")
    retries: Count | None = optional("How often to try again after a failure.")
    timeout: Duration | None = optional("How long it may run, such as 30m.")
    cache: bool = optional("Reuse the result of an earlier run with the same inputs.", False)
    packages: Texts = optional("Requirements for pip, also in a requirements file's spelling.", ())
    requirements: FilePath | None = optional("A requirements file.")
    index_urls: Texts = optional("Package indexes. The first replaces PyPI.", ())
    find_links: Texts = optional("Pages of links to wheels, as pip's -f.", ())
    torch: Literal["cpu"] | None = optional("cpu takes PyTorch's CPU build, without CUDA's libraries.")
    storage_class: Name | None = optional("The StorageClass of the scratch volume that `resources.disk` asks for.")


class Pipeline(Entry):
    """A pipeline. kgen defines it, and does not start runs."""

    namespace: ShortName | None = optional("Its namespace. By default the top-level `namespace`.")
    description: str | None = optional("What it does.")
    params: dict[str, Typed] = collection("Its parameters, with their default values.")
    keep_pods: Duration | None = optional("How long a finished run's pods stay, such as 1h.")
    defaults: Step | None = optional("Keys for every step. A step lies over them as a file lies over its `extends`.")
    steps: dict[str, Step] = collection("Its steps, in order.")


class Kfp(Section):
    """The Kubeflow Pipelines installation."""

    version: Annotated[Version, version_of(SYSTEM)] = parsed(VERSION, "2.17")
    store: Literal["kubernetes", "database"] = optional(
        "Where it keeps pipelines. With kubernetes, Pipeline and PipelineVersion objects are rendered.", "database"
    )
