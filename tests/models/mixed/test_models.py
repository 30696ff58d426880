import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg, stats

import regkit as rk
from regkit.errors import RegkitWarning
from regkit.models.mixed.simulation import ar1_errors, ar1_gls, shrink_means

CRIME = "fconvict ~ tfr + partic"
SLOPES = "distance ~ age * Sex + (age | Subject)"


@pytest.fixture(scope="module")
def growth():
    return rk.load("Orthodont")


@pytest.fixture(scope="module")
def slopes(growth):
    return rk.lmm(SLOPES, growth)


def test_random_slopes_reach_the_optimum_that_mixedlm_misses(slopes):
    assert round(slopes.llf, 2) == -216.29
    assert round(rk.lmm("weight ~ Time + (Time | Rat)", rk.load("BodyWeight")).llf, 1) == -604.2


def test_gls_without_correlation_is_least_squares(growth):
    fit, plain = rk.gls("distance ~ age", growth, None, False), rk.lm("distance ~ age", growth)
    assert fit.llf == pytest.approx(plain.llf)
    assert_allclose(rk.coefficients(fit), rk.coefficients(plain))
    assert_allclose(rk.predict(fit, {"age": [9]}), rk.predict(plain, {"age": [9]}))


@settings(max_examples=5)
@given(st.integers(0, 999), st.sampled_from(["ar1", "compound", "unstructured"]))
def test_row_order_and_units_change_nothing(growth, seed, correlation):
    options = {"correlation": correlation, "group": "Subject", "time": "age"}
    fit = rk.gls("distance ~ age", growth, **options)
    other = growth.sample(frac=1, random_state=seed)
    other = other.assign(distance=other.distance * 1e6, age=other.age / 4 + 2000)
    refit = rk.gls("distance ~ age", other, **options)
    assert_allclose(refit.residuals("cholesky").sort_index(), fit.residuals("cholesky"), atol=1e-5)


def test_least_squares_on_the_whitened_data_is_the_fit(slopes):
    y, X = slopes.whitened()
    coef, rss = np.linalg.lstsq(X, y)[:2]
    assert_allclose(coef, slopes.params)
    assert_allclose(np.sqrt(rss / (108 - 4)), slopes.sigma)
    assert_allclose((y - X @ coef) / slopes.sigma, slopes.residuals("cholesky"), atol=1e-9)


def test_group_intervals_follow_hendersons_equations(growth, slopes):
    own = np.eye(27)[slopes.random_effects.index.get_indexer(growth.Subject)]
    Z = (own[:, :, None] * np.c_[np.ones(108), growth.age][:, None]).reshape(108, -1)
    C = np.hstack([slopes.design.X, Z])
    prior = linalg.block_diag(np.zeros((4, 4)), *[np.linalg.inv(slopes.random_cov)] * 27)
    cov = np.linalg.inv(C.T @ C / slopes.sigma**2 + prior)
    table = rk.predict(rk.lmm(SLOPES, growth, inference="nlme"), growth)
    assert_allclose(table.fit, C @ cov @ C.T @ growth.distance / slopes.sigma**2)
    assert_allclose(table.upper - table.fit, stats.t.ppf(0.975, 25) * np.diag(C @ cov @ C.T) ** 0.5)
    assert_allclose(slopes.predict(growth[["age", "Sex"]]), slopes.design.X @ slopes.params)
    with pytest.raises(rk.RegkitError, match="not seen Subject X9"):
        slopes.predict({"age": 9, "Sex": "Male", "Subject": "X9"})


def test_an_incomplete_row_is_predicted_as_nan(growth, slopes):
    table = rk.predict(slopes, growth.assign(age=growth.age.mask(growth.index == 0)))
    assert table.iloc[0].isna().all()
    assert_allclose(table[1:], rk.predict(slopes)[1:])


def test_missing_values_leave_gaps_and_dates_count_in_calendar_steps():
    data = rk.load("Hartnagel")
    data.loc[[4, 5, 20], "tfr"] = np.nan
    data["month"] = pd.date_range("2020-01-31", periods=38, freq="ME")
    data["day"] = pd.date_range("2020-03-10", periods=38, tz="Europe/London")
    expected = rk.gls(CRIME, data.dropna(subset="tfr"), time="year").rho
    for time in None, "month", "day":
        fit = rk.gls(CRIME, data.set_axis(["same"] * 38), time=time)
        assert fit.rho == pytest.approx(expected)
        assert fit.dropped == 3


