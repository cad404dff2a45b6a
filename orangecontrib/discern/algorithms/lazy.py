"""A value that is computed when first asked for."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from orangecontrib.discern.algorithms.progress import Progress, silent

Value = TypeVar("Value")


class Lazy(Generic[Value]):
    """Pickling computes the value, so whatever it is computed from is never saved."""

    def __init__(self, compute: Callable[[Progress], Value]) -> None:
        self._compute: Callable[[Progress], Value] | None = compute

    def get(self, progress: Progress = silent) -> Value:
        """Return the value."""
        compute = self._compute
        if compute is not None:
            self._value = compute(progress)
            self._compute = None
        return self._value

    def __getstate__(self) -> dict[str, Any]:
        return {"_value": self.get(), "_compute": None}
