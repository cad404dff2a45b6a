"""Controls for settings that hold a name rather than a position."""

from collections.abc import Callable, Mapping

from AnyQt.QtWidgets import QComboBox, QWidget
from Orange.widgets import gui
from Orange.widgets.widget import OWWidget


class Choice(QComboBox):
    """A drop-down for a setting that holds a key of `options`, which map keys to their texts.

    While the setting's value is not on offer, the first option is shown and the setting is kept.
    """

    def __init__(
        self,
        box: QWidget,
        widget: OWWidget,
        setting: str,
        options: Mapping[str, str],
        callback: Callable[[], object],
        label: str = "",
        tooltip: str = "",
    ) -> None:
        super().__init__(toolTip=tooltip, minimumContentsLength=14)
        self.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self._widget, self._setting, self._callback = widget, setting, callback
        self._options: dict[str, str] = {}
        row = gui.hBox(box)
        if label:
            gui.widgetLabel(row, label)
        row.layout().addWidget(self)
        self.set_options(options)
        widget.connect_control(setting, self._show)
        setattr(widget.controls, setting, self)
        self.activated.connect(self._store)

    def set_options(self, options: Mapping[str, str]) -> None:
        """Offer these keys, under these texts."""
        if list(options.items()) != list(self._options.items()):
            self._options = dict(options)
            self.clear()
            self.addItems(options.values())
        self._show(getattr(self._widget, self._setting))

    def _show(self, key: str) -> None:
        self.setCurrentIndex(list(self._options).index(key) if key in self._options else 0)

    def _store(self, index: int) -> None:
        setattr(self._widget, self._setting, list(self._options)[index])
        self._callback()
