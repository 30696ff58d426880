import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

import regkit as rk
from regkit.checks.closeness import Tolerance
from regkit.checks.grade import Status
from tests.checks.judging import judge, passes

P = 0.72071234567


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (72.07, "give a fraction, not a per cent"),
        (P / 100, "100 times yours"),
        (-P, "sign"),
        (P**2, "the square of"),
        (0.849, "square root"),
        (np.log(P), "the log of"),
        (np.exp(P), "exponential"),
        (1 / P, "1 divided by"),
        (1 - P, "1 minus"),
        (10 ** np.log(P), "Use `np.exp`"),
        (P / (1 - P), "odds"),
        (P * 35 / 34, "n / (n − 1)"),
        (P * np.sqrt(33 / 35), "square root of a ratio"),
        (P * 3 / 2, "a ratio of two small whole numbers"),
        (P * 47, "whole number"),
        (0.7, "three significant digits"),
        (0.7243, "too high, by less than 1%"),
        (0.41, "too low"),
        (np.nan, "nan"),
    ],
)
def test_a_general_slip_is_named(answer, words):
    result = judge(answer, P)
    assert result.status is Status.WRONG and words in result.message
    assert "0.72" not in result.message


def test_no_cause_is_claimed_for_a_value_that_is_merely_near():
    for factor in np.random.default_rng(0).uniform(1.005, 1.04, 50):
        assert judge(P * factor, P).message.startswith("It is too high, by less than")
    assert "digits" not in judge(1e-12, 0.0312).message
    assert judge(1.0, 0.5).message.startswith("It is too high")
    assert judge(3 / 4, 2 / 3).message.startswith("It is too high")
    assert judge(4, 2).message == "It is too high."
    assert "times" not in judge(0.02, 0.9, tolerance=Tolerance(absolute=0.03)).message


@given(st.integers(101, 999), st.integers(-8, 6), st.floats(-0.49, 0.49), st.floats(-0.49, 0.49))
def test_more_digits_than_three_never_do_worse(digits, power, key_rest, answer_rest):
    key = (digits + key_rest) * 10.0**power
    assert passes(digits * 10.0**power, key) and passes((digits + answer_rest) * 10.0**power, key)


def test_a_named_mistake_that_shares_three_digits_with_the_key_is_still_named():
    assert judge(214.6, 215.3, mistakes=[214.5789]).mistake == "m0"


def test_several_values_are_explained_together():
    ends = np.array([1.23456, 7.65432])
    assert "order is reversed" in judge(-ends[::-1], ends).message
    assert "too close together" in judge(ends + np.array([1, -1]), ends).message
    assert "log scale, but they are too far" in judge(ends * [1 / 1.3, 1.3], ends).message
    assert "midpoint" not in judge(ends * [-1 / 1.3, -1.3], ends).message
    assert "by the same amount" in judge(ends + 0.7, ends).message
    assert "same factor" not in judge([1.3571] * 2, [1.23456] * 2).message
    assert "position 2. Yours is half" in judge(ends / [1, 2], ends).message


def test_a_set_is_told_how_many_and_only_later_which():
    result = judge({"a", "x"}, {"a", "u", "v"})
    assert result.message == "One of yours does not belong. 2 that belong are missing."
    assert "`u`, `v`" in result.disclosure
    assert "Give the names" in judge({0.53, -0.36}, {"u", "v"}).message
    assert "1 more than" in judge({4, 13}, {3, 12}).message
    assert "table.index[mask]" in judge(set(pd.Series([1, 5]) > 2), {1}).message


@pytest.mark.parametrize("answer", ["cd", "d c", "(C) and (D)", {"c, d"}, ["cd"]])
def test_letters_may_be_run_together(answer):
    assert passes(answer, {"c", "d"}, options=tuple("abcd"))
    assert not passes(answer, {"c"}, options=tuple("abcd"))


