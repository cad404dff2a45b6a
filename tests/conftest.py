import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def data_folder():
    """The folder of public data; skips the test without it."""
    folder = os.environ.get("DISCERN_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set DISCERN_DATA to the folder of public data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def real_data():
    return data_folder()
