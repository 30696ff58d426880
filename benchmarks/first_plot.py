"""Time a fresh clone, `make lab`, and the first plot in Chromium, with empty download caches.

Usage: python benchmarks/first_plot.py [COMMIT ...]    (by default the first release, and HEAD)
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.browser.lab import chromium, jupyter_lab  # noqa: E402

FIRST = "chapters/00-start-here.ipynb"
PLOT = ".jp-OutputArea-output img"


def first_plot(commit: str) -> list[float]:
    """The seconds to install, to open the notebook, and to plot; then those of the processor."""
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        clone, caches = Path(scratch, "clone"), ("PIP_CACHE_DIR", "UV_CACHE_DIR", "MPLCONFIGDIR")
        env = {name: f"{scratch}/{name}" for name in caches} | {"PYTHONDONTWRITEBYTECODE": ""}
        used, marks = _processor(), [time.perf_counter()]
        subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "-q", commit], cwd=clone, check=True)
        # `make lab` is this target and then the command below, which needs the test's options.
        make = ["make", "-s", ".venv/learner"]
        subprocess.run(make, cwd=clone, env=os.environ | env, check=True, capture_output=True)
        marks.append(time.perf_counter())
        command = (clone / ".venv/bin/regkit", "lab", "my-course")
        with (
            jupyter_lab(clone, env, command=command) as server,
            server.open(browser, FIRST) as lab,
        ):
            marks.append(time.perf_counter())
            kinds = "jupyterapp.shell.currentWidget.content.widgets.map(c => c.model.type)"
            for index, kind in enumerate(lab.page.evaluate(kinds)):
                if kind == "code" and lab.run(index).locator(PLOT).count():
                    break
            else:
                raise RuntimeError("No plot appeared.")
            marks.append(time.perf_counter())
        steps = [end - start for start, end in zip(marks, marks[1:], strict=False)]
        return [*steps, sum(steps), _processor() - used]


def _processor() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    print("seconds    install     open     plot    total      CPU")
    for commit in sys.argv[1:] or ["e3790d4", "HEAD"]:
        print(f"{commit:9}" + "".join(f"{x:9.1f}" for x in first_plot(commit)), flush=True)
