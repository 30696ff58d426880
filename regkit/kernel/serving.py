"""The student's process: it is sent one cell at a time, as a line of JSON, and answers with one.

`main` is the unconfined kernel, which speaks on its standard streams.
"""

import builtins
import getpass
import os
import random
import signal
import sys
from json import dumps, loads
from typing import Any, BinaryIO

from regkit.kernel.guarded import GuardedCells
from regkit.kernel.habits import allow_habits
from regkit.kernel.job import Guards, Step, StepResult
from regkit.kernel.shell import NotebookShell, refuse_input

SEED = 20240229


def serve(shell: NotebookShell, requests: BinaryIO, replies: BinaryIO) -> None:
    builtins.input = getpass.getpass = refuse_input  # type: ignore[assignment]
    shell.ipython.builtin_trap.__enter__()
    allow_habits(shell.ipython)
    guarded = GuardedCells(shell, Guards(**loads(requests.readline())))
    # Only now, so that no file of the student's stands in for a library that the tests use.
    sys.path.insert(_first_package_folder(), "")
    _seed()
    me = os.getpid()
    reply: dict[str, Any] = {}
    while True:
        # An interrupt that comes late must not end the process.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if os.getpid() != me:
            os._exit(0)
        replies.write(dumps(reply).encode() + b"\n")
        replies.flush()
        if not (line := requests.readline()):
            os._exit(0)
        request = loads(line)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        reply = vars(_run(shell, guarded, Step(**request["step"]), request["output_cap"]))


def _run(shell: NotebookShell, guarded: GuardedCells, step: Step, output_cap: float) -> StepResult:
    if step.role == "student":
        result = StepResult(completed=shell.execute(step.source, output_cap) is None)
    else:
        result = guarded.run(step, output_cap)
    result.outputs = shell.capture.finish()
    result.complaints, result.truncated = shell.capture.complaints, shell.capture.truncated
    return result


def _first_package_folder() -> int:
    ends = ("site-packages", "dist-packages")
    return next((i for i, path in enumerate(sys.path) if path.endswith(ends)), 0)


def _seed() -> None:
    import numpy.random

    random.seed(SEED)
    numpy.random.seed(SEED)
    # Where default_rng() gets its entropy when it is given no seed.
    vars(numpy.random.bit_generator)["randbits"] = random.Random(SEED).getrandbits


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in 0, 1, 2:
        os.dup2(nowhere, descriptor)
    serve(NotebookShell(), requests, replies)
