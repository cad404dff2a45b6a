"""The base of every widget: one cancellable job at a time, off the GUI thread."""

from collections.abc import Callable
from typing import Any

from AnyQt.QtCore import QSize
from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import Msg, OWWidget

from orangecontrib.discern.algorithms.progress import Progress

from .controls import button

WINDOW_FRAME = QSize(20, 60)

Job = Callable[[Progress], Any]
"""Runs in a worker thread, so it must not touch the widget. Bind its inputs with `partial`."""


class Cancelled(BaseException):
    """Unwinds a job. Like KeyboardInterrupt, it passes through `except Exception`."""


def explained(error: Exception) -> str:
    """Return what to tell the user about an error."""
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer rows, features or labels."
    return str(error) or type(error).__name__


def _run(job: Job, state: TaskState) -> Any:
    def progress(done: float, *_: object) -> None:
        if state.is_interruption_requested():
            raise Cancelled
        state.set_progress_value(100 * float(done))

    return job(progress)


class BackgroundWidget(OWWidget, ConcurrentWidgetMixin, openclass=True):  # type: ignore[call-arg]
    """Subclasses implement `job` and `show_result`, and call `recompute` when a setting changes.

    New input clears the result and recomputes it.
    """

    preferred_size: tuple[int, int] | None = None

    class Error(OWWidget.Error):
        failed = Msg("{}")

    class Information(OWWidget.Information):
        cancelled = Msg("Cancelled. Press Run to start again.")

    def __init__(self) -> None:
        OWWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
        self.outcome: Any = None
        hint = "Stop the computation, or start it again."
        self.cancel_button = button(self.buttonsArea, "Cancel", self._cancel_or_run, hint)
        self.cancel_button.setEnabled(False)
        if self.preferred_size:  # Left alone, Qt gives a window two thirds of the screen at most.
            self.resize(self.sizeHint().boundedTo(self.screen().availableSize() - WINDOW_FRAME))

    def sizeHint(self) -> QSize:
        return QSize(*self.preferred_size) if self.preferred_size else super().sizeHint()

    def job(self) -> Job | None:
        """Return the work for the current inputs and settings, or None if there is none."""
        raise NotImplementedError

    def show_result(self) -> None:
        """Draw `self.outcome`, the job's result, and send the outputs; if None, clear both."""
        raise NotImplementedError

    def handleNewSignals(self) -> None:
        self.discard()
        self.recompute()

    def recompute(self) -> None:
        """Start the job afresh. The old result stays in view until the new one is there."""
        self.cancel()
        self.Error.failed.clear()
        self.Information.cancelled.clear()
        job = self.job()
        self._set_button("Cancel", job is not None)
        if job is None:
            self.discard()
        else:
            self.start(_run, job)

    def discard(self) -> None:
        """Forget the result, and clear the view and the outputs."""
        self.outcome = None
        self.show_result()

    def on_done(self, result: Any) -> None:
        self._set_button("Cancel", False)
        self.outcome = result
        self.show_result()

    def on_exception(self, ex: Exception) -> None:
        self._set_button("Cancel", False)
        self.discard()
        self.Error.failed(explained(ex), exc_info=None if isinstance(ex, MemoryError) else ex)

    def on_partial_result(self, result: Any) -> None:
        """Jobs give no partial results."""

    def onDeleteWidget(self) -> None:
        self.shutdown()
        super().onDeleteWidget()

    def _cancel_or_run(self) -> None:
        if self.task is None:
            self.recompute()
            return
        self.cancel()
        self.discard()
        self.Information.cancelled()
        self._set_button("Run", True)

    def _set_button(self, text: str, enabled: bool) -> None:
        self.cancel_button.setText(text)
        self.cancel_button.setEnabled(enabled)
