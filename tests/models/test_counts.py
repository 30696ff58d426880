"""Offsets, quasi-likelihood, the negative binomial and other links, against R."""

import json
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import special, stats

import regkit as rk
from regkit.models.families import EVERY_FAMILY, NegativeBinomial

R = json.loads((Path(__file__).parents[1] / "reference/counts.json").read_text(encoding="utf-8"))
MEANS = {"logit": special.expit, "probit": special.ndtr, "log": np.exp, "identity": lambda x: x}
MEANS["cloglog"] = lambda eta: 1 - np.exp(-np.exp(eta))
INSURANCE, QUINE, TREES = map(rk.load, ["Insurance", "quine", "trees"])
CLAIMS = "Claims ~ District + Age"
RATES = CLAIMS + " + offset(log(Holders))"


@cache
def fitted(name, formula="formula"):
    r, data = R[name], rk.load(R[name]["data"])
    weights = data.eval(r["weights"].replace("^", "**")) if "weights" in r else None
    if r["family"] == "gaussian":
        return rk.lm(r[formula], data, weights)
    return rk.glm(r[formula], data, r["family"], weights, link=r.get("link"))


@pytest.mark.parametrize("name", R)
def test_estimates_and_tests_equal_r(name):
    r, fit = R[name], fitted(name)
    table, row = rk.coefficients(fit), rk.model_table(fit).iloc[0]
    assert_allclose(table.iloc[:, :3], np.array(r["table"])[:, :3], rtol=2e-6)
    assert_allclose(table["p"], np.array(r["table"])[:, 3], rtol=1e-3)
    assert_allclose([fit.bse, fit.pvalues], [table["se"], table["p"]], rtol=1e-6)
    assert_allclose([row["aic"], fit.aic], r["aic"] or np.nan, rtol=1e-8)
    for measure in {"deviance", "null_deviance", "dispersion", "theta"} & set(row.index):
        assert_allclose(row[measure], r[measure], rtol=1e-6)
    if "theta" in r:
        assert_allclose([fit.theta, fit.theta_se], [r["theta"], r["theta_se"]], rtol=1e-3)
    if "limits" in r:
        limits, se = table[["lower", "upper"]].to_numpy(), table[["se"]].to_numpy()
        assert_allclose((limits - r["limits"]) / se, 0, atol=1e-4)
        assert_allclose((limits - r["confint"]) / se, 0, atol=5e-3)  # R interpolates.
    for kind in "sequential", "partial":
        assert_allclose(rk.anova(fit, kind=kind)["p"].dropna(), r[kind], rtol=1e-3, atol=1e-200)
    p = rk.anova(fitted(name, "smaller"), fit)["p"].iloc[-1]
    assert_allclose(p, r["nested"], rtol=1e-4, atol=1e-15)
    assert_allclose(rk.coefficients(fit, errors="HC3")["se"], r["hc3"], rtol=1e-5)


