import os
import sys

# Set before numpy and matplotlib load: the tests already run in parallel, without a screen.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

import pytest
from hypothesis import settings

from tests.needs import shared_data

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")

# These have the longest files. Run last, one of them would leave the other cores idle.
SLOW = ("tests/term/", "tests/browser/", "tests/notebooks/", "tests/stored/", "tests/marking/")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith(SLOW))


@pytest.fixture(autouse=True)
def no_shell_is_left():
    """A shell left in this process would take the output that later tests read."""
    yield
    if (ipython := sys.modules.get("IPython")) and (shell := ipython.get_ipython()):
        type(shell).clear_instance()
        pytest.fail("This test started an IPython shell. Start it in a process of its own.")


@pytest.fixture(scope="session")
def shared():
    return shared_data()


@pytest.fixture
def book(shared, monkeypatch):
    """Let rk.load("book/...") read the textbook's files without a download."""
    monkeypatch.setenv("REGKIT_DATA", str(shared / "raw"))
