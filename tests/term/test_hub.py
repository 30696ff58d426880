"""A real JupyterHub on loopback, with accounts that this test makes and removes."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests
from websocket import create_connection

from autograder.collection.exchange import collect_exchange
from tests.needs import ROOT, require
from tests.term.classroom import autograder, new_course, sample_of

SYSTEM_PYTHON = Path(f"/usr/bin/python{sys.version_info.major}.{sys.version_info.minor}")
PATIENCE = 240


def open_to_all(path):
    return all(folder.stat().st_mode & 0o001 for folder in (path, *path.parents))


def install_for_everyone(prefix):
    """An environment that other accounts can run, wherever this one and the checkout are."""
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", "--without-pip", prefix], check=True)
    (site,) = prefix.glob("lib/python*/site-packages")
    libraries = Path(sysconfig.get_path("purelib")).resolve()
    if not open_to_all(libraries):
        libraries = shutil.copytree(libraries, prefix / "libraries", copy_function=link_or_copy)
    for part in "regkit", "autograder", "notebooks":
        if (ROOT / part).is_dir():
            shutil.copytree(ROOT / part, prefix / "project" / part)
    (site / "project.pth").write_text(f"{prefix / 'project'}\n{libraries}\n")
    for part in "etc/jupyter", "share/jupyter/kernels", "share/jupyterhub":
        shutil.copytree(Path(sys.prefix, part), prefix / part)
    for program in "regkit", "nbgrader", "jupyterhub-singleuser", "configurable-http-proxy":
        body = Path(sysconfig.get_path("scripts"), program).read_text().partition("\n")[2]
        (prefix / "bin" / program).write_text(f"#!{prefix}/bin/python\n{body}")
        (prefix / "bin" / program).chmod(0o755)
    return prefix / "bin" / "python"


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def until(ready, log):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        try:
            if ready():
                return
        except requests.ConnectionError:
            pass
        time.sleep(0.5)
    pytest.fail(log.read_text())


class Student:
    def __init__(self, hub, name, password, log):
        self.name, self.url, self.web = name, f"{hub}/user/{name}", requests.Session()
        self.web.trust_env = False
        self.web.get(f"{hub}/hub/login")
        form = {"username": name, "password": password, "_xsrf": self.web.cookies["_xsrf"]}
        assert self.web.post(f"{hub}/hub/login", data=form).ok
        until(lambda: "/user/" in self.web.get(f"{hub}/hub/spawn-pending/{name}").url, log)
        self.web.get(f"{self.url}/lab")
        self.web.headers["X-XSRFToken"] = self.web.cookies.get("_xsrf", path=f"/user/{name}/")
        self.kernel = None

    def press(self, button):
        """What the Assignment List sends."""
        what = {"course_id": "stats", "assignment_id": "quiz"}
        reply = self.web.post(f"{self.url}/assignments/{button}", json=what).json()
        assert reply["success"], reply
        return reply["value"]

    def run(self, code):
        """What some code prints in the student's own kernel, or its error."""
        self.kernel = self.kernel or self.web.post(f"{self.url}/api/kernels").json()["id"]
        cookies = [c for c in self.web.cookies if c.path == f"/user/{self.name}/"]
        channel = create_connection(
            f"ws{self.url[4:]}/api/kernels/{self.kernel}/channels",
            cookie="; ".join(f"{c.name}={c.value}" for c in cookies),
            header={"X-XSRFToken": self.web.headers["X-XSRFToken"]},
            http_no_proxy=["127.0.0.1"],
            timeout=PATIENCE,
        )
        header = {"msg_id": secrets.token_hex(8), "msg_type": "execute_request", "version": "5.3"}
        request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
        channel.send(json.dumps({**request, "content": {"code": code, "silent": False}}))
        printed = ""
        while True:
            message = json.loads(channel.recv())
            if message["parent_header"].get("msg_id") == header["msg_id"]:
                printed += message["content"].get("text", "")
                printed += message["content"]["ename"] if message["msg_type"] == "error" else ""
                if message["content"].get("execution_state") == "idle":
                    channel.close()
                    return printed.strip()


