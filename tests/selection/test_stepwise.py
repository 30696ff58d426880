import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import regkit as rk
from tests.selection.answers import arguments, each_case
from tests.selection.simulated import noise


def unordered(terms):
    return {frozenset(term.split(":")) for term in terms}


@each_case("stepwise")
def test_every_step_equals_r(case):
    given = arguments(case)
    for run in case["runs"]:
        result = rk.stepwise(**given, direction=run["direction"], criterion=run["criterion"])
        assert unordered(result.terms) == unordered(run["terms"])
        assert_allclose(result.steps["rss"], run["rss"], rtol=1e-8)
        # R's step leaves a constant out of each criterion.
        assert_allclose(np.diff(result.steps[run["criterion"]]), np.diff(run["score"]), rtol=1e-7)
    assert result.fit.ssr == pytest.approx(run["rss"][-1], rel=1e-8)
    assert result.steps["bic"].iloc[-1] == pytest.approx(result.fit.bic)


@each_case("by_test")
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_p_values_equal_add1_and_drop1(case, direction):
    result = rk.stepwise(**arguments(case), direction=direction, criterion="p")
    assert unordered(result.terms) == unordered(case[direction]["terms"])
    assert_allclose(result.steps["p"][1:], case[direction]["p"], rtol=1e-8)


def test_a_term_that_entered_can_leave():
    # Hald's cement, as in Draper and Smith: x4 enters first and is later removed.
    result = rk.stepwise("y ~ .", rk.load("cement"), criterion="p", start=[], enter=0.1)
    assert list(result.steps["action"] + " " + result.steps["term"])[1:] == [
        "add x4",
        "add x1",
        "add x2",
        "drop x4",
    ]


def test_aicc_ends_where_no_move_helps_even_from_a_model_too_large_for_it():
    result = rk.stepwise("y ~ .", noise(12, 10), criterion="aicc")
    assert np.isfinite(result.steps["aicc"].iloc[-1])
    assert result.options().loc[0, "action"] == "stay"


def test_forced_terms_stay_and_unknown_ones_are_named():
    crime = rk.load("UScrime")
    assert "Time" in rk.stepwise("y ~ .", crime, criterion="bic", force="Time").terms
    with pytest.raises(rk.RegkitError, match="'time', which is not a term"):
        rk.stepwise("y ~ .", crime, force=["time"])


def test_final_fit_keeps_awkward_names_and_the_rows_searched():
    data = noise(60, 3).rename(columns={"y": "my y", "x0": "a: b", "x1": "c.d"})
    data["my y"] += 5 * data["a: b"] * data["c.d"]
    data.iloc[:7, 3] = np.nan
    result = rk.stepwise("`my y` ~ `a: b` * c.d + x2", data, criterion="bic")
    assert len(result.terms) == 3 and "x2" not in result.terms
    assert result.fit.nobs == 53
    assert result.fit.ssr == pytest.approx(result.steps["rss"].iloc[-1])


def test_a_statsmodels_fit_can_be_the_largest_model():
    formula, data = "prestige ~ np.log(income) * C(type) + women", rk.load("Prestige")
    assert rk.stepwise(smf.ols(formula, data).fit()).terms == rk.stepwise(formula, data).terms


def test_an_aliased_term_goes_first():
    steps = rk.stepwise("y ~ x0 + x1 + I(x0 + x1)", noise(30, 2)).steps
    assert (steps.loc[1, "term"], steps.loc[1, "df"]) == ("I(x0 + x1)", 0)


def test_no_terms_and_perfect_fits():
    data = noise(200, 4)
    assert list(rk.stepwise("y ~ .", data, criterion="bic").fit.params.index) == ["Intercept"]
    assert rk.stepwise("y ~ .", data.assign(y=data.x1 - data.x3)).terms == ["x1", "x3"]


def test_more_terms_than_cases_must_start_small():
    data = noise(20, 70).eval("y = y + 9 * x69")
    with pytest.raises(rk.RegkitError, match="direction='forward'"):
        rk.stepwise("y ~ .", data)
    result = rk.stepwise("y ~ .", data, "forward")
    assert result.steps.loc[1, "term"] == "x69" and len(result.terms) < 19
