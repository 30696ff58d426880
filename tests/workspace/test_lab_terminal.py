"""`regkit lab`, started from a desktop icon or by a service."""

import os
import sys

import pytest

from tests.browser.lab import jupyter_lab
from tests.term.campus import Client, new_session


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no login shells")
def test_its_terminal_finds_regkit(tmp_path):
    # As Debian's /etc/profile does.
    (tmp_path / ".profile").write_text(f"PATH={os.defpath}")
    command = (sys.executable, "-c", "from regkit.cli import main; main()", "lab", "my notes")
    env = {"PATH": os.defpath, "SHELL": "/bin/sh", "HOME": tmp_path}
    with jupyter_lab(tmp_path, env, command=command) as lab:
        (web := new_session()).headers["Authorization"] = f"token {lab.token}"
        assert "exercises passed" in Client(lab.url, web).type("regkit progress")
