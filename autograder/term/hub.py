"""Write the configuration of a JupyterHub that serves one course on one machine."""

import json
import logging
import os
import shlex
import shutil
import stat
import subprocess
import sysconfig
from importlib import metadata
from pathlib import Path
from string import Template
from urllib.parse import urlsplit
from urllib.request import url2pathname

from autograder.course.exchange import exchange_root
from autograder.course.folder import SETTINGS_FILE, SOURCES, Course
from autograder.editions.handout import handout_path
from regkit.assignment.jupyter_settings import write_settings
from regkit.common.resources import bundled
from regkit.common.saving import write_whole
from regkit.errors import RegkitError

_NO_PROXY = """\
The hub needs configurable-http-proxy, the Node program. Install it in one of these ways:
  sudo apt install node-configurable-http-proxy          (Debian and Ubuntu)
  conda install -c conda-forge configurable-http-proxy
  sudo npm install -g configurable-http-proxy            (with Node 20 or later)
Then run this command again. pip's package of that name will not do: it stalls under a class."""
_NO_ENVIRONMENT = """\
{}
Students can read what the hub runs. So it runs your class's edition, which has no assignments:
  autograder edition
  python3 -m venv {env}
  {env}/bin/pip install --prefer-binary {zip}
Then run this command again."""
_PROBE = """\
import jupyterhub
from regkit.common.resources import bundled
print(bundled("course"))"""


def write_hub(course: Course, folder: Path) -> list[str]:
    """Fill `folder`, which students must be able to read. Returns what to tell the instructor."""
    exchange, folder = exchange_root(course), folder.resolve()
    if not exchange or exchange.is_relative_to(course.root):
        raise RegkitError(
            f"Students cannot reach an exchange inside the course. In {SETTINGS_FILE}, set "
            'exchange = "/srv/exchange", or another folder outside it.'
        )
    if folder.is_relative_to(course.root):
        raise RegkitError("Students read the hub's folder. Name one outside the course.")
    python = _class_python(course, folder / "env")
    for private in course.root, *own_copies():
        if private.is_dir() and not _closed([private / "x"]):
            raise RegkitError(
                f"Every account can read the assignments' solutions in {private}. Run `chmod 700 "
                f"{shlex.quote(str(private))}`, and then this again."
            )
    values = {
        "instructor": course.root.owner(),
        "course": str(course.root),
        "course_id": course.coursedir.course_id,
        "python": str(python),
        "proxy": find_proxy(),
        "here": str(folder),
    }
    template = Path(__file__).with_name("jupyterhub_config.py.template").read_text("utf-8")
    text = Template(template).substitute({key: ascii(v) for key, v in values.items()}).encode()
    config, said = folder / "jupyterhub_config.py", _advice(course, python, exchange)
    try:
        write_settings(folder / "students", exchange, in_class=True)
        if config.exists() and config.read_bytes() != text:
            kept = shutil.copy2(config, f"{config}.{config.stat().st_mtime_ns}")
            said.append(f"The old file is now {kept}. Move your own settings to local_config.py.")
        write_whole(config, text)
        for path in folder, folder / "students", *(folder / "students").rglob("*"):
            path.chmod(0o755 if path.is_dir() else 0o644)
    except OSError as error:
        raise RegkitError(f"Cannot write to {folder}: {error}. Name another folder.") from error
    start = shlex.join([str(python.with_name("jupyterhub")), "-f", str(config)])
    return [*said, f"Start the hub as root: {start}"]


def _class_python(course: Course, environment: Path) -> Path:
    """The Python that everybody's JupyterLab runs on."""
    python, problem = environment / "bin" / "python", f"There is no {environment} yet."
    if python.exists():
        done = subprocess.run([python, "-I", "-c", _PROBE], capture_output=True, text=True)
        if done.returncode == 0 and not Path(done.stdout.strip(), SOURCES).exists():
            return python
        state = (
            "lacks regkit or JupyterHub" if done.returncode else "holds the solutions. Delete it"
        )
        problem = f"{environment} {state}."
    words = {"env": str(environment), "zip": f"{handout_path(course)}[hub]"}
    raise RegkitError(_NO_ENVIRONMENT.format(problem, **{k: shlex.quote(words[k]) for k in words}))


def own_copies() -> list[Path]:
    """Where the instructor's own regkit keeps our assignments: its install, and its clone."""
    origin = json.loads(metadata.distribution("regkit").read_text("direct_url.json") or "{}")
    clones = [Path(url2pathname(urlsplit(origin["url"]).path))] if "dir_info" in origin else []
    # The whole of a clone, because git keeps a copy of each file.
    return [
        top for top in (*clones, bundled("course").parent) if (top / "course" / SOURCES).is_dir()
    ]


def _closed(paths: list[Path]) -> list[Path]:
    """The folders above these paths that other accounts cannot enter."""
    above = {parent for path in paths for parent in path.parents if parent.exists()}
    return sorted(parent for parent in above if not parent.stat().st_mode & stat.S_IXOTH)


def _advice(course: Course, python: Path, exchange: Path) -> list[str]:
    named = ", ".join(markers(course)) or f"none yet. List them under [hub] in {SETTINGS_FILE}"
    said = [f"Instructor: {course.root.owner()}, who owns the course. Markers: {named}."]
    if course.root.owner() == "root":
        said.append("Root cannot sign in. Give the course to your own account, and run this again.")
    if closed := _closed([exchange, python.parent.resolve() / "python", python.resolve()]):
        said.append(f"Students need files in {closed[0]}, which is not open to every account.")
    return said


def find_proxy() -> list[str]:
    """The proxy's command, in full: whatever starts the hub will have another PATH."""
    for folder in sysconfig.get_path("scripts"), *os.get_exec_path():
        script = shutil.which("configurable-http-proxy", path=folder)
        node = shutil.which("node", path=folder) or shutil.which("node")
        if script and node:
            command = [os.path.abspath(node), os.path.abspath(script)]
            # pip's is Python, which Node cannot run.
            if subprocess.run([*command, "--version"], capture_output=True).returncode == 0:
                return command
    raise RegkitError(_NO_PROXY)


def markers(course: Course) -> list[str]:
    """The accounts that may mark, in lower case as the hub writes them."""
    match course.settings.get("hub", {"markers": []}):
        case {"markers": list(names)} if all(isinstance(name, str) for name in names):
            return [name.strip().lower() for name in names]
    raise RegkitError(f'Under [hub] in {SETTINGS_FILE}, write markers = ["ACCOUNT", "ACCOUNT"].')


def is_marker(root: Path | str, account: str) -> bool:
    """Read afresh. A slip in the settings shuts out the markers, and not the whole class."""
    try:
        return account in markers(Course(root))
    except (RegkitError, OSError) as error:
        logging.getLogger(__name__).warning("Nobody is a marker: %s", error)
        return False