@pytest.mark.parametrize("name", R)
def test_predictions_and_influence_equal_r(name):
    r, fit = R[name], fitted(name)
    rows, family = rk.load(r["data"]).iloc[r["rows"]], r["family"]
    usual = (
        "identity" if family == "gaussian" else "logit" if family.endswith("binomial") else "log"
    )
    mean = MEANS["log" if "theta" in r else r.get("link", usual)]
    estimated = family.startswith(("gaussian", "quasi"))
    margin = stats.t.ppf(0.975, fit.df_resid if estimated else 1e12) * np.array(r["eta_se"])
    expected = mean(np.array(r["eta"]) + np.outer([0, -1, 1], margin)).T
    assert_allclose(rk.predict(fit, rows), expected, rtol=1e-5)
    assert_allclose(rk.predict(fit).iloc[r["rows"]], expected, rtol=1e-5)
    for own in fit.predict(rows), fit.get_prediction(rows).predicted_mean:
        assert_allclose(own, expected[:, 0], rtol=1e-5)
    for own in fit.predict(), fit.fittedvalues, fit.get_prediction().predicted_mean:
        assert_allclose(np.asarray(own)[r["rows"]], expected[:, 0], rtol=1e-5)
    table = rk.influence(fit).iloc[r["rows"]]
    measures = ["fitted", "leverage", "standardized", "studentized", "cooks", "dffits"]
    assert_allclose(table[measures], r["influence"], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("family", [*EVERY_FAMILY[:4], NegativeBinomial(theta=2.5)], ids=repr)
def test_each_family_has_the_derivatives_of_its_likelihood(family):
    eta, y, h = np.linspace(-3, 1.5, 7), np.linspace(0, 1, 7), 1e-4
    low, mid, high = (family.kernel(y, eta + step) for step in (-h, 0, h))
    expected = (high - low) / (2 * h), (2 * mid - low - high) / h**2
    assert_allclose(family.gap_and_curvature(y, eta), expected, atol=1e-5)
    low, mid, high = (family.mean(eta + step) for step in (-h, 0, h))
    expected = (high - low) / (2 * h), (low + high - 2 * mid) / h**2
    assert_allclose(family.slopes(eta), expected, atol=1e-5)


def test_statsmodels_own_fits_give_the_same_tables():
    poisson, holders = sm.families.Poisson(), INSURANCE["Holders"]
    girls = rk.load("menarche").eval("Not = Total - Menarche")
    links, quasi = sm.families.links, {"scale": "X2"}
    X = sm.add_constant(girls[["Age"]])
    grouped = "Menarche + Not ~ Age"
    theirs = {
        "Insurance poisson": smf.poisson(CLAIMS, INSURANCE, offset=np.log(holders)).fit(disp=0),
        "Insurance quasipoisson": smf.glm(CLAIMS, INSURANCE, family=poisson, exposure=holders).fit(
            **quasi
        ),
        "quine negative_binomial": smf.negativebinomial("Days ~ Sex + Eth * Age", QUINE).fit(
            disp=0
        ),
        "menarche quasibinomial": smf.glm(grouped, girls, family=sm.families.Binomial()).fit(
            **quasi
        ),
        "menarche cloglog": sm.GLM(
            girls[["Menarche", "Not"]], X, sm.families.Binomial(links.CLogLog())
        ).fit(),
    }
    for name, fit in theirs.items():
        r, table = R[name], rk.coefficients(fit)
        assert_allclose(table.iloc[:, :2], np.array(r["table"])[:, :2], rtol=2e-6)
        if name.startswith("Insurance"):
            new = INSURANCE.iloc[r["rows"]]
            assert_allclose(rk.predict(fit, new)["fit"], np.exp(r["eta"]), rtol=1e-6)
    probit = smf.probit("am ~ wt", rk.load("mtcars")).fit(disp=0)
    assert_allclose(rk.coefficients(probit)["estimate"], probit.params, rtol=1e-6)
    fixed = smf.glm("Days ~ Eth + Age", QUINE, family=sm.families.NegativeBinomial(alpha=0.5)).fit()
    assert_allclose(rk.coefficients(fixed)["se"], fixed.bse, rtol=1e-4)
    assert_allclose(rk.model_table(fixed)["aic"], fixed.aic)


def test_an_exposure_that_is_no_column_must_be_given_with_new_data():
    years = INSURANCE["Holders"].to_numpy() / 4
    fit = smf.glm(CLAIMS, INSURANCE, family=sm.families.Poisson(), exposure=years).fit()
    with pytest.raises(rk.RegkitError, match="needs the column exposure"):
        rk.predict(fit, INSURANCE)
    assert_allclose(rk.predict(fit, INSURANCE.assign(exposure=years))["fit"], fit.fittedvalues)
    with pytest.raises(rk.RegkitError, match="scale='X2'"):
        rk.coefficients(fit.model.fit(scale=2.0))


def test_ratios_are_the_exponentials_of_rs_estimates_and_limits():
    for name, kind in ("Insurance quasipoisson", "Rate"), ("birthwt binomial", "Odds"):
        table, r = rk.ratios(fitted(name)), R[name]
        expected = np.exp(np.column_stack([np.array(r["table"])[:, 0], r["limits"]]))[1:]
        assert_allclose(table[["ratio", "lower", "upper"]], expected, rtol=1e-4)
        assert f"{kind} ratios" in repr(table)
    for method in rk.ratios, rk.log_effects:
        with pytest.raises(rk.RegkitError, match="probit link"):
            method(fitted("orings probit"))


@pytest.mark.parametrize("name", ["quine negative_binomial", "birthwt cloglog"])
def test_many_copies_of_the_data_have_its_estimates(name):
    r, data = R[name], rk.load(R[name]["data"])
    fit = rk.glm(r["formula"], data.loc[np.tile(data.index, 180)], r["family"], link=r.get("link"))
    assert_allclose(fit.params, np.array(r["table"])[:, 0], rtol=2e-6)


@pytest.mark.parametrize("unit", [1e-10, 1e9])
def test_quasipoisson_slopes_do_not_depend_on_the_units(unit):
    r = R["quine quasipoisson"]
    fit = rk.glm(r["formula"], QUINE.assign(Days=QUINE["Days"] * unit), "quasipoisson")
    expected = np.column_stack([np.array(r["table"])[:, :2], r["limits"]])
    table = rk.coefficients(fit)[["estimate", "se", "lower", "upper"]]
    assert_allclose(table[1:], expected[1:], atol=1e-4)


def test_a_quasi_fit_with_no_scatter_has_no_tests():
    fit = rk.glm("y ~ x", {"x": [0, 1, 0, 1], "y": [3, 5, 3, 5]}, "quasipoisson")
    assert rk.coefficients(fit)["p"].isna().all()


def test_an_exposure_without_its_logarithm_is_explained():
    with pytest.raises(rk.RegkitError, match=r"write offset\(log\(t\)\)"):
        rk.glm(CLAIMS + " + offset(Holders)", INSURANCE, "poisson")


def test_an_offset_can_be_tested_against_a_free_coefficient():
    fixed = rk.lm("log(Volume) ~ log(Height) + offset(2 * log(Girth))", TREES)
    free = rk.lm("log(Volume) ~ log(Height) + log(Girth)", TREES)
    t = (free.params["log(Girth)"] - 2) / free.bse["log(Girth)"]
    assert_allclose(rk.anova(fixed, free)["F"].iloc[1], t**2)
    with pytest.raises(rk.RegkitError, match="not a special case"):
        rk.anova(rk.glm("Claims ~ Age", INSURANCE, "poisson"), fitted("Insurance poisson"))


def test_the_poisson_is_tested_at_the_edge_of_thetas_range():
    data = rk.load("mtcars")
    fits = [rk.glm("hp ~ disp + qsec", data, name) for name in ("negative_binomial", "poisson")]
    p = stats.chi2.sf(2 * (fits[0].llf - fits[1].llf), 1) / 2
    assert_allclose(rk.anova(*fits)["p"].iloc[1], p)
    assert rk.model_table(*fits)["aic"].tolist() == [fit.aic for fit in fits]
    with pytest.raises(rk.RegkitError, match="another family or link"):
        rk.anova(fitted("orings probit", "smaller"), fitted("orings cloglog"))


def test_counts_that_vary_too_little_give_the_poisson_fit():
    with pytest.warns(rk.RegkitWarning, match="no more than Poisson"):
        fit = rk.glm("carb ~ hp", rk.load("mtcars"), "negative_binomial")
    expected = rk.coefficients(rk.glm("carb ~ hp", rk.load("mtcars"), "poisson"))
    assert_allclose(rk.coefficients(fit), expected, rtol=1e-3)


@pytest.mark.parametrize("link", ["probit", "cloglog", "log"])
@pytest.mark.parametrize("y", [[0, 0, 0, 0, 1, 1], [1, 1, 1, 0, 1, 0], [0, 0, 0, 1, 1, 1]])
def test_separation_is_found_with_every_link(link, y):
    data = {"y": y, "g": list("aaabbb")}
    if link == "log":
        data["y"] = [0, 0, 0, *np.multiply(y[3:], 9)]
    with pytest.raises(rk.SeparationError, match="predicted perfectly"):
        rk.glm("y ~ g", data, "negative_binomial" if link == "log" else "binomial", link=link)


def test_every_refit_of_a_linear_model_keeps_the_offset():
    data = rk.load("mtcars").eval("net = mpg + 3 * wt")
    terms = "hp + qsec + drat"
    ours, plain = rk.lm(f"mpg ~ {terms} + offset(-3 * wt)", data), rk.lm(f"net ~ {terms}", data)
    for result in (
        lambda fit: rk.bootstrap(fit, 50).table,
        lambda fit: rk.stepwise(fit).fit.params,
        lambda fit: rk.cross_validate(fit).mse,
        lambda fit: rk.lasso(fit, penalties=[0.1, 0.2], folds=2).path,
        lambda fit: rk.model_table(fit),
        lambda fit: fit.resid,
    ):
        assert_allclose(result(ours), result(plain), rtol=1e-6)
    assert rk.stepwise(ours).formula.endswith("offset(-3 * wt)")


@pytest.mark.parametrize(
    "call",
    [
        lambda: rk.boxcox(fitted("mtcars gaussian")),
        lambda: rk.loess("Volume ~ Girth + offset(Height)", TREES),
        lambda: rk.gls("Volume ~ Girth + offset(Height)", TREES),
    ],
)
def test_a_method_that_would_lose_the_offset_refuses_it(call):
    with pytest.raises(rk.RegkitError, match="cannot allow for offset"):
        call()


def test_a_missing_exposure_drops_its_row_and_a_pickle_keeps_the_offset():
    gaps = INSURANCE.assign(Holders=INSURANCE["Holders"].mask(INSURANCE.index == 3))
    fit = pickle.loads(pickle.dumps(rk.glm(RATES, gaps, "poisson")))
    expected = rk.glm(RATES, INSURANCE.drop(3), "poisson").fittedvalues.reindex(gaps.index)
    assert_allclose(rk.predict(fit, gaps)["fit"], expected)


def test_the_plot_of_a_fit_with_an_exposure_shows_rates():
    data = pd.DataFrame({"x": [0, 0, 1, 1], "t": [1, 9, 5, 5], "y": [3, 17, 20, 40]})
    ax = rk.plots.fit(rk.glm("y ~ x + offset(log(t))", data, "poisson"))
    assert ax.get_ylabel() == "y / t"
    assert_allclose(ax.collections[0].get_offsets()[:, 1], data["y"] / data["t"])
    assert_allclose(ax.lines[0].get_ydata()[[0, -1]], [20 / 10, 60 / 10])
