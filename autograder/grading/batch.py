"""Grade a whole class."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from autograder.assignments.settings import confinement_of, limits_of
from autograder.course.folder import Course
from autograder.grading.summary import Summary, progress
from autograder.grading.workers import Workers, available_cores
from autograder.sandbox.cluster import Cluster
from autograder.sandbox.confined import Sandbox, standing_sandbox
from regkit.errors import RegkitError
from regkit.kernel.runner import run_job
from regkit.kernel.unconfined import Unconfined

if TYPE_CHECKING:
    from autograder.grading.session import Session
    from autograder.grading.submission import Graded

# Where notebooks run: on this machine, or on a cluster that is reached only if any are due.
Host = Sandbox | Unconfined | Callable[[], Cluster]


def grade_assignment(
    course: Course,
    name: str,
    students: Sequence[str] = (),
    *,
    force: bool = False,
    unconfined: bool = False,
    scheduler: str | None = None,
    jobs: int | None = None,
    caps: Mapping[str, float] | None = None,
    readable: Sequence[str] = (),
    quiet: bool = False,
    in_server: bool = False,
) -> Summary:
    """Grade what has been collected and has changed. The options are `autograder grade`'s.

    With `in_server`, this process may be Jupyter's: it is not forked, and keeps its sandbox.
    """
    began = time.monotonic()
    limits = limits_of(course).changed(caps or {})
    confinement = None if unconfined else confinement_of(course, name, tuple(readable))
    with contextlib.ExitStack() as stack:
        host: Host
        if in_server and confinement:
            host, jobs = standing_sandbox(*confinement), 1
        elif scheduler:
            host = partial(Cluster, scheduler, confinement)
        elif confinement:
            host = stack.enter_context(contextlib.closing(Sandbox(*confinement)))
        else:
            host = Unconfined()
        # Imported only now, so that nbgrader and the fork server load side by side.
        from sqlalchemy.exc import OperationalError

        from autograder.assignments.assignment import open_assignment
        from autograder.grading.session import Session

        summary = Summary(name)
        try:
            stack.enter_context(course.sole_grader())
            assignment = open_assignment(course, name)
            session = Session(assignment, stack.enter_context(course.gradebook()), limits)
            stack.callback(session.publisher.tidy)
            if due := session.due(students, force, bool(readable), summary):
                results = _graded(session, due, host, jobs, stack)
                for graded in progress(results, len(due), name, quiet):
                    session.record(graded, summary)
        except (OSError, OperationalError) as error:
            raise RegkitError(
                f"Grading stopped: {getattr(error, 'orig', error)}. Mend that and grade again: "
                "finished work is kept."
            ) from error
    summary.seconds = time.monotonic() - began
    return summary


def _graded(
    session: "Session",
    due: dict[str, str],
    host: Host,
    jobs: int | None,
    stack: contextlib.ExitStack,
) -> Iterator["Graded"]:
    from autograder.grading.submission import Brief, grade_submission

    count = min(jobs or available_cores(), len(due))
    forked = isinstance(host, Sandbox) and count > 1
    mark = session.assignment.marker(forked)
    if not callable(host):
        run: Callable[..., Any] = partial(run_job, launcher=host)
    else:
        if sys.platform == "linux" and (in_forks := session.assignment.marker(forked=True)):
            markers = Workers(in_forks, min(count, available_cores()), forked=True)
            mark = stack.enter_context(contextlib.closing(markers)).call
        cluster = stack.enter_context(contextlib.closing(host()))
        run = cluster.run
        # Twice as many as it can run, so that it does not idle while we read and mark.
        count = min(jobs or 2 * cluster.slots(), len(due))
    brief = Brief(session.assignment, session.master, session.limits, run, mark)
    task = partial(grade_submission, brief)
    calls = [(student, due[student], session.publisher.staged(student)) for student in due]
    if count == 1:
        return (task(*call) for call in calls)
    return stack.enter_context(contextlib.closing(Workers(task, count, forked))).results(calls)
