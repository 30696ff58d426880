"""Refuse a Python that regkit does not support, then build with hatchling.

`requires-python` is not enough: an older pip looks for the libraries first, and fails on one of
them. The Makefile runs this file too. It must run on old Pythons, which cannot read TOML.
"""

import re
import sys
import sysconfig
from pathlib import Path


def refusal(minor: int, platform: str) -> str:
    """Why Python 3.`minor` cannot install regkit on a platform, or "" if it can."""
    project = Path(__file__).with_name("pyproject.toml").read_text(encoding="utf-8")
    first, cap = map(int, re.findall(r'requires-python = ">=3\.(\d+),<3\.(\d+)"', project)[0])
    where = ""
    if platform == "win-arm64":  # statsmodels has no wheel there for earlier Pythons
        first, where = max(first, 13), " on Windows on ARM"
    if platform == "win32":
        found = "a 32-bit Python"
    elif not first <= minor < cap:
        found = f"Python 3.{minor}"
    else:
        return ""
    return (
        f"regkit needs a 64-bit Python 3.{first} to 3.{cap - 1}{where}, and this is {found}.\n"
        f"Install Python 3.{cap - 1}, delete the .venv folder if there is one, and start again "
        f"with that Python:\n  make lab PYTHON=python3.{cap - 1}    (Linux, macOS)\n"
        f"  py -3.{cap - 1} -m venv .venv    (Windows)\n"
        "Or take the conda route in docs/learner.md, which brings its own Python."
    )


reason = refusal(sys.version_info.minor, sysconfig.get_platform())
if reason:
    sys.exit(reason)
if __name__ == "build_backend":
    from hatchling.build import *  # noqa: F403
