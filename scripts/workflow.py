"""Runs a saved workflow without the canvas window."""

import atexit
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, Self

import Orange.widgets.utils.webview  # noqa: F401  Qt wants it before the application exists.
from AnyQt.QtCore import QEvent
from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from Orange.widgets.widget import OWWidget
from orangecanvas.registry import WidgetRegistry
from orangecanvas.scheme import readwrite
from orangewidget.settings import set_widget_settings_dir_components


@cache
def application() -> QApplication:
    """Start Qt, with widget settings kept apart from the user's own."""
    settings = TemporaryDirectory()
    atexit.register(settings.cleanup)
    set_widget_settings_dir_components(settings.name, "scratch")
    return QApplication.instance() or QApplication(["discern"])


@cache
def registry() -> WidgetRegistry:
    """Find the installed widgets, as the canvas does."""
    application()
    found = WidgetRegistry()
    Config.widget_discovery(found).run(Config.widgets_entry_points())
    return found


class Workflow:
    """A workflow that has run to its end. Its widgets are named by their titles on the canvas.

    Opening fails wherever the canvas would show a security prompt.
    """

    def __init__(self, path: Path) -> None:
        widgets = registry()
        self.scheme = Config.workflow_constructor()
        self.scheme.set_runtime_env("basedir", str(path.resolve().parent))
        with path.open("rb") as file:
            self.scheme.load_from(
                file, registry=widgets, pickle_fallback=readwrite.PickleFallback.RESTRICTED
            )
        self.nodes = {node.title: node for node in self.scheme.nodes}
        self.widgets = {title: self.scheme.widget_for_node(n) for title, n in self.nodes.items()}
        self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.scheme.clear()
        QApplication.sendEvent(self.scheme, QEvent(QEvent.Close))
        QApplication.processEvents()

    def wait(self, seconds: float = 300) -> None:
        """Process events until no widget has anything left to do."""
        signals = self.scheme.signal_manager
        deadline, quiet_turns = time.monotonic() + seconds, 0
        while quiet_turns < 5:
            if time.monotonic() > deadline:
                raise TimeoutError("The workflow did not finish.")
            QApplication.processEvents()
            time.sleep(0.01)
            busy = signals.blocking_nodes() + signals.invalidated_nodes() + signals.active_nodes()
            quiet_turns = 0 if busy or signals.has_pending() else quiet_turns + 1

    def output(self, title: str, signal: str) -> Any:
        """Return what a widget last sent on the named output."""
        node = self.nodes[title]
        source = SimpleNamespace(source_node=node, source_channel=node.output_channel(signal))
        return next(iter(self.scheme.signal_manager.link_contents(source).values()), None)

    def shown(self, title: str) -> OWWidget:
        """Open a widget at the size it asks for, whatever the size of the screen."""
        widget = self.widgets[title]
        widget.show()
        widget.resize(widget.sizeHint())
        self.wait()
        return widget

    def errors(self) -> list[str]:
        """Return the error messages that the widgets show."""
        return [
            f"{title}: {message}"
            for title, widget in self.widgets.items()
            for message in widget.Error.active
        ]
