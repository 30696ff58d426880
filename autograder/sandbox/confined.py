"""Confined processes, had from a fork server."""

import contextlib
import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

import psutil

from autograder.sandbox.linux.confine import NoConfinement, require_confinement
from regkit.errors import RegkitError
from regkit.kernel.environment import clean_environment, python
from regkit.kernel.limits import Limits
from regkit.kernel.process import Process
from regkit.kernel.scratch import Scratch, remove


class ServerLost(RegkitError):
    """The fault is ours or the machine's, so no student's score may come of it."""


class Sandbox:
    """Starts a fork server, which ends when it is closed or this process and its forks are gone.

    `libraries` are loaded in advance, `private` paths are hidden even inside a library's folder,
    and `shared` ones are readable.
    """

    def __init__(
        self, libraries: Sequence[str] = (), private: Sequence[str] = (), shared: Sequence[str] = ()
    ) -> None:
        require_confinement()
        private = [*private, str(Path.home()), tempfile.gettempdir()]
        settings = json.dumps({"libraries": libraries, "private": private, "shared": shared})
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._home = Path(tempfile.mkdtemp(prefix="regkit-server-"))
        with theirs:
            self._server = subprocess.Popen(
                [*python("autograder.sandbox.server"), str(theirs.fileno()), settings],
                env=clean_environment(self._home),
                cwd="/",
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._errors,
                # Out of reach of Ctrl-C, so that it is there to clear up.
                start_new_session=True,
            )

    def launch(self, files: dict[str, bytes], limits: Limits) -> Process:
        # Inside the server's folder, which it removes however we end.
        self._home.mkdir(mode=0o700, exist_ok=True)
        scratch = Scratch(files, self._home)
        (lease, far_lease), (channel, far_channel) = socket.socketpair(), socket.socketpair()
        order = {"folder": str(scratch.root), "limits": asdict(limits), "warden": os.getpid()}
        request = json.dumps(order).encode()
        greeting, listeners = b"", list[int]()
        with contextlib.suppress(OSError):
            with far_lease, far_channel:
                socket.send_fds(
                    self._control, [request], [far_lease.fileno(), far_channel.fileno()]
                )
            greeting, listeners, _, _ = socket.recv_fds(channel, 1024, 1)
        if greeting.isdigit():
            listener = listeners[0] if listeners else None
            try:
                return _Confined(scratch, limits, lease, channel, int(greeting), listener)
            except PermissionError as error:
                greeting = f"ptrace: {error}".encode()
        lease.close()
        channel.close()
        remove(scratch.root)
        if greeting:
            raise NoConfinement.refused(greeting.decode())
        self._errors.seek(0)
        last_words = self._errors.read().decode(errors="replace")[-1000:]
        raise ServerLost(f"The process that starts notebooks has ended. Grade again.\n{last_words}")

    def running(self) -> bool:
        return self._server.poll() is None

    def close(self) -> None:
        """End the server, and any notebook that is still running."""
        self._control.close()
        self._errors.close()
        self._server.terminate()
        self._server.wait()
        remove(self._home)


@cache
def _kept(libraries: tuple[str, ...], private: tuple[str, ...], shared: tuple[str, ...]) -> Sandbox:
    return Sandbox(libraries, private, shared)


def standing_sandbox(*settings: tuple[str, ...]) -> Sandbox:
    """A sandbox that lasts as long as this process, for callers that get one job at a time."""
    if not _kept(*settings).running():
        _kept.cache_clear()
    return _kept(*settings)


class _Confined(Process):
    def __init__(
        self,
        scratch: Scratch,
        limits: Limits,
        lease: socket.socket,
        channel: socket.socket,
        pid: int,
        listener: int | None,
    ) -> None:
        from autograder.sandbox.linux.warden import Warden

        super().__init__(scratch, limits)
        self.pid, self._lease, self._channel = pid, lease, channel
        self._warden = Warden(listener, pid, limits.processes)
        self.requests, self.replies = channel.makefile("wb"), channel.makefile("rb")

    def family(self) -> list[psutil.Process]:
        return self._warden.processes()

    def refusals(self) -> int:
        return self._warden.refusals

    def excess(self) -> str:
        if self._warden.besieged:
            return f"started more than {self.limits.processes} processes"
        return super().excess()

    def stop(self) -> int:
        try:
            self._lease.send(b"!")
            return int(self._lease.recv(16))
        except (OSError, ValueError):
            raise ServerLost("The process that starts notebooks has ended. Grade again.") from None

    def close(self) -> None:
        self._lease.close()
        self._warden.close()
        # Wakes a thread that is still reading, which would hold up the closing.
        self._channel.shutdown(socket.SHUT_RDWR)
        for stream in self.requests, self.replies, self._channel:
            with contextlib.suppress(OSError):
                stream.close()
