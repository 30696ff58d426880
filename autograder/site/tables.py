"""A Sphinx extension that makes a table's empty corner an ordinary cell.

A screen reader would announce it as a heading with no name.
"""

import re
from typing import Any

from sphinx.application import Sphinx

_EMPTY_HEADING = re.compile(r"<th\b([^>]*)>\s*(?:<p>\s*</p>\s*)?</th>")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _mend)


def _mend(app: Sphinx, name: str, template: str, context: dict[str, Any], tree: object) -> None:
    context["body"] = _EMPTY_HEADING.sub(r"<td\1></td>", context.get("body", ""))
