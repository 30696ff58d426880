"""Lines that work in JupyterLab on a student's own computer work in the grader."""

import contextlib

import pytest

from autograder.sandbox.confined import Sandbox
from regkit.kernel.job import Job, Step
from regkit.kernel.limits import Limits
from regkit.kernel.runner import run_job
from regkit.kernel.unconfined import Unconfined
from tests.grading.needs import require_confinement

PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"
BACKENDS = [
    *(f"%matplotlib {name}" for name in "widget ipympl notebook qt tk osx inline agg".split()),  # noqa: SIM905
    "%matplotlib",
    "%pylab qt",
    "%gui qt",
    "get_ipython().run_line_magic('matplotlib', 'widget')",
    "import ipympl",
    "import matplotlib; matplotlib.use('TkAgg')",
    "import matplotlib; matplotlib.use('Agg', force=True)",
    "from matplotlib import use; use(backend='module://ipympl.backend_nbagg')",
    "import matplotlib; matplotlib.rcParams['backend'] = 'widget'",
    "import matplotlib.pyplot as plt; plt.switch_backend('QtAgg'); plt.ion()",
    "import matplotlib.pyplot as plt; plt.rcParams['text.usetex'] = True",
    "%config InlineBackend.figure_format = 'retina'",
    "%config InlineBackend.figure_formats = ['svg', 'pdf']",
    "import matplotlib_inline.backend_inline as b; b.set_matplotlib_formats('svg')",
]
HABITS = [
    "%load_ext autoreload\n%autoreload 2",
    "%load_ext lab_black",
    "%config Completer.use_jedi = False",
    "%autosave 60",
    "%clear",
    "%pip install -q ipympl",
    "%conda install -y seaborn",
    "x = 1\n%store x\ndel x\n%store -r x\nassert x == 1",
    "%mkdir d\n%cd d\n%cd ..\n%ls\n%pwd",
    "%%time\nx = 1",
    "%timeit -n1 -r1 1",
    "%%capture said\nprint(1)",
    "%%bash\necho a",
    "%%writefile a.py\nx = 2",
    "open('a.py', 'w').write('x = 2')\n%run a.py\nassert x == 2",
    "%whos\n%history\n%precision 3\n%xmode Plain\n%env A=1\n%reset -f",
    "len?",
    "help(len)",
    "import pandas; pandas.DataFrame({'a': [1]}).to_clipboard()",
    "import ipywidgets; ipywidgets.interact(lambda x: x, x=3)",
    "import matplotlib.pyplot as plt; f = plt.figure(); f.canvas.layout.width = '50%'\n"
    "f.canvas.header_visible = False; f.show(); plt.pause(0.01); plt.show(block=False)",
]


@pytest.fixture(scope="module")
def sandbox():
    require_confinement()
    with contextlib.closing(Sandbox(["matplotlib.pyplot", "pandas"])) as sandbox:
        yield sandbox


def run(launcher, *cells, role="student", **caps):
    steps = [Step(cell, role) for cell in cells]
    results = run_job(Job(steps, {}, Limits(**caps)), launcher).results
    for result in results:
        assert result.completed and not any("ename" in o for o in result.outputs), result
    return results


def pictures(result):
    return sum("image/png" in output.get("data", {}) for output in result.outputs)


@pytest.mark.parametrize("line", BACKENDS)
def test_a_figure_is_shown_whatever_the_backend(sandbox, line):
    assert pictures(*run(sandbox, f"{line}\n{PLOT}")) == 1


def test_an_instructors_cell_may_choose_a_backend_too(sandbox):
    (result,) = run(sandbox, f"%matplotlib widget\n{PLOT}", role="test")
    assert pictures(result) == 1 and not result.complaints


def test_a_canvas_is_displayed_as_its_figure(sandbox):
    cell = f"import matplotlib.pyplot as plt; plt.ioff()\n{PLOT}\nplt.gcf().canvas"
    assert pictures(*run(sandbox, f"%matplotlib widget\n{cell}")) == 1


def test_a_backend_chosen_before_matplotlib_is_loaded():
    early = "import matplotlib; matplotlib.use('widget')"
    results = run(Unconfined(), f"{early}\n{PLOT}", f"%matplotlib qt\n{PLOT}")
    assert list(map(pictures, results)) == [1, 1]


@pytest.mark.parametrize(("backend", "lines"), [("Agg", 1), ("TkAgg", 0)])
def test_a_figure_outlasts_its_cell_only_where_no_window_is_closed(sandbox, backend, lines):
    choice = f"import matplotlib; matplotlib.use({backend!r})"
    run(sandbox, choice, PLOT, f"assert len(plt.gca().lines) == {lines}")


@pytest.mark.parametrize("cell", HABITS)
def test_a_habit_costs_nothing(sandbox, cell):
    _, after = run(sandbox, cell, "6 * 7")
    assert after.outputs[-1]["data"]["text/plain"] == "42"


@pytest.mark.parametrize("frame", ["clear_output(wait=True); display(text)", "handle.update(text)"])
def test_an_animation_ends_on_its_last_frame(sandbox, frame):
    cell = f"""from IPython.display import clear_output
handle = display('', display_id=True)
for i in range(100):
    text = str(i) + 'x' * 900; {frame}"""
    (result,) = run(sandbox, cell, output_mb=0.05)
    assert [output["data"]["text/plain"][:4] for output in result.outputs] == ["'99x"]
    assert not result.truncated
