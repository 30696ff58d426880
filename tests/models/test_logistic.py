"""Logistic and Poisson fits: separation, profile limits, and average marginal effects."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, special, stats

import regkit as rk
from regkit import SeparationError
from regkit.errors import RegkitError
from tests.needs import ROOT

R = json.loads((ROOT / "tests/reference/formulas.json").read_text(encoding="utf-8"))


@pytest.fixture
def cars():
    return rk.load("mtcars").eval("manual = am == 1")


@pytest.mark.parametrize("lone", ["a", "z"])
def test_a_level_with_one_row_is_always_separated(lone):
    for seed in range(130):
        rng = np.random.default_rng(seed)
        n = rng.choice([12, 30, 100])
        x = rng.normal(rng.choice([0, 10, 50]), size=n).round(1)
        data = {"x": x, "g": [lone, *rng.choice(["b", "c"], n - 1)], "s": rng.integers(0, 2, n)}
        with pytest.raises(SeparationError, match=r"by g\b"):
            rk.glm("s ~ g * x", data)


@pytest.mark.parametrize("size", [1e-14, 1, 1e14])
def test_the_size_of_the_weights_changes_no_estimate_and_no_verdict(cars, size):
    assert rk.glm("am ~ wt", cars, weights=size).params.tolist() == approx([12.04037, -4.02397])
    with pytest.raises(SeparationError):
        rk.glm("am ~ factor(gear)", cars, weights=size)


@pytest.mark.parametrize("far", [1e3, 1e5, 1e7])
def test_a_far_case_that_fits_is_not_separation(cars, far):
    data = pd.concat([cars, pd.DataFrame({"am": [0], "wt": [far]})])
    assert rk.glm("am ~ wt", data).params.tolist() == approx([12.04037, -4.02397])


def test_profile_limits_of_many_levels():
    """Each level's limits concern only its own counts and the baseline's."""
    rng = np.random.default_rng(0)
    wins = np.append([3, 1, 19], rng.integers(1, 20, 117))
    data = pd.DataFrame({"g": np.repeat(np.arange(120), 20)})
    data["s"] = (np.arange(20) < wins[:, None]).ravel()
    limits = rk.glm("s ~ factor(g)", data).conf_int().to_numpy()
    for level in (1, 2, 60, 119):
        both = wins[[0, level]]
        best = stats.binom.logpmf(both, 20, both / 20).sum()
        for limit in limits[level]:
            held = optimize.minimize_scalar(
                lambda a, b=limit, k=both: (
                    -stats.binom.logpmf(k, 20, special.expit([a, a + b])).sum()
                )
            )
            assert 2 * (best + held.fun) == approx(stats.chi2.ppf(0.95, 1), rel=1e-5)
        assert limits[level, 0] < limits[level, 1]


@pytest.mark.parametrize("far", [-3e5, -300, 40, 3e3])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_profile_limits_beside_a_far_case(family, far):
    """The slope cannot change its sign without making the far case impossible."""
    x = np.append(np.linspace(-1, 1, 12), far)
    y = np.array([0, 1, 0, 1, 1, 0, 1, 0, 1, 0, 1, 1, 0])
    y[:12] = y[:12] if far < 0 else y[11::-1]
    fit = rk.glm("y ~ x", {"x": x, "y": y}, family)

    def loglik(a, b):
        eta = a + b * x
        return y @ eta - (np.logaddexp(0, eta) if family == "binomial" else np.exp(eta)).sum()

    for limit in fit.conf_int().loc["x"]:
        held = optimize.minimize_scalar(lambda a, b=limit: -loglik(a, b))
        assert 2 * (fit.llf + held.fun) == approx(stats.chi2.ppf(0.95, 1), rel=1e-4)


@pytest.mark.parametrize("case", R["margins"], ids=lambda case: case["formula"])
def test_average_marginal_effects(cars, case):
    effects = rk.glm(case["formula"], cars, case["family"], case["weights"]).get_margeff()
    table = effects.summary_frame()
    assert sorted(table.index) == sorted(case["effects"])
    for name, expected in case["effects"].items():
        assert table.loc[name, ["dy/dx", "Std. Err."]].tolist() == approx(expected, rel=1e-4)
        assert name in str(effects.summary())


def test_the_effect_of_a_level_is_a_difference_of_proportions(cars):
    effects = rk.glm("vs ~ relevel(am, 1)", cars).get_margeff().summary_frame()
    se = np.sqrt(7 * 12 / 19**3 + 7 * 6 / 13**3)
    assert effects.loc["relevel(am, 1)[T.0]"][:2].tolist() == approx([7 / 19 - 7 / 13, se])


def test_effects_that_are_not_computed_are_refused(cars):
    with pytest.raises(RegkitError, match="only average effects"):
        rk.glm("vs ~ wt * drat", cars).get_margeff(at="mean")
    with pytest.raises(RegkitError, match="no slope"):
        rk.glm("vs ~ wt + I(wt > 3)", cars).get_margeff()


def test_a_robust_covariance_reaches_intervals_and_predictions(cars):
    fit = rk.glm("vs ~ wt + hp", cars).model.fit(cov_type="HC3")
    assert fit.bse.tolist() == approx(R["hc3"], rel=1e-5)
    assert (fit.conf_int()[1] - fit.params).tolist() == approx(1.959964 * np.array(R["hc3"]), 1e-5)
    at_zero = fit.get_prediction({"wt": 0, "hp": 0}).linpred.se_mean
    assert at_zero == approx(R["hc3"][0], rel=1e-5)
    assert "profile" not in str(fit.summary())


def test_criteria_count_only_the_coefficients_there_are(cars):
    fit = rk.glm("carb ~ wt - 1", cars, "poisson")
    loglik = stats.poisson.logpmf(cars.carb, fit.fittedvalues).sum()
    assert [fit.info_criteria("aic"), fit.aic] == approx([-2 * loglik + 2] * 2)
    assert [fit.info_criteria("bic"), fit.bic] == approx([-2 * loglik + np.log(32)] * 2)


def test_a_cubic_in_calendar_year_keeps_its_digits():
    data = rk.load("Hartnagel")
    raw, centered = (
        rk.glm(f"tfr ~ {terms}", data, "poisson")
        for terms in ("year + I(year^2) + I(year^3)", "poly(year, 3)")
    )
    for measure in (
        lambda fit: fit.get_prediction({"year": 1950}).summary_frame().to_numpy(),
        lambda fit: fit.get_margeff().summary_frame().to_numpy()[:, :2],
        lambda fit: (fit.conf_int().iloc[3] / fit.bse.iloc[3]).to_numpy(),
    ):
        assert measure(raw) == approx(measure(centered), rel=1e-4)
