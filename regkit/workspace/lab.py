"""Start JupyterLab on a learner's folder."""

import os
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from regkit.workspace.place import places

FIRST_NOTEBOOK = "chapters/00-start-here.ipynb"
EXTENSIONS = Path(__file__).with_name("labextensions")
_ALLOW_ROOT = {"--allow-root", "--ServerApp.allow_root"}


def open_lab(folder: Path, options: Sequence[str] = (), start: str = "") -> None:
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(lab_options(folder, options, start))


def first_page(folder: Path) -> str:
    """Where the learner last worked, or Start here. A class's edition may lack that."""
    name = [FIRST_NOTEBOOK, *places(folder)][-1]
    name = name if (folder / name).exists() else "contents.ipynb"
    return f"/lab/tree/{quote(name)}" if (folder / name).exists() else "/lab"


def lab_options(folder: Path, options: Sequence[str], start: str = "") -> list[str]:
    """Our defaults, then `options`. It also puts our commands on this process's PATH."""
    # So that a terminal in JupyterLab finds `regkit`, though no environment was activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    defaults = {
        "--ServerApp.root_dir": folder.resolve(),
        "--LabApp.default_url": start or first_page(folder),
        # An editable install's copy in share/jupyter is as old as the install.
        "--LabApp.extra_labextensions_path": EXTENSIONS,
        # No request leaves the machine.
        "--LabApp.news_url": None,
        "--LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager": "readonly",
    }
    if os.name != "nt" and not sys.stdout.isatty():
        # Jupyter would now choose a login shell, and many of those set PATH afresh.
        shell = shlex.quote(os.environ.get("SHELL") or "/bin/sh")
        defaults["--ServerApp.terminado_settings"] = f"shell_command={shell}"
    # Jupyter drops all its LabApp settings if one is given twice.
    given = {option.partition("=")[0] for option in options}
    ours = [f"{name}={value}" for name, value in defaults.items() if name not in given]
    # In a container root is often the only user. The server still needs its token.
    if hasattr(os, "geteuid") and os.geteuid() == 0 and not given & _ALLOW_ROOT:
        ours.append("--allow-root")
    return [*ours, *options]
