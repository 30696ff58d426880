import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regkit as rk
from regkit.applets.layer import Axis, Picture, Slider, figures, svg


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.99996, "1.00"),
        (-1234.5, "−1,234"),
        (0.012345, "0.0123"),
        (2e-9, "2.00e−09"),
        (np.nan, "–"),
    ],
)
def test_figures(value, text):
    assert figures(value) == text


@given(st.floats(-1e9, 1e9), st.floats(1e-3, 1e9))
def test_ticks_are_in_range_and_read_differently(low, width):
    ticks = Axis(low, low + width).marks(6)
    assert all(-1e-3 <= (value - low) / width <= 1.001 for value, _ in ticks)
    assert len({words for _, words in ticks}) == len(ticks) > 1


@given(st.integers(0, 100), st.booleans())
def test_a_slider_stays_where_it_is_put(position, log):
    slider = Slider("s", 1, 0.1, 30, log=log)
    assert slider.view(slider.from_browser(position))["value"] == position


@given(st.integers(1, 20), st.integers(21, 2000), st.booleans())
def test_each_step_of_a_slider_of_whole_numbers_is_a_new_value(low, high, log):
    slider = Slider("s", low, low, high, 1, log=log)
    positions = range(slider.view(low)["steps"] + 1)
    assert [slider.view(slider.from_browser(p))["value"] for p in positions] == [*positions]
    assert (slider.from_browser(0), slider.from_browser(positions[-1])) == (low, high)


def test_panels_shrink_to_the_room_but_rows_of_words_keep_their_height():
    def heights(applet, height):
        event = {"kind": "room", "name": "", "value": 600, "height": height}
        applet._receive(applet, {"id": "", "events": [event]}, [])
        columns = applet._view["columns"]
        assert 590 <= sum(column[0]["size"][0] for column in columns) <= 600
        return [sum(panel["size"][1] for panel in column) for column in columns]

    assert heights(rk.applets.leverage(), 300) == pytest.approx([300, 300], abs=2)
    assert min(heights(rk.applets.subsets(), 100)) > 14 * 15  # fifteen terms


def test_a_line_lifts_its_pen_at_a_gap():
    path = svg.polyline(np.arange(5.0), np.array([0, 1, np.nan, 3, 4]))
    assert path == "M0.0 0.0L1.0 1.0M3.0 3.0L4.0 4.0"


@given(st.lists(st.tuples(st.floats(0, 20) | st.just(np.nan), st.floats(0, 20))))
def test_a_crowd_keeps_one_point_in_each_occupied_square(points):
    x, y = np.array(points).reshape(-1, 2).T
    kept = [(int(x[i] / 3), int(y[i] / 3)) for i in svg.distinct(x, y, 3)]
    assert sorted(kept) == sorted({(int(u / 3), int(v / 3)) for u, v in points if u == u})


def test_a_handle_gets_data_units_and_stays_on_its_axes():
    moves = []
    panel = Picture().panel(Axis(1, 100, log=True), Axis(0, 4))
    panel.handle("h", 2, 1, lambda *to: moves.append(to), label="h")
    middle = (panel.frame.left + panel.frame.right) / 2
    panel.spots["h"].act({"kind": "drag", "x": middle, "y": -500})
    assert moves == [pytest.approx((10, 4))]


def test_a_refused_setting_changes_nothing():
    applet = rk.applets.bands()
    with pytest.raises(rk.RegkitError, match="n must be a whole number from 5 to 1000"):
        applet.set(at=3, n=2)
    assert applet.at == 6


def test_points_cannot_be_changed_behind_the_pictures_back():
    applet = rk.applets.leverage()
    with pytest.raises(ValueError, match="read-only"):
        applet.y[0] = 5
    with pytest.raises(rk.RegkitError, match="20 finite numbers"):
        applet.y = [1, 2]


def test_a_formula_needs_its_data_and_the_right_shape():
    with pytest.raises(rk.RegkitError, match="both a formula and its data"):
        rk.applets.leverage("y ~ x")
    with pytest.raises(rk.RegkitError, match="one numeric predictor"):
        rk.applets.leverage("time ~ dist + climb", rk.load("hills"))


def test_a_point_off_the_axes_becomes_an_arrowhead_at_the_edge():
    picture = Picture()
    panel = picture.panel(Axis(0, 4), Axis(0, 4), "A title")
    f = panel.frame
    panel.points(1, 4)
    assert f'd="M{0.75 * f.left + 0.25 * f.right:.1f} {f.top:.1f}m' in panel.drawing()
    assert not picture.legend
    panel.points(2, np.inf)
    assert f"L{(f.left + f.right) / 2:.1f} {f.top + 1:.1f}L" in panel.drawing()
    assert list(picture.legend) == ["Beyond the axis"]
