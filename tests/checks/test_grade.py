from fractions import Fraction

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

import regkit as rk
from regkit.checks.closeness import Tolerance
from regkit.checks.grade import Status, grade
from regkit.checks.keys import Key
from regkit.checks.question import WANTED, Question
from regkit.checks.report import natural_kind, report
from tests.checks.judging import judge, passes


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize(
    "answer",
    [
        4 / 35,
        np.float32(4 / 35),
        Fraction(4, 35),
        pd.Series([4 / 35], ["a"]),
        [[4 / 35]],
        0.114,
        0.11,
        pd.DataFrame({"a": [4 / 35]}),
    ],
)
def test_any_route_to_a_number_passes(answer):
    assert passes(answer, 4 / 35)


@pytest.mark.parametrize(
    ("answer", "solution"),
    [
        (0.1, 4 / 35),
        (0.12, 4 / 35),
        (2, 2.04),
        (0, 1e-5),
        (np.nan, 1.0),
        (np.inf, 1.0),
        (10001, 10000),
    ],
)
def test_a_coarse_or_other_number_is_wrong(answer, solution):
    assert judge(answer, solution).status is Status.WRONG


@pytest.mark.parametrize("answer", ["0.114", None, True, [1, 2], len, {"a": 1}])
def test_what_is_no_number_is_told_so(answer):
    result = judge(answer, 0.114)
    assert result.status is Status.SHAPE
    assert "should be one number" in result.message


@given(st.floats(1e-6, 1e9), st.sampled_from([-1, 1]), st.integers(3, 12))
def test_three_or_more_significant_digits_always_pass(size, sign, digits):
    assert passes(float(f"{sign * size:.{digits}g}"), sign * size)


@given(st.floats(1e-5, 1e9), st.floats(1.06, 10))
def test_six_percent_off_never_passes(size, factor):
    assert not passes(size * factor, size)


def test_a_mistake_is_named_even_within_tolerance_of_the_key():
    result = judge(100.02, 100.0, mistakes=[50.0, 100.02])
    assert (result.status, result.mistake, result.message) == (Status.MISTAKE, "m1", "why 1")
    assert judge(33.3, 100.0, mistakes=[100 / 3]).mistake == "m0"
    assert passes(10.0, 10.04, mistakes=[10.01])


def test_a_stated_tolerance_widens_the_match():
    assert passes(0.93, 0.95, tolerance=Tolerance(absolute=0.03))
    assert not passes(0.91, 0.95, tolerance=Tolerance(absolute=0.03))


def test_arrays_match_by_label_or_in_order():
    key = pd.Series({"Intercept": 1.2345, "log(x)": 0.5678, "a:b": -9.876})
    assert passes({"b:a": -9.876, "np.log(x)": 0.5678, "const": 1.2345}, key)
    assert passes(key.to_numpy()[:, None].round(3), key)
    assert not passes(key.to_numpy()[::-1], key)
    assert "hold 3 values" in judge([1, 2], key).message


def test_answers_may_come_straight_from_our_tables():
    cars = rk.load("cars")
    fit = rk.lm("dist ~ speed", cars)
    assert passes(rk.anova(fit)["F"], 89.567)  # R's anova(lm(dist ~ speed, cars))
    row = rk.predict(fit, {"speed": [20]})
    assert passes(row, [row["lower"].iloc[0], row["upper"].iloc[0]])
    means = pd.DataFrame({"g": ["b", "a"], "mean": [2.5, 1.5]})
    assert passes(means, pd.Series({"a": 1.5, "b": 2.5}))


def test_names_may_be_in_a_column():
    shops = pd.DataFrame({"shop": ["S1", "S2", "S3"], "sales": [3.5, 1.5, 2.5]})
    assert passes(shops.sort_values("sales"), shops.set_index("shop"))
    assert passes(shops[1:], {"S2", "S3"}) and passes(shops[1:], {1, 2})
    assert not passes(shops[:2], {"S2", "S3"})
    assert "Give the names" in judge(shops["sales"] < 3, {"S2", "S3"}).message
    assert passes(pd.Series(["S2", "S2", "S3"]).value_counts(), {"S2", "S3"})
    assert passes({"b": pd.Series([2.5]), "a": 1.5}, {"a": 1.5, "b": 2.5})


def test_weights_may_be_given_as_variances():
    cars = rk.load("cars")
    by_variance = sm.GLS(cars["dist"], sm.add_constant(cars["speed"]), sigma=cars["speed"]).fit()
    assert passes(by_variance, rk.lm("dist ~ speed", cars, weights=1 / cars["speed"]))


def test_a_proportion_may_have_frequency_weights():
    girls = rk.load("menarche").assign(share=lambda d: d["Menarche"] / d["Total"])
    by_count = smf.glm(
        "share ~ Age", girls, family=sm.families.Binomial(), freq_weights=girls["Total"]
    )
    assert passes(by_count.fit(), rk.glm("share ~ Age", girls, weights="Total"))


def test_a_slip_of_sign_or_order_is_pointed_out():
    assert "sign" in judge(-2.5, 2.5).message
    assert "order" in judge([2.5, 1.5], [1.5, 2.5]).message


def test_rounding_together_may_not_erase_a_small_coefficient():
    residuals = np.random.default_rng(1).normal(size=40)
    assert passes(residuals.round(2), residuals)
    assert not passes(residuals.round(0), residuals)
    assert not passes([1000.12, 0.0], [1000.123, 0.004])


