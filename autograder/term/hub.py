"""Write the configuration of a JupyterHub that serves one course on one machine."""

import importlib.util
import logging
import os
import shlex
import shutil
import stat
import subprocess
import sys
import sysconfig
from pathlib import Path
from string import Template

from autograder.course.exchange import exchange_root
from autograder.course.folder import SETTINGS_FILE, Course
from regkit.assignment.jupyter_settings import write_settings
from regkit.common.saving import write_whole
from regkit.errors import RegkitError

_NO_PROXY = """\
The hub needs configurable-http-proxy, the Node program. Install it in one of these ways:
  sudo apt install node-configurable-http-proxy          (Debian and Ubuntu)
  conda install -c conda-forge configurable-http-proxy
  sudo npm install -g configurable-http-proxy            (with Node 20 or later)
Then run this command again. pip's package of that name will not do: it stalls under a class."""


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
    if not importlib.util.find_spec("jupyterhub"):
        raise RegkitError('JupyterHub is missing. In a clone of regkit, run: pip install ".[hub]"')
    values = {
        "instructor": course.root.owner(),
        "course": str(course.root),
        "course_id": course.coursedir.course_id,
        "python": sys.executable,
        "proxy": find_proxy(),
        "here": str(folder),
    }
    template = Path(__file__).with_name("jupyterhub_config.py.template").read_text("utf-8")
    text = Template(template).substitute({key: ascii(v) for key, v in values.items()}).encode()
    config, said = folder / "jupyterhub_config.py", _advice(course, folder, exchange)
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
    start = shlex.join([str(Path(sys.executable).with_name("jupyterhub")), "-f", str(config)])
    return [*said, f"Start the hub as root: {start}"]


def _advice(course: Course, folder: Path, exchange: Path) -> list[str]:
    named = ", ".join(markers(course)) or f"none yet. List them under [hub] in {SETTINGS_FILE}"
    said = [f"Instructor: {course.root.owner()}, who owns the course. Markers: {named}."]
    if course.root.owner() == "root":
        said.append("Root cannot sign in. Give the course to your own account, and run this again.")
    needed = folder, exchange, *(Path(p).resolve() for p in (sys.executable, sys.prefix, __file__))
    above = {parent for path in needed for parent in path.parents if parent.exists()}
    if closed := sorted(parent for parent in above if not parent.stat().st_mode & stat.S_IXOTH):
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
