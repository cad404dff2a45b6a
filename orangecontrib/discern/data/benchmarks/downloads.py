"""Published files, from DISCERN_DATA, the cache or their pinned commits. The only network use."""

import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import pooch
import requests

from orangecontrib.discern.algorithms.progress import Progress, portion, silent

SERVER = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 15
_ORIGINS = {
    "mulan": "tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label",
    "olive": "QIBChemometrics/FTIR-Spectra-Olive-Oils/3cde178f8e333aa832d31dbc384ade5486a1d7db",
    "spectra": "cran/RPEClust/c32a70c9c2c0375dccc3556cc4996d2bcabae970/data",
}
CHECKSUMS = dict(
    line.split() for line in (files(__package__) / "checksums.txt").read_text("utf-8").splitlines()
)


def cache_folder() -> Path:
    """Return the folder that downloads go to."""
    return Path(os.environ.get("DISCERN_CACHE") or pooch.os_cache("orange3-discern"))


def local_folder(names: Sequence[str]) -> Path | None:
    """Return a folder on this computer that holds all the named files, if there is one."""
    folders = [
        Path(folder) for folder in (os.environ.get("DISCERN_DATA"), cache_folder()) if folder
    ]
    return next((f for f in folders if all((f / name).is_file() for name in names)), None)


def fetch(names: Sequence[str], progress: Progress = silent) -> list[Path]:
    """Return the paths of the named files, checked against any checksums that they have."""
    folder = local_folder(names) or cache_folder()
    for i, name in enumerate(names):
        path = folder / name
        if path.is_file() and CHECKSUMS.get(name) in (None, pooch.file_hash(path)):
            continue
        if folder != cache_folder():
            raise ValueError(f"{path} differs from the published file. Remove it, and try again.")
        _download(name, path, portion(progress, i / len(names), (i + 1) / len(names)))
    return [folder / name for name in names]


def _download(name: str, path: Path, progress: Progress) -> None:
    origin, _, rest = name.partition("/")
    url = f"{SERVER}/{_ORIGINS[origin]}/{rest}"
    downloader = pooch.HTTPDownloader(progressbar=_ProgressBar(progress), timeout=TIMEOUT_SECONDS)
    try:
        pooch.retrieve(url, CHECKSUMS.get(name), path.name, path.parent, downloader=downloader)
    except requests.RequestException as error:
        raise ValueError(
            f"{path.name} could not be downloaded ({type(error).__name__}). Check the connection "
            f"and try again, or save {url} as {path}."
        ) from error
    except OSError as error:
        raise ValueError(
            f"{path.name} could not be saved ({error}). Set DISCERN_CACHE to a writable folder."
        ) from error
    except ValueError as error:
        raise ValueError(
            f"The download of {path.name} does not match its checksum, and was discarded. "
            "Try again."
        ) from error


class _ProgressBar:
    """The part of tqdm's interface that pooch reports to."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.total = self.done = 0

    def update(self, size: int) -> None:
        self.done += size
        self.progress(min(1.0, self.done / self.total) if self.total else 0.0)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
