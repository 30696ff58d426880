"""The grader's handle on a student's process."""

import contextlib
import math
import os
import time
from abc import ABC, abstractmethod
from typing import IO, Protocol

import psutil

from regkit.kernel.limits import MB, Limits
from regkit.kernel.scratch import Scratch

_MOST_SLOWED = 5


class Process(ABC):
    requests: IO[bytes]
    replies: IO[bytes]
    pid: int

    def __init__(self, scratch: Scratch, limits: Limits) -> None:
        self.scratch, self.limits = scratch, limits
        self._libraries = math.inf
        self._born, self._queued = time.monotonic(), 0.0

    @abstractmethod
    def family(self) -> list[psutil.Process]:
        """The process and all that it has started."""

    @abstractmethod
    def stop(self) -> int:
        """Kill the family, and return the exit code of its head."""

    @abstractmethod
    def close(self) -> None:
        """Stop, and remove the folder."""

    def refusals(self) -> int:
        """How many threads and processes the cap has kept from starting."""
        return 0

    def started(self) -> None:
        """Note the memory that the libraries take, which is not counted."""
        self._libraries = psutil.Process(self.pid).memory_info().rss

    def clock(self) -> float:
        """Seconds so far, less those spent waiting for a core: a busy machine costs no marks."""
        with contextlib.suppress(OSError), open(f"/proc/{self.pid}/schedstat", "rb") as figures:
            self._queued = int(figures.read().split()[1]) / 1e9
        elapsed = time.monotonic() - self._born
        return max(elapsed - self._queued, elapsed / _MOST_SLOWED)

    def alive(self) -> bool:
        try:
            return bool(psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE)
        except psutil.Error:
            return False

    def excess(self) -> str:
        """The cap that has been passed, as a phrase, or nothing."""
        limits, family = self.limits, self.family()
        cap = self._libraries + limits.memory_mb * MB
        # The exact figure, which counts a shared page once, is slow to get.
        if _memory(family, exact=False) > cap and _memory(family, exact=True) > cap:
            return f"used more than {limits.memory_mb:g} MB of memory"
        if len(family) > limits.processes:
            return f"started more than {limits.processes} processes"
        if self.scratch.grown_past(limits.disk_mb * MB - _deleted_but_open(family)):
            return f"wrote more than {limits.disk_mb:g} MB of files"
        return ""


class Launcher(Protocol):
    def launch(self, files: dict[str, bytes], limits: Limits) -> Process: ...


def _memory(family: list[psutil.Process], exact: bool) -> int:
    total = 0
    for process in family:
        with contextlib.suppress(psutil.Error):
            size = process.memory_info().rss
            if exact and len(family) > 1:
                with contextlib.suppress(psutil.AccessDenied):
                    size = getattr(process.memory_full_info(), "pss", size)
            total += size
    return total


def _deleted_but_open(family: list[psutil.Process]) -> int:
    sizes = {}
    for process in family:
        with contextlib.suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
            for descriptor in descriptors:
                if (status := descriptor.stat()).st_nlink == 0:
                    sizes[status.st_ino] = status.st_size
    return sum(sizes.values())
