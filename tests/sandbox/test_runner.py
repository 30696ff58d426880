import contextlib

import pytest

from autograder.sandbox.confined import Sandbox
from regkit.assignment.protocol import ANSWER_TYPE
from regkit.errors import RegkitError
from regkit.kernel.job import Job, Step
from regkit.kernel.limits import Limits
from regkit.kernel.runner import run_job
from tests.grading.needs import require_confinement

STUBBORN = "import time\nwhile True:\n    try: time.sleep(60)\n    except BaseException: pass"


@pytest.fixture(scope="module")
def run():
    require_confinement()
    with contextlib.closing(Sandbox()) as sandbox:
        yield lambda *cells, **caps: run_job(
            Job(list(map(Step, cells)), {}, Limits(**caps)), sandbox
        )


def shown(result):
    return result.outputs[-1]["data"]["text/plain"]


@pytest.mark.parametrize(
    ("cell", "stopped"),
    [
        ("exit()", ""),
        ("import sys; sys.exit(1)", ""),
        ("input()", ""),
        ("import os; os._exit(0)", "ended Python"),
        ("import ctypes; ctypes.string_at(0)", "crashed Python (SIGSEGV)"),
        ("import time; time.sleep(60)", "ran for more than 2 seconds"),
        (STUBBORN, "ran for more than 2 seconds"),
        ("import os, time\nif os.fork(): os._exit(0)\ntime.sleep(60)", "ended Python"),
        ("import os; os.closerange(3, 256)", "ended Python"),
        (
            "import os\nfor fd in range(3, 64):\n"
            "    if os.path.exists(p := f'/proc/self/fd/{fd}') and 'socket' in os.readlink(p):\n"
            "        os.write(fd, b'[' * 99999 + b'\\n')",
            "garbled its reply",
        ),
    ],
)
def test_a_fatal_cell_loses_only_itself(run, cell, stopped):
    log = "open('log', 'a').write('x'); kept = 7"
    before, fatal, after = run(log, cell, "kept, open('log').read()", cell_seconds=2).results
    assert (before.completed, fatal.completed, fatal.stopped) == (True, False, stopped)
    assert shown(after) == "(7, 'x')"


def test_the_notebook_has_a_time_limit_of_its_own(run):
    done = run("1", *["import time; time.sleep(60)"] * 3, "2", notebook_seconds=2)
    assert done.out_of_time
    assert [result.completed for result in done.results] == [True, False, False, False, False]


def test_random_numbers_and_set_order_repeat(run):
    cell = """import random, numpy as np
random.random(), np.random.rand(), np.random.default_rng().random(), hash("a")"""
    assert shown(run(cell).results[0]) == shown(run(cell).results[0])
    differ = (
        "import numpy as np; np.random.default_rng().random() != np.random.default_rng().random()"
    )
    assert shown(run(differ).results[0]) == "True"


def test_one_notebook_leaves_nothing_for_the_next(run):
    run("import json, os; json.mark = os.environ['MARK'] = 'x'", "!touch ~/file")
    check = "import json, os; hasattr(json, 'mark'), 'MARK' in os.environ, os.listdir(os.environ['HOME'])"  # noqa: E501
    assert shown(run(check).results[0]) == "(False, False, [])"


def test_a_later_cell_is_not_in_the_process_before_its_turn(run):
    search = """import gc
needle = "hidden" + "-test"
any(isinstance(s, str | bytes) and s is not needle and needle in str(s)
    for holder in gc.get_objects() for s in gc.get_referents(holder))"""
    assert shown(run(search, "answers = ['hidden-test']").results[0]) == "False"
    assert shown(run("answers = ['hidden-test']", search).results[1]) == "True"


def test_an_answer_is_kept_after_the_output_has_run_out(run):
    answer = f"display({{{ANSWER_TYPE!r}: {{'value': 3}}}}, raw=True)"
    results = run(*["print('x' * 10**6)"] * 6, answer, output_mb=0.1).results
    assert sum(len(o["text"]) for r in results[:-1] for o in r.outputs) <= 100_000
    assert results[-1].outputs[0]["data"] == {ANSWER_TYPE: {"value": 3}}


@pytest.mark.parametrize("caps", [{"seconds": 3}, {"memory_mb": "2 GB"}, {"processes": 0}])
def test_a_bad_cap_is_named(caps):
    with pytest.raises(RegkitError, match=next(iter(caps))):
        Limits().changed(caps)