def test_tables_ignore_order_and_extras():
    key = pd.DataFrame({"fit": [1.2345, 2.3456], "p": [1e-9, 0.04321]}, index=["a", "b"])
    assert passes(key[["p", "fit"]].iloc[::-1].round(3).assign(extra=0), key)
    assert passes(key.iloc[::-1].reset_index(), key)
    assert "lacks these columns: `p`" in judge(key[["fit"]], key).message
    assert judge(key.rename(columns=str.upper).add_suffix("2") * 3, key).status is Status.SHAPE


def test_choices_ignore_case_and_refuse_other_letters():
    options = ("a", "b", "c")
    assert all(passes(answer, "b", options=options) for answer in ["B", " (b) ", "b.", ["b"]])
    assert judge("z", "b", options=options).status is Status.SHAPE
    assert passes(np.True_, True) and passes("yes", True) and not passes(False, True)
    assert judge({"a", "b", "c"}, {"a", "b"}, options=options).credit == 0


def test_sets_take_masks_rows_and_other_spellings():
    cooks = pd.Series([0.1, 0.9, 0.8], ["Ben", "Knock Hill", "Jura"])
    for answer in cooks > 0.5, cooks[cooks > 0.5], cooks.to_frame()[1:], "jura, Knock Hill":
        assert passes(answer, {"Jura", "Knock Hill"})
    assert passes("np.log(x) + C(g) + b:a", {"log(x)", "g", "a:b"})
    assert passes(np.array([3, 1]), {1, 3})
    assert judge({1, 2}, {1, 2, 3}).credit == 0.5


def test_functions_are_judged_by_their_results():
    probes = ("x(np.array([1.0, 2, 6]))", "x(np.arange(5.0))")

    def centered(v):
        return v - v.mean()

    assert passes(lambda v: list(v - sum(v) / len(v)), centered, probes=probes)
    assert judge(lambda v: v - np.median(v), centered, probes=probes).status is Status.WRONG
    assert judge(lambda v: None, centered, probes=probes).status is Status.BLANK
    assert "ZeroDivisionError" in judge(lambda v: 1 / 0, centered, probes=probes).message


def test_a_model_passes_however_it_was_fitted():
    data = rk.load("mtcars")
    key = rk.lm("mpg ~ wt + factor(cyl)", data)
    assert passes(smf.ols("mpg ~ C(cyl, Sum) + wt", data.iloc[::-1]).fit(), key)
    assert not passes(rk.lm("mpg ~ hp + factor(cyl)", data), key)
    assert not passes(rk.lm("mpg ~ wt + factor(cyl)", data, weights=data["wt"]), key)
    assert "31 cases" in judge(rk.lm("mpg ~ wt + factor(cyl)", data[1:]), key).message
    assert ".fit()" in judge(smf.ols("mpg ~ wt", data), key).message
    logistic = rk.glm("am ~ wt", data)
    assert passes(smf.logit("am ~ wt", data).fit(disp=0), logistic)
    assert passes(smf.glm("am ~ wt", data, family=sm.families.Binomial()).fit(), logistic)


def drawn(x, y, line=None, style="scatter", **settings):
    _, ax = plt.subplots()
    ax.scatter(x, y) if style == "scatter" else ax.plot(x, y, "o")
    if line:
        ax.plot([x.min(), x.max()], [line * x.min(), line * x.max()])
    ax.set(**({"xlabel": "x", "ylabel": "y"} | settings))
    return ax


def test_a_plot_is_judged_by_what_it_shows():
    x, y = np.random.default_rng(2).uniform(1, 9, (2, 30))
    key = drawn(x, y, line=1)
    other = drawn(x[::-1], y[::-1], style="plot")
    assert "missing" in judge(other, key).message
    other.axline((0, 0), slope=1)
    other.scatter(x[:2], y[:2], color="red")
    assert passes(other, key) and passes(other.figure, key)
    assert not passes(drawn(x, y, line=1.2), key)
    assert "wrong way round" in judge(drawn(y, x, line=1), key).message
    assert "paired" in judge(drawn(np.sort(x), np.sort(y), line=1), key).message
    assert "label" in judge(drawn(x, y, line=1, xlabel=""), key).message
    assert passes(drawn(x, y, xscale="log"), drawn(np.log10(x), y))


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(st.sampled_from([12.345, [1.5, 2.5], {"u", "v"}, pd.DataFrame({"a": [1.5]})]), json_values)
def test_a_forged_report_earns_nothing_and_breaks_nothing(solution, junk):
    question = Question("x", natural_kind(solution))
    expected = report(solution, question)
    forged = dict.fromkeys(expected, junk) | {"form": question.kind}
    assert grade(forged, Key(question, expected)).credit == 0
    assert grade(junk, Key(question, expected)).credit == 0


@pytest.mark.parametrize("kind", WANTED)
def test_blanks_and_damaged_keys_have_outcomes_of_their_own(kind):
    question = Question("x", kind)
    assert (
        grade(report(..., question), Key(question, {"form": "choice", "value": "a"})).status
        is Status.BLANK
    )
    assert grade({"form": kind}, Key(question, {"form": kind})).status is Status.FAULT


def test_a_students_text_stays_text():
    def hostile(v):
        raise ValueError("`<img src=x onerror=alert(1)>`\n\n# heading")

    message = judge(hostile, abs, probes=("x(1)",)).message
    assert "`ValueError: '<img src=x onerror=alert(1)>' # heading`" in message
