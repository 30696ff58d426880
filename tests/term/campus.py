"""A real JupyterHub on loopback, with accounts that are made for it and removed after it."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import nbformat
import requests
from websocket import create_connection

from autograder.course.folder import Course
from tests.term.classroom import autograder, new_course

SYSTEM_PYTHON = Path(f"/usr/bin/python{sys.version_info.major}.{sys.version_info.minor}")
PATIENCE = 600
_LOCAL_CONFIG = """\
c.JupyterHub.bind_url = "{}"
c.JupyterHub.hub_bind_url = "{}"
c.ConfigurableHTTPProxy.api_url = "{}"
c.Spawner.args = ["--LabApp.expose_app_in_browser=True"]
"""


def open_to_all(path):
    return all(folder.stat().st_mode & 0o001 for folder in (path, *path.parents))


def install_for_everyone(prefix, edition):
    """The class's edition, where other accounts can run it, on this environment's libraries."""
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", "--without-pip", prefix], check=True)
    (site,) = prefix.glob("lib/python*/site-packages")
    libraries = Path(sysconfig.get_path("purelib")).resolve()
    if not open_to_all(libraries):
        libraries = shutil.copytree(libraries, prefix / "libraries", copy_function=link_or_copy)
    shutil.unpack_archive(edition, prefix)
    (site / "project.pth").write_text(f"{prefix / 'edition'}\n{libraries}\n")
    for part in "etc/jupyter", "share/jupyter", "share/jupyterhub":
        shutil.copytree(Path(sys.prefix, part), prefix / part, copy_function=link_or_copy)
    for program in "regkit", "autograder", "nbgrader", "jupyterhub":
        body = Path(sysconfig.get_path("scripts"), program).read_text().partition("\n")[2]
        (prefix / "bin" / program).write_text(f"#!{prefix}/bin/python\n{body}")
        (prefix / "bin" / program).chmod(0o755)


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def free_address():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def new_session():
    web = requests.Session()
    web.trust_env = False
    return web


@dataclass
class Hub:
    url: str
    course: Course
    instructor: str
    marker: str
    students: list[str]
    passwords: dict[str, str]
    process: subprocess.Popen
    log: Path

    def until(self, ready):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and self.process.poll() is None:
            with suppress(requests.ConnectionError):
                if ready():
                    return
            time.sleep(0.5)
        raise TimeoutError(self.log.read_text())


@contextmanager
def running_hub(students):
    """Started as a service manager starts it: with no terminal and a bare environment."""
    with ExitStack() as undo:
        # Short, because the paths of sockets in the homes are limited.
        base = Path(undo.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        base.chmod(0o755)
        passwords = {f"rk{secrets.token_hex(3)}": secrets.token_hex(9) for _ in range(students + 2)}
        for name, password in passwords.items():
            subprocess.run(["useradd", "-m", "-d", base / name, "-s/bin/bash", name], check=True)
            undo.callback(subprocess.run, ["userdel", "-f", name], capture_output=True, check=True)
            subprocess.run(["chpasswd"], input=f"{name}:{password}", text=True, check=True)
            # As many systems leave them.
            (base / name).chmod(0o755)
        instructor, marker, *roster = passwords
        (base / "exchange").mkdir()
        course = new_course(base / "stats", roster, released=False)
        with (course.root / "course.toml").open("a") as settings:
            settings.write(f'\n[hub]\nmarkers = ["{marker}"]\n')
        autograder(course, "edition")
        install_for_everyone(base / "hub/env", course.root / "handouts/edition.zip")
        subprocess.run(
            ["chown", "-R", f"{instructor}:", course.root, base / "exchange"], check=True
        )
        # The checkout stands for an instructor's own regkit, but is not ours to close.
        with mock.patch("autograder.term.hub.own_copies", list):
            start = autograder(course, "hub", base / "hub").partition("as root: ")[2].split()

        addresses, log = [free_address() for _ in range(3)], base / "hub.log"
        (base / "hub/local_config.py").write_text(_LOCAL_CONFIG.format(*addresses))
        output = undo.enter_context(log.open("wb"))
        process = subprocess.Popen(
            start, cwd="/", env={}, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        undo.callback(process.wait, PATIENCE)
        undo.callback(process.terminate)
        hub = Hub(addresses[0], course, instructor, marker, roster, passwords, process, log)
        hub.until(lambda: "JupyterHub is now running" in log.read_text())
        yield hub


class Client:
    """Sends a JupyterLab what its page would send."""

    def __init__(self, url, web):
        self.url, self.web, self.kernel = url, web, None

    def channel(self, path):
        request = self.web.prepare_request(requests.Request("GET", f"{self.url}/{path}"))
        options = {"header": dict(request.headers), "http_no_proxy": ["127.0.0.1"]}
        return closing(create_connection(f"ws{request.url[4:]}", PATIENCE, **options))

    def type(self, command):
        """What a command prints in a new terminal. It must succeed."""
        name, printed = self.web.post(f"{self.url}/api/terminals").json()["name"], ""
        with self.channel(f"terminals/websocket/{name}") as channel:
            channel.send(json.dumps(["stdin", f"{command}; echo status=$?.\r"]))
            while not (ended := re.search(r"status=(\d+)\.", printed)):
                kind, text = json.loads(channel.recv())
                printed += text if kind == "stdout" else ""
        self.web.delete(f"{self.url}/api/terminals/{name}")
        assert ended[1] == "0", printed
        return printed

    def run(self, code):
        """What some code prints in the person's own kernel, or its error."""
        self.kernel = self.kernel or self.web.post(f"{self.url}/api/kernels").json()["id"]
        header = {"msg_id": secrets.token_hex(8), "msg_type": "execute_request", "version": "5.3"}
        request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
        printed = ""
        with self.channel(f"api/kernels/{self.kernel}/channels") as channel:
            channel.send(json.dumps({**request, "content": {"code": code, "silent": False}}))
            while True:
                message = json.loads(channel.recv())
                if message["parent_header"].get("msg_id") == header["msg_id"]:
                    content = message["content"]
                    printed += content.get("text", "")
                    printed += content["ename"] if message["msg_type"] == "error" else ""
                    if content.get("execution_state") == "idle":
                        return printed.strip()

    def save(self, path, notebook):
        model = {"type": "notebook", "content": notebook}
        self.web.put(f"{self.url}/api/contents/{path}", json=model).raise_for_status()

    def press(self, button):
        """In the Assignment List."""
        what = {"course_id": "stats", "assignment_id": "quiz"}
        reply = self.web.post(f"{self.url}/assignments/{button}", json=what).json()
        assert reply["success"], reply
        return reply["value"]

    def validate(self, code):
        """Press Validate in a notebook of one cell. The request lasts as long as the code."""
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [nbformat.v4.new_code_cell(code)]
        self.save(
            "slow.ipynb", nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        )
        reply = self.web.post(f"{self.url}/assignments/validate", params={"path": "slow.ipynb"})
        assert reply.ok and reply.json()["success"], reply.text
        return reply.elapsed.total_seconds()


def sign_in(hub, name):
    """Fill in the hub's form, and wait for the person's JupyterLab. `landed` is its first page."""
    person = Client(f"{hub.url}/user/{name}", web := new_session())
    web.get(f"{hub.url}/hub/login")
    form = {"username": name, "password": hub.passwords[name], "_xsrf": web.cookies["_xsrf"]}
    web.post(f"{hub.url}/hub/login", data=form).raise_for_status()

    def arrived():
        # The hub's waiting page listens to this, which ends when the server is up.
        web.get(f"{hub.url}/hub/api/users/{name}/server/progress", timeout=PATIENCE)
        (page := web.get(f"{hub.url}/hub/spawn-pending/{name}")).raise_for_status()
        person.name, person.landed = name, page.url
        return page.url.startswith(person.url)

    hub.until(arrived)
    web.headers["X-XSRFToken"] = web.cookies.get("_xsrf", path=f"/user/{name}/")
    return person
