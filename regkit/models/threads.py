"""When linear algebra may use the user's threads.

numpy and scipy each keep a pool. On a narrow matrix, waking them costs more than the work, and an
idle pool spins while the other needs the cores.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from threading import Lock
from typing import ParamSpec, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  A pool must be loaded to be found.
from threadpoolctl import LibController, ThreadpoolController

WIDE = 200  # Columns, from which threads pay.

P = ParamSpec("P")
T = TypeVar("T")

try:
    _POOLS = ThreadpoolController().select(user_api="blas").lib_controllers
except OSError:  # A confined process may not be allowed to list its libraries.
    _POOLS = []
# The setting is the whole process's, so the first caller in saves it and the last out restores it.
_lock, _saved = Lock(), list[dict[LibController, int]]()


@contextmanager
def threads_for(columns: int) -> Iterator[None]:
    """Use one thread, unless the matrix is wide. The user's settings are restored afterwards."""
    if columns >= WIDE:
        yield
        return
    with _lock:
        own = _saved[0] if _saved else {p: n for p in _POOLS if (n := p.num_threads or 1) > 1}
        _saved.append(own)
    try:
        for pool in own:
            pool.set_num_threads(1)
        yield
    finally:
        with _lock:
            _saved.pop()
            for pool in [] if _saved else own:
                pool.set_num_threads(own[pool])


def limit_threads(function: Callable[P, T]) -> Callable[P, T]:
    """For a function of many small steps: one thread, unless it is given a wide fit."""

    @wraps(function)
    def limited(*args: P.args, **kwargs: P.kwargs) -> T:
        with threads_for(np.size(getattr(args[0], "params", ())) if args else 0):
            return function(*args, **kwargs)

    return limited
