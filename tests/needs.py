"""What some tests need from outside the checkout."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
STATISTICS = (
    "formula",
    "models",
    "inference",
    "smoothing",
    "diagnostics",
    "transform",
    "selection",
)


def require(available, reason):
    """Skip for users, but fail in CI, where a skip would hide a broken set-up."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared_data():
    folder = ROOT.parent / "shared" / "data"
    reason = "the textbook's files are not in ../shared/data"
    if not folder.is_dir() and os.environ.get("GITHUB_ACTIONS"):
        pytest.skip(f"{reason}, and having no licence they cannot be put on a public runner")
    require(folder.is_dir(), reason)
    return folder
