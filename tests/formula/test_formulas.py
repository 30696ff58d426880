"""Formulas mean what they mean in R, on the data fitted and on new rows."""

import copy
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regkit as rk
from regkit.errors import RegkitError, RegkitWarning
from tests.needs import ROOT

pytestmark = pytest.mark.filterwarnings("error")
R = json.loads((ROOT / "tests/reference/formulas.json").read_text(encoding="utf-8"))


@pytest.fixture
def cars():
    return rk.load("mtcars").eval("manual = am == 1").eval("straight = vs == 1")


@pytest.mark.parametrize("term", R["arithmetic"])
def test_true_counts_as_one(cars, term):
    for held in (bool, "boolean", object):
        data = cars.astype({"manual": held, "straight": held})
        fit = rk.lm(f"mpg ~ {term}", data)
        assert fit.params.tolist() == approx(R["arithmetic"][term], rel=1e-9)
        assert fit.predict(data).tolist() == approx(fit.fittedvalues.tolist())


def test_true_counts_as_one_in_the_response_and_in_new_rows(cars):
    fit = rk.glm("cbind(manual + straight, 2 - manual - straight) ~ 1", cars)
    assert fit.fittedvalues.iloc[0] == approx((13 + 14) / 64)
    fit = rk.lm("mpg ~ I(manual + straight)", cars)
    intercept, slope = R["arithmetic"]["I(manual + straight)"]
    for yes in (True, 1):
        assert fit.predict({"manual": yes, "straight": yes}).item() == approx(intercept + 2 * slope)


@pytest.mark.parametrize("term", R["divided"])
def test_ns_and_cut_equal_r_and_keep_their_knots_for_new_rows(cars, term):
    fit, r = pickle.loads(pickle.dumps(rk.lm(f"mpg ~ {term}", cars))), R["divided"][term]
    assert fit.params.tolist() == approx(r["coef"], rel=1e-8)
    assert [fit.predict({"wt": x}).item() for x in r["at"]] == approx(r["predicted"], rel=1e-8)
    assert [name for names in fit.model.design.levels.values() for name in names] == r["levels"]


def test_a_constant_may_share_its_name_with_c_or_offset(cars):
    c, offset = 3, 1  # noqa: F841
    ours = rk.lm("log(mpg + offset) ~ I(hp - c) + ns(wt, knots=c(c, 4)) + offset(drat)", cars)
    plain = rk.lm("I(log(mpg + 1) - drat) ~ I(hp - 3) + ns(wt, knots=[3, 4])", cars)
    assert ours.params.tolist() == approx(plain.params.tolist())


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        ("ns(wt, knots=c(3, 9))", "strictly between 1.513 and 5.424"),
        ("ns(am, df=4)", "smaller df"),
        ("ns(wt, df=2.5)", "whole number"),
        ("cut(wt, c(2, 3, 6))", "no label for"),
        ("cut(wt, c(1, 3, 3, 6))", "must all differ"),
        ("cut(wt, 3, labels=c('a', 'b'))", "needs 3 labels"),
    ],
)
def test_bad_knots_and_breaks_are_explained(cars, term, cause):
    with pytest.raises(RegkitError, match=cause):
        rk.lm(f"mpg ~ {term}", cars)


@pytest.mark.parametrize("term", R["splines"])
def test_a_spline_goes_on_beyond_its_range(cars, term):
    fit = rk.lm(f"mpg ~ {term}", cars)
    assert fit.predict({"wt": R["at"][1:4]}).tolist() == approx(R["splines"][term][1:4])
    with pytest.warns(RegkitWarning, match="from 1.513 to 5.424"):
        assert fit.predict({"wt": R["at"]}).tolist() == approx(R["splines"][term])


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
@pytest.mark.parametrize(
    "term",
    [
        "I(x - x.mean())",
        "I(x / x.max())",
        "I(x + x.mean() / 1e7)",
        "np.minimum(x, x.quantile(0.9))",
        "I((x > x.median()) * x)",
        "x.cumsum()",
    ],
)
def test_a_term_that_uses_other_rows_predicts_nothing_in_any_unit(cars, term, unit):
    fit = rk.lm(f"mpg ~ {term}", cars.assign(x=cars.wt * unit))
    with pytest.raises(RegkitError, match="depends on the other rows"):
        fit.predict({"x": 3 * unit})


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
@pytest.mark.parametrize("term", ["scale(x)", "poly(x, 3)", "log(x)", "bs(x, df=5)", "I(x^2)"])
def test_other_terms_predict_the_same_in_any_unit(cars, term, unit):
    fit = rk.lm(f"mpg ~ {term}", cars.assign(x=cars.wt * unit))
    assert fit.predict({"x": cars.wt.iloc[0] * unit}).item() == approx(fit.fittedvalues.iloc[0])


