"""Ten times one dimension alone. A ratio well above 10 would show work that is not linear."""

from math import ceil

from benchmarks import fleet
from benchmarks.measure import KGEN, Command, compare, figure, render


def dimensions(size):
    """For each dimension, a fleet that is mostly that dimension, and the fields that grow with it."""
    empty = size._replace(services=0, queues=0, pipelines=0)
    yield "services", empty._replace(services=size.services), ["services"]
    yield "steps in a pipeline", empty._replace(pipelines=1, steps=size.pipelines + 2), ["steps"]
    yield "queues in a cohort", empty._replace(queues=size.queues, cohort=size.queues), ["queues", "cohort"]
    yield "platforms", size._replace(pipelines=0, platforms=40), ["platforms"]


def environments(folder, size, count):
    """Each is a fiftieth of the fleet, which it takes from one base. `render` takes them all."""
    fleet.write(folder / "base", size.times(1 / 50))
    for number in range(count):
        home = folder / "environments" / f"cluster-{number}"
        home.mkdir(parents=True)
        fleet.write_yaml(home / "kgen.yaml", {"extends": "../../base", "cluster": {"context": home.name}})
    return Command(f"{count:,} environments", [KGEN, "render"], output=folder / "environments/*/rendered", cwd=folder)


def findings(folder, size, count):
    """So many of the services get a finding: by turns a misspelt key, an unknown platform and too large a pod."""
    content = fleet.environment(size._replace(pipelines=0))
    mistakes = [{"resourses": {}}, {"platform": "cpu-x"}, {"resources": {"cpu": 1000}}]
    for number, service in enumerate(list(content["inferenceServices"].values())[:count]):
        service["predictor"] |= mistakes[number % len(mistakes)]
    folder.mkdir()
    fleet.write_yaml(folder / "kgen.yaml", content)
    return Command(f"{count:,} of {size.services:,} services with an error", [KGEN, "check", folder], status=1)


def pairs(folder, size):
    for name, small, fields in dimensions(size):
        large = small._replace(**{field: 10 * getattr(small, field) for field in fields})
        counts = {getattr(each, fields[0]): each for each in (small, large)}
        yield [
            render(f"{count:,} {name}", fleet.write(folder / fields[0] / f"fleet-{count}", each))
            for count, each in counts.items()
        ]
    yield [environments(folder / f"environments-{count}", size, count) for count in (5, 50)]
    yield [findings(folder / f"findings-{count}", size, count) for count in (ceil(size.services / 10), size.services)]


def run(folder, size, runs):
    for commands in pairs(folder, size):
        before, after = compare(commands, runs)
        figure("ratio of the times", after.seconds / before.seconds)
