"""Offline help: the manual's Markdown pages, turned into HTML when Orange first asks for help."""

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from shutil import copyfile

from markdown_it import MarkdownIt
from Orange.misc.environ import cache_dir

_LOCAL_LINK = re.compile(r'(href="[^":#]+)\.md\b')
_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"/><title>Discern: {title}</title><style>
:root {{ color-scheme: light dark }}
body {{ font: 16px/1.5 sans-serif; max-width: 54em; margin: 2em auto; padding: 0 1em }}
img {{ max-width: 100% }}
pre {{ overflow-x: auto }}
table {{ border-collapse: collapse }}
th, td {{ border: 1px solid #8888; padding: 0.3em 0.6em; text-align: left }}
</style></head><body id="widgets">
{body}</body></html>
"""


def render_manual(target: Path) -> Path:
    """Write the manual as HTML, with its pictures. Return the page that lists the widgets."""
    source = Path(str(files("orangecontrib.discern.docs")))
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    for path in [*source.rglob("*.md"), *source.rglob("*.png")]:
        copy = target / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".png":
            copyfile(path, copy)
        else:
            body = _LOCAL_LINK.sub(r"\1.html", markdown.render(path.read_text("utf-8")))
            page = _PAGE.format(title=path.stem.replace("-", " "), body=body)
            copy.with_suffix(".html").write_text(page, "utf-8")
    return target / "widgets" / "index.html"


class HelpLocations:
    """The (index page, query) pairs that Orange's help manager looks through."""

    def __iter__(self) -> Iterator[tuple[str, None]]:
        yield str(render_manual(Path(cache_dir()) / "discern-help")), None
