"""Graders that are killed, that overlap, and that lose a worker."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import time

import psutil
import pytest

from autograder.grading.batch import grade_assignment
from autograder.grading.outcome import OUTCOME_FILE, read_outcome
from tests.grading import ordinary
from tests.grading.needs import require_confinement
from tests.grading.ordinary import FULL, scores, submit, worked

# Forks a grader for each line that it reads, which spares each the time to import nbgrader.
GRADERS = """
import os, sys
import autograder.grading.session
from autograder.course.folder import Course
from autograder.grading.batch import grade_assignment
for line in sys.stdin:
    if not (pid := os.fork()):
        grade_assignment(Course("."), "hw1", jobs=2)
        os._exit(0)
    print(pid, flush=True)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.fixture
def course(tmp_path):
    require_confinement()
    return ordinary.make_course(tmp_path / "course")


def enroll(course, size, divisor=100, extra=""):
    for number in range(size):
        submit(course, f"s{number}", worked(course, sure=f"sure = {number} / {divisor}\n{extra}"))
    return {f"s{number}": FULL | {"test-sure": number / divisor} for number in range(size)}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.003)


def gone(processes):
    def lives(process):
        with contextlib.suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return not any(map(lives, processes))


@contextlib.contextmanager
def started(*arguments, **options):
    with subprocess.Popen([sys.executable, *arguments], text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_killed_at_random_moments_a_rerun_gives_the_same_gradebook(course, tmp_path):
    rng, scratch = random.Random(6), tmp_path / "scratch"
    scratch.mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"TMPDIR": str(scratch)}

    def published():
        stamps = set()
        for path in course.root.glob(f"autograded/s*/hw1/{OUTCOME_FILE}"):
            with contextlib.suppress(FileNotFoundError):
                stamps.add((path, path.stat().st_mtime_ns))
        return stamps

    with started("-c", GRADERS, cwd=course.root, env=environment, **pipes) as graders:

        def start():
            print(file=graders.stdin, flush=True)
            return psutil.Process(int(graders.stdout.readline()))

        # From the third round on, it is killed while it replaces earlier results.
        for divisor in 100, 100, 50, 80:
            expected, before = enroll(course, 24, divisor), published()
            grader = start()
            wait_for(lambda before=before: published() - before)
            time.sleep(rng.uniform(0, 0.1))
            family = grader.children(recursive=True)
            grader.kill()
            assert int(graders.stdout.readline()) == -signal.SIGKILL
            wait_for(lambda family=family: gone(family))
            recorded = scores(course)
            for folder in course.root.glob("autograded/s*/hw1"):
                student = folder.parent.name
                assert (folder / "hw1.ipynb").is_file()
                assert read_outcome(course, "hw1", student).scores["hw1"] == recorded[student]
        start()
        assert int(graders.stdout.readline()) == 0
    assert scores(course) == expected
    assert not (course.root / "autograded" / ".staging").exists()
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    "step", ["recording.Recorder._write_comments", "publishing.Publisher.publish"]
)
def test_stopped_within_or_after_the_transaction(course, monkeypatch, step):
    def stop(*_):
        raise KeyboardInterrupt

    expected = enroll(course, 1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"autograder.grading.{step}", stop)
        grade_assignment(course, "hw1")
    assert read_outcome(course, "hw1", "s0") is None
    assert scores(course) == (expected if "publish" in step else {})


def test_a_replaced_folder_that_a_killed_grader_left_is_cleared(course):
    enroll(course, 1)
    grade_assignment(course, "hw1")
    (course.root / "autograded/.staging/old/hw1/s0").mkdir(parents=True)
    assert grade_assignment(course, "hw1").unchanged == {"s0"}
    assert not (course.root / "autograded/.staging").exists()


def test_a_second_grader_waits(course):
    expected = enroll(course, 1)
    command = ["-c", "from autograder.cli import main; main()", "grade", "hw1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with contextlib.ExitStack() as first:
        first.enter_context(course.sole_grader())
        with started(*command, cwd=course.root, **pipes) as second:
            assert "Waiting" in second.stderr.readline()
            assert scores(course) == {}
            first.close()
            assert second.communicate()[0].startswith("hw1: 1 graded.")
    assert scores(course) == expected
