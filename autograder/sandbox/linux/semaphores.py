"""Let `multiprocessing` work in a confined process.

Its locks are files in /dev/shm, which every user shares and which outlive their maker. These are
the same locks in anonymous shared memory, which forked workers inherit.
"""

import _multiprocessing
import ctypes
import mmap
import multiprocessing
import multiprocessing.heap
import multiprocessing.synchronize
from types import SimpleNamespace
from typing import Any

_pages: list[mmap.mmap] = []


def use_anonymous_semaphores() -> None:
    # Whichever way of starting workers a notebook asks for, only a fork inherits these locks.
    contexts, fork = vars(multiprocessing.context), multiprocessing.get_context("fork")
    contexts["_default_context"]._default_context = fork
    contexts["_concrete_contexts"].update(spawn=fork, forkserver=fork)
    vars(multiprocessing.synchronize)["_multiprocessing"] = SimpleNamespace(SemLock=_semaphore)
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]


def _semaphore(kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
    _pages.append(page := mmap.mmap(-1, mmap.PAGESIZE))
    address = ctypes.addressof(ctypes.c_char.from_buffer(page))
    between_processes = 1
    ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), between_processes, value)
    return _multiprocessing.SemLock._rebuild(address, kind, most, None)
