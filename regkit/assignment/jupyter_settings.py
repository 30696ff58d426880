"""Jupyter's settings for a learner: the Assignment List in a class, and no nbgrader outside one."""

import hashlib
import importlib
import json
import os
from pathlib import Path

from regkit.assignment.literal_paths import mend_globbing
from regkit.common.resources import STATE_FOLDER
from regkit.common.saving import together
from regkit.errors import RegkitError

CONFIG_FILE = "nbgrader_config.py"
# Where nbgrader looks when nothing says otherwise.
USUAL_EXCHANGE = Path("/usr/local/share/nbgrader/exchange")
# It asks each newcomer whether they want Jupyter's news, which we never fetch.
NO_NEWS = {"@jupyterlab/apputils-extension:announcements": True}
_FOR_STUDENTS = ("assignment_list", "validate_assignment")
_FOR_INSTRUCTORS = ("formgrader", "course_list", "create_assignment")
_CONFIG = """\
from regkit.assignment.literal_paths import mend_globbing

mend_globbing()
c.Exchange.root = {root}
c.Exchange.timezone = "UTC"
c.ExchangeFactory.submit = "regkit.assignment.exchange.Submit"
c.ExchangeFactory.list = "regkit.assignment.exchange.List"
"""


def prepare_lab(folder: Path, exchange: Path | None = None) -> None:
    """Make the JupyterLab that this process starts suit the learner's folder."""
    from jupyter_core.paths import jupyter_config_path, jupyter_data_dir

    settings = (folder / STATE_FOLDER / "jupyter").resolve()
    if os.pathsep in str(settings):
        # JUPYTER_CONFIG_PATH is a list, and cannot name this folder.
        digest = hashlib.sha256(bytes(settings)).hexdigest()[:16]
        settings = Path(jupyter_data_dir(), "regkit", digest)
    if exchange and not exchange.is_dir():
        raise RegkitError(f"There is no folder {exchange}. Ask your instructor for its path.")
    configured = any(
        Path(f, CONFIG_FILE).is_file() for f in [str(settings), *jupyter_config_path()]
    )
    in_class = bool(exchange) or configured or USUAL_EXCHANGE.is_dir()
    write_settings(settings, exchange, in_class)
    if in_class:
        importlib.import_module("nbgrader.apps")
        mend_globbing()
    others = os.environ.get("JUPYTER_CONFIG_PATH")
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, [str(settings), others]))


def write_settings(settings: Path, exchange: Path | None, in_class: bool) -> None:
    """Fill a folder for JUPYTER_CONFIG_PATH."""
    off = _FOR_INSTRUCTORS if in_class else (*_FOR_INSTRUCTORS, *_FOR_STUDENTS, "menu")
    plugins = {f"@jupyter/nbgrader:{name.replace('_', '-')}": True for name in off}
    servers = {
        f"nbgrader.server_extensions.{name}": False
        for name in off
        if name not in ("create_assignment", "menu")
    }
    files = {
        "labconfig/page_config.json": json.dumps({"disabledExtensions": plugins | NO_NEWS}),
        # Closing the lab then loses seconds of typing, and not JupyterLab's two minutes.
        "labconfig/default_setting_overrides.json": json.dumps(
            {"@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 15}}
        ),
        "jupyter_server_config.json": json.dumps({"ServerApp": {"jpserver_extensions": servers}}),
    }
    if exchange:
        # nbgrader misreads stamps in most other zones.
        root = ascii(str(exchange.resolve()))
        files[CONFIG_FILE] = _CONFIG.format(root=root)
    with together() as batch:
        for name, text in files.items():
            batch.renew(settings / name, text.encode())
