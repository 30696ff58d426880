"""Start JupyterLab on a learner's folder."""

import os
import sysconfig
from collections.abc import Sequence
from pathlib import Path

FIRST_NOTEBOOK = "/lab/tree/chapters/00-start-here.ipynb"
_ALLOW_ROOT = {"--allow-root", "--ServerApp.allow_root"}


def open_lab(folder: Path, options: Sequence[str] = (), start: str = FIRST_NOTEBOOK) -> None:
    from jupyterlab.labapp import LabApp

    # So that a terminal in JupyterLab finds `regkit`, though no environment was activated.
    os.environ["PATH"] = os.pathsep.join(
        [sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    )
    # An instructor's own course may begin elsewhere.
    if start == FIRST_NOTEBOOK and not (folder / start.removeprefix("/lab/tree/")).exists():
        start = "/lab"
    defaults = {
        "--ServerApp.root_dir": folder.resolve(),
        "--LabApp.default_url": start,
        # No request leaves the machine.
        "--LabApp.news_url": None,
        "--LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager": "readonly",
    }
    # Jupyter drops all its LabApp settings if one is given twice.
    given = {option.partition("=")[0] for option in options}
    ours = [f"{name}={value}" for name, value in defaults.items() if name not in given]
    # In a container root is often the only user. The server still needs its token.
    if hasattr(os, "geteuid") and os.geteuid() == 0 and not given & _ALLOW_ROOT:
        ours.append("--allow-root")
    LabApp.launch_instance([*ours, *options])
