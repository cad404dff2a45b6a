"""The controls that all the widgets use. Each has a tooltip."""

from collections.abc import Callable, Mapping

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QComboBox, QLabel, QPushButton, QSizePolicy, QSplitter, QWidget
from Orange.widgets import gui
from Orange.widgets.widget import OWWidget

Callback = Callable[[], object]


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
        callback: Callback,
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


def spin(
    box: QWidget,
    widget: OWWidget,
    setting: str,
    limits: tuple[float, ...],
    callback: Callback,
    label: str,
    tooltip: str,
    decimals: int = 0,
    checked: str | None = None,
) -> None:
    """Add a number with (least, most[, step]) `limits`; the setting `checked` switches it on."""
    gui.spin(
        box,
        widget,
        setting,
        *limits,
        label=label,
        tooltip=tooltip,
        callback=callback,
        checked=checked,
        checkCallback=callback,
        spinType=float if decimals else int,
        decimals=decimals or None,
        alignment=Qt.AlignRight,
        controlWidth=100,
        keyboardTracking=False,
    )


def check_box(
    box: QWidget, widget: OWWidget, setting: str, callback: Callback, label: str, tooltip: str
) -> None:
    """Add a tick box."""
    gui.checkBox(box, widget, setting, label, callback=callback, tooltip=tooltip)


def button(box: QWidget, text: str, callback: Callback, tooltip: str) -> QPushButton:
    """Add a button that the Enter key does not press."""
    result = QPushButton(text, toolTip=tooltip, autoDefault=False)
    result.clicked.connect(lambda: callback())
    box.layout().addWidget(result)
    return result


def text_label(box: QWidget, text: str = "", **properties: object) -> QLabel:
    """Add a label that wraps and never widens its box. Users' text stays text."""
    label = gui.widgetLabel(box, text, wordWrap=True, textFormat=Qt.PlainText, **properties)
    policy = label.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Ignored)
    label.setSizePolicy(policy)
    return label


def stacked(upper: QWidget, lower: QWidget, heights: tuple[int, int]) -> QSplitter:
    """Return two views, one above the other, with a movable border."""
    splitter = QSplitter(Qt.Vertical, childrenCollapsible=False)
    splitter.addWidget(upper)
    splitter.addWidget(lower)
    splitter.setSizes(heights)
    return splitter
