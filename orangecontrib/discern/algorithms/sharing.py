"""Lets learners that are fitted to the same data share their intermediate results."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Result = TypeVar("Result")

_results: ContextVar[dict[Hashable, Any] | None] = ContextVar("shared_results", default=None)


@contextmanager
def shared_work() -> Iterator[None]:
    """Keep what `shared` computes until the block ends. Inputs must not change meanwhile."""
    outer = _results.get()
    token = _results.set({} if outer is None else outer)
    try:
        yield
    finally:
        _results.reset(token)


def shared(key: Hashable, inputs: tuple[object, ...], compute: Callable[[], Result]) -> Result:
    """Return `compute()`, or its earlier result for an equal key and the very same inputs."""
    results = _results.get()
    if results is None:
        return compute()
    full_key = (key, *map(id, inputs))
    if full_key not in results:
        # Holding the inputs keeps their ids from being reused.
        results[full_key] = (compute(), inputs)
    return results[full_key][0]