def test_a_letter_keeps_its_reason_when_others_are_wrong_too():
    def told(letters):
        mistakes = [{"a", "b", "c", "d"}, {"c"}, {"b", "c", "d"}]
        return judge(set(letters), {"c", "d"}, mistakes, options=tuple("abcd"))

    assert told("bcd").mistake == "m2"
    assert told("b").message.endswith("Take (b). why 2")
    assert told("a").message.endswith("Take (d). why 1")
    assert (told("b").status, told("b").credit) == (Status.WRONG, 0)
    assert told("acd").message == "One of yours does not belong. Every right one is there."


def test_labels_may_share_a_mistake():
    def told(label):
        return judge(label, "M09", ["M13", frozenset({"M13", "F01", "F02"})])

    assert [told(x).mistake for x in ("M13", "f02", "F01", "M09")] == ["m0", "m1", "m1", None]
    assert "as the data spell it" in told("M9").message
    assert told(frozenset({"M09", "M10"})).status is Status.SHAPE


def test_two_digits_pass_when_they_lose_no_more_than_three_can():
    assert passes(8.7, 8.6914) and not passes(1.2, 1.2414) and not passes(9, 8.6914)
    assert "three significant digits" in judge(1.2, 1.2414).message
    assert "agrees" not in judge(2, 1.5953).message


def test_errors_fitted_by_another_method_are_not_called_missing():
    lake = rk.load("LakeHuron")
    iterated = smf.glsar("level ~ year", lake, rho=1).iterative_fit()
    assert "by ML or REML" in judge(iterated, rk.gls("level ~ year", lake, "ar1")).message


def test_a_probe_that_fails_is_named():
    probes = ("bool(x[0] > 0)", "bool(x[1] > 0)")
    assert "`bool(x[1] > 0)` should be True" in judge([1, -1], [1, 1], probes=probes).message
    assert (
        "For `x(3.17)`: Yours is the square" in judge(np.square, abs, probes=("x(3.17)",)).message
    )


def drawn(x):
    _, ax = plt.subplots()
    ax.scatter(x, np.sin(np.arange(30)))
    plt.close()
    return ax


def test_an_axis_is_called_rescaled_only_if_it_is():
    x = np.arange(30.0) ** 2
    assert "horizontal axis has the right pattern" in judge(drawn(3 + 2 * x), drawn(x)).message
    for other in 2 * x**1.01, 2 * np.roll(x, 7), np.ones(30):
        assert "other values" in judge(drawn(other), drawn(x)).message


def test_years_may_be_plotted_as_dates():
    key = drawn(np.arange(1931, 1961))
    assert passes(drawn(pd.date_range("1931", periods=30, freq="YS")), key)
    assert passes(drawn(pd.date_range("1931", periods=30, freq="YE")), key)
    assert not passes(drawn(pd.date_range("1941", periods=30, freq="YS")), key)


@pytest.mark.parametrize(
    "typed", ["00-start-here/mean_distnce", "00-start/mean_distance", "mean_distance"]
)
def test_a_mistyped_name_gets_the_right_one(typed, capsys):
    rk.check(typed, 1)
    shown = capsys.readouterr().out
    assert "'00-start-here/mean_distance'" in shown and "fault" not in shown
    with pytest.raises(rk.RegkitError, match="00-start-here/mean_distance"):
        rk.hint(typed)


def test_a_slip_in_every_call_is_named_though_one_result_is_round():
    result = judge(lambda b: 1 + 4 / b**2, lambda b: b**2 / (b**2 + 4), probes=("x(3)", "x(4)"))
    assert "1 divided by the answer" in result.message


def test_a_line_in_place_of_points_is_named():
    figure, (line, points) = plt.subplots(2)
    line.plot([1, 2, 4], [3, 1, 2])
    points.scatter([1, 2, 4], [3, 1, 2])
    assert "only lines" in judge(line, points).message
    plt.close(figure)
