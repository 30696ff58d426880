"""Fits made by statsmodels are accepted, and ours behave as statsmodels' do."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx

import regkit as rk
from regkit.errors import RegkitWarning
from regkit.models.fit import as_fit

TABLES = [
    rk.coefficients,
    rk.influence,
    rk.anova,
    rk.vif,
    rk.predict,
    rk.model_table,
    rk.log_effects,
]
LINEAR = "np.log(prestige) ~ education + np.log(income) + type"
BINARY = "high ~ education + women"


@pytest.fixture
def data():
    return rk.load("Prestige").eval("high = (prestige > 50) * 1")


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    import statsmodels.formula

    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)


@pytest.mark.parametrize(
    "pair",
    [
        lambda d: (smf.ols(LINEAR, d).fit(), rk.lm(LINEAR, d)),
        lambda d: (smf.glm(LINEAR, d).fit(), rk.lm(LINEAR, d)),
        lambda d: (smf.wls(LINEAR, d, weights=d.women).fit(), rk.lm(LINEAR, d, "women")),
        lambda d: (smf.logit(BINARY, d).fit(disp=0), rk.glm(BINARY, d)),
        lambda d: (smf.glm(BINARY, d, family=sm.families.Binomial()).fit(), rk.glm(BINARY, d)),
    ],
)
def test_every_table_accepts_a_statsmodels_fit(data, engine, pair):
    theirs, ours = pair(data)
    for table in TABLES:
        pd.testing.assert_frame_equal(table(theirs), table(ours))
    pd.testing.assert_frame_equal(rk.predict(theirs, data[:3]), rk.predict(ours, data[:3]))


def test_a_statsmodels_fit_keeps_its_sandwich_errors(data):
    fit = smf.ols("prestige ~ income", data).fit(cov_type="HC3")
    assert rk.coefficients(fit)["se"].tolist() == approx(fit.bse.tolist())


def test_a_statsmodels_fit_names_an_unseen_level(data, engine):
    with pytest.raises(rk.RegkitError, match="clergy"):
        rk.predict(smf.ols("prestige ~ type", data).fit(), {"type": "clergy"})


def test_statsmodels_own_tools_work_on_our_fit(data):
    ours, theirs = (
        rk.lm("prestige ~ income + women", data),
        smf.ols("prestige ~ income + women", data).fit(),
    )
    for measure in (
        lambda fit: fit.get_influence().cooks_distance[0],
        lambda fit: fit.t_test("income = women").pvalue,
        lambda fit: fit.get_robustcov_results("HC2").bse,
        lambda fit: sm.stats.anova_lm(rk.lm("prestige ~ income", data), fit)["F"],
        lambda fit: fit.summary2().tables[1],
        lambda fit: fit.condition_number,
    ):
        np.testing.assert_allclose(measure(ours), measure(theirs))


def test_fits_survive_pickling_and_later_edits_to_the_data(data):
    for fit in (rk.lm("prestige ~ poly(income, 2) + type", data), rk.glm(BINARY, data)):
        new = data[:3].copy()
        before = rk.predict(fit, new), rk.influence(fit)
        edited = data.copy()
        data.loc[:, ["income", "women", "prestige"]] = 1
        again = pickle.loads(pickle.dumps(fit))
        pd.testing.assert_frame_equal(rk.predict(again, new), before[0])
        pd.testing.assert_frame_equal(rk.influence(again), before[1])
        data = edited


def test_a_formula_sees_the_callers_constants_and_functions(data):
    power = 0.5

    def halve(x):
        return x / 2

    slope = rk.lm("prestige ~ sqrt(income)", data).params.iloc[1]
    assert rk.lm("prestige ~ halve(income^power)", data).params.iloc[1] == approx(slope / power)


def test_a_series_of_weights_is_matched_by_label(data):
    fit = rk.lm("prestige ~ women", data, weights=data.income[::-1])
    assert fit.params.tolist() == approx(rk.lm("prestige ~ women", data, "income").params.tolist())


@pytest.mark.parametrize("fitted", [int, float, str])
@pytest.mark.parametrize("asked", [6, 6.0, "6"])
def test_a_level_that_looks_like_a_number_stays_a_level(fitted, asked):
    cars = rk.load("mtcars").query("cyl < 8")
    fit = rk.lm("mpg ~ cyl", cars.astype({"cyl": fitted}).astype({"cyl": "category"}))
    assert fit.predict({"cyl": asked}).item() == approx(cars.mpg[cars.cyl == 6].mean())
    with pytest.raises(rk.RegkitError, match="no level 8"):
        fit.predict({"cyl": 8})


@pytest.mark.parametrize("asked", [True, 1])
def test_a_boolean_predictor_takes_true_or_one(asked):
    fit = rk.lm("y ~ x", {"x": [False, False, True, True], "y": [1, 2, 5, 7]})
    assert fit.predict({"x": asked}).item() == approx(6)


def test_a_series_is_a_row_or_the_only_predictor(data):
    fit = rk.lm("prestige ~ income", data)
    assert fit.predict(data.income).tolist() == approx(fit.fittedvalues.tolist())
    assert fit.predict(data.iloc[3]).item() == approx(fit.fittedvalues.iloc[3])


def test_na_written_among_numbers_is_missing():
    fit = rk.lm("y ~ x", {"x": ["1", " 2 ", "NA", "3", ""], "y": [2, 4, 0, 6, 0]})
    assert (fit.nobs, fit.params["x"]) == (3, approx(2))


EDITS = {
    "rows dropped": lambda d: d.drop(d.index[:5], inplace=True),
    "missing dropped": lambda d: d.dropna(inplace=True),
    "sorted": lambda d: d.sort_values("women", inplace=True),
    "renumbered": lambda d: d.sort_values("women", inplace=True, ignore_index=True),
    "column dropped": lambda d: d.pop("income"),
    "rescaled": lambda d: d.update(d[["education"]] * 2),
    "response changed": lambda d: d.update(d[["prestige"]] + 1),
}


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize("edit", EDITS)
def test_a_statsmodels_fit_outlives_edits_to_its_frame(data, engine, edit):
    theirs, ours = smf.ols(LINEAR, data).fit(), rk.lm(LINEAR, data)
    EDITS[edit](data)
    for table in TABLES:
        pd.testing.assert_frame_equal(table(theirs), table(ours))
    kept = as_fit(theirs).design.data
    for column in kept.columns.intersection(["education", "income", "prestige"]):
        assert kept[column].tolist() == as_fit(ours).design.data[column].tolist()


def test_a_statsmodels_fit_predicts_by_our_rules(data, engine):
    theirs = smf.ols(LINEAR, data).fit()
    pd.testing.assert_frame_equal(rk.predict(theirs, data), rk.predict(rk.lm(LINEAR, data), data))
    assert rk.predict(theirs, data)["fit"].isna().tolist() == data["type"].isna().tolist()
    copied = pickle.loads(pickle.dumps(theirs))
    pd.testing.assert_frame_equal(rk.predict(copied, data), rk.predict(theirs, data))
    with pytest.raises(rk.RegkitError, match="depends on the other rows"):
        rk.predict(smf.ols("prestige ~ I(women - women.mean())", data).fit(), {"women": 3})


def test_a_statsmodels_fit_has_its_terms_as_written(data, engine):
    data = data.rename(columns={"education": "years taught"})
    formula = "prestige ~ Q('years taught') + I(women**2) + C(type, Treatment('wc')) * income"
    design = as_fit(smf.ols(formula, data).fit()).design
    uses = [["years taught"], ["women"], ["type"], ["income"], ["type", "income"]]
    assert [design.variables_in(term) for term in design.terms] == uses


@pytest.mark.parametrize("test", ["compare_f_test", "compare_lr_test"])
def test_statsmodels_comparisons_need_nested_fits(data, test):
    large = rk.lm("prestige ~ income + type", data)
    for small in ("prestige ~ income", "log(prestige) ~ type", "prestige ~ women + type"):
        with pytest.raises(rk.RegkitError, match="special case"):
            getattr(large, test)(rk.lm(small, data))
    small = rk.lm("prestige ~ type", data)
    assert large.compare_f_test(small)[0] == approx(large.tvalues["income"] ** 2)


def test_statsmodels_influence_has_our_numbers():
    fit = rk.lm("mpg ~ wt + factor(carb)", rk.load("mtcars"))
    with pytest.warns(RegkitWarning, match="Leverage is 1"):
        ours = rk.influence(fit)
    with np.errstate(all="ignore"):
        theirs = fit.get_influence().summary_frame()
    np.testing.assert_allclose(
        theirs[["standard_resid", "student_resid", "cooks_d", "dffits"]],
        ours[["standardized", "studentized", "cooks", "dffits"]],
    )


def test_hc3_keeps_its_digits_in_a_cubic_in_calendar_year():
    raw, centered = (
        rk.lm(f"fconvict ~ {terms}", rk.load("Hartnagel")).model.fit(cov_type="HC3")
        for terms in ("year + I(year^2) + I(year^3)", "poly(year, 3)")
    )
    assert raw.tvalues.iloc[3] == approx(centered.tvalues.iloc[3])
    errors = [fit.get_prediction({"year": 1950}).se_mean for fit in (raw, centered)]
    assert errors[0] == approx(errors[1])


def test_predictions_with_clusters_use_their_degrees_of_freedom():
    cars = rk.load("mtcars")
    fit = rk.lm("mpg ~ wt", cars).get_robustcov_results("cluster", groups=cars.carb)
    assert fit.get_prediction({"wt": 0}).conf_int()[0] == approx(fit.conf_int()[0])


def test_weights_reach_predictions_of_the_rows_fitted(data):
    fit = rk.lm("prestige ~ income", data)
    limits = fit.get_prediction(weights=4).conf_int(obs=True)
    assert limits == approx(rk.predict(fit, None, "prediction", weights=4).to_numpy()[:, 1:])
