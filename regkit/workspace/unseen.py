"""Run a cell's code inside another cell's request, and show none of its output there."""

import contextlib
import io
import sys
import uuid
from collections.abc import Iterator
from typing import Any

from regkit.workspace.needs import Cell

_WIDGET = "application/vnd.jupyter.widget-view+json"


@contextlib.contextmanager
def unseen(shell: Any, cell: Cell) -> Iterator[list[dict[str, Any]]]:
    """The list receives the cell's displays if they hold an applet, and are all of its output."""
    applets: list[dict[str, Any]] = []
    displays: list[dict[str, Any]] = []
    printed = io.StringIO()

    def withhold(message: dict[str, Any]) -> None:
        if message["msg_type"] == "display_data":
            displays.append(message["content"])

    # An applet finds its stored state by the cell that the request names.
    request = shell.kernel.get_parent()
    true = dict(request)
    request["metadata"] = {"cellId": cell.id}
    request["content"] = true["content"] | {"code": cell.source}
    request["header"] = true["header"] | {"msg_id": uuid.uuid4().hex}
    shell.display_pub.register_hook(withhold)
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            yield applets
    finally:
        shell.display_pub.unregister_hook(withhold)
        request.update(true)
        pyplot = sys.modules.get("matplotlib.pyplot")
        if drawn := pyplot and pyplot.get_fignums():
            pyplot.close("all")
    whole = not (drawn or printed.getvalue() or cell.has_verdict or cell.left_out)
    if whole and any(_WIDGET in content["data"] for content in displays):
        applets += displays
