"""A model of KFP 2.17's compiler, driver and launcher, in the points where they differ from the SDK's local runner."""

import json
import re
import shutil
import subprocess
from graphlib import TopologicalSorter
from pathlib import Path

VARIABLES = {"HOME": "/root", "mine": "expanded"}


def expand(text):
    """What the kubelet does to each word of a container's command."""

    def value(match):
        return "$" if match[0] == "$$" else VARIABLES.get(match[1], match[0])

    return re.sub(r"\$\$|\$\(([^)]*)\)", value, text)


def run(spec, folder):
    """Run each task in a folder of its own, and return what they printed."""
    tasks, given, printed = spec["root"]["dag"]["tasks"], {}, ""
    waits = {name: task.get("dependentTasks", ()) for name, task in tasks.items()}
    for name in TopologicalSorter(waits).static_order():
        assert re.fullmatch("[a-zA-Z][-a-zA-Z0-9]*", name), "Argo refuses this task's name"
        component = spec["components"][tasks[name]["componentRef"]["name"]]
        container = spec["deploymentSpec"]["executors"][component["executorLabel"]]["container"]
        inputs = _inputs(spec, tasks[name].get("inputs", {}), given, folder / name)
        given[name], text = _launch(container, inputs, component.get("outputDefinitions", {}), folder / name)
        printed += text
    return printed


def _inputs(spec, wanted, given, folder):
    """A component's own defaults are not among them."""
    values, artifacts = {}, {}
    for key, source in wanted.get("parameters", {}).items():
        if param := source.get("componentInputParameter"):
            values[key] = spec["root"]["inputDefinitions"]["parameters"][param]["defaultValue"]
        elif output := source.get("taskOutputParameter"):
            values[key] = given[output["producerTask"]][output["outputParameterKey"]]
        else:
            values[key] = source["runtimeValue"]["constant"]
    for key, source in wanted.get("artifacts", {}).items():
        output = source["taskOutputArtifact"]
        artifact = given[output["producerTask"]][output["outputArtifactKey"]]
        stored, local = Path(artifact["uri"]), folder / "in" / key
        for file in filter(Path.is_file, (stored, *stored.rglob("*"))):  # an object store has no folders
            copy = local / file.relative_to(stored)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        artifacts[key] = {"artifacts": [artifact | {"uri": str(local)}]}
    return {"parameterValues": values, "artifacts": artifacts}


def _launch(container, inputs, definitions, folder):
    folder.mkdir(parents=True, exist_ok=True)
    files = {key: {"artifacts": [{"uri": str(folder / key)}]} for key in definitions.get("artifacts", {})}
    task = {"inputs": inputs, "outputs": {"artifacts": files, "outputFile": str(folder / "report.json")}}
    filled = {f"{{{{$.outputs.parameters['{k}'].output_file}}}}": folder / k for k in definitions.get("parameters", {})}
    for side in ("inputs", "outputs"):
        for key, each in task[side]["artifacts"].items():
            filled[f"{{{{$.{side}.artifacts['{key}'].path}}}}"] = each["artifacts"][0]["uri"]
    filled["{{$}}"] = expand(json.dumps(task, sort_keys=True))

    def value(match):
        found = inputs["parameterValues"][match[1]]
        return found if isinstance(found, str) else json.dumps(found)

    in_driver = json.loads(expand(json.dumps(container["command"] + container.get("args", []))))
    in_pod = [expand(re.sub(r"\{\{\$\.inputs\.parameters\['(.+?)'\]\}\}", value, word)) for word in in_driver]
    command = [re.sub(r"\{\{\$.*?\}\}", lambda match: str(filled[match[0]]), word) for word in in_pod]
    printed = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout

    report = json.loads(file.read_text()) if (file := folder / "report.json").exists() else {}
    given = {key: each["artifacts"][0] for key, each in (files | report.get("artifacts", {})).items()}
    given |= report.get("parameterValues", {})
    for key, definition in definitions.get("parameters", {}).items():
        if key not in given:
            text = (folder / key).read_text()
            given[key] = text if definition["parameterType"] == "STRING" else json.loads(text)
    return given, printed
