"""What an applet needs of a live notebook: its place, a saved picture, and a quiet kernel."""

import base64
import itertools
import os
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import publish_display_data

from regkit.common.resources import STATE_FOLDER, enclosing_workspace

from .memory import Place
from .svg import plain

ADVICE = "A still picture. To move it, run its cell."
# With no kernel, JupyterLab shows "Loading widget..." or an error where the applet was.
_NO_ERROR = ".jp-OutputArea-child:has(+ * .rk-saved) > .jp-OutputArea-output:not(:has(*))"


def has_kernel() -> bool:
    """False in the build, the site and the grader, which run cells in a shell of their own."""
    return hasattr(get_ipython(), "kernel")


def present_place() -> Place | None:
    """The cell that is running, if a person ran it in JupyterLab, Notebook or VS Code."""
    shell: Any = get_ipython()
    request = shell.kernel.get_parent()
    notebook = shell.user_ns.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
    # Programs that run a whole notebook, such as nbconvert, allow no input.
    if not (notebook and request.get("content", {}).get("allow_stdin")):
        return None
    folder = Path(shell.profile_dir.location, "regkit")
    if workspace := enclosing_workspace():
        # The folder can then be moved, or copied to another computer.
        folder, notebook = workspace / STATE_FOLDER, Path(notebook).name
    cell, turn = request["metadata"].get("cellId", ""), next(_turns(request["header"]["msg_id"]))
    return Place(folder / "applets", notebook, cell, request["content"]["code"], turn)


@lru_cache(maxsize=1)
def _turns(request: str) -> Iterator[int]:
    return itertools.count()


def show_still(name: str, drawing: str, heading: str, update: bool = False) -> None:
    """An output that is saved with the notebook. The applet's script hides it while it runs.

    It is an image inside HTML, because a notebook that is not trusted shows no plain SVG.
    """
    source = "data:image/svg+xml;base64," + base64.b64encode(drawing.encode()).decode()
    page = (
        f'<div class="rk-saved rk-saved-{name}"><style>{_NO_ERROR}{{display:none}}</style>'
        f'<img src="{source}" alt="{plain(heading)}"><p><em>{ADVICE}</em></p></div>'
    )
    data = {"text/html": page, "image/svg+xml": drawing, "text/plain": ""}
    publish_display_data(data, transient={"display_id": name}, update=update)


def is_applet_input(message: dict[str, Any]) -> bool:
    data = message.get("content", {}).get("data")
    content = data.get("content") if isinstance(data, dict) else None
    return isinstance(content, dict) and content.get("to") == "regkit-applet"


@cache
def stay_idle_during_drags() -> None:
    """Keep the kernel from announcing "busy" for every frame of a drag.

    JupyterLab answers each change of status by redrawing its toolbars and fetching a new tab icon.
    That flickers, and costs as much as the frame itself. ipykernel has no public switch for it, so
    this wraps the method that publishes the status. Without that method, applets are only slower.
    """
    kernel: Any = getattr(get_ipython(), "kernel", None)
    if not (hasattr(kernel, "_publish_status") and hasattr(kernel, "get_parent")):
        return
    publish = kernel._publish_status

    def publish_unless_dragging(status: str, *arguments: Any, **options: Any) -> None:
        # "idle" is always sent: it is how the browser learns that a message has been dealt with.
        own = status == "busy" and arguments == ("shell",)
        if not (own and is_applet_input(kernel.get_parent("shell"))):
            publish(status, *arguments, **options)

    kernel._publish_status = publish_unless_dragging