@pytest.mark.parametrize("fitter", [rk.lm, lambda *given: rk.glm(*given, "poisson")])
def test_a_missing_value_predicts_nan(fitter):
    air = rk.load("airquality").set_axis([0, 1, 2] * 51)
    air["half"] = ["early", "late", "late", "", None, "early"] * 25 + ["late"] * 3
    fit = fitter("Temp ~ log(Ozone) + poly(Solar.R, 2) + half + factor(Month)", air)
    complete = (air.notna().all(axis=1) & (air.half != "")).to_numpy()
    for values in (
        fit.predict(air),
        rk.predict(fit, air)["fit"],
        fit.get_prediction(air).summary_frame()["mean"],
    ):
        assert values[complete].tolist() == approx(fit.fittedvalues.tolist())
        assert values[~complete].isna().all()
    assert fit.predict(air[~complete]).isna().all()
    assert fit.predict(air[:0]).empty


def test_a_missing_weight_gives_no_prediction_limits(cars):
    cars["w"] = cars.hp.where(cars.hp > 60)
    table = rk.predict(rk.lm("mpg ~ wt", cars, "w"), cars, "prediction", weights="w")
    assert table["lower"].isna().tolist() == cars.w.isna().tolist()


@pytest.mark.parametrize("again", [copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))])
def test_fits_can_be_copied_whatever_the_formula_borrows(cars, again):
    df = (row for row in ())  # noqa: F841  The formula's df= must not pick this up.
    for fit in (
        rk.lm("mpg ~ bs(wt, df=4) + I(math.pi * hp) + pd.cut(qsec, [0, 18, 30])", cars, "carb"),
        rk.glm("vs ~ I(mpg / math.e) + C(am, Sum)", cars),
    ):
        fit.summary()
        assert again(fit).predict(cars).tolist() == approx(fit.fittedvalues.tolist())
        pd.testing.assert_frame_equal(rk.coefficients(again(fit)), rk.coefficients(fit))
    assert rk.lm("mpg ~ I(math.pi * wt)", cars).params.iloc[1] == approx(-5.344472 / math.pi)


@pytest.mark.parametrize("levels", [["cyl"], ["cyl", "wt"]])
def test_a_column_may_also_be_an_index_level(cars, levels):
    indexed = cars.set_index(levels, drop=False)
    for table in (rk.coefficients, rk.anova, rk.influence, rk.predict, rk.lack_of_fit):
        ours, plain = (table(rk.lm("mpg ~ cyl + am", d, d.wt)) for d in (indexed, cars))
        np.testing.assert_allclose(ours, plain)
    ours, plain = (rk.glm("am ~ wt + factor(cyl)", d) for d in (indexed, cars))
    assert ours.predict(indexed).tolist() == approx(plain.fittedvalues.tolist())
    assert ours.get_margeff().margeff == approx(plain.get_margeff().margeff)


class Foreign:
    """Like a table of polars or pyarrow."""

    def __init__(self, table):
        self.table = table

    def to_pandas(self):
        if self.table is None:
            raise ModuleNotFoundError("pyarrow")
        return self.table


def test_another_librarys_table(cars):
    fit = rk.lm("mpg ~ wt", Foreign(cars))
    assert fit.params["wt"] == approx(-5.344472)
    assert fit.predict(Foreign(cars)).tolist() == approx(fit.fittedvalues.tolist())
    with pytest.raises(RegkitError, match="pip install pyarrow"):
        rk.lm("mpg ~ wt", Foreign(None))


def test_a_small_difference_of_large_columns_is_aliased(cars):
    times = cars.assign(start=1.7e9 + 86400 * cars.disp.round(), seconds=cars.hp)
    times["end"] = times.start + times.seconds
    with pytest.warns(RegkitWarning, match="Aliased.*seconds"):
        fit = rk.lm("mpg ~ start + end + seconds", times)
    assert fit.ssr == approx(rk.lm("mpg ~ start + seconds", times).ssr, rel=1e-5)
    assert fit.predict(times).tolist() == approx(fit.fittedvalues.tolist())
    with pytest.raises(RegkitError, match="says nothing"):
        fit.predict(times.assign(seconds=times.seconds + 1))
