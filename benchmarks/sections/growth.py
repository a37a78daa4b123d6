"""Ten times one dimension alone. A ratio well above 10 would show work that is not linear."""

from benchmarks import fleet
from benchmarks.measure import compare, figure, render


def dimensions(size):
    """For each dimension, a fleet that is mostly that dimension, and the fields that grow with it."""
    empty = size._replace(services=0, queues=0, pipelines=0)
    yield "services", empty._replace(services=size.services), ["services"]
    yield "steps in a pipeline", empty._replace(pipelines=1, steps=size.pipelines + 2), ["steps"]
    yield "queues in a cohort", empty._replace(queues=size.queues, cohort=size.queues), ["queues", "cohort"]
    yield "platforms", size._replace(pipelines=0, platforms=40), ["platforms"]


def run(folder, size, runs):
    for name, small, fields in dimensions(size):
        large = small._replace(**{field: 10 * getattr(small, field) for field in fields})
        counts = {getattr(each, fields[0]): each for each in (small, large)}
        commands = [
            render(f"{count:,} {name}", fleet.write(folder / fields[0] / f"fleet-{count}", each))
            for count, each in counts.items()
        ]
        before, after = compare(commands, runs)
        figure("ratio of the times", after.seconds / before.seconds)
