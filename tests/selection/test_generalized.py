"""Selection, validation and resampling with a family. tests/reference/logistic.R has R's side."""

import json
import pickle
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import regkit as rk
from tests.needs import ROOT

CASES = json.loads((ROOT / "tests/reference/logistic.json").read_text(encoding="utf-8"))["models"]
MROZ = rk.load("Mroz")


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[case["data"] for case in cases])


def arguments(case):
    return {key: case.get(key) for key in ("formula", "family", "link")} | {
        "data": rk.load(case["data"])
    }


def plain(terms):
    return {term.replace(" ** ", "^") for term in terms}


def folds_of(given):
    return np.arange(len(given["data"])) % 5


@each(CASES)
def test_stepwise_equals_r(case):
    both = rk.stepwise(**arguments(case))
    forward = rk.stepwise(rk.glm(**arguments(case)), direction="forward", criterion="bic")
    for result, wanted in (both, case["both"]), (forward, case["forward"]):
        assert plain(result.terms) == set(wanted["terms"])
        for table in result.steps, rk.model_table(result.fit):
            assert table[["aic", "bic"]].iloc[-1].tolist() == pytest.approx(
                [wanted["aic"], wanted["bic"]]
            )
    drops = both.options(0).query("action == 'drop'")
    found = {plain([term]).pop(): p for term, p in zip(drops["term"], drops["p"], strict=True)}
    assert found == pytest.approx(case["drop_p"], rel=1e-5)


@each(CASES)
def test_best_subsets_equal_a_search_of_all_in_r(case):
    table = rk.best_subsets(**arguments(case))
    assert table["aic"].rename(str).to_dict() == pytest.approx(case["subsets"])


@each(CASES)
def test_cross_validation_equals_refitting_in_r(case):
    given = arguments(case)
    result = rk.cross_validate(**given, folds=folds_of(given))
    assert [result.mse, result.deviance] == pytest.approx(case["cv"], rel=1e-5)


@each(CASES)
def test_the_bootstrap_equals_refitting_in_r(case):
    fit = rk.glm(**arguments(case))
    r, j = np.ogrid[1:41, 1 : int(fit.nobs) + 1]
    result = rk.bootstrap(fit, (7919 * r + 31 * j * j + 17 * r * j) % 10007 % j.size, level=0.6)
    assert result.se.tolist() == pytest.approx(case["bootstrap_se"], rel=1e-5)
    assert result.interval().iloc[1].tolist() == pytest.approx(case["bca"], rel=1e-4)


@each([case for case in CASES if "roc" in case])
def test_roc_and_calibration_equal_r(case):
    given = arguments(case)
    fit = rk.glm(**given)
    for found in rk.roc(fit), rk.roc(fit, given["data"][::-1]):
        assert [found.auc, found.se, *found.at(0.4).iloc[0]] == pytest.approx(case["roc"])
    held_out = pickle.loads(pickle.dumps(rk.cross_validate(fit, folds=folds_of(given))))
    assert rk.roc(held_out).auc == pytest.approx(case["held_out_auc"])
    np.testing.assert_allclose(rk.calibration(fit, bins=5), case["calibration"], rtol=1e-5)


@pytest.mark.filterwarnings("ignore:Aliased")
@pytest.mark.parametrize("seed", range(3))
def test_bounding_misses_no_subset_even_with_an_aliased_column(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(80, 4)), columns=list("abcd")).eval("e = a + b")
    data = data.assign(g=rng.choice(list("uvw"), 80), y=rng.poisson(np.exp(data["a"] / 3)))
    table = rk.best_subsets("y ~ .", data, family="poisson", size="terms", force="c")
    for size, deviance in table["deviance"].items():
        formulas = (" + ".join(["y ~ c", *own]) for own in combinations("abdeg", size - 1))
        assert deviance == pytest.approx(min(rk.glm(f, data, "poisson").deviance for f in formulas))
    assert table.index.tolist() == [1, 2, 3, 4, 5, 6]


