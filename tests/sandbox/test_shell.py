import json
import subprocess
import sys

import nbformat
import pytest

CELLS = {
    "result": "print('a'); 6 * 7",
    "quiet": "6 * 7;",
    "warning": "import warnings; warnings.warn('careful')",
    "display": "from IPython.display import HTML; display(HTML('<b>x</b>'))",
    "cleared": "from IPython.display import clear_output; print(1); clear_output(True); print(2)",
    "figure": "import matplotlib.pyplot as plt; plt.plot([1, 2]);",
    "error": "def f():\n    return 1 / 0\nf()",
    "await": "import asyncio\nawait asyncio.sleep(0, 'later')",
    "pickle": "import pickle\nclass A: pass\ntype(pickle.loads(pickle.dumps(A()))) is A",
}
# In a process of its own, since a shell changes matplotlib's backend and IPython's globals.
SCRIPT = """
import json, sys
from regkit.kernel.shell import NotebookShell
shell = NotebookShell()
print(json.dumps({name: shell.run(cell).outputs for name, cell in json.load(sys.stdin).items()}))
"""


@pytest.fixture(scope="module")
def outputs():
    command = [sys.executable, "-c", SCRIPT]
    return json.loads(subprocess.check_output(command, input=json.dumps(CELLS), text=True))


def test_the_outputs_are_a_valid_notebooks(outputs):
    cells = [nbformat.v4.new_code_cell(outputs=nbformat.from_dict(o)) for o in outputs.values()]
    nbformat.validate(nbformat.v4.new_notebook(cells=cells))


def test_streams_and_results(outputs):
    printed, result = outputs["result"]
    assert (printed["text"], result["data"]) == ("a\n", {"text/plain": "42"})
    assert outputs["quiet"] == []
    assert outputs["warning"][0]["name"] == "stderr"
    assert [output["text"] for output in outputs["cleared"]] == ["2\n"]
    assert outputs["await"][0]["data"]["text/plain"] == "'later'"
    assert outputs["pickle"][0]["data"]["text/plain"] == "True"


def test_rich_outputs(outputs):
    assert outputs["display"][0]["data"]["text/html"] == "<b>x</b>"
    assert outputs["figure"][0]["data"]["image/png"].startswith("iVBOR")


def test_a_traceback_shows_the_cell_and_not_the_shell(outputs):
    (error,) = outputs["error"]
    assert error["ename"] == "ZeroDivisionError"
    assert "return 1 / 0" in "".join(error["traceback"])
    assert "interactiveshell" not in "".join(error["traceback"])