@pytest.fixture
def classroom(monkeypatch):
    if not SYSTEM_PYTHON.exists():
        pytest.skip(f"other accounts need the system's own Python in this version, {SYSTEM_PYTHON}")
    require(os.geteuid() == 0 and shutil.which("useradd"), "making accounts needs root and useradd")
    with ExitStack() as undo:
        # Short, because the paths of sockets in the students' homes are limited.
        base = Path(undo.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        base.chmod(0o755)
        passwords = {f"rk{secrets.token_hex(3)}": secrets.token_hex(12) for _ in range(2)}
        for name, password in passwords.items():
            subprocess.run(["useradd", "-m", "-d", base / name, name], check=True)
            undo.callback(subprocess.run, ["userdel", "-f", name], capture_output=True)
            subprocess.run(["chpasswd"], input=f"{name}:{password}", text=True, check=True)
            # As many systems leave them.
            (base / name).chmod(0o755)
        course = new_course(base / "stats", students=passwords)
        python = install_for_everyone(base / "env")
        with monkeypatch.context() as patch:
            patch.setattr(sys, "executable", str(python))
            autograder(course, "hub", base / "hub")

        url, log = f"http://127.0.0.1:{free_port()}", base / "hub.log"
        ports = [
            f"--JupyterHub.bind_url={url}",
            f"--JupyterHub.hub_bind_url=http://127.0.0.1:{free_port()}",
            f"--ConfigurableHTTPProxy.api_url=http://127.0.0.1:{free_port()}",
        ]
        output = undo.enter_context(log.open("wb"))
        hub = subprocess.Popen(
            [python, "-m", "jupyterhub", "-f", base / "hub/jupyterhub_config.py", *ports],
            cwd=base,
            env={"PATH": os.defpath},
            stdout=output,
            stderr=output,
        )
        undo.callback(hub.wait, 60)
        undo.callback(hub.terminate)
        visitor = requests.Session()
        visitor.trust_env = False
        until(lambda: visitor.get(f"{url}/hub/login").ok, log)
        yield course, *(Student(url, name, word, log) for name, word in passwords.items())


def test_two_students_neither_read_nor_hand_in_each_others_work(classroom):
    course, first, second = classroom
    for student in first, second:
        assert student.press("fetch")[0]["status"] == "fetched"
        total = student.run("import regkit as rk; print(rk.my_data(folder='quiz')['sample'].y[0])")
        assert float(total) == sample_of(course, student.name)["y"][0]
        assert student.web.get(f"{student.url}/formgrader/api/assignments").status_code == 404
    first.run("open('quiz/notes.txt', 'w').write('by the first')")
    first.press("submit")

    base = course.root.parent
    assert second.web.get(f"{first.url}/api/contents/quiz/notes.txt").status_code in (403, 404)
    for attempt in (
        f"open('{base / first.name}/stats/quiz/notes.txt')",
        f"os.listdir('{base / first.name}/.local/share/jupyter/nbgrader_cache')",
        f"os.listdir('{base}/exchange/stats/inbound')",
        f"os.listdir('{base}/exchange/stats/personal/quiz')",
        f"os.rename('{base}/exchange/stats', '{base}/exchange/moved')",
        f"open('{course.root}/secret.txt')",
        f"open('{base}/hub/state/cookie_secret')",
    ):
        assert second.run(f"import os; {attempt}") == "PermissionError", attempt

    said = second.run(f"!nbgrader submit quiz --course stats --student {first.name}")
    assert "Submitted as" in said
    assert f"Handed in: quiz of stats, by {second.name}" in second.run("!regkit submit quiz")
    result = collect_exchange(course, "quiz")
    assert sorted(result.new) == sorted([first.name, second.name])
    (note,) = result.notes
    assert f"claims to be from {first.name}, and was put there by {second.name}" in note
    notes = course.folder("submitted", "quiz", first.name) / "notes.txt"
    assert notes.read_text() == "by the first"
