"""Generate a large, valid environment. The same size always gives the same files."""

from math import ceil
from typing import NamedTuple

import yaml

GPU_TAINT = {"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}
CPU_NODE = {"cpu": 64, "memory": "256Gi", "disk": "400Gi"}
ROLES = {
    "cpu": {"arch": "amd64", "node": CPU_NODE},
    "arm": {"arch": "arm64", "node": CPU_NODE, "taints": [{"key": "arch", "value": "arm64", "effect": "NoSchedule"}]},
    "serving": {"arch": "amd64", "node": CPU_NODE | {"gpu": 4}, "taints": [GPU_TAINT]},
    "training": {"arch": "amd64", "node": CPU_NODE | {"gpu": 8}, "taints": [GPU_TAINT], "topology": "node"},
}
QUEUES_PER_TEAM = 4  # one for CPUs, then three for GPUs

STEPS_HEADER = '''"""The steps of pipeline {number}."""

from sklearn import datasets, linear_model
'''
LOAD = '''

def load(seed):
    """Make up a data set."""
    return datasets.make_classification(n_samples={number} + 100, random_state=seed)
'''
PREPARE = '''

def {name}(x):
    """Rescale the features."""
    return (x - x.mean(axis=0)) / (x.std(axis=0) + {number})
'''
TRAIN = '''

def train(x, y, iterations):
    """Fit a classifier and score it."""
    model = linear_model.LogisticRegression(max_iter=iterations, random_state={number}).fit(x, y)
    return float(model.score(x, y))
'''


class Size(NamedTuple):
    """The default is the fleet of the speed targets. `Size(steps=50)` grows one dimension alone."""

    services: int = 1000
    queues: int = 200
    pipelines: int = 100
    steps: int = 5  # in each pipeline; at least 2
    cohort: int = 20  # queues in each cohort
    platforms: int = 8  # rounded up to a multiple of the four roles

    def times(self, factor):
        counts = {name: ceil(getattr(self, name) * factor) for name in ("services", "queues", "pipelines")}
        return self._replace(**counts)

    @property
    def teams(self):
        return max(1, ceil(self.queues / QUEUES_PER_TEAM))

    @property
    def pools(self):
        return ceil(self.platforms / len(ROLES))

    @property
    def team_cpus(self):
        """A team's CPU quota: room for all of its services and steps, even during a rollout."""
        return 64 + 8 * ceil((self.services + self.pipelines) / self.teams)


def pool(size, role, number):
    return f"{role}-{number % size.pools}"


def platforms(size):
    nodes = 2 * size.services + 2 * size.queues + size.pipelines + 8
    return {
        name: facts | {"nodes": nodes, "labels": {"pool": name}}
        for role, facts in ROLES.items()
        for name in (pool(size, role, number) for number in range(size.pools))
    }


def queue(size, number):
    team, place = divmod(number, QUEUES_PER_TEAM)
    entry = {"cohort": f"cohort-{number // size.cohort}", "namespaces": [f"team-{team}"]}
    if place == 0:
        amount = {"cpu": size.team_cpus, "memory": f"{4 * size.team_cpus}Gi", "disk": "400Gi"}
        return entry | {"quota": {pool(size, "cpu", team): amount}}
    amount = {"cpu": 32 * place, "memory": f"{128 * place}Gi", "disk": f"{200 * place}Gi", "gpu": 4 * place}
    entry["quota"] = {pool(size, "training", number + offset): amount for offset in range(min(place, 2))}
    if place == 1:
        entry |= {"strategy": "StrictFIFO", "preemption": {"reclaimWithinCohort": "Any"}}
    return entry


def service(size, number):
    """Three in ten use a GPU, one in ten is on Arm and one in ten is queued; one in four has a transformer."""
    team, variety = number % size.teams, number % 10
    model = {"format": ("sklearn", "xgboost", "lightgbm")[number % 3], "uri": f"s3://models/model-{number}"}
    predictor = {
        "platform": pool(size, "cpu", team),
        "model": model,
        "resources": {"cpu": ("250m", "500m", "1")[number % 3], "memory": f"{1 + number % 4}Gi"},
        "replicas": {"min": 1, "max": 2 + number % 3},
    }
    entry = {"namespace": f"team-{team}", "predictor": predictor}
    if variety < 3:
        model["format"] = "triton"
        resources = {"cpu": "2", "memory": "8Gi", "gpu": 1}
        predictor |= {"platform": pool(size, "serving", number // 10), "resources": resources, "spread": "node"}
    elif variety == 3:
        del predictor["model"]
        image = f"registry.example.com/ml/model-{number}:1.{number % 7}.0"
        predictor |= {"platform": pool(size, "arm", number // 10), "image": image, "env": {"WORKERS": "2"}}
    elif variety == 4 and size.queues:
        entry["mode"] = "standard"
        predictor["queue"] = f"queue-{team * QUEUES_PER_TEAM}"
    if number % 4 == 1:
        entry["transformer"] = {
            "platform": pool(size, "cpu", team),
            "image": f"registry.example.com/ml/transformer:2.{number % 5}.0",
            "resources": {"cpu": "500m", "memory": "1Gi"},
            "env": {"MODEL": f"model-{number}"},
        }
    return entry


def middle_steps(size):
    return [f"prepare{place}" for place in range(1, size.steps - 1)]


def pipeline(size, number):
    team, file = number % size.teams, f"pipelines/steps_{number}.py"
    defaults = {
        "image": "python:3.11",
        "packages": ["scikit-learn"],
        "platform": pool(size, "cpu", team),
        "resources": {"cpu": "1", "memory": "2Gi"},
    }
    train = {"python": f"{file}:train", "outputs": ["accuracy"], "retries": 2}
    if size.queues:
        train["queue"] = f"queue-{team * QUEUES_PER_TEAM}"
    steps = {
        "load": {"python": f"{file}:load", "outputs": ["x", "y"]},
        **{name: {"python": f"{file}:{name}", "outputs": ["x"]} for name in middle_steps(size)},
        "train": train,
    }
    params = {"seed": number, "iterations": 100}
    return {"namespace": f"team-{team}", "params": params, "keepPods": "1h", "defaults": defaults, "steps": steps}


def steps_source(size, number):
    middle = [PREPARE.format(name=name, number=number + place) for place, name in enumerate(middle_steps(size), 1)]
    first, last = (STEPS_HEADER + LOAD).format(number=number), TRAIN.format(number=number)
    return "".join([first, *middle, last])


def environment(size):
    """The content of kgen.yaml."""
    return {
        "apiVersion": "kgen/v1",
        "namespaces": {f"team-{team}": {} for team in range(size.teams)},
        "platforms": platforms(size),
        "queues": {f"queue-{number}": queue(size, number) for number in range(size.queues)},
        "inferenceServices": {f"model-{number}": service(size, number) for number in range(size.services)},
        "pipelines": {f"pipeline-{number}": pipeline(size, number) for number in range(size.pipelines)},
    }


class Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


def write_yaml(file, data):
    """Write as people do: the innermost maps on one line, and no anchors."""
    file.write_text(yaml.dump(data, Dumper=Dumper, sort_keys=False, default_flow_style=None, width=120))


def write(folder, size):
    """Write kgen.yaml and a source file for each pipeline into `folder`, and return it."""
    (folder / "pipelines").mkdir(parents=True)
    write_yaml(folder / "kgen.yaml", environment(size))
    for number in range(size.pipelines):
        (folder / "pipelines" / f"steps_{number}.py").write_text(steps_source(size, number))
    return folder
