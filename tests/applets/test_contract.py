"""What every applet promises, whatever it shows."""

import inspect
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import regkit as rk

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NAMES = list(rk.applets.__all__)
TAKING_DATA = [
    n for n in NAMES if "formula" in inspect.signature(getattr(rk.applets, n)).parameters
]
SEVERAL_PREDICTORS = {"terms", "added_variable", "marginal_model", "subsets", "stepwise", "lasso"}


@pytest.fixture(params=NAMES)
def applet(request):
    opened = getattr(rk.applets, request.param)()
    yield opened
    opened.close()


def send(applet, kind, name, **details):
    applet._receive(applet, {"id": "", "events": [{"kind": kind, "name": name, **details}]}, [])


def panels(applet):
    return [panel for column in applet._view["columns"] for panel in column]


def settings(control):
    if control["kind"] == "slider":
        return [0, control["steps"]]
    return [True, False] if control["kind"] == "toggle" else range(len(control["options"]))


def assert_sound(applet):
    json.dumps(applet._view, allow_nan=False)
    for element in ElementTree.fromstring(applet.to_svg()).iter():
        for name in ("d", "x", "y"):
            assert not re.search("nan|inf", element.get(name, ""))
    assert panels(applet) or applet.sentence
    assert "numbers break down" not in applet.sentence, "a degenerate state needs its own sentence"


def work_everything(applet):
    for name, control in applet._view["controls"].items():
        for value in settings(control):
            send(applet, "set", name, value=value)
            assert_sound(applet)
    for name in applet._view["buttons"]:
        send(applet, "button", name)
        assert_sound(applet)
    for name, spot in list(applet._picture.spots.items())[:3]:
        for corner in (-1000, 1000):
            send(
                applet,
                "click" if spot.view["kind"] == "target" else "drag",
                name,
                x=corner,
                y=corner,
            )
            assert_sound(applet)


def test_there_are_35():
    assert len(NAMES) == 35


def test_it_opens_with_words_numbers_and_a_still_picture(applet):
    assert applet.heading and applet.instruction and applet.numbers
    assert not applet._view["warning"]
    assert all(panel["label"] for panel in panels(applet))
    bundle, _ = applet._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert ElementTree.fromstring(bundle["image/svg+xml"]).tag.endswith("svg")
    assert not re.search(r"href|url\(|@import|<script", bundle["image/svg+xml"])


def test_every_input_gives_a_sound_picture_and_reset_undoes_them_all(applet):
    opening = applet.to_svg()
    work_everything(applet)
    applet.reset()
    assert applet.to_svg() == opening


def test_every_button_that_goes_forward_changes_the_opening_picture(applet):
    opening = applet.to_svg()
    for name in applet._view["buttons"].keys() - {"reset", "back"}:
        send(applet, "button", name)
        assert applet.to_svg() != opening, name
        applet.reset()


def test_any_mixture_of_extreme_settings_gives_a_sound_picture(applet):
    rng = np.random.default_rng(0)
    for _ in range(6):
        for name, control in applet._view["controls"].items():
            send(applet, "set", name, value=rng.choice(settings(control)).item())
        assert_sound(applet)


@pytest.mark.parametrize("name", NAMES)
def test_state_carries_the_picture_to_another_applet(name):
    first = getattr(rk.applets, name)()
    for control, view in first._view["controls"].items():
        send(first, "set", control, value=settings(view)[-1])
    if "seed" in first.state:
        before = first.to_svg()
        first.new_sample()
        assert first.to_svg() != before
    assert getattr(rk.applets, name)(**first.state).to_svg() == first.to_svg()


def test_bad_settings_are_named(applet):
    with pytest.raises(rk.RegkitError, match="no setting 'colour'"):
        applet.set(colour=1)
    for name in applet._view["controls"]:
        with pytest.raises(rk.RegkitError, match=name):
            setattr(applet, name, "nonsense")


def test_panels_fit_a_narrow_window_but_the_still_picture_stays_whole(applet):
    still = applet.to_svg()
    send(applet, "room", "", value=300)
    assert max(panel["size"][0] for panel in panels(applet)) <= 300
    assert applet.to_svg() == still


def own_data(name, change=lambda table: table):
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.lognormal(size=(30, 3)), columns=["<b>&", "z", "y"])
    table["y"] += table["<b>&"]
    table = change(table if name in SEVERAL_PREDICTORS else table.drop(columns="z"))
    return getattr(rk.applets, name)("y ~ .", table)


@pytest.mark.parametrize("name", TAKING_DATA)
def test_column_names_stay_text(name):
    applet = own_data(name)
    work_everything(applet)
    assert "<b>" not in applet.to_svg()
    assert not any("<b>" in panel["frame"] + panel["marks"] for panel in panels(applet))


AWKWARD = {
    "constant x": lambda t: t.assign(**{"<b>&": 2.0}),
    "constant y": lambda t: t.assign(y=2.0),
    "perfect fit": lambda t: t.assign(y=2 * t["<b>&"]),
    "negative": lambda t: t - 2,
    "missing": lambda t: t.assign(y=t.y.where(t.index % 5 > 0)),
    "two rows": lambda t: t.head(2),
    "four rows": lambda t: t.head(4),
    "huge": lambda t: t * 1e12,
    "tiny": lambda t: t * 1e-12,
}


@pytest.mark.filterwarnings("ignore::regkit.errors.RegkitWarning")
@pytest.mark.parametrize("fault", AWKWARD)
@pytest.mark.parametrize("name", TAKING_DATA)
def test_awkward_data_give_a_picture_or_a_sentence(name, fault):
    try:
        applet = own_data(name, AWKWARD[fault])
    except rk.RegkitError:
        assert fault not in ("missing", "huge", "tiny")
    else:
        work_everything(applet)
