"""An applet comes back as the learner left it, and only then."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import regkit as rk
from regkit.applets.layer import applet as module
from regkit.applets.layer.memory import Place

DOWN = {"kind": "nudge", "name": "point 19", "x": 0, "y": 30}


@pytest.fixture
def show(tmp_path, monkeypatch):
    """Show an applet as a notebook's cell would."""
    monkeypatch.setattr(module, "has_kernel", lambda: True)
    monkeypatch.setattr(module, "publish_display_data", lambda *bundle: None)
    monkeypatch.setattr(module, "show_still", lambda *still, **options: None)

    def show(applet, **differences):
        place = replace(Place(tmp_path, "a.ipynb", "cell", "code"), **differences)
        monkeypatch.setattr(module, "present_place", lambda: place)
        applet._ipython_display_()
        return applet

    return show


def work(applet, *events):
    applet._receive(applet, {"id": "", "events": events}, [])
    applet._receive(applet, {"resting": True}, [])
    return applet


@pytest.mark.parametrize("name", rk.applets.__all__)
def test_every_applet_comes_back_as_it_was_left(show, name):
    first = show(getattr(rk.applets, name)())
    events = [
        {"kind": "button", "name": "new_sample"},
        *({"kind": "set", "name": control, "value": 1} for control in first._view["controls"]),
        *({"kind": "drag", "name": spot, "x": 150, "y": 90} for spot in first._picture.spots),
    ]
    opening, left = first.to_svg(), work(first, *events[:8]).to_svg()
    assert show(getattr(rk.applets, name)()).to_svg() == left != opening


@pytest.mark.parametrize(
    ("differences", "kept"),
    [
        ({"notebook": "renamed.ipynb"}, True),
        ({"code": "edited"}, True),
        ({"cell": "pasted"}, True),
        ({"cell": "other", "code": "other"}, False),
        ({"notebook": "b.ipynb", "cell": "other"}, False),
        ({"turn": 1}, False),
    ],
)
def test_the_state_follows_its_cell(show, differences, kept):
    left = work(show(rk.applets.leverage()), DOWN)
    assert (show(rk.applets.leverage(), **differences).y[19] == left.y[19]) == kept


def test_work_in_a_copy_of_the_cell_leaves_the_original_alone(show):
    left = work(show(rk.applets.leverage()), DOWN)
    show(rk.applets.leverage(), cell="pasted").reset()
    assert show(rk.applets.leverage()).y[19] == left.y[19]
    assert show(rk.applets.leverage(), cell="pasted").y[19] == rk.applets.leverage().y[19]


def test_other_data_or_arguments_start_afresh(show):
    table = rk.load("mammals")
    work(show(rk.applets.powers()), {"kind": "set", "name": "y_power", "value": 40})
    assert show(rk.applets.powers("brain ~ body", table)).y_power == 0
    assert show(rk.applets.powers("brain ~ body", table[1:])).y_power == 1
    assert show(rk.applets.powers(x_power=0.5)).state == {"y_power": 1, "x_power": 0.5}


def test_input_just_before_a_rerun_is_kept_and_what_code_does_is_not(show):
    first = show(rk.applets.leverage())
    first._receive(first, {"id": "", "events": [DOWN]}, [])
    second = show(rk.applets.leverage())
    assert second.y[19] == first.y[19]
    second.new_sample()
    assert show(rk.applets.leverage()).seed == 0


def test_a_state_stored_in_format_1_comes_back(show, tmp_path):
    """Written in JupyterLab, by dragging the far point down and then selecting case 12."""
    stored = Path(__file__).parent.parent / "stored" / "applet-state-1.json"
    shutil.copy(stored, tmp_path / "SimulatedLeverage-5feceb66ffc86f38.json")
    applet = show(rk.applets.leverage(), notebook="04-leverage.ipynb", cell="4-2-leverage-2")
    assert applet.selected == 12
    assert applet.y[19] < 2


def spoil_state(fields):
    fields["entries"][0]["state"]["y"] = [1, 2]
    return json.dumps(fields)


@pytest.mark.parametrize(
    ("spoil", "replaced"),
    [
        (lambda fields: json.dumps(fields)[:50], True),
        (lambda fields: json.dumps({**fields, "entries": [3]}), True),
        (spoil_state, True),
        (lambda fields: json.dumps({**fields, "format": 2}), False),
    ],
)
def test_a_file_that_cannot_be_used_is_mentioned_and_a_newer_one_kept(
    show, tmp_path, spoil, replaced
):
    work(show(rk.applets.leverage()), DOWN)
    (path,) = tmp_path.iterdir()
    path.write_text(spoiled := spoil(json.loads(path.read_text())))
    applet = show(rk.applets.leverage())
    assert np.array_equal(applet.y, rk.applets.leverage().y)
    assert "could not be read" in applet._view["note"]
    work(applet, DOWN)
    assert (path.read_text() != spoiled) == replaced


def test_the_shell_of_the_build_and_the_grader_has_no_memory():
    script = """
from regkit.kernel.shell import NotebookShell
shell = NotebookShell()
result = shell.run("import regkit as rk; board = rk.applets.leverage(); board")
assert [("image/svg+xml" in output.data) for output in result.outputs] == [True]
assert shell.namespace["board"]._memory is None
"""
    subprocess.run([sys.executable, "-c", script], check=True)
