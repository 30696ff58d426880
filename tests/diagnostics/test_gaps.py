"""A row that a fit left out stays as a gap in time."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import regkit as rk
from regkit.diagnostics import patterns
from regkit.diagnostics.autocorrelation import pairs_at
from tests.selection.answers import OTHERS

AIR, MODEL, R = rk.load("airquality"), "Ozone ~ Wind + Temp", OTHERS["gaps"]
KNOWN = AIR["Ozone"].notna()


@pytest.mark.parametrize(
    "make",
    [
        lambda: rk.lm(MODEL, AIR),
        lambda: rk.lm(MODEL, AIR.set_axis(pd.date_range("1973-05-01", periods=153))),
        lambda: rk.lm(MODEL, AIR[::-1]),
        lambda: rk.lm(MODEL, AIR.set_axis(AIR["Day"].to_numpy())),
        lambda: rk.lm(MODEL, AIR.fillna(0), weights=KNOWN * 1.0),
        lambda: smf.ols(MODEL, AIR.set_axis(AIR["Day"].to_numpy())).fit(),
        lambda: smf.wls(MODEL, AIR.fillna(0), weights=KNOWN * 1.0).fit(),
        lambda: sm.OLS(AIR["Ozone"], sm.add_constant(AIR[["Wind", "Temp"]]), "drop").fit(),
        lambda: smf.gls(MODEL, AIR).fit(),
        lambda: rk.gls(MODEL, AIR, None),
        lambda: rk.gls(MODEL, AIR.assign(t=7 * np.arange(153))[KNOWN], None, time="t"),
        lambda: rk.stepwise(MODEL, AIR).fit,
        lambda: rk.lm(MODEL, AIR).resid.reindex(AIR.index),
    ],
)
def test_autocorrelation_equals_r_with_na_pass(make):
    result = rk.autocorrelation(make(), 8)
    assert_allclose(result.values, R["acf"], rtol=1e-7)
    assert result.durbin_watson == pytest.approx(R["mean_square_step"] * 115 / R["rss"])


def test_a_fit_that_regkit_cannot_solve_gives_its_own_residuals():
    y, X = AIR["Temp"], sm.add_constant(AIR["Wind"])
    sigma = 0.6 ** np.abs(np.subtract.outer(np.arange(153), np.arange(153)))
    for model in sm.GLS(y, X, sigma), sm.GLSAR(y, X, rho=[0.6]), sm.GLM(y, X, offset=AIR["Month"]):
        residuals = (fit := model.fit()).resid_pearson
        result = rk.autocorrelation(fit, 8)
        assert_allclose(result.values, sm.tsa.acf(residuals, nlags=8))
        assert result.durbin_watson == pytest.approx(sm.stats.durbin_watson(residuals))


def test_the_p_value_of_durbin_watson_with_gaps_matches_simulation():
    rng = np.random.default_rng(1)
    steps = np.sort(rng.choice(45, 30, replace=False))
    residuals = patterns.Residuals.of(np.c_[np.ones(30), steps], rng.normal(size=30))
    noise = np.c_[residuals.values, rng.normal(size=(30, 40_000))]
    null = noise - residuals.basis @ (residuals.basis.T @ noise)
    statistic = (np.diff(null, axis=0)[np.diff(steps) == 1] ** 2).sum(0) / (null**2).sum(0)
    found = patterns.runs(residuals, pairs_at(steps)).p
    assert found == pytest.approx(np.mean(statistic < statistic[0]), abs=0.01)


def test_diagnose_pairs_no_rows_across_a_gap():
    # Neighbours are nearly equal, and across each gap the sign changes: closed, the two cancel.
    rng = np.random.default_rng(0)
    level = np.repeat(np.resize([1.0, -1.0], 30), 3) + rng.normal(0, 0.2, 90)
    data = pd.DataFrame({"x": rng.normal(size=90), "y": np.where(np.arange(90) % 3, level, np.nan)})
    data.index = rng.permutation(90)  # The gaps are placed by position, whatever the labels.
    assert "serial correlation" in rk.diagnose(rk.lm("y ~ x", data), plot=False).kinds
    assert "serial correlation" not in rk.diagnose(rk.lm("y ~ x", data.dropna()), plot=False).kinds


def test_the_plot_in_row_order_shows_the_gaps():
    ax = rk.plots.residuals(rk.lm(MODEL, AIR), "order")
    plt.close(ax.figure)
    assert_allclose(ax.collections[0].get_offsets()[:, 0], np.flatnonzero(KNOWN) + 1)


def test_the_band_holds_95_percent_of_noise_although_pairs_are_few():
    rng = np.random.default_rng(2)
    series = np.where(rng.uniform(size=(40, 600)) < 0.6, np.nan, rng.normal(size=(40, 600)))
    results = [rk.autocorrelation(x, 15) for x in series]
    inside = [(result.values.abs() < result.bounds)[1:] for result in results]
    assert np.mean(inside) == pytest.approx(0.95, abs=0.035)  # 1.96 / sqrt(n) would hold 80%.
