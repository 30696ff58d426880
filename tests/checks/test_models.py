import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

import regkit as rk
from regkit.checks.grade import Status, grade
from regkit.checks.keys import Key
from regkit.checks.question import Question
from regkit.checks.report import report
from tests.checks.judging import judge, passes

QUESTION = Question("x", "model")
CARS = rk.load("mtcars")
units = st.sampled_from([1e-4, 0.3048, 1, 1000.0])


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), units, units, units, st.sampled_from([0, 32, -273.15]))
def test_a_right_model_passes_under_any_recoding_and_in_any_library(seed, a, b, c, shift):
    key = rk.lm("mpg ~ wt + factor(cyl)", CARS, weights="hp")
    d = CARS.sample(frac=1, random_state=seed).reset_index(drop=True)
    d = d.assign(y=a * d["mpg"] + shift, x=b * (d["wt"] - shift), w=c * d["hp"])
    X = pd.get_dummies(d["cyl"]).assign(x=d["wt"]).to_numpy(float)
    mixing = np.random.default_rng(seed).normal(size=(4, 4))
    for fit in (
        rk.lm("y ~ 0 + factor(cyl) + x", d, weights="w"),
        smf.wls("y ~ x + C(cyl, Helmert)", d, weights=d["w"]).fit(),
        smf.glm("y ~ x + C(cyl, Sum)", d, var_weights=d["w"]).fit(),
        sm.WLS(d["y"].to_numpy(), X @ mixing, weights=d["w"].to_numpy()).fit(),
    ):
        assert passes(fit, key)


def test_a_response_in_a_predictors_place_is_named():
    key = rk.lm("log(mpg) ~ wt + hp", CARS)
    assert "changed places" in judge(rk.lm("wt ~ log(mpg) + hp", CARS), key).message
    assert "changed places" not in judge(rk.lm("wt ~ qsec + hp", CARS), key).message


def test_a_row_of_weight_zero_is_a_row_left_out():
    weights = np.r_[0, np.ones(31)]
    assert passes(smf.wls("mpg ~ wt", CARS, weights=weights).fit(), rk.lm("mpg ~ wt", CARS[1:]))


def test_other_units_that_the_author_named_stay_a_mistake():
    key, thirds = rk.lm("mpg ~ wt", CARS), rk.lm("I(mpg / 3) ~ wt", CARS)
    assert judge(thirds, key, mistakes=[thirds]).mistake == "m0"
    logged = rk.lm("log(mpg) ~ wt", CARS)
    assert judge(key, logged, mistakes=[thirds]).mistake is None
    assert passes(rk.lm("log10(mpg) ~ wt", CARS), logged)


def test_other_terms_fail_even_when_the_fitted_values_agree():
    d = pd.DataFrame({"a": [0, 1] * 8, "b": [0, 0, 1, 1] * 4, "c": ([0] * 4 + [1] * 4) * 2})
    X = sm.add_constant(d).to_numpy()
    noise = np.random.default_rng(0).normal(size=16)
    d["y"] = 3 * d["a"] + noise - X @ np.linalg.lstsq(X, noise)[0]
    key, other = rk.lm("y ~ a + b", d), rk.lm("y ~ a + c", d)
    assert np.allclose(key.fittedvalues, other.fittedvalues)
    assert "The terms differ" in judge(other, key).message


@pytest.mark.parametrize(
    ("formula", "options", "said"),
    [
        ("mpg ~ wt + hp", {"data": CARS[2:]}, {"rows"}),
        ("log(mpg) ~ wt + hp", {}, {"response"}),
        ("mpg ~ wt + disp", {}, {"terms"}),
        ("mpg ~ wt", {}, {"terms"}),
        ("mpg ~ wt + hp", {"weights": "cyl"}, {"weights"}),
        ("sqrt(mpg) ~ wt", {"weights": "cyl"}, {"response", "terms", "weights"}),
    ],
)
def test_a_wrong_model_is_told_what_differs_and_nothing_else(formula, options, said):
    result = judge(rk.lm(formula, **{"data": CARS} | options), rk.lm("mpg ~ wt + hp", CARS))
    parts = "rows", "response", "terms", "weights"
    assert {part for part in parts if f"The {part} differ" in result.message} == said
    assert "mpg ~ wt + hp" in result.disclosure and "hp" not in result.message


def test_logistic_models_need_the_family_the_link_and_the_trials():
    key = rk.glm("am ~ wt", CARS)
    assert passes(rk.glm("I(1 - am) ~ wt", CARS), key)
    assert "link" in judge(smf.probit("am ~ wt", CARS).fit(disp=0), key).message
    assert "family" in judge(rk.lm("am ~ wt", CARS), key).message
    girls = rk.load("menarche").eval("Rest = Total - Menarche").eval("share = Menarche / Total")
    key, family = rk.glm("share ~ Age", girls, weights="Total"), sm.families.Binomial()
    assert passes(smf.glm("Menarche + Rest ~ Age", girls, family=family).fit(), key)
    assert "trials" in judge(smf.glm("share ~ Age", girls, family=family).fit(), key).message