def test_likelihood_ratio(growth, slopes):
    intercepts = rk.lmm("distance ~ age * Sex + (1 | Subject)", growth)
    test = rk.anova(intercepts, slopes).iloc[-1]
    # nlme's log-likelihoods are -216.8786 and -216.2908.
    assert test[["df", "chi2"]].tolist() == pytest.approx([2, 1.1756], abs=2e-4)
    plain = rk.lm("distance ~ age * Sex", growth)
    assert rk.anova(intercepts, plain).loglik.iloc[0] == pytest.approx(-241.7796, abs=1e-4)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda d: rk.lmm("distance ~ age + (1 | Subject)", d), "different fixed effects"),
        (lambda d: rk.lmm("distance ~ I(2 * age) * Sex + (1 | Subject)", d), "different fixed"),
        (lambda d: rk.lmm(SLOPES, d, reml=False), "REML and the other by ML"),
        (lambda d: rk.lmm(SLOPES, d.drop(index=7)), r"different rows .* row 7"),
        (lambda d: rk.lmm("log(distance) ~ age * Sex + (1 | Subject)", d), "responses"),
        (lambda d: rk.gls("distance ~ age * Sex", d, group="Subject"), "not nested"),
    ],
)
def test_invalid_comparisons_are_refused(growth, slopes, other, message):
    with pytest.raises(rk.RegkitError, match=message):
        rk.anova(other(growth), slopes)


@pytest.mark.parametrize(
    ("function", "formula", "options", "message"),
    [
        (rk.lmm, "distance ~ age", {}, "no random term"),
        (rk.lmm, "distance ~ age + (1 | subject)", {}, "Did you mean 'Subject'"),
        (rk.lmm, "distance ~ age + (1 | Subject) + (1 | Sex)", {}, "one random term"),
        (rk.lmm, "distance ~ age + (1 | Sex/Subject)", {}, "Nested"),
        (rk.lmm, "distance ~ Subject + (1 | Subject)", {}, "no degrees of freedom"),
        (rk.lmm, "distance ~ age + (C(age) | Subject)", {}, "4 effects"),
        (rk.gls, "distance ~ Subject", {"correlation": "compound", "group": "Subject"}, "no degr"),
        (rk.gls, "distance ~ age", {"inference": "exact"}, "must be one of"),
        (rk.gls, "distance ~ age + (1 | Subject)", {}, "rk.lmm"),
        (rk.gls, "distance ~ age", {"time": "age"}, "'age' is the same in rows 0, 4"),
        (rk.gls, "distance ~ age", {"correlation": "compound"}, "group="),
        (rk.gls, "distance ~ age", {"correlation": "AR2"}, "must be one of"),
        (rk.gls, "distance ~ age", {"correlation": "unstructured", "group": "Sex"}, "occasions"),
        (rk.gls, "distance ~ age", {"variance": "distance"}, "one row each"),
        (rk.gls, "distance ~ age + I(2 * age)", {}, "age. is aliased"),
        (rk.gls, "age ~ I(2 * age)", {}, "exactly"),
    ],
)
def test_bad_input_is_named(growth, function, formula, options, message):
    with pytest.raises(rk.RegkitError, match=message):
        function(formula, growth, **options)


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-9, 0), (0.1, 1e6)])
@pytest.mark.parametrize(
    "fit",
    [
        lambda d: rk.lmm("level ~ age + (1 | Subject)", d),
        lambda d: rk.lmm("level ~ age + (1 | Subject)", d[3:], reml=False, correlation="ar1"),
        lambda d: rk.lmm("line ~ age + (age | Subject)", d[3:]),
        lambda d: rk.gls("level ~ age", d, "compound", group="Subject"),
        lambda d: rk.gls("level ~ age", d, "unstructured", group="Subject"),
        lambda d: rk.lmm("girls ~ age + (1 | Subject)", d, variance="Sex"),
        lambda d: rk.gls("distance ~ age", d[:12], "unstructured", group="Subject", variance="age"),
    ],
)
def test_a_likelihood_without_a_maximum_is_refused(growth, fit, unit, origin):
    child = growth.groupby("Subject", observed=True).ngroup()
    exact = {"level": child + growth.age, "line": child + np.sin(child) * growth.age}
    exact["girls"] = exact["level"].where(growth.Sex == "Female", growth.distance)
    with pytest.raises(rk.RegkitError, match="no maximum"):
        fit(growth.assign(**{name: origin + unit * y for name, y in exact.items()}))


@pytest.mark.parametrize("noise", [1e-2, 1e-4])
def test_tiny_errors_are_not_taken_for_none(growth, noise):
    child = growth.groupby("Subject", observed=True).ngroup()
    data = growth.assign(y=child + growth.age + noise * growth.distance)[3:]
    # As the groups move apart, the fit tends to the one with a coefficient for each.
    fit, fixed = rk.lmm("y ~ age + (1 | Subject)", data), rk.lm("y ~ age + Subject", data)
    assert_allclose([fit.bse["age"], fit.df["age"]], [fixed.bse["age"], fixed.df_resid], rtol=2e-3)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("column", ["Subject", "when", "kind"])
def test_blank_labels_are_missing(growth, column, dtype):
    data = growth.assign(when=growth.age.astype(str), kind=growth.Sex).astype({column: object})
    data.loc[[1, 6, 70, 75], column] = ["", " ", "", None]
    data = data.astype({column: dtype})
    options = {"correlation": "ar1", "time": "when", "variance": "kind"}
    fit = rk.lmm("distance ~ age + (1 | Subject)", data, **options)
    clean = rk.lmm("distance ~ age + (1 | Subject)", data.drop([1, 6, 70, 75]), **options)
    assert (fit.dropped, len(fit.random_effects)) == (4, 27)
    assert fit.llf == pytest.approx(clean.llf)
    assert rk.gls("distance ~ age", data, group="Subject", **options).dropped == 4
    assert rk.predict(fit, data).upper.isna().sum() == (4 if column == "Subject" else 0)


