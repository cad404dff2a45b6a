"""Opens the first tutorial on the canvas or, with no display, runs it and shows its results."""

import os
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

from orangewidget.io import PngFormat

from scripts.workflow import Workflow

TUTORIAL = Path(__file__).parents[1] / "tutorials" / "1-multi-label-basics.ows"


def has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM", "").startswith("offscreen"):
        return False
    names = ("DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, names))


def run_offscreen(heatmap: Path) -> None:
    """Print the score table and save the heatmap."""
    with Workflow(TUTORIAL) as workflow:
        if errors := workflow.errors():
            sys.exit("\n".join(errors))
        print("Scores on simulated test songs")
        for row in workflow.output("Multi-label Scores", "Scores"):
            for measure, value in zip(row.domain.attributes, row.x, strict=True):
                print(f"  {measure.name:<20}{value:7.3f}")
        widget = workflow.shown("Coefficient Heatmap")
        heatmap.parent.mkdir(exist_ok=True)
        PngFormat.write(str(heatmap), attrgetter(widget.graph_name)(widget))
        print(f"The heatmap is in {heatmap}")


def main() -> None:
    if has_display():
        sys.exit(subprocess.call([sys.executable, "-m", "Orange.canvas", str(TUTORIAL)]))
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    run_offscreen(Path("build", "heatmap.png"))


if __name__ == "__main__":
    main()
