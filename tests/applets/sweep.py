"""Take an applet through its whole range, and read what it draws, shows and says.

REGKIT_SWEEP is the number of random states of each applet. When it is set, every control also
visits each of its positions.
"""

import inspect
import os
import re
from functools import cache

import numpy as np
import statsmodels.api as sm
from numpy.testing import assert_allclose

import regkit as rk
from regkit.applets.layer import Panel

FULL = "REGKIT_SWEEP" in os.environ
STATES = int(os.environ.get("REGKIT_SWEEP", 12))
LONGEST = 175  # letters: two lines on a small laptop
NUMBER = r"[−-]?\d[\d,]*(?:\.\d+)?%?"
MARKS = ("points", "line", "straight", "segments", "boxes", "band", "polygon", "ellipse", "handle")
load = cache(rk.load)


def record_marks(monkeypatch):
    """Make each panel keep the arguments of its marks, which are in data units."""

    def recording(kind):
        method = getattr(Panel, kind)
        signature = inspect.signature(method)

        def draw(panel, *args, **options):
            call = signature.bind(panel, *args, **options)
            call.apply_defaults()
            given = {**call.arguments, **options, "kind": kind}
            vars(panel).setdefault("recorded", []).append(given)
            method(panel, *args, **options)

        return draw

    for kind in MARKS:
        monkeypatch.setattr(Panel, kind, recording(kind))


def drawn(applet, panel, kind, **wanted):
    """The coordinates of a panel's marks of this kind, tone or label: a row for each argument."""
    names = {
        "straight": "intercept slope",
        "segments": "x0 y0 x1 y1",
        "boxes": "x0 y0 x1 y1",
        "band": "x lower upper",
    }.get(kind, "x y")
    found = [
        np.reshape(np.broadcast_arrays(*map(mark.get, names.split())), (len(names.split()), -1))
        for mark in calls(applet, panel, kind, **wanted)
    ]
    assert found, f"panel {panel} has no {kind} with {wanted}"
    return np.hstack(found).astype(float)


def calls(applet, panel, kind, **wanted):
    marks = vars(applet._picture.panels[panel]).get("recorded", [])
    return [m for m in marks if all(m.get(k) == v for k, v in {"kind": kind, **wanted}.items())]


def ols(y, *columns, weights=1.0):
    return sm.WLS(np.asarray(y), np.column_stack([np.ones(len(y)), *columns]), weights).fit()


def same(shown, expected, tolerance=1e-7):
    assert_allclose(np.squeeze(shown), np.squeeze(expected), rtol=tolerance, atol=tolerance)


def shows(applet, tolerance=1e-7, **expected):
    for name, value in expected.items():
        assert_allclose(applet.numbers[name], value, tolerance, tolerance, err_msg=name)


def reads_as(text, value):
    """Whether a printed number is this value, rounded."""
    digits = text.replace("−", "-").replace(",", "").rstrip("%")
    scaled = value * (100 if text.endswith("%") else 1)
    return abs(float(digits) - scaled) <= 0.5001 * 10.0 ** -len(digits.partition(".")[2])


def says(applet, claims):
    """Each key is a phrase, and each value tells whether it is true. A `#` stands for a number,
    and then the value is a tuple: the truth, and those numbers. Some phrase must occur."""
    made = 0
    for phrase, claim in claims.items():
        if match := re.search(re.escape(phrase).replace(r"\#", f"({NUMBER})"), applet.sentence):
            true, *values = claim if isinstance(claim, tuple) else (claim,)
            assert true, f"untrue: {phrase}"
            for text, value in zip(match.groups(), values, strict=True):
                assert reads_as(text, value), f"{phrase}: {text} is not {value}"
            made += 1
    assert made, "no claim in this sentence is checked"


def standardized(fit):
    X, root = fit.model.wexog, np.sqrt(fit.scale)
    leverage = (np.linalg.qr(X)[0] ** 2).sum(axis=1)
    return fit.wresid / root / np.sqrt(1 - leverage), leverage


def stack_of_intervals(applet, panel, truth):
    """The drawn intervals in the order of their samples. The red ones must be those that miss."""
    lower, row, upper, _ = drawn(applet, panel, "segments")
    missed = (lower > truth) | (upper < truth)
    same(drawn(applet, panel, "segments", tone="red")[1], row[missed])
    shows(applet, covered=100 - missed.sum())
    return lower[row.argsort()], upper[row.argsort()]


def slopes_of(applet, x):
    table = applet.data
    samples = table.y.to_numpy().reshape(100, -1)
    (slopes, _), covariance = np.polyfit(table[x][: samples.shape[1]], samples.T, 1, cov=True)
    return slopes, np.sqrt(covariance[0, 0])


def assert_legible(applet):
    assert len(applet.sentence) <= LONGEST
    values = [v for v in applet.numbers.values() if not isinstance(v, str)]
    for label, text, *_ in applet._picture.readouts:
        if re.fullmatch(NUMBER, text):
            assert any(reads_as(text, value) for value in values), label
    for panel in applet._picture.panels:
        for height in re.findall(r'<text x="[^"]*" y="([^"]*)"', panel.drawing()):
            assert float(height) >= panel.frame.top + 3, "words over the title"
        for mark in vars(panel).get("recorded", []):
            if mark["kind"] == "points":
                with np.errstate(all="ignore"):
                    shares = np.append(panel.x.share(mark["x"]), panel.y.share(mark["y"]))
                if np.size(mark["x"]) and np.size(mark["y"]) and (abs(shares - 0.5) > 0.52).any():
                    assert "Beyond the axis" in applet._picture.legend


def states(applet):
    """Yield once in each state: as opened, after each button, then after random input."""
    rng, last = np.random.default_rng(1), {}
    for name, view in applet._controls().items():
        last[name] = view.get("steps") or len(view.get("options", "01")) - 1

    def put(positions):
        applet.set(**{n: applet._state[n].from_browser(int(p)) for n, p in positions.items()})

    yield
    for name in last if FULL else ():
        for position in range(last[name] + 1):
            yield put({name: position})
        applet.reset()
    buttons = [getattr(applet, name) for name in applet._buttons if name != "reset"]
    for press in buttons:
        yield press()
    for turn in range(STATES):
        if "seed" in applet.state:
            applet.seed = turn
        put({n: rng.choice([0, end, *rng.integers(end + 1, size=3)]) for n, end in last.items()})
        spots = [(panel, name) for panel in applet._picture.panels for name in panel.spots]
        if spots and turn % 2:
            panel, name = spots[rng.integers(len(spots))]
            x, y = rng.uniform(size=2) * [panel.frame.width, panel.frame.height]
            panel.spots[name].act({"kind": "drag", "x": x, "y": y})
        elif buttons and turn % 4 == 2:
            buttons[rng.integers(len(buttons))]()
        yield


def sweep(check):
    """Make `test_NAME(applet)` a test of every state of that applet."""

    def test(marks):
        visit(getattr(rk.applets, check.__name__.removeprefix("test_"))(), check)

    test.swept = check
    return test


def visit(applet, check, *details):
    for _ in states(applet):
        try:
            assert_legible(applet)
            check(applet, *details)
        except AssertionError as failure:
            failure.add_note(f"{applet.state}\n{applet.numbers}\n{applet.sentence}")
            raise
    applet.close()