def test_statsmodels_own_fits_are_taken_and_keep_their_errors():
    data = MROZ.assign(y=(MROZ["lfp"] == "yes") * 1)
    ours = rk.glm("y ~ k5 + k618 + age", data)
    arrays = sm.Logit(data["y"], sm.add_constant(data[["k5", "k618", "age"]])).fit(disp=0)
    robust = smf.logit("y ~ k5 + k618 + age", data).fit(disp=0, cov_type="HC0")
    for fit in arrays, robust:
        assert rk.stepwise(fit).terms == rk.stepwise(ours).terms
        assert rk.cross_validate(fit).deviance == pytest.approx(rk.cross_validate(ours).deviance)
        np.testing.assert_allclose(rk.bootstrap(fit, 20).se, rk.bootstrap(ours, 20).se)
    assert rk.roc(robust, data).auc == pytest.approx(rk.roc(arrays).auc)
    assert rk.stepwise(robust).fit.cov_type == "HC0"


def test_separated_resamples_count_as_infinite_and_are_not_dropped():
    # A resample misses the only failure at x = 1 with chance (39/40)^40, about 36%.
    data = {"x": [0] * 20 + [1] * 20, "y": [0, 1] * 10 + [0] + [1] * 19}
    with pytest.warns(rk.RegkitWarning, match="separation"):
        result = rk.bootstrap(rk.glm("y ~ x", data), 100, interval="percentile")
    assert 0.22 < np.isposinf(result.draws["x"]).mean() < 0.5
    assert result.table.loc["x", "upper"] == np.inf
    assert np.isfinite(result.table.drop(columns="upper")).all(axis=None)


def test_a_search_of_counts_may_start_from_the_saturated_model():
    table = {"a": list("uuvv"), "b": list("xyxy"), "n": [10, 20, 30, 60]}  # Exactly independent.
    assert rk.stepwise("n ~ a * b", table, family="poisson").terms == ["a", "b"]
    assert rk.best_subsets("n ~ a * b", table, family="poisson").index.tolist() == [1, 2, 3]


def test_the_plots_draw_the_tables():
    fit = rk.glm("lfp ~ k5 + age", MROZ)
    ax = rk.plots.roc(rk.glm("lfp ~ 1", MROZ), name="$_none$")
    x, y = rk.plots.roc(fit, ax=ax).lines[-1].get_data()
    assert np.trapezoid(y, x) == pytest.approx(rk.roc(fit).auc)
    assert ax.get_legend().get_texts()[0].get_text().startswith("AUC 0.500")
    ax.figure.canvas.draw()
    drawn = rk.plots.calibration(fit).lines[-1].get_xydata()
    np.testing.assert_allclose(drawn, rk.calibration(fit)[["predicted", "observed"]])
    assert rk.plots.criteria(rk.best_subsets(fit))[0].get_ylabel() == "AIC"
    plt.close("all")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda fit: rk.stepwise("k5 ~ age", MROZ, family="quasipoisson"), "no AIC"),
        (lambda fit: rk.stepwise(fit, family="poisson"), "give a formula"),
        (lambda fit: rk.cross_validate("age ~ k5", MROZ, family="binomial"), "must be 0 or 1"),
        (lambda fit: rk.bootstrap(fit, method="residuals"), "method='cases'"),
        (lambda fit: rk.roc(rk.lm("age ~ k5", MROZ)), "binomial model"),
        (lambda fit: rk.calibration(rk.cross_validate("age ~ k5", MROZ)), "binomial model"),
        (lambda fit: rk.roc(fit, MROZ.drop(columns="lfp")), "lfp"),
        (lambda fit: rk.roc(fit, MROZ.assign(lfp=MROZ["lfp"].str[0])), "as it was when fitted"),
        (
            lambda fit: rk.cross_validate(
                "y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}, "loo", family="binomial"
            ),
            "separated",
        ),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(rk.RegkitError, match=cause):
        call(rk.glm("lfp ~ k5 + age", MROZ))
