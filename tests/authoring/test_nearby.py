"""What the build adds to a key. The figures are from R's summary(lm(dist ~ speed, cars))."""

import numpy as np
import pytest

from autograder.authoring.build import build_source
from autograder.authoring.source import read_source
from regkit.checks.grade import Status, grade
from regkit.checks.keys import Key
from regkit.checks.report import report
from regkit.sources.blocks import SourceError

SETUP = """\
# Cars

```{code-cell}
import numpy as np
import regkit as rk

cars = rk.load("cars")
fit = rk.lm("dist ~ speed", cars)
```
"""


def exercise(name, solution, mistake="", more=""):
    wrong = f"```{{mistake}} slip\n{name} = {mistake}\n---\nA slip.\n```\n" if mistake else ""
    notes = "".join(f"```{{{part}}}\nWords.\n```\n" for part in ("hint", "hint", "success"))
    opening = f"\n:::{{exercise}} {name}\n{more}\nFind it."
    return f"{opening}\n```{{solution}}\n{solution}\n```\n{wrong}{notes}:::\n"


def built(folder, *exercises):
    path = folder / "01-cars.md"
    path.write_text(SETUP + "".join(exercises))
    return build_source(read_source(path))


def told(answer, key):
    return grade(report(answer, key.question), Key.from_json(key.to_json()))


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return built(
        tmp_path_factory.mktemp("nearby"),
        exercise("gain", 'slope = fit.params["speed"]\ngain = np.exp(slope / 7)'),
        exercise("ends", 'ends = list(rk.coefficients(fit).loc["speed", ["lower", "upper"]])'),
        exercise(
            "spread",
            "def spread(x, k):\n    return np.sqrt(((x - x.mean()) ** 2).sum() / (len(x) - k))",
            more="```{probe}\nspread(np.array([1.0, 2, 7, 11]), 2)\nspread(np.arange(7.0), 3)\n```",
        ),
        exercise(
            "shares",
            "def shares(x):\n    d = (x - x.mean()) ** 2\n    return 0.3 + d / d.sum()",
            more="```{probe}\nshares(np.array([1.0, 2, 7, 11]))\nshares(np.arange(5.0) ** 2)\n```",
        ),
        exercise("ratio", "ratio = 1.2345 / np.sqrt(7.31 * 2.93)"),
        exercise("top", "top = 0.37 + np.linalg.inv(np.diag([4.9, 2.3])).max()"),
        exercise("tilt", 'tilt = rk.lm("mpg ~ wt + hp", rk.load("mtcars")).params["wt"]'),
        exercise("far", 'far = fit.params["speed"] * 800', more="\nIt took 3,517 minutes."),
    ).keys


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("gain", 3.932409, "the coefficient for `speed` in `fit`"),
        ("gain", 0.4155, "the standard error for `speed` in `fit`"),
        ("gain", 0.6438102, "the adjusted R² of `fit`"),
        ("gain", np.exp(-17.579095 / 7), "`Intercept` is used where"),
        ("gain", np.exp(3.932409 / 6), "`6` where another number"),
        ("ends", [-31.167850, -3.990340], "`Intercept` is used where"),
        ("ends", 3.932409 + np.array([-1, 1]) * 1.677224 * 0.4155128, "`level=0.9`"),
        ("ends", [3.096964, 15.37959], "15.38 equals the residual standard deviation of `fit`"),
        ("spread", lambda x, k: np.sqrt((x**2).sum() / (len(x) - k)), "a subtraction is left out"),
        ("shares", lambda x: 0.3 + (x - x.mean()) / (len(x) * x.var()), "a power is left out"),
        ("shares", lambda x: 0.3 + (x - x.mean()) ** 2 / (x @ x), "a mean is not subtracted"),
        ("ratio", 1.2345 / 7.31**0.5 * 2.93**0.5, "multiplies where it should divide"),
        ("spread", lambda x, k: (len(x) * x.var()) ** 0.5 / (len(x) - k), "closes too early"),
        ("spread", lambda x, k: x.std(ddof=1), "1 is used in place of `k`"),
        ("top", 0.37 + 4.9, "the inverse of a matrix is left out"),
        ("top", 0.37 + 3, "`argmax` is used"),
        # R: coef(lm(mpg ~ wt + log(hp), mtcars))
        ("tilt", -3.285615, "`mpg ~ wt + log(hp)`"),
        ("far", 3.932409 * 3517, "`3517` where another number"),
    ],
)
def test_a_nearby_value_is_named(keys, name, answer, words):
    result = told(answer, keys[name])
    assert result.status is Status.WRONG and words in result.message
    assert "1.75" not in result.message and "4.76" not in result.message


def test_a_random_number_is_seldom_taken_for_a_nearby_one(keys):
    guesses = np.random.default_rng(0).lognormal(0.5, 0.6, 400)
    for digits in 2, 3, 4, 12:
        typed = [np.array([float(f"{x:.{digits}g}")]) for x in guesses]
        assert sum(bool(keys["gain"].nearby.whole(x)) for x in typed) <= 4


def test_an_exercise_asks_for_the_digits_that_tell_it_from_its_mistakes(tmp_path):
    page = built(
        tmp_path, exercise("near", "near = 96.17134", "96.2034"), exercise("far", "far = 0.0907179")
    )
    near, far = page.keys.values()
    assert "at least four significant" in page.notebook and "at least three" in page.notebook
    assert [told(x, near).credit for x in (96.17, 96.171, 96.2, 96.203)] == [1, 1, 0, 0]
    assert [told(x, far).credit for x in (0.0907, 0.091, 0.09, 0.1)] == [1, 1, 1, 0]
    assert "three significant digits" in told(0.1, far).message


def test_a_mistake_that_would_pass_is_refused(tmp_path):
    with pytest.raises(SourceError, match="slip would pass"):
        built(tmp_path, exercise("near", "near = 96.17134", "96.9034", ":tolerance: 1%\n"))


def test_a_value_that_is_only_close_to_a_mistake_is_not_blamed_on_it(tmp_path):
    key = built(tmp_path, exercise("x", "x = 1.23456", "3.94321", ":tolerance: 1%\n")).keys["x"]
    assert told(3.943, key).message == "A slip."
    assert "may have another cause" in told(3.96123, key).message
    assert "coefficient for `speed`" in told(3.932409, key).message
