"""What goes to the machine that runs a notebook, and what comes back."""

from dataclasses import dataclass, field
from typing import Any

from regkit.kernel.limits import Limits

UNREACHED = "was not reached in the time that a notebook is given"


@dataclass(frozen=True)
class Step:
    """One code cell."""

    source: str
    # "student", or the instructor's "given" and "test", which are guarded against tampering.
    role: str = "student"
    # Names that a given cell sets, and that tests should find as it left them.
    protects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Guards:
    """What the tests of an ordinary assignment rely on, and the model answers leave alone."""

    imports: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    builtins: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    steps: list[Step]
    files: dict[str, bytes] = field(default_factory=dict)
    limits: Limits = Limits()
    guards: Guards = Guards()


@dataclass
class StepResult:
    """All but `stopped` is the word of the student's process: right in type, and no more."""

    outputs: list[Any] = field(default_factory=list)
    completed: bool = False
    # A test's last value: a number is partial credit, a truth value passes or fails.
    value: float | bool | None = None
    complaints: str = ""
    restored: list[str] = field(default_factory=list)
    truncated: bool = False
    # Why the grader stopped this cell, as a phrase that follows "it".
    stopped: str = ""


@dataclass
class Run:
    results: list[StepResult]
    # The files that the notebook made or changed.
    files: dict[str, bytes] = field(default_factory=dict)
    out_of_time: bool = False
