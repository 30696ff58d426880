import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from regkit.diagnostics import patterns
from regkit.diagnostics.envelope import envelope, normal_quantiles
from regkit.diagnostics.patterns import Residuals
from regkit.smoothing.trend import trend

rng = np.random.default_rng(3)
x, y = np.sort(rng.lognormal(size=30)), rng.normal(size=30)
X = sm.add_constant(x)


def test_bend_is_the_t_test_of_the_added_column():
    larger = sm.OLS(y, np.column_stack([X, x**2])).fit()
    assert patterns.bend(Residuals.of(X, y), x**2).p == pytest.approx(larger.pvalues[-1])


def test_cases_are_tested_as_if_left_out():
    want = sm.OLS(y, X).fit().outlier_test()[:, 1]
    assert_allclose(patterns.alone(Residuals.of(X, y)), want)
    dummies = sm.OLS(y, np.column_stack([X, np.eye(30)[:, -3:]])).fit()
    assert_allclose(patterns.together(Residuals.of(X, y), x >= x[-3])[-3:], dummies.pvalues[-3:])


def test_the_durbin_watson_p_value_matches_simulation():
    residuals = Residuals.of(X, y)
    noise = np.random.default_rng(4).normal(size=(30, 40_000))
    null = noise - residuals.basis @ (residuals.basis.T @ noise)
    simulated = np.mean(sm.stats.durbin_watson(null) < sm.stats.durbin_watson(residuals.values))
    assert patterns.runs(residuals).p == pytest.approx(simulated, abs=0.01)


@pytest.mark.parametrize("n", [20, 300, 1500])
def test_the_envelope_holds_about_95_percent_of_whole_samples(n):
    samples = np.sort(np.random.default_rng(5).normal(size=(800, n)))
    samples = (samples - samples.mean(1)[:, None]) / samples.std(1, ddof=1)[:, None]
    band, at = envelope(n), normal_quantiles(n)
    lower, upper = (np.interp(at, band.quantile, edge) for edge in (band.lower, band.upper))
    assert 0.9 < np.mean(((samples > lower) & (samples < upper)).all(axis=1)) < 0.98


@pytest.mark.parametrize("at", [x, np.r_[np.zeros(90), 1:9], np.arange(9.0) % 3, np.arange(9e3)])
def test_the_trend_of_a_line_is_that_line_whatever_the_ties_and_size(at):
    grid, curve = trend(at, 2 * at + 1)
    assert len(grid) >= 3
    assert_allclose(curve, 2 * grid + 1)
