"""Two repairs to how JupyterLab treats a widget."""

from functools import cache
from typing import Any

from IPython import get_ipython
from IPython.display import publish_display_data

ADVICE = "This applet is not running. Run the cells above it, then this one, to bring it back."
_OWN = ".jp-OutputArea-child:has(.rk-reopened)"
_EMPTY = ".jp-OutputArea-child:has(+ * .rk-reopened) > .jupyter-widgets:not(:has(*))"
_STYLE = (
    f"{_OWN}{{display:none}}{_EMPTY}{{font-size:0}}"
    f'{_EMPTY}::after{{content:"{ADVICE}";font:italic 14px/2 var(--jp-content-font-family)}}'
)


def leave_advice() -> None:
    """Call just after showing an applet. Nothing is seen while the applet works.

    Once the kernel has gone, JupyterLab shows "Error displaying widget: model not found", and not
    the still picture. No script of ours runs then, so a style saved beside the applet rewords it.
    """
    if hasattr(get_ipython(), "kernel"):
        page = f'<style class="rk-reopened">{_STYLE}</style>'
        publish_display_data({"text/html": page, "text/plain": ""})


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
