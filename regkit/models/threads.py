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
from threadpoolctl import ThreadpoolController

WIDE = 200  # Columns, from which threads pay.

P = ParamSpec("P")
T = TypeVar("T")

_POOLS = ThreadpoolController().select(user_api="blas").lib_controllers
# The setting is the whole process's, so the first caller in saves it and the last out restores it.
_lock, _saved = Lock(), list[list[int]]()


@contextmanager
def threads_for(columns: int) -> Iterator[None]:
    """Use one thread, unless the matrix is wide. The user's settings are restored afterwards."""
    if columns >= WIDE:
        yield
        return
    try:
        with _lock:
            _saved.append(_saved[0] if _saved else [pool.num_threads for pool in _POOLS])
            if len(_saved) == 1:
                for pool in _POOLS:
                    pool.set_num_threads(1)
        yield
    finally:
        with _lock:
            counts = _saved.pop()
            if not _saved:
                for pool, count in zip(_POOLS, counts, strict=True):
                    pool.set_num_threads(count)


def limit_threads(function: Callable[P, T]) -> Callable[P, T]:
    """For a function of many small steps: one thread, unless it is given a wide fit."""

    @wraps(function)
    def limited(*args: P.args, **kwargs: P.kwargs) -> T:
        with threads_for(np.size(getattr(args[0], "params", ())) if args else 0):
            return function(*args, **kwargs)

    return limited
