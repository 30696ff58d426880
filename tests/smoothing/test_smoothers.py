import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import regkit as rk
from regkit.errors import RegkitWarning
from regkit.smoothing.local_polynomial import KernelCurve
from regkit.smoothing.loess import LoessCurve
from regkit.smoothing.spline import spline_curve
from tests.needs import ROOT

R = json.loads((ROOT / "tests/reference/smoothing.json").read_text(encoding="utf-8"))
SMOOTHERS = [rk.loess, rk.local_polynomial, rk.penalized_spline]


def cases(method):
    return pytest.mark.parametrize("case", R[method], ids=lambda case: case["data"])


def close(actual, expected, digits=8):
    assert_allclose(actual, expected, rtol=0, atol=10.0**-digits * np.abs(expected).max())


def some(values):
    return np.asarray(values)[np.linspace(1, len(values), 25).round().astype(int) - 1]


@cases("loess")
def test_loess_equals_r(case):
    fit = rk.loess(case["formula"], rk.load(case["data"]), **case["options"])
    close(some(fit.fitted), case["fitted"])
    close(fit.predict(pd.DataFrame(case["new"])), case["predicted"])


@cases("kernel")
def test_local_polynomial_equals_r(case):
    data = rk.load(case["data"])
    for degree, expected in enumerate(case["by_degree"]):
        fit = rk.local_polynomial(case["formula"], data, degree=degree)
        close(fit.bandwidth, case["bandwidth"])
        close(fit.predict(case["at"]), expected)
    # locpoly bins the data and drops the last case.
    close(
        rk.local_polynomial(case["formula"], data).predict(case["at"][:4]), case["locpoly"][:4], 2
    )


@cases("spline")
def test_spline_equals_mgcv(case):
    fit = rk.penalized_spline(case["formula"], rk.load(case["data"]), **case["options"])
    close(some(fit.fitted), case["fitted"], 5)
    for name in ("df", "sigma", "penalty"):
        close(getattr(fit, name), case[name], 4)


@cases("density")
def test_density_equals_r(case):
    values = rk.load(case["data"])[case["column"]]
    estimate = rk.density(values)
    close(estimate.bandwidth, case["sj"], 4)
    close(rk.density(values, "silverman").bandwidth, case["silverman"])
    estimate = rk.density(values, case["sj"])
    close(some(estimate.x), case["x"])
    close(some(estimate.y), case["y"], 8 if len(values) <= 1000 else 3)


@cases("autocorrelation")
def test_autocorrelation_equals_r(case):
    fit = rk.lm(case["formula"], rk.load(case["data"]))
    for result in rk.autocorrelation(fit), rk.autocorrelation(fit.resid + 5):
        close(result.values, case["acf"])
        close(result.durbin_watson, case["durbin_watson"])


def test_published_plug_in_bandwidth(book):
    assert round(rk.local_polynomial("y ~ x", rk.load("book/curve")).bandwidth, 3) == 0.026


@given(st.integers(0, 999), st.floats(-3, 3), st.floats(-3, 3))
def test_smoothers_reproduce_a_line(seed, intercept, slope):
    x = np.random.default_rng(seed).uniform(2000, 2020, 40)
    y = intercept + slope * x
    for curve in LoessCurve(x, y), KernelCurve(x, y, 2.0), spline_curve(x, y):
        assert_allclose(curve.fitted, y, atol=1e-6)


def test_local_fit_is_weighted_least_squares_with_the_weights_shown():
    x, y = rk.load("mcycle")[["times", "accel"]].to_numpy().T
    local = LoessCurve(x, y, degree=2).local(21.3)
    close(local(x), np.polyval(np.polyfit(x, y, 2, w=np.sqrt(local.weights)), x))


def test_a_local_polynomial_is_least_squares_with_gaussian_weights():
    x, y = rk.load("mcycle")[["times", "accel"]].to_numpy().T
    exact = np.polyfit(x - 21.3, y, 2, w=np.exp(-((x - 21.3) ** 2) / 16))[2]
    close(KernelCurve(x, y, 2.0, degree=2)([21.3]), exact)


def test_binning_many_rows_changes_little():
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 6, 20_000)
    y = np.sin(x) + rng.normal(size=len(x))
    curve = KernelCurve(x, y)
    for case in range(5):
        root = np.exp(-(((x - x[case]) / curve.bandwidth) ** 2) / 4)
        exact = np.polyfit(x - x[case], y, 1, w=root)[1]
        assert curve.fitted[case] == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("smoother", SMOOTHERS)
def test_results_keep_the_index_and_do_not_extrapolate(smoother):
    data = rk.load("airquality")
    fit = pickle.loads(pickle.dumps(smoother("log(Ozone) ~ Temp", data)))
    assert fit.fitted.index.equals(data.dropna(subset="Ozone").index)
    close(fit.predict(data).loc[fit.fitted.index], fit.fitted)
    assert fit.predict([0, 70, 200]).isna().tolist() == [True, False, True]
    assert "116 cases (37 dropped)" in repr(fit)


