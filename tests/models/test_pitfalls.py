"""Inputs on which the usual Python route goes wrong. The expected numbers are R's."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regkit as rk
from regkit import SeparationError
from regkit.errors import RegkitError, RegkitWarning

pytestmark = pytest.mark.filterwarnings("error")
CARS_SLOPE = 3.932409


@pytest.fixture
def cars():
    return rk.load("cars")


def test_sequential_anova_keeps_formula_order():
    table = rk.anova(rk.lm("prestige ~ education + income + type", rk.load("Prestige")))
    assert list(table.index) == ["education", "income", "type", "Residuals"]
    assert table.loc["type", "ss"] == approx(591.2, abs=0.05)


def test_weights_reach_anova_and_influence(cars):
    fit = rk.lm("dist ~ speed", cars, weights=1 / cars.speed**2)
    assert rk.anova(fit).loc["speed", "ss"] == approx(133.8, abs=0.05)
    assert rk.influence(fit)["cooks"].max() == approx(0.944, abs=5e-4)


def test_weighted_prediction_needs_the_new_weights(cars):
    fit = rk.lm("dist ~ speed", cars, weights=1 / cars.speed**2)
    new = pd.DataFrame({"speed": [10, 20]})  # As many rows as coefficients.
    with pytest.raises(RegkitError, match="new cases' weights"):
        rk.predict(fit, new, "prediction")
    assert fit.get_prediction(new).summary_frame()["obs_ci_lower"].isna().all()
    limits = rk.predict(fit, new, "prediction", weights=1 / new.speed**2)
    frame = fit.get_prediction(new, weights=1 / new.speed**2).summary_frame()
    assert frame["obs_ci_upper"].tolist() == approx(limits["upper"].tolist())


def test_zero_weights_are_not_counted(cars):
    fit = rk.lm("dist ~ speed", cars, weights=[0] * 5 + [1] * 45)
    assert (fit.df_resid, len(rk.influence(fit))) == (43, 45)
    assert fit.bse.tolist() == approx(rk.lm("dist ~ speed", cars[5:]).bse.tolist())


def test_fits_to_different_rows_are_not_compared():
    air = rk.load("airquality")
    with pytest.raises(RegkitError, match="116 and 111.*rows 5, 10, 95, 96, 97"):
        rk.anova(rk.lm("Ozone ~ Wind", air), rk.lm("Ozone ~ Wind + Solar.R", air))


@pytest.mark.parametrize(
    ("term", "values"),
    [
        ("I(x^2)", lambda x: x**2),
        ("I(x**5)", lambda x: x**5),
        ("I(2*x^(1/3) + 1)", lambda x: 2 * x ** (1 / 3) + 1),
        ("I(x^-1)", lambda x: 1 / x),
    ],
)
def test_powers_of_integers(term, values):
    x = np.array([611, 4075, 12351, 25879])
    assert rk.lm(f"y ~ {term}", {"x": x, "y": [1, 3, 2, 5]}).model.exog[:, 1] == approx(
        values(x.astype(float))
    )


@pytest.mark.parametrize("square", ["speed^2", "speed**2", "(speed ^ 2)"])
def test_a_bare_power_is_refused(cars, square):
    with pytest.raises(RegkitError, match=r"Write I\(speed\^2\)"):
        rk.lm(f"dist ~ speed + {square}", cars)


def test_a_power_of_a_sum_means_interactions():
    fit = rk.lm("mpg ~ (wt + hp)^2", rk.load("mtcars"))
    assert list(fit.params.index) == ["Intercept", "wt", "hp", "wt:hp"]


@pytest.mark.parametrize(
    ("column", "written"),
    [
        ("Solar.R", "Solar.R"),
        ("top speed", "`top speed`"),
        ("top speed", "top speed"),
        ("speed (m/h)", "Q('speed (m/h)')"),
        ("C", "C"),
        ("yield", "yield"),
        ("log", "log"),
        ("größe", "größe"),
    ],
)
def test_awkward_column_names(cars, column, written):
    data = cars.rename(columns={"speed": column})
    assert rk.lm(f"dist ~ {written}", data).params[column] == approx(CARS_SLOPE)
    slope = np.polyfit(np.log(cars.speed), cars.dist, 1)[0]
    assert rk.lm(f"dist ~ log({written})", data).params.iloc[1] == approx(slope)
    assert len(rk.lm(f"dist ~ C({written})", data).params) == 19
    assert len(rk.lm(f"dist ~ factor({written})", data).params) == 19


@pytest.mark.parametrize("dtype", [str, object, "string", "Int64", "float32", "uint8"])
def test_numbers_however_held(cars, dtype):
    fit = rk.lm("dist ~ speed", cars.astype(dtype))
    assert fit.params["speed"] == approx(CARS_SLOPE)
    assert fit.predict(cars.astype(dtype)).tolist() == approx(fit.fittedvalues.tolist())


def test_nullable_strings_and_unused_levels():
    data = rk.load("Prestige")
    expected = rk.lm("prestige ~ type", data).params.to_dict()
    assert list(expected) == ["Intercept", "type[T.prof]", "type[T.wc]"]
    unused = data["type"].cat.set_categories(["none", "bc", "prof", "wc"])
    for held in (data["type"].astype("string"), data["type"].astype(object), unused):
        assert rk.lm("prestige ~ type", data.assign(type=held)).params.to_dict() == approx(expected)


def test_an_unseen_level_is_named():
    fit = rk.lm("prestige ~ type", rk.load("Prestige"))
    for predict in (fit.predict, fit.get_prediction, lambda new: rk.predict(fit, new)):
        with pytest.raises(RegkitError, match="no level 'clergy' of type"):
            predict(pd.DataFrame({"type": ["clergy"]}))


def test_rows_are_dropped_before_centering_whatever_the_index():
    air = rk.load("airquality").set_axis([0, 1, 2] * 51)
    fit = rk.lm("Temp ~ center(Ozone)", air)
    assert fit.params["Intercept"] == approx(air.Temp[air.Ozone.notna().to_numpy()].mean())
    assert rk.model_table(fit)[["n", "dropped"]].iloc[0].tolist() == [116, 37]
    assert "zero weight: 37" in str(fit.summary())
    assert len(rk.influence(fit)) == 116


@pytest.mark.parametrize("value", [0, -3])
@pytest.mark.parametrize("formula", ["log(dist) ~ speed", "speed ~ np.log(dist)"])
def test_logs_need_positive_values(cars, formula, value):
    cars.loc[[7, 9], "dist"] = value
    with pytest.raises(RegkitError, match=f"rows 7, 9, where dist is {value}"):
        rk.lm(formula, cars)


def test_cubic_in_calendar_year():
    fit = rk.lm("fconvict ~ year + I(year^2) + I(year^3)", rk.load("Hartnagel"))
    centered = rk.lm("fconvict ~ poly(year, 3)", rk.load("Hartnagel"))
    assert (fit.ssr, fit.df_resid) == (approx(11588, abs=0.5), 34)
    ours = fit.get_prediction({"year": 1950}).se_mean
    assert ours == approx(centered.get_prediction({"year": 1950}).se_mean, rel=1e-7)


def test_a_combination_of_columns_is_aliased(cars):
    cars["kmh"] = cars.speed * 1.609
    with pytest.warns(RegkitWarning, match="Aliased.*kmh"):
        fit = rk.lm("dist ~ speed + kmh + I(speed^2)", cars)
    table = rk.coefficients(fit)
    assert table.loc["kmh"].isna().all()
    assert (table.loc["speed", "estimate"], fit.df_resid) == (approx(0.91329, abs=1e-5), 47)
    assert rk.anova(fit)["df"].tolist() == [1, 0, 1, 47]
    assert rk.anova(fit, kind="partial")["df"].tolist() == [0, 0, 1, 47]
    assert "kmh" in str(fit.summary())
    with pytest.raises(RegkitError, match="kmh"):
        rk.vif(fit)


def test_an_empty_cell_is_aliased_and_cannot_be_predicted():
    with pytest.warns(RegkitWarning, match=r"factor\(cyl\)\[T.8\]:factor\(gear\)\[T.4\]"):
        fit = rk.lm("mpg ~ factor(cyl) * factor(gear)", rk.load("mtcars"))
    assert rk.anova(fit)["df"].tolist() == [2, 2, 3, 24]
    assert fit.predict({"cyl": 8, "gear": 5}).item() == approx(15.4)
    with pytest.raises(RegkitError, match="says nothing about row 0"):
        rk.predict(fit, {"cyl": 8, "gear": 4})


def test_leverage_one_gives_nan_and_the_reason():
    fit = rk.lm("y4 ~ x4", rk.load("anscombe"))
    with pytest.warns(RegkitWarning, match="Leverage is 1 in row 7"):
        table = rk.influence(fit, dfbetas=True, covratio=True)
    assert table.loc[7, "standardized":].isna().all()
    assert table.drop(7).notna().all(axis=None)
    with pytest.raises(RegkitError, match="HC3 is undefined.*row 7"):
        rk.coefficients(fit, errors="HC3")


def test_r2_without_an_intercept_is_taken_about_zero():
    data = rk.load("Duncan")
    fit = rk.lm("prestige ~ type - 1", data)
    assert fit.rsquared == approx(1 - fit.ssr / (data.prestige**2).sum())
    assert rk.model_table(fit)["r2"].item() == approx(fit.rsquared)


def test_aic_counts_sigma_everywhere(cars):
    fit = rk.lm("dist ~ speed", cars)
    subsets = rk.best_subsets("dist ~ speed", cars)
    everywhere = [fit.aic, rk.model_table(fit)["aic"].item(), subsets["aic"].item()]
    assert everywhere == approx([419.1569] * 3, abs=1e-4)


@pytest.mark.parametrize(
    ("recode", "event"),
    [
        (lambda lfp: lfp.astype(str), "'yes'"),
        (lambda lfp: lfp.cat.reorder_categories(["yes", "no"]), "'yes'"),
        (lambda lfp: lfp == "yes", "True"),
        (lambda lfp: (lfp == "yes").astype("boolean"), "True"),
        (lambda lfp: np.where(lfp == "yes", "works", "stays"), "'works'"),
    ],
)
def test_logistic_models_yes_and_says_so(recode, event):
    data = rk.load("Mroz")
    fit = rk.glm("lfp ~ k5", data.assign(lfp=recode(data.lfp)))
    assert fit.params["k5"] < 0
    assert f"probability that lfp is {event}" in str(fit.summary())


def test_proportion_with_weights():
    data = rk.load("menarche").eval("share = Menarche / Total")
    counts = rk.glm("cbind(Menarche, Total - Menarche) ~ Age", data)
    for fit in (rk.glm("share ~ Age", data, weights="Total"), counts):
        assert fit.aic == approx(114.8, abs=0.05)
        assert fit.resid_response.tolist() == approx((data.share - fit.fittedvalues).tolist())
    with pytest.raises(RegkitError, match="trials as weights"):
        rk.glm("share ~ Age", data)


def test_separation_is_reported():
    cars = rk.load("mtcars")
    with pytest.raises(SeparationError, match=r"Quasi-complete.*by factor\(gear\),"):
        rk.glm("am ~ factor(gear)", cars)
    with pytest.raises(SeparationError, match="Complete.*by wt,"):
        rk.glm("I(wt > 3) ~ wt", cars)


def test_logistic_intervals_are_profiled():
    limits = rk.coefficients(rk.glm("am ~ wt", rk.load("mtcars"))).loc["wt", ["lower", "upper"]]
    assert limits.tolist() == approx([-7.70, -1.83], abs=0.005)


def test_influence_needs_no_square_matrix():
    x, noise = np.random.default_rng(0).normal(size=(2, 200_000))  # n by n would be 320 GB.
    table = rk.influence(rk.lm("y ~ x", {"x": x, "y": x + noise}), dfbetas=True, covratio=True)
    assert table["leverage"].sum() == approx(2)
