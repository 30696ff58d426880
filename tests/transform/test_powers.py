import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import regkit as rk
from regkit.transform.boxcox import response_power
from tests.selection.answers import OTHERS, arguments, each_case


@each_case("boxcox")
def test_boxcox_equals_car(case):
    result = rk.boxcox(rk.lm(**arguments(case)))
    assert_allclose([result.power, result.se], [case["power"], case["se"]], atol=5e-5)
    assert_allclose(result.tests["chi2"], case["statistics"], rtol=1e-6)


@pytest.mark.parametrize("lm", [rk.lm, lambda formula, data: smf.ols(formula, data).fit()])
def test_boxcox_allows_for_the_predictors(lm):
    assert round(rk.boxcox(lm("dist ~ speed", rk.load("cars"))).power, 3) == 0.431  # not 0.495


@pytest.mark.parametrize("right", ["speed", "0 + speed"])
def test_interval_ends_where_refitted_models_lose_half_a_chi_square(right):
    cars = rk.load("cars")
    result = rk.boxcox(rk.lm(f"dist ~ {right}", cars), level=0.9)

    def loglik(power):
        changed = cars.assign(z=stats.boxcox(cars["dist"], power))
        return smf.ols(f"z ~ {right}", changed).fit().llf + (power - 1) * np.log(cars["dist"]).sum()

    assert result.profile["loglik"].max() == pytest.approx(loglik(result.power))
    for end in result.interval:
        assert 2 * (loglik(result.power) - loglik(end)) == pytest.approx(stats.chi2.ppf(0.9, 1))


@given(st.integers(0, 999), st.integers(-12, 12))
def test_power_does_not_depend_on_the_units(seed, exponent):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(30), rng.normal(size=30)])
    y = 1 / (6 + X[:, 1] + 0.3 * rng.normal(size=30))
    scaled = response_power(X, y * 10.0**exponent)
    assert scaled.power == pytest.approx(response_power(X, y).power, abs=1e-5)


@each_case("joint")
def test_joint_powers_equal_car(case):
    names, right = list(case["power"]), case["formula"].partition("~")[2]
    result = rk.boxcox_joint(rk.load(case["data"]), names, given=right)
    assert_allclose(result.power, list(case["power"].values()), atol=1e-4)
    assert_allclose(result.table["se"], case["se"], atol=5e-5)
    assert_allclose(result.tests["chi2"], case["statistics"], rtol=1e-5)
    assert result.test([1] * len(names))["chi2"].item() == pytest.approx(case["statistics"][1])


@each_case("inverse")
def test_inverse_response_equals_car(case):
    result = rk.inverse_response(rk.lm(**arguments(case)))
    assert result.power == pytest.approx(case["power"], abs=1e-4)
    assert_allclose(result.rss([-1, 0, 1]), case["rss"], rtol=1e-8)
    assert np.sum((result.y - result.curve(0)) ** 2) == pytest.approx(case["rss"][1], rel=1e-8)


def test_inverse_response_uses_the_fits_weights():
    cars = rk.load("cars")
    result = rk.inverse_response(rk.lm("dist ~ speed", cars, 1 / cars["speed"] ** 2))
    assert result.power == pytest.approx(OTHERS["inverse"]["power"], abs=1e-5)
    assert_allclose(result.rss([-1, 0, 1]), OTHERS["inverse"]["rss"], rtol=1e-8)


@each_case("predictor")
def test_predictor_power_equals_car(case):
    result = rk.predictor_power(case["formula"], rk.load(case["data"]))
    expected = [case["lambda"], case["lowerCI"], case["upperCI"]]
    assert_allclose([result.power, *result.interval], expected, atol=1e-4)


def test_predictor_power_finds_a_planted_power_beside_other_terms():
    x, z = np.random.default_rng(0).uniform(1, 9, (2, 40))
    data = pd.DataFrame({"x": x, "z": z + x, "y": x**-0.7 + z + x})
    assert rk.predictor_power("y ~ z + x", data, "x").power == pytest.approx(-0.7, abs=1e-5)


def test_scaled_power_keeps_labels_and_missing_values():
    values = pd.Series([1, None, np.e**2], index=list("abc"), name="v")
    pd.testing.assert_series_equal(rk.scaled_power(values, 1e-14), np.log(values))
    assert rk.scaled_power(4, -1) == pytest.approx(0.75)
    assert_allclose(rk.scaled_power([1, 4], 0, normalize=True), [0, 2 * np.log(4)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: rk.boxcox(rk.lm("women ~ income", d)), "women has 5 .*rows"),
        (lambda d: rk.inverse_response(rk.lm("women ~ income", d)), "women has 5"),
        (lambda d: rk.scaled_power(d["women"], 0.5), "women has 5"),
        (lambda d: rk.boxcox(d["income"]), "needs a .*fit"),
        (lambda d: rk.boxcox(rk.lm("income ~ 1", d), level=95), "level"),
        (lambda d: rk.inverse_response(rk.lm("income ~ 1", d)), "must vary"),
        (lambda d: rk.predictor_power("prestige ~ income + women", d), "predictor="),
        (lambda d: rk.boxcox_joint(d, ["income", "type"]), "type does not hold numbers"),
        (lambda d: rk.boxcox_joint(d, ["income", "wage"]), "wage"),
        (lambda d: rk.boxcox_joint(d.assign(k=d.income / 9), ["income", "k"]), "k is determined"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(rk.RegkitError, match=message):
        call(rk.load("Prestige"))


def test_a_column_is_pointed_to_a_fit_with_only_an_intercept():
    with pytest.raises(rk.RegkitError, match=r"rk.lm\('dist ~ 1', data\)"):
        rk.boxcox(rk.load("cars")["dist"])
