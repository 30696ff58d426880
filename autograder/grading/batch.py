"""Grade a whole class."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from autograder.assignments.settings import confinement_of, limits_of
from autograder.course.folder import Course
from autograder.course.lock import course_lock
from autograder.grading.summary import Summary, progress
from autograder.grading.workers import Workers, available_cores
from autograder.sandbox.cluster import Cluster, Confinement
from autograder.sandbox.confined import Sandbox, standing_sandbox
from regkit.errors import RegkitError
from regkit.kernel.runner import run_job
from regkit.kernel.unconfined import Unconfined

if TYPE_CHECKING:
    from autograder.grading.session import Session
    from autograder.grading.submission import Graded


@dataclass(frozen=True)
class _Means:
    """Where notebooks run: from `launcher` on this machine, or else on the scheduler's workers."""

    launcher: Sandbox | Unconfined | None
    scheduler: str | None
    confinement: Confinement
    jobs: int | None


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
        launcher: Sandbox | Unconfined | None = None
        if in_server and confinement:
            launcher, jobs = standing_sandbox(*confinement), 1
        elif not scheduler:
            launcher = Sandbox(*confinement) if confinement else Unconfined()
            stack.callback(launcher.close)
        # Imported only now, so that nbgrader and the fork server load side by side.
        from sqlalchemy.exc import OperationalError

        from autograder.assignments.assignment import open_assignment
        from autograder.grading.session import Session

        summary = Summary(name)
        try:
            stack.enter_context(course_lock(course))
            session = Session(
                open_assignment(course, name), stack.enter_context(course.gradebook()), limits
            )
            stack.callback(session.publisher.tidy)
            due = _due(session, students, force, bool(readable), summary)
            results = _graded(session, due, _Means(launcher, scheduler, confinement, jobs), stack)
            for graded in progress(results, len(due), name, quiet):
                if session.record(graded):
                    summary.outcomes[graded.student] = graded.outcome
                else:
                    summary.failures[graded.student] = graded.outcome.cause
        except (OSError, OperationalError) as error:
            raise RegkitError(
                f"Grading stopped: {getattr(error, 'orig', error)}. Mend that and grade again: "
                "finished work is kept."
            ) from error
    summary.seconds = time.monotonic() - began
    return summary


def _due(
    session: "Session", chosen: Sequence[str], force: bool, new_paths: bool, summary: Summary
) -> dict[str, str]:
    """The students to grade, with their fingerprints. The rest go straight into the summary."""
    students = session.students(chosen)
    if not session.course.config.Autograde.get("create_student", True):
        summary.unknown = sorted(set(students) - session.recorder.students())
    fingerprints = {s: session.fingerprint(s) for s in students if s not in summary.unknown}
    if not force:
        summary.outcomes = session.up_to_date(fingerprints, new_paths)
        summary.unchanged = set(summary.outcomes)
    return {s: fingerprints[s] for s in fingerprints if s not in summary.unchanged}


def _graded(
    session: "Session", due: dict[str, str], means: _Means, stack: contextlib.ExitStack
) -> Iterator["Graded"]:
    from autograder.grading.submission import grade_submission

    if not due:
        return iter(())
    count = min(means.jobs or available_cores(), len(due))
    forked = isinstance(means.launcher, Sandbox) and count > 1
    mark = session.assignment.marker(forked)
    if means.launcher:
        run: Callable[..., Any] = partial(run_job, launcher=means.launcher)
    else:
        if sys.platform == "linux" and (in_forks := session.assignment.marker(forked=True)):
            markers = Workers(in_forks, min(count, available_cores()), forked=True)
            mark = stack.enter_context(contextlib.closing(markers)).call
        cluster = Cluster(str(means.scheduler), means.confinement)
        run = stack.enter_context(contextlib.closing(cluster)).run
        # Twice as many as it can run, so that it does not idle while we read and mark.
        count = min(means.jobs or 2 * cluster.slots(), len(due))
    task = partial(grade_submission, session.brief(run, mark))
    calls = [(student, due[student], session.publisher.staged(student)) for student in due]
    if count == 1:
        return (task(*call) for call in calls)
    return stack.enter_context(contextlib.closing(Workers(task, count, forked))).results(calls)
