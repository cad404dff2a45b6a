"""Keeps BLAS on one thread for work that more threads would slow down.

NumPy and SciPy each bring a thread pool that spins after every call. Where short calls to the two
alternate, the pools fight over the cores.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

SHORT_WORK = 2e10
"""Multiplications, below which one thread is the faster."""

_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_users: list[None] = []
_limit = ExitStack()


@contextmanager
def threads_for(multiplications: float) -> Iterator[None]:
    """Limit BLAS while short work lasts. The limit is the process's, so the last user lifts it."""
    if multiplications > SHORT_WORK:
        yield
        return
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limit.close()
