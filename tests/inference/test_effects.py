"""Effects on log scales equal what the model itself predicts for the stated change."""

from math import expm1

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import regkit as rk

BASE = {"income": 5000, "education": 10, "type": "bc"}
CHANGES = [{"income": 5500}, {"education": 11}, {"type": "prof"}, {"type": "wc"}]


def predictions(fit):
    return fit.predict(BASE).item(), [fit.predict(BASE | change).item() for change in CHANGES]


@pytest.mark.parametrize(("log", "base"), [("log", 2.718281828459045), ("log2", 2), ("log10", 10)])
def test_logged_response(log, base):
    fit = rk.lm(f"{log}(prestige) ~ log2(income) + education + type", rk.load("Prestige"))
    before, after = predictions(fit)
    table = rk.log_effects(fit, percent=10)
    assert table["ratio"].tolist() == approx([base ** (value - before) for value in after])
    assert table["effect"].tolist() == approx((100 * (table["ratio"] - 1)).tolist())
    limits = rk.coefficients(fit).loc["education", ["lower", "upper"]]
    assert table.loc["education", ["lower", "upper"]].tolist() == approx(
        (100 * (base**limits - 1)).tolist()
    )


def test_logged_predictor_alone():
    fit = rk.lm("prestige ~ log(income) + education + type", rk.load("Prestige"))
    before, after = predictions(fit)
    effects = rk.log_effects(fit, percent=10)["effect"]
    assert effects.tolist() == approx([value - before for value in after])


def test_odds_ratio_of_a_two_by_two_table():
    fit = rk.glm("cbind(died, lived) ~ dose", {"dose": [0, 1], "died": [2, 9], "lived": [8, 3]})
    assert rk.log_effects(fit).loc["dose", "ratio"] == approx((9 / 3) / (2 / 8))


def test_a_predictor_in_several_terms_has_no_single_effect():
    fit = rk.lm("log(prestige) ~ income + I(income^2) + women", rk.load("Prestige"))
    assert rk.log_effects(fit)["effect"].isna().tolist() == [True, True, False]


def test_a_base_given_as_an_argument():
    data = rk.load("Prestige")
    named = rk.log_effects(rk.lm("log(prestige) ~ log(income) + women", data))
    given = rk.log_effects(rk.lm("log(prestige, 3) ~ log(income, base=2) + women", data))
    assert given["effect"].tolist() == approx(named["effect"].tolist())


def test_a_fit_with_correlated_errors():
    fit = rk.gls("log(level) ~ year", rk.load("LakeHuron"))
    earlier, later = fit.predict({"year": [1900, 1901]})
    assert rk.log_effects(fit).loc["year", "effect"] == approx(100 * expm1(later - earlier))


@pytest.mark.parametrize("term", ['relevel(g, "b")', 'C(g, Treatment("b"))', "I(g == 'b')"])
def test_a_label_is_not_taken_for_a_column(term):
    data = {"b": [0, 1, 0, 1], "g": list("aabb"), "y": [1, 2, 3, 6]}
    table = rk.log_effects(rk.lm(f"log(y) ~ b + {term}", data))
    assert table["ratio"].tolist() == approx([2, 3 if term.startswith("I") else 1 / 3])


@pytest.mark.parametrize("fitter", [rk.lm, lambda *given: smf.ols(*given).fit()])
def test_logs_are_found_however_they_are_written(fitter):
    data = {"log": [0, 1, 0, 1], "x": np.repeat([1, 4], 2), "y": [1, 2, 3, 6]}
    fit = fitter("I(np.log2(y)) ~ log + np.log(np.maximum(np.abs(x), 1))", pd.DataFrame(data))
    assert rk.log_effects(fit, percent=300)["ratio"].tolist() == approx([2, 3])


def test_a_product_has_no_single_effect():
    fit = rk.lm("log(mpg) ~ wt:hp + qsec", rk.load("mtcars"))
    assert rk.log_effects(fit)["effect"].isna().tolist() == [False, True]
