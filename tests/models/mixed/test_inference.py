"""Degrees of freedom, standard errors and tests that allow for estimated variances."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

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
    assert_allclose(fit.df, case["df"], rtol=1e-3)
    assert_allclose(
        fit.bse, case["widened_se" if name in ("variance", "unstructured") else "se"], 1e-4
    )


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
