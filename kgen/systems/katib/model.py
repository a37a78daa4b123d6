"""`experiments`: Katib's hyperparameter searches."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, model_validator

from kgen.core.versions import Version
from kgen.model.base import Mistake, Section, Shorthand, collection, optional, parsed, required
from kgen.model.types import VERSION, Count, Duration, Entry, FilePath, Name, Positive, ShortName, Texts, version_of
from kgen.model.workload import Workload
from kgen.systems.katib import SYSTEM

_PLACING = ("platform", "queue", "priority", "nodeSelector", "affinity", "tolerations")
_NO_PLACING = "Katib cannot place or queue the pod that runs the algorithm", "to place the trials, move it to `trial`"
_IN_THE_IMAGE = "a trial runs its image as it is", "build code and packages into the image, and give `command`"
_STEP_CODE = ("python", "component", "packages", "requirements", "indexUrls", "findLinks", "torch")
_ON_ITS_OWN = "a trial is not a step of a pipeline", "pass data in `volumes`, and searched values in `command` or `env`"
_STEP_DATA = ("inputs", "outputs", "after", "before", "cache", "storageClass")


def _refusing(keys: tuple[str, ...], reason: str, help: str) -> Any:
    """A validator for keys that other workloads take, so that their error says more than "unknown"."""

    def refuse(value: Any) -> Any:
        for key in keys if isinstance(value, dict) else ():
            if key in value:
                raise Mistake(f"`{key}` cannot be used here: {reason}", help, "katib/unsupported-key")
        return value

    return model_validator(mode="before")(staticmethod(refuse))


def _text_as(key: str, schema_type: str = "string") -> Shorthand:
    return Shorthand(lambda value: {key: value} if value and isinstance(value, str) else value, {"type": schema_type})


def _parameter_name(text: str) -> str:
    if not re.fullmatch(r"[\w./-]+", text, re.ASCII):
        raise Mistake(f"{text!r} is not a name for a parameter", "use letters, digits, _, ., / and -")
    return text


class Objective(Section):
    """What makes one trial better than another."""

    maximize: str | None = optional("The metric to make as high as possible.")
    minimize: str | None = optional("The metric to make as low as possible.")
    goal: float | None = optional("The search ends when a trial reaches this value.", allow_inf_nan=False)
    record: Texts = optional("Further metrics to collect.", ())

    @model_validator(mode="after")
    def _has_one_direction(self) -> Self:
        if (self.maximize is None) == (self.minimize is None):
            raise Mistake("an objective needs exactly one metric", "give one of maximize and minimize")
        return self


class AlgorithmFields(Section):
    """An algorithm of katib-config, with its settings."""

    name: str = required("Its name in katib-config, such as tpe, grid or medianstop.")
    settings: dict[str, str] = collection("Its settings, such as random_state.")

    _unplaced = _refusing(_PLACING, *_NO_PLACING)


Algorithm = Annotated[AlgorithmFields, _text_as("name")]


class ParameterFields(Section):
    """The values to try for one parameter: a range, or a list."""

    min: str | None = optional("The range's lower end.")
    max: str | None = optional("The range's upper end.")
    step: str | None = optional("The distance between the range's values.")
    distribution: Literal["uniform", "logUniform", "normal", "logNormal"] | None = optional(
        "How values are drawn from the range. By default uniform."
    )
    values: tuple[str, ...] = optional("The values to choose from, in place of a range.", ())
    type: Literal["int", "double", "categorical", "discrete"] | None = optional(
        "By default categorical for a list, int for a range written in whole numbers, and otherwise double."
    )


Parameter = Annotated[
    ParameterFields,
    Shorthand(
        lambda value: {"values": value} if isinstance(value, list) else value,
        {"type": "array", "items": {"type": ["string", "number", "boolean"]}},
    ),
]


class Counts(Section):
    """How many trials run. These alone can change without starting a new search."""

    max: Positive | None = optional("The search ends after this many.")
    parallel: Positive | None = optional("How many run at once. By default 3, or `max` if that is less.")
    max_failed: Count | None = optional("The search fails when this many have failed.")


class Collector(Section):
    """How Katib learns a trial's metrics."""

    kind: Literal["StdOut", "File", "TensorFlowEvent", "Push"] = required(
        "From lines such as accuracy=0.9 in its output, from a file, from TensorFlow's events, or from Katib's SDK."
    )
    path: str | None = optional("The file, or for TensorFlowEvent the folder, that the trial writes.")
    format: Literal["TEXT", "JSON"] | None = optional("The format of a File. By default TEXT.")
    filters: Texts = optional("Regular expressions with two groups, for a metric's name and its value.", ())

    @model_validator(mode="after")
    def _uses_its_keys(self) -> Self:
        taken = {"File": ("path", "format", "filters"), "StdOut": ("filters",), "TensorFlowEvent": ("path",)}
        if unused := sorted(self.model_fields_set - {"kind", *taken.get(self.kind, ())}):
            message = f"`{unused[0]}` cannot be used here: a {self.kind} collector does not read it"
            raise Mistake(message, "remove it, or use kind: File", "katib/unsupported-key")
        return self


class Trial(Workload):
    """The Job that tries one set of values. ${trialParameters.NAME} stands for a value in its command, args or env."""

    image: str = required("The container's image: a key of `images`, or a reference.")
    service_account: Name | None = optional("The ServiceAccount that it runs as.")
    retries: Count = optional("How often to try the same values again after a failure.", 0)
    timeout: Duration | None = optional("How long it may run, such as 30m.")
    retain: bool = optional("Keep its Job and pod when it has finished.", False)

    _no_code = _refusing(_STEP_CODE, *_IN_THE_IMAGE)
    _no_data = _refusing(_STEP_DATA, *_ON_ITS_OWN)


class Experiment(Entry):
    """A Katib Experiment. Its name ends in a hash of its spec, so an edit starts a new search."""

    namespace: ShortName | None = optional("Its namespace. By default the top-level `namespace`.")
    objective: Objective = required("What makes one trial better than another.")
    algorithm: Algorithm = parsed("What picks the values to try: a name, or {name, settings}.", "random")
    search: dict[Annotated[str, AfterValidator(_parameter_name)], Parameter] = collection(
        "The parameters to search, each a range such as {min: 0.01, max: 0.1} or a list of values."
    )
    trials: Annotated[Counts, _text_as("max", "integer")] = parsed(
        "How many trials run: a number, or {max, parallel, maxFailed}.", {}
    )
    early_stopping: Algorithm | None = optional("What ends poor trials early: a name, or {name, settings}.")
    collector: Annotated[Collector, _text_as("kind")] = parsed(
        "How Katib learns a trial's metrics: a kind, or {kind, path, format, filters}.", "StdOut"
    )
    resume: Literal["Never", "LongRunning", "FromVolume"] | None = optional(
        "Katib's resumePolicy. With Never, the default, a finished search cannot be given more trials."
    )
    trial: Trial = required("The Job that tries one set of values.")

    _unplaced = _refusing(_PLACING, *_NO_PLACING)


class Katib(Section):
    """The Katib installation."""

    version: Annotated[Version, version_of(SYSTEM)] = parsed(VERSION, "0.19")
    config: FilePath | None = optional(
        "The installed katib-config, bare or in its ConfigMap. Checks read it, and `images` is merged into a copy in "
        "patches/."
    )
    images: dict[str, str] = collection(
        "The image for an algorithm, an early stopping or a kind of collector, by its name. It needs `config`."
    )
