"""Write the configuration of a JupyterHub that serves one course on one machine."""

import sys
from pathlib import Path
from string import Template

from autograder.course.exchange import exchange_root
from autograder.course.folder import SETTINGS_FILE, Course
from regkit.assignment.jupyter_settings import write_settings
from regkit.common.saving import write_whole
from regkit.errors import RegkitError


def write_hub(course: Course, folder: Path) -> Path:
    """Fill `folder`, which students must be able to read, and return the hub's file."""
    exchange, folder = exchange_root(course), folder.resolve()
    if not exchange or exchange.is_relative_to(course.root):
        raise RegkitError(
            f"Students cannot reach an exchange inside the course. In {SETTINGS_FILE}, set "
            'exchange = "/srv/exchange", or another folder outside it.'
        )
    if folder.is_relative_to(course.root):
        raise RegkitError("Students read the hub's folder. Name one outside the course.")
    values = {
        "instructor": course.root.owner(),
        "course": str(course.root),
        "course_id": course.coursedir.course_id,
        "python": sys.executable,
        "here": str(folder),
    }
    template = Path(__file__).with_name("jupyterhub_config.py.template").read_text("utf-8")
    config = folder / "jupyterhub_config.py"
    try:
        write_settings(folder / "students", exchange, in_class=True)
        text = Template(template).substitute({key: ascii(v) for key, v in values.items()})
        write_whole(config, text.encode())
        for path in folder, folder / "students", *(folder / "students").rglob("*"):
            path.chmod(0o755 if path.is_dir() else 0o644)
    except OSError as error:
        raise RegkitError(f"Cannot write to {folder}: {error}. Name another folder.") from error
    return config
