"""Do work whose size a student's answer decides, in a process that is capped."""

import contextlib
import multiprocessing
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from multiprocessing.connection import Connection
from typing import Any

import psutil

from autograder.authoring.running import ONE_AT_A_TIME
from regkit.kernel.limits import MB, Limits

# Only on Linux do the numerical libraries work after a fork.
_START = "fork" if sys.platform == "linux" else "spawn"
# The cap is on processor time, so that a busy machine costs no marks. This ends a wait as well.
_MOST_SLOWED = 5
_WATCH_SECONDS, _STARTING_SECONDS = 0.05, 120


def capped(work: Callable[[], Iterable[Any]], limits: Limits) -> tuple[list[Any], str]:
    """What `work` yields within one cell's caps and, if it did not finish, a phrase for why."""
    context: Any = multiprocessing.get_context(_START)
    ours, theirs = context.Pipe(duplex=False)
    with ours, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        child = context.Process(target=_serve, args=(work, theirs, limits, scratch))
        # Another thread must not hold that lock at the fork, and the child needs no other.
        with theirs, ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
            child.start()
        results: list[Any] = []
        try:
            return results, _gather(ours, psutil.Process(child.pid), limits, results)
        except (EOFError, psutil.Error):
            return results, "failed"
        finally:
            child.kill()
            child.join()


def _gather(pipe: Connection, child: psutil.Process, limits: Limits, results: list[Any]) -> str:
    if not pipe.poll(_STARTING_SECONDS):
        return "did not start"
    # What the libraries took is not counted.
    seconds, memory = pipe.recv()
    deadline = time.monotonic() + _MOST_SLOWED * limits.cell_seconds
    while True:
        if pipe.poll(_WATCH_SECONDS):
            if (result := pipe.recv()) is None:
                return ""
            results.append(result)
        elif _used(child)[0] - seconds > limits.cell_seconds or time.monotonic() > deadline:
            return f"ran for more than {limits.cell_seconds:g} seconds"
        elif _used(child)[1] - memory > limits.memory_mb * MB:
            return f"used more than {limits.memory_mb:g} MB of memory"


def _used(process: psutil.Process) -> tuple[float, int]:
    return sum(process.cpu_times()[:2]), process.memory_info().rss


def _serve(work: Callable[[], Any], pipe: Connection, limits: Limits, scratch: str) -> None:
    # The parent removes this folder, even if it has to kill us.
    tempfile.tempdir = scratch
    if sys.platform == "linux":
        import resource

        # These hold between the parent's looks, and if the parent is killed.
        data = psutil.Process().memory_info().data + limits.memory_mb * MB
        seconds = 2 * limits.cell_seconds + 1
        for kind, cap in (resource.RLIMIT_DATA, data), (resource.RLIMIT_CPU, seconds):
            with contextlib.suppress(ValueError):  # It is lower already.
                resource.setrlimit(kind, (int(cap), int(cap)))
    pipe.send(_used(psutil.Process()))
    for result in work():
        pipe.send(result)
    pipe.send(None)
