"""Grade many submissions at once, in trusted workers that hand their results to one writer."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from itertools import islice
from typing import Any

from regkit.errors import RegkitError

_task: Callable[..., Any]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers:
    """Calls `task` in forked copies of this process, which need no pickle of it, or in threads."""

    def __init__(self, task: Callable[..., Any], count: int, forked: bool) -> None:
        self._count = count
        self._pool: Executor
        if forked:
            gc.freeze()
            context = multiprocessing.get_context("fork")
            self._pool = ProcessPoolExecutor(count, context, _settle, (task,))
            self._task = _call
            # Fork now, before anything else starts a thread.
            self._pool.submit(int).result()
            gc.unfreeze()
        else:
            self._pool, self._task = ThreadPoolExecutor(count), task

    def call(self, *arguments: Any) -> Any:
        return self._pool.submit(self._task, *arguments).result()

    def results(self, calls: list[tuple[Any, ...]]) -> Iterator[Any]:
        """In the order that they finish. Few are begun ahead, so memory does not grow."""
        waiting = (self._pool.submit(self._task, *arguments) for arguments in calls)
        try:
            running = set(islice(waiting, 2 * self._count))
            while running:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                running.update(islice(waiting, len(done)))
                yield from (future.result() for future in done)
        except BrokenExecutor:
            raise RegkitError(
                "One of the grader's processes was killed, perhaps for lack of memory. Grade "
                "again, with a lower --jobs: finished work is kept."
            ) from None

    def close(self) -> None:
        # A worker in mid-notebook would hold up Ctrl-C. The fork server clears up after it.
        for process in list((getattr(self._pool, "_processes", None) or {}).values()):
            process.kill()
        self._pool.shutdown(wait=isinstance(self._pool, ProcessPoolExecutor), cancel_futures=True)


def _settle(task: Callable[..., Any]) -> None:
    global _task
    _task = task
    end_with_parent()
    if "numpy" in sys.modules:
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)


def end_with_parent() -> None:
    """For a helper process: it ends when its parent does, however that ends, and not before."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _call(*arguments: Any) -> Any:
    return _task(*arguments)
