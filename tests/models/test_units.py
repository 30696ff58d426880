"""No verdict depends on the data's units, or on rounding error."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import regkit as rk

CARS = rk.load("mtcars")[["mpg", "wt", "hp", "carb"]]
MODEL = "mpg ~ wt + hp + factor(carb)"


def unitless(data, weight=1.0):
    weights = weight * (1 + np.arange(len(data)) % 3)
    fit, small = rk.lm(MODEL, data, weights), rk.lm("mpg ~ wt", data, weights)
    robust = fit.get_robustcov_results("HC1")
    numbers = [
        rk.anova(fit)["F"],
        rk.anova(small, robust)["F"],
        rk.anova(robust, kind="partial")["F"],
        rk.coefficients(robust)["p"],
        rk.model_table(small, fit)["r2"],
        rk.vif(fit)["vif"],
        rk.influence(small)["studentized"],
        rk.autocorrelation(fit).values,
        rk.best_subsets(fit)["cp"],
        rk.lasso(small, folds=3).cv["r2"][:10],
        rk.bootstrap(small, 200).interval()["lower"] / small.params,
        rk.boxcox_joint(data, ["mpg", "wt"]).power,
        [rk.boxcox(fit).power, rk.inverse_response(fit).power, rk.predictor_power(small).power],
    ]
    findings = [(f.kind, f.terms, f.cases) for f in rk.diagnose(fit, plot=False).findings]
    return np.concatenate(numbers), [findings, rk.stepwise(fit).terms]


@settings(max_examples=10)
@given(*[st.sampled_from([1e-12, 1e-6, 3.0, 1e12])] * 3)
def test_units_change_nothing(y, x, weight):
    numbers, verdicts = unitless(CARS.assign(mpg=y * CARS["mpg"], wt=x * CARS["wt"]), weight)
    expected = unitless(CARS)
    assert_allclose(numbers, expected[0], rtol=1e-4, atol=1e-5)
    assert verdicts == expected[1]


def line(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.uniform(size=30), "z": rng.normal(size=30)})
    return data.assign(y=1000 * seed + 0.3 * data["x"])


@pytest.mark.parametrize("seed", range(5))
def test_a_perfect_fit_tests_nothing_against_rounding_error(seed):
    fit = rk.lm("y ~ x + z", line(seed))
    assert rk.coefficients(fit)["p"].isna().all()
    assert_allclose(rk.anova(fit)["p"], [0, np.nan, np.nan])
    assert rk.model_table(fit)[["sigma", "r2", "aic"]].iloc[0].tolist() == [0, 1, -np.inf]
    assert rk.stepwise(fit).terms == ["x"]
    with pytest.raises(rk.RegkitError, match="all equal"):
        rk.autocorrelation(fit)


@pytest.mark.parametrize("seed", range(5))
def test_rounding_error_beneath_a_fault_is_no_second_fault(seed):
    data = line(seed)
    assert rk.diagnose(rk.lm("I(y + x^2) ~ x", data), plot=False).kinds == ["curvature"]
    middle = (data["x"] - 0.5).abs().idxmin()
    data.loc[middle, "y"] += 1
    fit = rk.lm("y ~ x", data)
    assert [f.cases for f in rk.diagnose(fit, plot=False).findings] == [(middle,)]
    assert rk.influence(fit)["studentized"][middle] == np.inf


@pytest.mark.parametrize("seed", range(5))
def test_of_equal_terms_the_first_is_chosen(seed):
    data = line(seed).eval("y = x + 0.1 * z").eval("twin = 0.7 * x + 3")
    assert rk.best_subsets("y ~ x + twin", data).loc[1, "terms"] == ("x",)
    for criterion in ("aic", "p"):
        assert rk.stepwise("y ~ x + twin", data, "forward", criterion).terms == ["x"]


def test_cases_with_leverage_one_do_not_shrink_the_residual_bootstrap():
    # Half of the cases have a level to themselves. The baseline's mean has variance s² / 20.
    y = np.random.default_rng(0).normal(size=40)
    fit = rk.lm("y ~ factor(g)", {"y": y, "g": np.maximum(np.arange(40) - 19, 0)})
    se = rk.bootstrap(fit, 4000, method="residuals").se["Intercept"]
    assert se == pytest.approx(y[:20].std(ddof=1) / 20**0.5, rel=0.04)
