"""Degrees of freedom, standard errors and tests that allow for estimated variances."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

import regkit as rk
from regkit.errors import RegkitWarning
from tests.needs import ROOT

R = json.loads((ROOT / "tests/reference/satterthwaite.json").read_text(encoding="utf-8"))


def data_of(case):
    data = pd.DataFrame(R["simulated"]) if case["data"] == "simulated" else rk.load(case["data"])
    return data[np.arange(1, len(data) + 1) % case["without"] != 0] if case["without"] else data


@pytest.mark.parametrize("case", R["lmertest"], ids=lambda case: case["formula"])
def test_df_equal_lmertest(case):
    data = data_of(case)
    fit = rk.lmm(case["formula"], data, case["reml"])
    assert ("estimated as 0" in repr(fit)) == case["singular"]
    assert_allclose(fit.df, case["df"], rtol=2e-4)
    assert_allclose(fit.contrast_df(fit.design.X[-1]), case["last_df"], rtol=2e-4)
    if case["reml"]:  # By ML, our standard errors are nlme's, which are a little larger.
        assert_allclose(rk.coefficients(fit)["p"], case["p"], rtol=5e-3)
        last = rk.predict(fit, data[-1:].drop(columns=fit.specification.group))
        assert_allclose(last[["lower", "upper"]].iloc[0], case["last_interval"], rtol=1e-4)


@pytest.mark.parametrize("name", R["defined"])
def test_correlated_errors_follow_the_definition(name):
    case = R["defined"][name]
    function = rk.lmm if "|" in case["formula"] else rk.gls
    fit = function(case["formula"], data_of(case), **case["options"])
    se = np.array(case["widened_se" if name in ("variance", "unstructured") else "se"])
    assert_allclose(fit.bse, se, 1e-4)
    assert_allclose(fit.df, case["df"] / np.minimum(3 * (se / case["se"]) ** 2 - 2, 3), rtol=1e-3)


def test_compound_symmetry_equals_lmertests_random_intercept():
    case = R["lmertest"][3]
    fit = rk.gls("distance ~ age * Sex", data_of(case), "compound", group="Subject")
    assert_allclose(fit.df, case["df"], rtol=2e-4)
    with pytest.warns(RegkitWarning, match="arbitrary"):
        both = rk.lmm(case["formula"], data_of(case), correlation="compound")
    assert_allclose(both.df, case["df"], rtol=1e-3)


def test_an_unstructured_fit_of_two_times_is_the_paired_t_test():
    growth = rk.load("Orthodont").query("Sex == 'Female'")
    options = {"group": "Subject", "time": "age", "variance": "age"}
    fit = rk.gls("distance ~ factor(age)", growth, "unstructured", **options)
    test = stats.ttest_rel(*(growth.distance[growth.age == age] for age in (14, 8)))
    limits = rk.coefficients(fit).iloc[-1][["lower", "upper"]]
    assert_allclose(limits, test.confidence_interval(), rtol=1e-5)


@pytest.mark.parametrize("children", [8, 27])
def test_an_unstructured_fits_f_test_is_hotellings(children):
    growth = rk.load("Orthodont")[-4 * children :]
    options = {"group": "Subject", "time": "age", "variance": "age"}
    gains = np.diff(growth.distance.to_numpy().reshape(children, 4))
    t2 = children * gains.mean(axis=0) @ np.linalg.solve(np.cov(gains.T), gains.mean(axis=0))
    expected = [t2 * (children - 3) / (3 * (children - 1)), children - 3]
    flat, free = (
        rk.gls(f"distance ~ {mean}", growth, "unstructured", False, **options)
        for mean in ("1", "factor(age)")
    )
    restricted = rk.gls(free.formula, growth, "unstructured", **options)
    for table in rk.anova(restricted), rk.anova(flat, free):
        assert_allclose(table[["F", "df_resid"]].iloc[-1], expected, rtol=1e-3)


def test_an_unstructured_trend_is_close_to_the_exact_analysis_of_covariance():
    # Each person's slope, regressed on the 8 contrasts that have mean 0 if the trend is a line.
    sleep = rk.load("sleepstudy")
    Y, line = sleep.Reaction.to_numpy().reshape(18, 10), np.vander(range(10), 2)
    X = np.column_stack([np.ones(18), Y @ linalg.null_space(line.T)])
    coef, (rss,), *_ = np.linalg.lstsq(X, np.polyfit(range(10), Y.T, 1)[0])
    exact = stats.t.ppf(0.975, 9) * np.sqrt(rss / 9 * np.linalg.inv(X.T @ X)[0, 0])
    options = {"group": "Subject", "time": "Days", "variance": "Days"}
    slope = rk.coefficients(rk.gls("Reaction ~ Days", sleep, "unstructured", **options)).iloc[1]
    assert slope["estimate"] == pytest.approx(coef[0], rel=1e-5)
    assert slope["upper"] - slope["estimate"] == pytest.approx(exact, rel=0.05)


def test_every_table_widens_a_fit_alike():
    growth = rk.load("Orthodont")[:-3]
    fit = rk.gls("distance ~ age + Sex", growth, "unstructured", group="Subject", time="age")
    table = rk.coefficients(fit)
    at_zero = rk.predict(fit, {"age": [0], "Sex": ["Male"]})
    assert_allclose(at_zero[["lower", "upper"]], table[["lower", "upper"]][:1])
    for other in rk.anova(fit), rk.contrasts(fit, "Sex"):
        assert other["p"].iloc[-1] == pytest.approx(table["p"].iloc[-1])


def test_two_variances_give_welchs_test():
    teeth = rk.load("ToothGrowth")[7:]
    fit = rk.gls("len ~ supp", teeth, None, variance="supp")
    test = stats.ttest_ind(*(teeth.len[teeth.supp == s] for s in ("OJ", "VC")), equal_var=False)
    assert_allclose([fit.df.iloc[1], fit.pvalues.iloc[1]], [test.df, test.pvalue], rtol=1e-4)


@pytest.mark.parametrize("spread", [1, 1e2, 1e4])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_balanced_slopes_give_the_t_interval_of_the_groups_own_slopes(spread, unit):
    rng, x = np.random.default_rng(0), np.arange(10.0)
    Y = spread * (5 * rng.normal(size=(5, 1)) + rng.normal(size=(5, 1)) * x)
    Y = unit * (Y + rng.normal(size=Y.shape))
    data = {"y": Y.ravel(), "x": np.tile(x + 2000, 5), "g": np.repeat(range(5), 10)}
    limits = rk.coefficients(rk.lmm("y ~ x + (x | g)", data)).loc["x", ["lower", "upper"]]
    own = stats.ttest_1samp(np.polyfit(x, Y.T, 1)[0], 0)
    assert_allclose(limits, own.confidence_interval(), rtol=1e-3)


def test_log_effects_use_the_same_df():
    sleep = rk.load("sleepstudy")
    effect = rk.log_effects(rk.lmm("log(Reaction) ~ Days + (Days | Subject)", sleep)).loc["Days"]
    slopes = np.polyfit(range(10), np.log(sleep.Reaction.to_numpy()).reshape(18, 10).T, 1)[0]
    expected = 100 * np.expm1(stats.ttest_1samp(slopes, 0).confidence_interval())
    assert_allclose(effect[["lower", "upper"]].astype(float), expected, rtol=1e-4)


def test_a_groups_interval_follows_the_one_way_formulas():
    sleep, m, k = rk.load("sleepstudy"), 18, 10
    Y = sleep.Reaction.to_numpy().reshape(m, k)
    between, within = k * Y.mean(axis=1).var(ddof=1), Y.var(axis=1, ddof=1).mean()
    pull, gap = within / between, Y[0].mean() - Y.mean()
    # The logs of the two mean squares are independent, with variances 2 / their df.
    df = np.array([m - 1, m * (k - 1)])
    lost = pull * (1 - 1 / m)
    variance, slopes = within / k * (1 - lost), np.array([lost, 1 - 2 * lost]) / (1 - lost)
    drift = (pull * gap) ** 2 * (2 / df).sum()
    margin = stats.t.ppf(0.975, 1 / (slopes**2 / df).sum()) * np.sqrt(variance + 2 * drift)
    row = rk.predict(rk.lmm("Reaction ~ (1 | Subject)", sleep), sleep[:1]).iloc[0]
    assert_allclose(row, Y[0].mean() - pull * gap + np.array([0, -margin, margin]), rtol=1e-6)


def test_fixed_effects_are_compared_by_lmertests_f_test():
    case = R["lmertest"][4]
    means = "Time + Diet", "Time * Diet"
    fits = [rk.lmm(f"weight ~ {mean} + (Time | Chick)", data_of(case), False) for mean in means]
    test = rk.anova(*fits).iloc[-1]
    assert_allclose(test[["F", "df_resid", "p"]], case["last_term"], rtol=1e-3)
    assert test["p_chi2"] == pytest.approx(stats.chi2.sf(2 * (fits[1].llf - fits[0].llf), 3))


def test_a_variance_of_zero_is_tested_against_a_mixture():
    growth = rk.load("Orthodont")
    formulas = [f"distance ~ age * Sex + ({terms} | Subject)" for terms in ("1", "age")]
    test = rk.anova(*(rk.lmm(formula, growth) for formula in formulas)).iloc[-1]
    # nlme's statistic is 1.1756, and its p-value 0.5556.
    assert test["p"] == pytest.approx(stats.chi2.sf(1.1756, [1, 2]).mean(), abs=1e-4)
    assert test["p_chi2"] == pytest.approx(0.5556, abs=1e-4)
    as_nlme = rk.anova(*(rk.lmm(formula, growth, inference="nlme") for formula in formulas))
    assert as_nlme["p"].iloc[-1] == pytest.approx(0.5556, abs=1e-4)

    data = pd.DataFrame(R["simulated"])
    tests = {
        y: rk.anova(rk.lm(f"{y} ~ x", data), rk.lmm(f"{y} ~ x + (1 | g)", data)).iloc[-1]
        for y in ("tied", "level")
    }
    assert_allclose(tests["tied"]["p"], stats.chi2.sf(tests["tied"]["chi2"], 1) / 2)
    assert tests["level"]["p"] == 1
