"""Long work: reporting on it, interrupting it, putting it off, and spreading it over workers."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from joblib import Parallel, delayed, effective_n_jobs

Progress = Callable[[float], object]
"""Called with the share of the work done, from 0 to 1. It interrupts by raising."""


def silent(_done: float) -> None:
    """Ignore progress."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Return the callback for a step that spans `start` to `end` of the whole."""
    return lambda done: progress(start + (end - start) * done)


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


Value = TypeVar("Value")


class Lazy(Generic[Value]):
    """Saving computes the value, so whatever it is computed from is never saved."""

    compute: Callable[[Progress], Value] | None = None

    def __init__(self, compute: Callable[[Progress], Value]) -> None:
        self.compute = compute

    def get(self, progress: Progress = silent) -> Value:
        """Return the value."""
        if compute := self.compute:
            self.value, self.compute = compute(progress), None
        return self.value

    def __getstate__(self) -> dict[str, Any]:
        return {"value": self.get()}
