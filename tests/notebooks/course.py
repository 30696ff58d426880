"""The course's sources, and a way to run their notebooks quickly, each in a process of its own."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import nbformat
import pytest

from autograder.authoring.build import notebook_path, source_paths
from tests.needs import ROOT, shared_data

COURSE, NOTEBOOKS = ROOT / "course", ROOT / "notebooks"
PAGES = [path for path in source_paths(COURSE) if path.parent.name != "assignments"]
CHAPTERS = [path for path in PAGES if path.parent.name == "chapters"]
CASES = [path for path in PAGES if path.parent.name == "cases"]
each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)


def committed(path):
    return nbformat.read(notebook_path(path, COURSE, NOTEBOOKS), 4)


def apart(function, path, *arguments):
    """Call function(path, ...) in a new process. Only the cases are given the textbook's files."""
    data = str(shared_data() / "raw") if path in CASES else str(ROOT / "no-such-folder")
    forks = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if forks else "spawn")
    context.set_forkserver_preload(["tests.notebooks.warm"])
    with ProcessPoolExecutor(1, context, _use_data, (data,)) as pool:
        return pool.submit(function, path, *arguments).result()


def _use_data(folder):
    os.environ["REGKIT_DATA"] = folder


def run_cells(path, cells, folder):
    """Run code cells as Run All does. Give the faults, and each cell's check messages."""
    from regkit.kernel.shell import NotebookShell

    os.chdir(folder)
    shell, faults, messages = NotebookShell(), [], {}
    for name, code in cells.items():
        result = shell.run(code)
        faults += [f"{path.stem} {name}: {result.error!r}"] if result.error else []
        faults += [out["text"] for out in result.outputs if out.get("name") == "stderr"]
        messages[name] = "".join(out.get("data", {}).get("text/markdown", "") for out in result.outputs)
    return faults, messages


def code_cells(path):
    return {cell.id: cell.source for cell in committed(path).cells if cell.cell_type == "code"}
