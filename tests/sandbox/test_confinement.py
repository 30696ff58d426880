import json
import os
import shutil
import subprocess
import sys

import pytest

from autograder.sandbox.linux import landlock
from tests.grading.needs import require_confinement
from tests.needs import ROOT, require
from tests.sandbox import kernels, trial

NOBODY = 65534
# The grader keeps the right to read, since this Python or checkout may be in root's home folder.
# The student's process gives that up with the rest.
AS_NOBODY = [
    *("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
]


TRIALS = [
    *((kernel, "this user") for kernel in kernels.KERNELS),
    *((kernel, "an ordinary user") for kernel in ("this kernel", "WSL 2 on Linux 5.15")),
]


@pytest.fixture(scope="module", params=TRIALS, ids=", ".join)
def seen(request):
    require_confinement()
    (kernel, user), prefix = request.param, []
    if user == "an ordinary user":
        if os.getuid() != 0:
            pytest.skip("this user is an ordinary one already")
        prefix = AS_NOBODY
        able = shutil.which("setpriv") and not subprocess.run([*prefix, "true"]).returncode
        require(able, "setpriv cannot change to another user here")
    environment = {name: value for name, value in os.environ.items() if name != "TMPDIR"}
    done = subprocess.run(
        [*prefix, sys.executable, "-m", trial.__name__, kernel],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["uid"] == (NOBODY if prefix else os.getuid())
    assert seen["landlock"] == min(kernels.KERNELS[kernel].accepts, landlock.version())
    assert seen["traced"] or not kernels.KERNELS[kernel].holds_listener
    return seen


@pytest.mark.parametrize("deed", [*trial.FORBIDDEN, *trial.PACKAGED])
def test_a_cell_cannot(seen, deed):
    assert seen["unconfined"][deed]
    assert not seen["confined"][deed]


@pytest.mark.parametrize("deed", trial.ALLOWED)
def test_a_cell_can(seen, deed):
    assert seen["allowed"][deed]


def test_no_file_outside_is_harmed(seen):
    assert seen["harmed"] == []


def test_a_slow_cell_is_interrupted_and_the_process_kept(seen):
    assert seen["interrupted"] == ["KeyboardInterrupt", None]


def test_nothing_outlives_the_notebook(seen):
    assert not seen["orphan lives"]
    assert not seen["folder remains"]


def test_memory_is_capped(seen):
    caps = seen["caps"]
    assert caps["array"]["error"] == ["MemoryError"]
    for case in "shared memory", "memory of children":
        assert caps[case]["stopped"] == "used more than 100 MB of memory"


def test_disk_is_capped(seen):
    caps = seen["caps"]
    assert caps["one file"]["error"] == ["OSError"] or "5 MB" in caps["one file"]["stopped"]
    for case in "many files", "deleted files":
        assert caps[case]["stopped"] == "wrote more than 5 MB of files"


def test_processes_and_threads_are_capped(seen):
    assert seen["caps"]["processes"]["error"] == ["BlockingIOError"]
    assert seen["caps"]["processes"]["count"] == ["7"]
    assert seen["caps"]["threads"]["error"] == ["RuntimeError"]
    assert seen["caps"]["threads"]["stopped"] == "started more than 8 processes"


def test_output_is_capped(seen):
    assert seen["caps"]["output"]["truncated"]
    assert seen["caps"]["output"]["shown"] < 1_000_000


@pytest.mark.parametrize("case", trial.CAPPED)
def test_the_cells_after_a_capped_one_still_run(seen, case):
    assert seen["caps"][case]["survived"]
