"""What Orange finds of the installed add-on: widgets, icons, help and example workflows."""

import re
from pathlib import Path

import pytest
from AnyQt.QtSvg import QSvgRenderer
from Orange.canvas.config import Config
from orangecanvas.application import examples
from orangecanvas.help import HelpManager
from orangecanvas.resources import icon_loader

from orangecontrib.discern.widgets import help as manual
from scripts.tutorial_plans import TUTORIALS
from scripts.workflow import registry


@pytest.fixture
def widgets():
    found = registry().widgets("Discern")
    assert len(found) == 13
    return found


def test_the_category_and_each_widget_have_an_icon_of_their_own(widgets):
    described = [registry().category("Discern"), *widgets]
    paths = [icon_loader.from_description(d).find(d.icon) for d in described]
    assert all(QSvgRenderer(path).isValid() for path in paths)
    assert len({Path(path).read_bytes() for path in paths}) == len(described)


def test_f1_opens_each_widgets_page_offline(widgets, tmp_path, monkeypatch):
    monkeypatch.setattr(manual, "cache_dir", lambda: str(tmp_path))
    manager = HelpManager()
    manager.set_registry(registry())
    for widget in widgets:
        page = Path(manager.search({"id": widget.qualified_name}).toLocalFile())
        html = page.read_text("utf-8")
        headings = re.findall(r"<h[12]>(.*?)</h", html)
        assert headings[0] == widget.name
        assert {"Inputs", "Outputs", "Controls", "Example"} <= set(headings), page.name
        assert "<img" in html
        for signal in (*widget.inputs, *widget.outputs):
            assert signal.name in html, page.name
        for target in re.findall(r'(?:href|src)="([^":#]+)["#]', html):
            assert (page.parent / target).is_file(), f"{page.name} refers to {target}"


def test_example_workflows_list_the_tutorials_which_use_every_widget(widgets):
    listed = {Path(example.abspath()).stem: example for example in examples.workflows(Config())}
    text = "".join(
        Path(listed[tutorial.name].abspath()).read_text("utf-8") for tutorial in TUTORIALS
    )
    assert [widget.name for widget in widgets if widget.qualified_name not in text] == []
