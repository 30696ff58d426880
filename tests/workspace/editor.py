"""A real kernel, spoken to as an editor without our extension does."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import nbformat
from jupyter_client.manager import start_new_kernel

from autograder.authoring.source import read_source
from tests.needs import ROOT

_FORGET = """\
import os, regkit.workspace.resume as resume
events, old = get_ipython().events, resume.session()
events.unregister("pre_run_cell", old._before), events.unregister("post_run_cell", old._after)
os.chdir({folder!r})
os.environ["JPY_SESSION_NAME"] = {path!r}
resume.session.cache_clear(), resume.session()
get_ipython().reset(new_session=False)
"""


def solve(path, unless=lambda exercise: False):
    """Fill in the solutions of a course notebook. Returns the ids of their cells."""
    notebook = nbformat.read(path, 4)
    cells, solved = {cell.id: cell for cell in notebook.cells}, []
    for exercise in read_source(ROOT / "course" / path.parent.name / f"{path.stem}.md").exercises:
        if exercise.kind != "written" and not unless(exercise):
            cell = cells[f"{exercise.name}-answer"]
            cell.source = cell.source.replace(exercise.starter, exercise.solution, 1)
            solved.append(cell.id)
    nbformat.write(notebook, path)
    return solved


@contextmanager
def editor():
    with tempfile.TemporaryDirectory() as home:
        # As the wheel installs it; an editable install's copy may be older.
        shutil.copytree(ROOT / "regkit/workspace/startup", Path(home, "profile_default/startup"))
        env = {k: v for k, v in os.environ.items() if k != "MPLBACKEND"} | {"IPYTHONDIR": home}
        manager, client = start_new_kernel(env=env, startup_timeout=120)
        try:
            yield Editor(client)
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


class Editor:
    def __init__(self, client):
        self.client = client

    def hooks(self):
        return self.send("print(get_ipython().events.callbacks['pre_run_cell'])")

    def reopen(self, path):
        """As after a restart, except that the libraries stay loaded."""
        self.cells = {cell.id: cell.source for cell in nbformat.read(path, 4).cells}
        assert "Error" not in self.send(_FORGET.format(folder=str(path.parent), path=str(path)))

    def run(self, cell, source=None):
        return self.send(source or self.cells[cell], {"cellId": cell})

    def send(self, code, metadata=None):
        """All the output, as text."""
        content = {"code": code, "silent": False, "allow_stdin": True, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata=metadata)
        self.client.shell_channel.send(request)
        lines = []
        while True:
            message = self.client.get_iopub_msg(timeout=120)
            content = message["content"]
            if message["parent_header"].get("msg_id") != request["msg_id"]:
                continue
            if content.get("execution_state") == "idle":
                self.client.get_shell_msg(timeout=120)
                return "".join(lines).strip()
            lines.append(content.get("text", ""))
            if shown := content.get("data", {}).get("text/plain"):
                lines.append(f"{shown}\n")
            if message["msg_type"] == "error":
                lines.append(f"{content['ename']}: {content['evalue']}\n")
