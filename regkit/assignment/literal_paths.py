"""nbgrader puts paths into glob patterns as they are, so `Stats [Fall]` matches nothing."""

import glob
import os
import sys
from types import SimpleNamespace


def mend_globbing() -> None:
    """Make the parts of nbgrader that are loaded take the name of a real folder literally."""
    for name, module in list(sys.modules.items()):
        if name.startswith("nbgrader.") and vars(module).get("glob") is glob:
            vars(module)["glob"] = SimpleNamespace(glob=_matches)


def _matches(pattern: str) -> list[str]:
    real = pattern
    while not os.path.lexists(real) and real != os.path.dirname(real):
        real = os.path.dirname(real)
    return glob.glob(glob.escape(real) + pattern[len(real) :])