def test_mixed_models_pass_in_any_coding_though_reml_changes():
    jaws = rk.load("Orthodont")
    key = rk.lmm("distance ~ age * Sex + (1 | Subject)", jaws)
    other = jaws.assign(cm=jaws["distance"] / 10, months=12 * jaws["age"] - 100)
    recoded = rk.lmm("cm ~ months * C(Sex, Sum) + (1 | Subject)", other)
    assert abs(recoded.llf - key.llf) > 1 and passes(recoded, key)
    assert passes(smf.mixedlm("cm ~ months * C(Sex, Sum)", other, groups="Subject").fit(), key)
    assert "by ML" in judge(rk.lmm(key.formula, jaws, reml=False), key).message
    slopes = rk.lmm("distance ~ age * Sex + (age | Subject)", jaws)
    assert "random effects" in judge(slopes, key).message
    serial = rk.gls("distance ~ age * Sex", jaws, group="Subject")
    assert "likelihood differs" in judge(serial, key).message


def test_scikit_learn_is_told_what_is_accepted():
    result = judge(LinearRegression().fit(CARS[["wt"]], CARS["mpg"]), rk.lm("mpg ~ wt", CARS))
    assert "from `rk` or statsmodels" in result.message and "scikit-learn" in result.message


def test_a_report_holds_enough_to_fit_the_model_again_and_a_stored_key_does_not():
    fit = smf.wls("mpg ~ wt", CARS[3:], weights=1 / CARS["hp"][3:]).fit()
    sent = json.loads(json.dumps(report(fit, QUESTION)))
    recipe, key = sent["recipe"], Key(QUESTION, sent)
    again = rk.lm(sent["formula"], CARS.loc[recipe["rows"]], weights=recipe["weights"])
    assert sent["family"] == "gaussian" and grade(report(again, QUESTION), key).credit == 1
    assert "recipe" not in key.to_json()["expected"] and "recipe" in key.expected


def test_keys_of_the_first_release_still_work():
    trials = rk.glm("cbind(Menarche, Total - Menarche) ~ Age", rk.load("menarche"))
    mixed = rk.lmm("distance ~ age + (1 | Subject)", rk.load("Orthodont"))
    line = rk.lm("mpg ~ wt", CARS)
    for fit in line, trials, mixed:
        # As that release described a fit.
        old = {"form": "model", "cases": int(fit.nobs), "size": 2}
        if fit is mixed:
            old["loglik"] = fit.llf
        else:
            old["fitted"] = np.quantile(fit.fittedvalues, np.linspace(0, 1, 15)).tolist()
            old["weights"] = [1.0] * 5
        key = Key(QUESTION, old)
        assert grade(report(fit, QUESTION), key).status is Status.RIGHT
        assert grade(report(rk.lm("mpg ~ hp", CARS), QUESTION), key).status is Status.WRONG


def test_rates_weighted_by_exposure_are_counts_with_an_offset():
    data = rk.load("Mmmec")
    key = rk.glm("deaths ~ uvb + offset(log(expected))", data, "poisson")

    def rates(terms, weights):
        formula = f"I(deaths / expected) ~ {terms}"
        return smf.glm(formula, data, family=sm.families.Poisson(), var_weights=weights).fit()

    assert passes(rates("uvb", data["expected"]), key)
    assert "terms differ" in judge(rates("I(uvb ** 2)", data["expected"]), key).message
    for weights in None, 1 / data["expected"], 4 * data["expected"]:
        assert not passes(rates("uvb", weights), key)


def test_offset_family_and_link_are_told_apart():
    data, terms = rk.load("Mmmec"), "deaths ~ uvb"
    rates = terms + " + offset(log(expected))"
    key = rk.glm(rates, data, "poisson")
    assert passes(rk.glm(terms + " + offset(log(expected / 9))", data, "poisson"), key)
    assert passes(smf.poisson(terms, data, exposure=data["expected"]).fit(disp=0), key)
    assert "yours has none" in judge(rk.glm(terms, data, "poisson"), key).message
    assert "asked for has none" in judge(key, rk.glm(terms, data, "poisson")).message
    unlogged = rk.glm(terms + " + offset(expected / 100)", data, "poisson")
    assert "offset differs" in judge(unlogged, key).message
    for family in "quasipoisson", "negative_binomial":
        assert family in judge(rk.glm(rates, data, family), key).message
    key = rk.glm(terms, data, "negative_binomial")
    assert passes(smf.negativebinomial(terms, data).fit(disp=0, method="newton"), key)
    fixed = smf.glm(terms, data, family=sm.families.NegativeBinomial(alpha=0.2)).fit()
    assert "theta differs" in judge(fixed, key).message
    key = rk.glm("am ~ wt", CARS, link="probit")
    assert passes(smf.probit("am ~ wt", CARS).fit(disp=0), key)
    assert "link" in judge(rk.glm("am ~ wt", CARS, link="cloglog"), key).message
    key = rk.lm("mpg ~ hp + offset(-3 * wt)", CARS)
    assert "yours has none" in judge(rk.lm("mpg ~ hp", CARS), key).message