@pytest.mark.parametrize(
    ("smoother", "formula", "options", "message"),
    [
        (rk.loess, "prestige ~ type", {}, "type is not one"),
        (rk.loess, "prestige ~ 1", {}, "needs a predictor"),
        (rk.loess, "prestige ~ income", {"span": 0.01}, "income.*Raise the span"),
        (rk.loess, "prestige ~ income + women", {"span": 0.03}, "women.*Raise the span"),
        (rk.loess, "prestige ~ income", {"degree": 3}, "degree must be"),
        (rk.loess, "prestige ~ I(0 * income)", {}, "2 different values"),
        (rk.local_polynomial, "prestige ~ income + women", {}, "one predictor"),
        (rk.local_polynomial, "prestige ~ income", {"bandwidth": -1}, "positive"),
        (rk.local_polynomial, "prestige ~ I(1.0 * (women > 50))", {}, "Give bandwidth="),
        (rk.penalized_spline, "prestige ~ income", {"penalty": "aic"}, "gcv"),
        (rk.penalized_spline, "prestige ~ income", {"knots": [0]}, "inside the range"),
    ],
)
def test_bad_input_is_named(smoother, formula, options, message):
    with pytest.raises(rk.RegkitError, match=message):
        smoother(formula, rk.load("Prestige"), **options)


@pytest.mark.parametrize(
    ("function", "values", "message"),
    [
        (rk.density, pd.Series(["a", "b"], name="kind"), "'kind' must hold numbers"),
        (rk.density, [1, 1, 1], "equal"),
        (rk.density, [1, np.inf, 2], "row 1"),
        (rk.density, np.eye(3), "one column"),
        (rk.autocorrelation, [1, np.nan, 4], "a gap lies between"),
        (rk.autocorrelation, [3, 3, 3], "equal"),
    ],
)
def test_bad_series_is_named(function, values, message):
    with pytest.raises(rk.RegkitError, match=message):
        function(values)


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_a_window_filled_by_one_value_is_widened(degree):
    x = np.repeat([0.0, 1, 2, 3], [7, 13, 2, 2])
    y = x + np.random.default_rng(0).normal(size=len(x))
    with pytest.warns(RegkitWarning, match="fills a whole window"):
        fit = rk.loess("y ~ x", {"x": x, "y": y}, 0.5, degree)
    radius = (1, 2, 4)[degree]  # the least that gives weight to degree + 1 distances
    root = np.sqrt((1 - np.minimum(np.abs(x - 1) / radius, 1) ** 3) ** 3)
    expected = np.polyfit(x - 1, y, degree, w=root)[-1]
    assert fit.predict([1]).item() == pytest.approx(expected)  # R warns, and gives 0


def local_lines(x, bandwidth):
    """The smoother matrix, from a weighted least-squares line at each case."""
    roots = np.exp(-(((x - x[:, None]) / bandwidth) ** 2) / 4)
    lines = np.stack([roots, roots * (x - x[:, None])], axis=-1)
    return np.linalg.pinv(lines)[:, 0] * roots


def test_gaps_in_x_get_the_bandwidth_of_least_corrected_aic():
    x = np.append(np.linspace(0, 3, 58), [12, 27])  # R's dpill gives NaN.
    y = np.sin(2 * x) + np.random.default_rng(0).normal(0, 0.3, 60)

    def aicc(bandwidth):
        S = local_lines(x, bandwidth)
        return np.log(np.mean((y - S @ y) ** 2)) + 2 * (S.trace() + 1) / (58 - S.trace())

    best = min(np.geomspace(0.05, 5, 100), key=aicc)
    for unit in 1, 1e-9, 1e9:
        fit = rk.local_polynomial("y ~ x", {"x": x * unit, "y": y * unit})
        assert fit.bandwidth / unit == pytest.approx(best, rel=0.12)


def test_a_long_tail_costs_little_beside_the_best_bandwidth():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(30):
        x = rng.lognormal(0, 1.2, 200)
        mean = 2 * np.log1p(x)
        y = mean + rng.normal(0, 0.4, 200)
        tried = [None, *np.geomspace(0.1, 5, 10)]
        errors = [np.mean((KernelCurve(x, y, h).fitted - mean) ** 2) for h in tried]
        ratios.append(errors[0] / min(errors))
    assert np.mean(ratios) < 1.3  # The same paper's rule of thumb gives about 1.6.


@pytest.mark.parametrize("degree", [0, 1, 2, 3])
@pytest.mark.parametrize("rows", [60, 3000])
def test_the_curve_crosses_a_wide_gap(degree, rows):
    x = np.append(np.linspace(0, 3, rows), [12, 27, 60])
    at, slope = np.linspace(0, 60, 200), 2 * (degree > 0)
    assert_allclose(KernelCurve(x, 1000 + slope * x, 0.2, degree)(at), 1000 + slope * at, atol=0.5)


def test_a_line_without_noise_is_its_own_smooth():
    x = np.linspace(0, 3, 50)
    close(rk.local_polynomial("y ~ x", {"x": x, "y": 1 + 0.1 * x}).fitted, 1 + 0.1 * x)
