"""Trainer picks torchtune's recipe by the runtime's name, and refuses what it has none for."""

from __future__ import annotations

from collections.abc import Iterator

from kgen.core.findings import Problem, error
from kgen.core.objects import Json, Object, dig, entries, mapping, sequence, text
from kgen.core.words import listing
from kgen.core.workloads import Container, count_at
from kgen.systems.jobset.kinds import POD
from kgen.systems.trainer.jobset import TRAINER
from kgen.systems.trainer.runtimes import NODE, REFERENCE

_LARGE, _QWEN = "llama3.3-70b", "qwen2.5-1.5b"
_MODELS = ("llama3.2-1b", "llama3.2-3b", _LARGE, _QWEN)


def check_torchtune(job: Object, replicated: Json) -> Iterator[Problem]:
    """`replicated` is the trainer's job, filled in."""
    trainer, code = mapping(job.body, *TRAINER), "trainer/unsupported-tuning"
    if trainer.get("command") != ["tune", "run"]:
        return
    model = text(job.body, *REFERENCE, "name").partition("-")[2]
    args = " ".join(map(str, sequence(trainer, "args")))
    if model not in _MODELS:
        help = f"name the runtime torchtune- and {listing(_MODELS, 'or')}"
        yield error(code, job.at(*REFERENCE, "name"), "`tune run` needs a runtime that is named for its model", help)
    elif count_at(job, (*TRAINER, "numNodes")) > 1:
        if model != _LARGE:
            yield error(code, job.at(*TRAINER, "numNodes"), f"{model} is tuned on one node only", "set numNodes: 1")
    elif "model.quantize_base" in args and "model.use_dora" not in args and model != _LARGE:
        nodes = (each for _, each in entries(replicated, *POD, "spec", "containers") if each.get("name") == NODE)
        gpus = [str(count) for each in nodes for name, count in Container((), each).requests.items() if "gpu" in name]
        if model == _QWEN:
            yield error(code, job.at(*TRAINER, "args"), f"Trainer has no QLoRA recipe for {model}", "use LoRA")
        elif gpus != ["1"] and dig(trainer, "numProcPerNode") != 1:
            yield error(code, job.at(*TRAINER, "args"), f"QLoRA of {model} runs on one GPU only", "ask for one")
