"""Independent tasks through joblib, configured by `joblib.parallel_config`."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs

from orangecontrib.discern.algorithms.progress import Progress, portion, silent

Task = TypeVar("Task")
Result = TypeVar("Result")


def parallel_map(
    work: Callable[[Task, Progress], Result], tasks: Sequence[Task], progress: Progress = silent
) -> list[Result]:
    """Return `work(task, progress)` for each task, in order.

    Each task must carry its own seed, so that results do not depend on the workers. With one
    worker a task reports, and can be interrupted, as it goes; otherwise between tasks.
    """
    count = len(tasks)
    alone = effective_n_jobs(None) == 1
    calls = (
        delayed(work)(task, portion(progress, i / count, (i + 1) / count) if alone else silent)
        for i, task in enumerate(tasks)
    )
    results = []
    for result in Parallel(return_as="generator")(calls):
        results.append(result)
        progress(len(results) / count)
    return results
