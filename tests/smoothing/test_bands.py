"""rk.predict of smoothers and the lasso. tests/reference/logistic.R has R's side."""

import json
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regkit as rk
from tests.needs import ROOT

CASES = json.loads((ROOT / "tests/reference/logistic.json").read_text(encoding="utf-8"))["bands"]
CARS = rk.load("cars")


@pytest.mark.parametrize("case", CASES, ids=[f"{c['method']}-{c['data']}" for c in CASES])
def test_bands_equal_r(case):
    fit = getattr(rk, case["method"])(
        case["formula"], rk.load(case["data"]), **dict(case["options"])
    )
    for kind in "confidence", "prediction":
        table = rk.predict(fit, case["new"], kind)
        np.testing.assert_allclose(table["fit"], case["fit"], rtol=1e-4)
        np.testing.assert_allclose(table["upper"] - table["fit"], case[kind], rtol=1e-4)
        fit = pickle.loads(pickle.dumps(fit))


@pytest.mark.parametrize("formula", ["y ~ a", "y ~ a + b"])
def test_a_weighted_band_is_that_of_the_whole_hat_matrix(formula):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.uniform(1, 5, (30, 4)), columns=list("abwy"))
    fits = (rk.loess(formula, data.assign(y=y), 0.6, 1, weights="w") for y in np.eye(30))
    hat, w = np.column_stack([fit.fitted for fit in fits]), data["w"].to_numpy()
    rest = (np.eye(30) - hat) * np.sqrt(w[:, None] / w)
    square, fit = rest @ rest.T, rk.loess(formula, data, 0.6, 1, weights="w")
    t = stats.t.ppf(0.975, np.trace(square) ** 2 / np.sum(square**2))
    variance = w @ fit.resid**2 / np.trace(square) * (hat**2 @ (1 / w) + 1 / w)
    table = rk.predict(fit, interval="prediction")
    np.testing.assert_allclose(table["upper"] - table["fit"], t * np.sqrt(variance))
    assert fit.df == pytest.approx(np.trace(hat))


def test_degrees_of_freedom_are_the_trace_of_the_hat_matrix():
    assert rk.loess("dist ~ speed", CARS).df == pytest.approx(5.238780613)  # R's trace.hat
    fits = (rk.local_polynomial("dist ~ speed", CARS.assign(dist=y), 3) for y in np.eye(50))
    trace = sum(fit.fitted.iloc[i] for i, fit in enumerate(fits))
    assert rk.local_polynomial("dist ~ speed", CARS, 3).df == pytest.approx(trace)


def test_binning_many_rows_keeps_the_band():
    x, y = np.random.default_rng(0).uniform(size=(2, 1001))
    exact, binned = (
        rk.predict(rk.local_polynomial("y ~ x", {"x": x[:n], "y": y[:n]}, 0.05), [0.3, 0.5])
        for n in (1000, 1001)
    )
    np.testing.assert_allclose(binned.eval("upper - lower"), exact.eval("upper - lower"), rtol=0.01)


def test_an_outlier_widens_a_plain_band_but_not_a_robust_one():
    x = np.linspace(0, 1, 400)
    y = np.random.default_rng(0).normal(size=400)
    clean, plain, robust = (
        rk.predict(rk.loess("y ~ x", {"x": x, "y": y + size * (x == x[99])}, robust=robust), [0.5])
        .eval("upper - lower")
        .item()
        for size, robust in [(0, False), (100, False), (100, True)]
    )
    assert plain > 4 * clean and robust == pytest.approx(clean, rel=0.1)


@pytest.mark.parametrize("smoother", [rk.loess, rk.local_polynomial, rk.penalized_spline])
def test_there_is_no_band_outside_the_data_and_the_plot_draws_the_table(smoother):
    fit = smoother("dist ~ speed", CARS)
    table = rk.predict(fit, {"speed": [4, 99, None]})
    assert table.isna().sum(axis=1).tolist() == [0, 3, 3] and "outside" in repr(table)
    edge = rk.plots.fit(fit, bands="both").collections[1].get_paths()[0].vertices
    assert set(edge[edge[:, 0] == 4, 1].round(6)) == set(table.iloc[0, 1:].round(6))
    plt.close("all")


def test_the_lasso_predicts_without_intervals():
    fit = rk.lasso("dist ~ speed", CARS)
    wanted = fit.params["Intercept"] + fit.params["speed"] * CARS[["speed"]]
    np.testing.assert_allclose(rk.predict(fit), wanted)
    np.testing.assert_allclose(rk.predict(fit, CARS[:2]), wanted[:2])
    with pytest.raises(rk.InputError, match="no intervals"):
        rk.predict(fit, interval="prediction")
