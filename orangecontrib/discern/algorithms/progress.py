"""Progress callbacks, which also let the caller interrupt long work."""

from collections.abc import Callable

Progress = Callable[[float], object]
"""Called with the share of the work done, from 0 to 1. It interrupts by raising."""


def silent(_done: float) -> None:
    """Ignore progress."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Return the callback for a step that spans `start` to `end` of the whole."""
    return lambda done: progress(start + (end - start) * done)
