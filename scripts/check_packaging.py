"""Installs the add-on into fresh environments outside the checkout, and tests it there.

Usage: python -m scripts.check_packaging [wheel] [sdist] [git]

Each runs the tutorials and checks the icons and the help. The wheel goes beside
orange-spectroscopy on PyQt5, and also takes the widget tests.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
KINDS = ("wheel", "sdist", "git")
TESTS = ["tests/test_installation.py", "tests/test_tutorials.py"]


def source_of(kind: str, folder: Path) -> str:
    """Return the URL to install from. The wheel is built from the sdist."""
    if kind == "git":
        # Older versions of pip want a host in the URL.
        return ROOT.as_uri().replace("file://", "git+file://localhost")
    subprocess.run([sys.executable, "-m", "build", "-q", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl" if kind == "wheel" else "*.tar.gz")).as_uri()


def check(kind: str, folder: Path) -> None:
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(folder / "venv")
    python = builder.ensure_directories(folder / "venv").env_exe
    qt, beside, tests = "qt", [], TESTS
    if kind == "wheel":
        qt, beside, tests = "qt5", ["orange-spectroscopy"], [*TESTS, "tests/widgets"]
    ours = f"Orange3-Discern[{qt},test] @ {source_of(kind, folder / 'dist')}"
    subprocess.run([python, "-m", "pip", "install", "-q", ours, *beside], cwd=folder, check=True)
    for name in ("scripts", "tests"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "PYTHONPATH": ""}
    if data := os.environ.get("DISCERN_DATA"):
        environment["DISCERN_DATA"] = str(Path(data).resolve())
    subprocess.run([python, "-m", "pytest", "-q", *tests], cwd=folder, env=environment, check=True)


def main() -> None:
    kinds = sys.argv[1:] or KINDS
    if not set(kinds) <= set(KINDS):
        sys.exit(__doc__)
    for kind in kinds:
        print(f"Checking the installation from {kind}", flush=True)
        with TemporaryDirectory() as folder:
            check(kind, Path(folder))


if __name__ == "__main__":
    main()
