"""The fork server: a fresh interpreter that loads the libraries once and forks for each notebook.

Whatever it holds, every student's process inherits. So it is sent a folder's name and the caps, and
never a cell, a file or a key. Each child has a lease, a socket to the grader: when that closes,
even because the grader was killed, the child's process group and folder are destroyed.
"""

import contextlib
import gc
import json
import os
import select
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from autograder.sandbox.linux import seccomp, syscalls
from autograder.sandbox.linux.confine import confine
from autograder.sandbox.linux.landlock import system_call
from autograder.sandbox.linux.own_files import allow_own_files
from autograder.sandbox.linux.semaphores import use_anonymous_semaphores
from autograder.sandbox.linux.visibility import readable
from regkit.kernel.environment import homes
from regkit.kernel.limits import Limits
from regkit.kernel.scratch import remove
from regkit.kernel.serving import serve
from regkit.kernel.shell import INLINE_BACKEND, NotebookShell, preload

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_FIRST_USES = {
    "IPython": "1 / 0",
    "pandas": """
import io, pandas
table = pandas.DataFrame({"x": range(9), "y": [3.0, 1, 4, 1, 5, 9, 2, 6, 5], "g": list("aab") * 3})
table = pandas.read_csv(io.StringIO(table.to_csv(index=False)))
display(table.describe(), table.groupby("g")["y"].mean())
""",
    "matplotlib.pyplot": """
import matplotlib.pyplot as plt
plt.scatter([1, 2], [1, 2], label="a"); plt.plot([1, 2]); plt.legend(); plt.title("b")
""",
    "statsmodels.formula.api": """
import statsmodels.formula.api as smf
smf.ols("y ~ x + g", table).fit().summary()
""",
    "regkit": """
import regkit as rk
fit = rk.lm("y ~ x + g", table)
display(rk.coefficients(fit), rk.influence(fit), rk.anova(fit))
""",
}


class Server:
    def __init__(self, control: socket.socket, settings: dict[str, list[str]]) -> None:
        self._control = control
        os.environ["MPLBACKEND"] = INLINE_BACKEND
        use_anonymous_semaphores()
        preload(["numpy.random", *settings["libraries"]])
        self._shell = NotebookShell()
        _warm_up(self._shell)
        del os.environ["MPLCONFIGDIR"]
        self._rules = readable(settings["private"], settings["shared"])
        self._prctl = syscalls.numbers()["prctl"]
        seccomp.prepare()
        allow_own_files()
        # A student's orphans become our children, so that we can wait for the last to die.
        system_call(self._prctl, _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self._running: dict[socket.socket, int] = {}
        self._folders: dict[socket.socket, str] = {}
        # A collection in a child would otherwise copy every page that holds an object.
        gc.freeze()
        gc.enable()

    def serve(self) -> None:
        # Until now there was nothing to clear up, and SIGTERM could simply end us.
        signal.signal(signal.SIGTERM, lambda *_: None)
        while True:
            for ready in select.select([*self._folders, self._control], [], [])[0]:
                if ready is not self._control:
                    self._attend(ready)
                elif not self._start():
                    for child in self._running.values():
                        _destroy(child)
                    return

    def _start(self) -> bool:
        message, descriptors, _, _ = socket.recv_fds(self._control, 65536, 2)
        if not message:
            return False
        request = json.loads(message)
        lease, channel = (socket.socket(fileno=descriptor) for descriptor in descriptors)
        if (pid := os.fork()) == 0:
            limits = Limits(**request["limits"])
            self._become_kernel(channel, Path(request["folder"]), limits, request["warden"])
        channel.close()
        self._running[lease], self._folders[lease] = pid, request["folder"]
        return True

    def _attend(self, lease: socket.socket) -> None:
        """Any word on a lease asks us to stop the child. Its end asks us to clear up too."""
        try:
            open_still = bool(lease.recv(1))
        except OSError:
            open_still = False
        status = _destroy(self._running.pop(lease)) if lease in self._running else 0
        if open_still:
            with contextlib.suppress(OSError):
                lease.send(str(status).encode())
        else:
            remove(self._folders.pop(lease))
            lease.close()

    def _become_kernel(
        self, channel: socket.socket, folder: Path, limits: Limits, warden: int
    ) -> NoReturn:
        try:
            os.setsid()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            system_call(self._prctl, _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
            for inherited in self._control, *self._folders:
                inherited.close()
            os.dup2(1, 2)
            os.closerange(3, channel.fileno())
            os.closerange(channel.fileno() + 1, 2**20)
            os.environ.update(homes(folder / "home"))
            tempfile.tempdir = None
            os.chdir(folder / "work")
            try:
                listener = confine(str(folder), self._rules, limits, warden)
            except OSError as error:
                channel.send(str(error).encode())
                raise
            greeting = str(os.getpid()).encode()
            if listener is None:
                channel.send(greeting)
            else:
                socket.send_fds(channel, [greeting], [listener])
                os.close(listener)
            serve(self._shell, channel.makefile("rb"), channel.makefile("wb"))
        finally:
            os._exit(1)


def _warm_up(shell: NotebookShell) -> None:
    """Use the loaded libraries once, so that no child pays for their first use."""
    before = dict(shell.namespace)
    for library, code in _FIRST_USES.items():
        if library in sys.modules:
            shell.execute(code)
    shell.namespace.clear()
    shell.namespace.update(before)
    shell.ipython.history_manager.reset(new_session=False)
    shell.ipython.execution_count = 1


def _destroy(child: int) -> int:
    """Kill a child's whole group, wait until it is gone, and return the child's exit code."""
    for kill in os.kill, os.killpg:
        with contextlib.suppress(ProcessLookupError):
            kill(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-child, 0)
    return os.waitstatus_to_exitcode(status)


def main() -> None:
    control, settings = int(sys.argv.pop(1)), json.loads(sys.argv.pop(1))
    home = os.environ["HOME"]
    gc.disable()
    try:
        Server(socket.socket(fileno=control), settings).serve()
    finally:
        remove(home)
    os._exit(0)
