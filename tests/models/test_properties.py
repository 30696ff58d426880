"""Rules that hold for every data set."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, stats

import regkit as rk
from regkit.diagnostics.added_variable import added_variable
from regkit.models.fit import as_fit
from regkit.models.irls import fit_glm, logistic_loglik
from regkit.models.least_squares import least_squares
from regkit.models.profile_limits import profile_limits

FORMULA = "y ~ u + g + v"
seeds = st.integers(0, 2**32 - 1)


@st.composite
def tables(draw):
    rng, n = np.random.default_rng(draw(seeds)), draw(st.integers(12, 40))
    u, v, noise = rng.normal(size=(3, n))
    groups = np.resize(list("abc"), n)
    return pd.DataFrame(
        {"u": u, "v": u + v, "g": groups, "y": u + noise, "w": rng.uniform(0.2, 5, n)}
    )


@given(tables())
def test_influence_equals_refitting_without_the_case(data):
    fit, without = rk.lm(FORMULA, data, "w"), rk.lm(FORMULA, data[1:], "w")
    case = rk.influence(fit, dfbetas=True, covratio=True).iloc[0]
    shift = fit.fittedvalues - without.predict(data)
    assert case["cooks"] == approx(data.w @ shift**2 / (5 * fit.scale))
    se = fit.bse * np.sqrt(without.scale / fit.scale)
    assert case["dfbetas[v]"] == approx(((fit.params - without.params) / se)["v"])
    volumes = [np.linalg.det(one.cov_params()) for one in (without, fit)]
    assert case["covratio"] == approx(volumes[0] / volumes[1])


@given(tables())
def test_sums_of_squares_add_up_and_partial_f_is_t_squared(data):
    fit = rk.lm(FORMULA, data, "w")
    mean = np.average(data.y, weights=data.w)
    assert rk.anova(fit)["ss"].sum() == approx(data.w @ (data.y - mean) ** 2)
    assert rk.anova(fit, kind="partial").loc["u", "F"] == approx(fit.tvalues["u"] ** 2)


@given(tables(), st.integers(-12, 12))
def test_units_and_row_order_change_no_test(data, exponent):
    changed = data.assign(u=data.u * 10.0**exponent, w=data.w * 10.0**-exponent)[::-1]
    before, after = (rk.coefficients(rk.lm(FORMULA, d, "w"))["p"] for d in (data, changed))
    assert after.tolist() == approx(before.tolist())


@given(tables())
def test_added_variable_has_the_fits_slope_and_residuals(data):
    fit = rk.lm(FORMULA, data, "w")
    plot = added_variable(as_fit(fit), "v")
    assert plot.slope == approx(fit.params["v"])
    assert plot.y - plot.slope * plot.x == approx(fit.resid.to_numpy())


@given(seeds, st.integers(1, 12), st.integers(1, 8))
def test_rank_and_fitted_values_of_any_matrix(seed, n, width):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 2, (n, width)).astype(float), rng.normal(size=n)
    solution = least_squares(X, y)
    assert solution.rank == np.linalg.matrix_rank(X)
    assert solution.fitted == approx(X @ np.linalg.lstsq(X, y, rcond=1e-10)[0], abs=1e-9)
    assert solution.leverage.sum() == approx(solution.rank)


@given(seeds)
def test_separation_agrees_with_linear_programming(seed):
    rng = np.random.default_rng(seed)
    for _ in range(5):
        n = rng.integers(6, 30)
        X = np.column_stack([np.ones(n), rng.normal(size=n).round(1), rng.integers(0, 2, n)])
        y = X @ rng.normal(0, 1.5, 3) + rng.logistic(size=n) > 0
        signed = X * np.where(y, 1, -1)[:, None]
        best = optimize.linprog(-signed.sum(0), -signed, np.zeros(n), bounds=(-1, 1))
        assert fit_glm(X * [1, 10.0 ** rng.integers(-6, 6), 1], y).separated == (best.fun < -1e-7)


@given(seeds)
def test_profile_limits_lose_the_right_likelihood(seed):
    rng = np.random.default_rng(seed)
    x = np.append(rng.normal(size=12), [-0.1, 0.1, -0.1, 0.1])  # The last four forbid separation.
    y = np.append(4 * x[:12] + rng.logistic(size=12) > 0, [0, 0, 1, 1])
    X = np.column_stack([np.ones(16), x])
    solution = fit_glm(X, y)
    assert solution.loglik == approx(stats.bernoulli.logpmf(y, solution.fitted).sum())
    for limits in profile_limits(solution, 0.99):
        best = optimize.minimize_scalar(lambda a, b=limits[1]: -logistic_loglik(X, y, [a, b]))
        assert 2 * (solution.loglik + best.fun) == approx(stats.chi2.ppf(0.99, 1), rel=1e-5)
