"""Give figures in JupyterLab the alt text that their cell carries."""

import html
from typing import Any

from IPython import get_ipython


def enable_alt_text() -> None:
    publisher = getattr(get_ipython(), "display_pub", None)
    if publisher is not None and hasattr(publisher, "register_hook"):
        publisher.unregister_hook(_with_alt_text)
        publisher.register_hook(_with_alt_text)


def _with_alt_text(message: dict[str, Any]) -> dict[str, Any]:
    # JupyterLab sends a cell's metadata with its code, but shows a bare PNG without any alt text.
    shell: Any = get_ipython()
    alt = shell.parent_header.get("metadata", {}).get("alt")
    data = message["content"].get("data", {})
    if alt and "image/png" in data:
        width = message["content"].get("metadata", {}).get("image/png", {}).get("width")
        size = f' width="{int(width)}"' if width else ""
        picture = f"data:image/png;base64,{data['image/png'].strip()}"
        data["text/html"] = f'<img alt="{html.escape(str(alt))}"{size} src="{picture}">'
    return message
