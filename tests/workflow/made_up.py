"""Generated tasks whose needs follow a known law."""

import numpy as np

from hierrun.workflow.resources import GB, MB
from hierrun.workflow.tasks import History, Task

SPEED = {"direct": 1, "iterative": 3}


def runtime_s(elements, solver):
    return 3600 * (elements / 1e5) ** 1.3 / SPEED[solver]


def solver_tasks(count=80, seed=0):
    """Runtime follows the mesh and the solver, give or take 5%. Memory and disk barely vary."""
    random = np.random.default_rng(seed)
    tasks = []
    for number in range(count):
        elements, solver = int(10 ** random.uniform(4, 6)), list(SPEED)[number % 2]
        runtime = round(runtime_s(elements, solver) * random.lognormal(0, 0.05), 3)
        inputs = {"elements": str(elements), "solver": solver, "case": f"case-{seed}-{number}"}
        usage = {"runtime": runtime, "memory": GB + number * 1024, "disk": 5 * MB}
        execution = f"{seed:02x}/{number:06x}"
        tasks.append(Task("SOLVE", f"SOLVE ({number})", "completed", inputs, usage, execution))
    return tasks


def history(count=80, seed=0):
    return History(solver_tasks(count, seed))


def write_trace(path, tasks):
    """A raw Nextflow trace, with the inputs as further columns."""
    fields = ["hash", "process", "name", "status", "exit", "realtime", "peak_rss", "write_bytes"]
    rows = [[*fields, *tasks[0].inputs]]
    for task in tasks:
        usage = round(task.usage["runtime"] * 1000), task.usage["memory"], task.usage["disk"]
        labels = task.execution, task.process, task.name, task.status.upper(), 0
        rows.append([*labels, *usage, *task.inputs.values()])
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path
