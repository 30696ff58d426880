"""A new interpreter for each notebook, with its caller's own rights. It needs no fork."""

import contextlib
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field

import psutil

from regkit.kernel.environment import clean_environment, python
from regkit.kernel.limits import Limits
from regkit.kernel.process import Process
from regkit.kernel.scratch import Scratch, remove


@dataclass
class Unconfined:
    # Environment variables to set, beyond the few that every kernel has.
    variables: Mapping[str, str] = field(default_factory=dict)

    def launch(self, files: dict[str, bytes], limits: Limits) -> Process:
        return _Interpreter(Scratch(files), limits, self.variables)


class _Interpreter(Process):
    def __init__(self, scratch: Scratch, limits: Limits, variables: Mapping[str, str]) -> None:
        super().__init__(scratch, limits)
        self._child = subprocess.Popen(
            python("regkit.kernel.serving"),
            env={**clean_environment(scratch.home), **variables},
            cwd=scratch.work,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._child.stdin and self._child.stdout
        self.pid = self._child.pid
        self.requests, self.replies = self._child.stdin, self._child.stdout
        self._seen = {psutil.Process(self.pid)}

    def family(self) -> list[psutil.Process]:
        # Remembered, since a process whose parent has ended is no longer found below ours.
        with contextlib.suppress(psutil.Error):
            self._seen.update(psutil.Process(self.pid).children(recursive=True))
        self._seen = {process for process in self._seen if process.is_running()}
        return list(self._seen)

    def stop(self) -> int:
        if self._child.returncode is None:
            for process in self.family():
                with contextlib.suppress(psutil.Error):
                    process.kill()
        return self._child.wait()

    def close(self) -> None:
        self.stop()
        with contextlib.suppress(OSError):
            self.requests.close()
        remove(self.scratch.root)