@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize("levels", [["Subject"], ["Subject", "age"]])
def test_a_group_may_be_an_index_level(growth, slopes, levels, drop):
    data = growth.set_index(levels, drop=False).drop(columns=["Subject"] * drop)
    fit = rk.lmm(SLOPES, data)
    assert fit.llf == pytest.approx(slopes.llf)
    assert_allclose(fit.predict(data), slopes.fittedvalues)
    assert_allclose(rk.predict(fit).fit, slopes.fittedvalues)
    series = [rk.gls("distance ~ age", each, group="Subject") for each in (data, growth)]
    assert series[0].rho == pytest.approx(series[1].rho)


@pytest.mark.parametrize("correlation", [None, "ar1", "unstructured"])
def test_fits_survive_pickle(growth, correlation):
    formula = "log(distance) ~ poly(age, 2) + C(Sex) + (0 + center(age) | Subject)"
    fit = rk.lmm(formula, growth, correlation=correlation, variance="Sex")
    copy = pickle.loads(pickle.dumps(fit))
    assert_allclose(rk.predict(copy, growth), rk.predict(fit, growth))
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)


def test_a_random_intercept_beside_compound_symmetry_warns(growth):
    with pytest.warns(RegkitWarning, match="arbitrary"):
        fit = rk.lmm("distance ~ age * Sex + (1 | Subject)", growth, correlation="compound")
    assert fit.llf == pytest.approx(-216.8786, abs=1e-4)


def test_no_spread_between_groups_gives_zero_and_says_so():
    data = pd.DataFrame({"y": [1, 2, 3, 2, 3, 1, 3, 1, 2.1], "<b>g": list("aaabbbccc")})
    fit = pickle.loads(pickle.dumps(rk.lmm("y ~ (1 | `<b>g`)", data)))
    assert fit.random_sd.iloc[0] < 1e-4
    assert fit.sigma == pytest.approx(data.y.std())
    assert "estimated as 0" in repr(fit)
    assert "<b>" not in fit._repr_html_()


def test_a_long_series_needs_little_memory():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=20_000)})
    data["y"] = 2 * data.x + ar1_errors(rng.normal(size=20_000), -0.6)
    tracemalloc.start()
    fit = rk.gls("y ~ x", data)
    left = rk.autocorrelation(fit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert [fit.rho, fit.params["x"], left[1]] == pytest.approx([-0.6, 2, 0], abs=0.02)


def test_grouped_autocorrelation_pairs_rows_within_groups():
    errors = ar1_errors(np.random.default_rng(0).normal(size=(3000, 3)), 0.6)
    data = pd.DataFrame({"y": errors.T.ravel(), "g": np.tile(np.arange(3000), 3)})
    result = rk.autocorrelation(rk.gls("y ~ 1", data, None, group="g"))
    assert_allclose(result.values, [1, 0.6, 0.36], atol=0.04)


def test_fits_of_many_series_equal_gls():
    x = np.arange(40.0)
    X, Y = np.c_[np.ones(40), x], ar1_errors(np.random.default_rng(0).normal(size=(3, 40)), 0.5)
    estimated = ar1_gls(X, Y)
    for row, y in enumerate(Y):
        fit = rk.gls("y ~ x", {"x": x, "y": y})
        known = ar1_gls(X, Y, fit.rho)
        assert_allclose([known.coef[row], known.se[row]], [fit.params, fit.bse])
        assert estimated.rho[row] == pytest.approx(fit.rho, abs=0.01)
        assert_allclose(estimated.df[row], fit.df, rtol=0.05)


def test_intervals_for_a_trend_in_one_series_cover():
    errors = ar1_errors(np.random.default_rng(0).normal(size=(2000, 60)), 0.8)
    fits = ar1_gls(np.c_[np.ones(60), np.arange(60)], errors)
    covered = np.abs(fits.coef) < stats.t.ppf(0.975, fits.df) * fits.se
    assert_allclose(covered.mean(axis=0), 0.95, atol=0.02)


def test_shrinkage_equals_lmm():
    data = rk.load("ChickWeight")
    fit = rk.lmm("weight ~ (1 | Chick)", data)
    result = shrink_means(data.weight, data.Chick, fit.random_sd.iloc[0], fit.sigma)
    assert_allclose(result.shrunk - result.overall, fit.random_effects.loc[result.labels].squeeze())


def test_errors_that_wander_are_pointed_out():
    with pytest.warns(RegkitWarning, match="run to its limit"):
        assert "run to its limit" in repr(rk.gls("y ~ 1", {"y": np.arange(200.0) ** 2}))
    assert "run to its limit" not in repr(rk.gls("level ~ year", rk.load("LakeHuron")))
