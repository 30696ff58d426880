"""Bad input gets an error that names the cause; degenerate fits get NaN, not noise."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import regkit as rk
from regkit.errors import RegkitError, RegkitWarning

pytestmark = pytest.mark.filterwarnings("error")
DATA = pd.DataFrame(
    {
        "y": [2.0, 4, 3, 7, 6, 9, 8, 12, 10, 15, 13, 16],
        "x": np.arange(1, 13),
        "z": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8],
        "group": list("abc") * 4,
        "won": [0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1, 1],
        "same": "a",
        "empty": np.nan,
        "day": pd.date_range("2020-01-01", periods=12),
        "typed": [*map(str, range(11)), "1,5"],
    }
)


def line(formula="y ~ x", weights=None):
    return rk.lm(formula, DATA, weights)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ Group", "no column 'Group'. Did you mean 'group'"),
        ("why ~ x", "no column 'why'"),
        ("y ~ log(xx)", "uses 'xx'"),
        ("y ~ lg(x)", "uses 'lg'"),
        ("y = x", "response ~ predictors"),
        ("~ x", "response ~ predictors"),
        ("y ~ x +", "cannot be read"),
        ("y ~ log(x", "cannot be read"),
        ("y ~ x z", "cannot be read"),
        ("y ~ x + (1 | group)", "rk.lmm"),
        ("y ~ 2*x", "cannot be read|inside I"),
        ("y ~ 1/x", "cannot be read|inside I"),
        ("y ~ x/2", "cannot be read|inside I"),
        ("y ~ log(x)^2", r"I\(log\(x\)\^2\)"),
        ("y ~ log(sqrt(x))^2", r"I\(log\(sqrt\(x\)\)\^2\)"),
        ("y ~ (x - 3)^2", "inside I|Write I"),
        ("y ~ x - 3", "inside I|cannot be read"),
        ("y ~ y + x", "both sides"),
        ("y ~ 0", "nothing to estimate"),
        ("y ~ x * offset(z)", "offset is added on its own"),
        ("y ~ x - offset(z)", "offset is added on its own"),
        ("y ~ same", "same has fewer than two levels"),
        ("y ~ empty", r"missing from empty \(12 of 12\)"),
        ("y ~ day", "day holds dates"),
        ("y ~ typed", "'typed' holds numbers, but also the text '1,5' in row 11"),
        ("y ~ log(group)", "group holds labels"),
        ("y ~ relevel(group, 'd')", "do not suit its levels, a, b, c"),
        ("y ~ pd.cut(x, [1, 6, 12])", "no label for row 0"),
        ("group ~ x", "use rk.glm"),
        ("cbind(x, z) ~ y", "2 columns"),
    ],
)
def test_bad_formulas(formula, message):
    with pytest.raises(RegkitError, match=message):
        rk.lm(formula, DATA)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rk.lm(DATA, "y ~ x"), "formula comes first"),
        (lambda: rk.lm("y ~ x", "data.csv"), "not a str"),
        (lambda: rk.lm("y ~ x", DATA[:0]), "empty"),
        (lambda: rk.lm("y ~ x", DATA[["y", "x", "x"]]), "more than one column named 'x'"),
        (lambda: rk.lm("y ~ x", DATA.replace(16, np.inf)), "y is not a finite number in row 11"),
        (lambda: line(weights=DATA.x - 2), "negative or infinite in row 0"),
        (lambda: line(weights=[1, 2]), "2 weights for 12 rows"),
        (lambda: line(weights=DATA.x.set_axis(range(1, 13))), "labels do not match"),
        (lambda: line(weights="group"), "must be numbers"),
        (lambda: rk.glm("y ~ x", DATA), "must be 0 or 1"),
        (lambda: rk.glm("group ~ x", DATA), "exactly two"),
        (lambda: rk.glm("I(x > 0) ~ z", DATA), "same outcome"),
        (lambda: rk.glm("won ~ x", DATA, "gamma"), "'negative_binomial', not 'gamma'"),
        (lambda: rk.glm("cbind(x, x - z) ~ y", DATA), "negative counts"),
        (lambda: rk.coefficients(line(), level=95), "such as 0.95"),
        (lambda: rk.coefficients(line(), errors="robust"), "'HC3', not 'robust'"),
        (lambda: rk.coefficients(DATA), "not a DataFrame"),
        (lambda: rk.influence(smf.ols("y ~ x", DATA)), r"call its .fit\(\)"),
        (lambda: rk.predict(sm.OLS(DATA.y, DATA.x).fit(), [[1, 2]]), "1 columns: x"),
        (lambda: rk.influence(smf.rlm("y ~ x", DATA).fit()), "not a RLM"),
        (lambda: rk.predict(line(), {"z": 1}), "no column 'x'"),
        (lambda: rk.glm("won ~ x + (1 | group)", DATA), "not supported in logistic"),
        (lambda: rk.glm("x ~ (z || group)", DATA, "poisson"), "not supported in logistic"),
        (lambda: line("y ~ I((x > 3) | (z > 3)) +"), "cannot be read"),
        (lambda: line("y ~ x", None).predict(np.ones((2, 2))), "not a numpy ndarray"),
        (lambda: rk.predict(line(), {"x": "ten"}), "must hold numbers"),
        (lambda: rk.predict(line("y ~ I(x - x.mean())"), {"x": 3}), r"Use center\(x\)"),
        (lambda: rk.predict(line("y ~ I(x > x.median())"), {"x": 9}), "depends on the other"),
        (lambda: rk.predict(rk.glm("won ~ x", DATA), interval="prediction"), "linear fit"),
        (lambda: rk.anova(line(), line("y ~ z + group")), "not a special case"),
        (lambda: rk.anova(line(), line("log(y) ~ x + z")), "different responses"),
        (lambda: rk.anova(line(), line("y ~ x + z", "z")), "different weights"),
        (lambda: rk.anova(line("won ~ x"), rk.glm("won ~ x + z", DATA)), "cannot be compared"),
        (lambda: sm.stats.anova_lm(line()), "use rk.anova"),
        (lambda: rk.anova(line(), type=3), 'no type=.*"marginal" for type III'),
        (lambda: rk.glm("y ~ x", DATA, "poisson", offset=DATA.z), r"formula.*offset\(log"),
        (lambda: rk.lm("y ~ x", DATA, offset=DATA.z), r"formula.*offset\(z"),
        (lambda: rk.lack_of_fit(line()), "no pure error"),
        (lambda: rk.lack_of_fit(line("y ~ group")), "cannot lack fit"),
        (lambda: rk.vif(line("y ~ x + z - 1")), "intercept"),
        (lambda: rk.log_effects(line()), "takes no logs"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(RegkitError, match=message):
        call()


def test_a_factor_that_names_very_many_cases_is_refused():
    data = {"y": np.arange(6000.0), "name": [f"case {i}" for i in range(6000)]}
    with pytest.raises(RegkitError, match="name would need 6,000 columns"):
        rk.lm("y ~ name", data)


def test_a_perfect_fit_has_no_scaled_residuals():
    with pytest.warns(RegkitWarning, match="perfect"):
        table = rk.influence(line("I(0.1 * x + 0.3) ~ x"))
    assert table[["standardized", "studentized", "cooks", "dffits"]].isna().all(axis=None)


def test_more_columns_than_rows():
    with pytest.warns(RegkitWarning, match="Aliased.*z"):
        fit = rk.lm("y ~ x + z", DATA[:2])
    assert rk.coefficients(fit)["estimate"].tolist() == pytest.approx(
        [0, 2, np.nan], nan_ok=True, abs=1e-12
    )
    assert rk.coefficients(fit)["se"].isna().all()
    assert rk.anova(fit)["F"].isna().all()
    assert rk.model_table(fit)[["sigma", "F", "adj_r2"]].isna().all(axis=None)


@pytest.mark.parametrize("value", [0, 0.3, 1, 1e-20, 7e15])
@pytest.mark.parametrize("weights", [None, "z"])
def test_a_constant_response_has_no_r2(value, weights):
    fit = rk.lm("y ~ x", DATA.assign(y=value), weights)
    row = rk.model_table(fit).iloc[0]
    assert np.isnan([row["r2"], row["adj_r2"], row["F"], fit.rsquared, fit.fvalue]).all()
    assert row["sigma"] == 0
    assert np.isnan(rk.coefficients(fit).loc["x", "p"])


def test_a_long_constant_response_is_fitted_perfectly():
    x = np.random.default_rng(0).normal(5, size=1_000_000)
    assert rk.model_table(rk.lm("y ~ x", {"x": x, "y": 0.3}))["sigma"].item() == 0


@pytest.mark.parametrize("origin", [0, 1e6])
def test_a_perfect_fit_tests_no_rounding_error(origin):
    data = DATA.assign(y=0.1 * DATA.x, x=DATA.x + origin)
    table = rk.coefficients(rk.lm("y ~ z + x", data))
    assert table.loc["z", ["estimate", "se"]].tolist() == [0, 0]
    assert table.loc["x", ["estimate", "se"]].tolist() == pytest.approx([0.1, 0])


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("mpg ~ wt %in% factor(cyl)", "write a:b"),
        ("mpg ~ I((am == 1) | wt > 3)", "each comparison in brackets"),
        ("mpg ~ I(wt - mean(wt))", r"center\(x\)"),
    ],
)
def test_r_that_python_would_read_otherwise_is_refused(formula, advice):
    with pytest.raises(rk.RegkitError, match=advice):
        rk.lm(formula, rk.load("mtcars"))


def test_statsmodels_options_that_would_be_lost_are_refused():
    data = rk.load("mtcars")
    counts = smf.glm("carb ~ wt + hp", data, family=sm.families.Poisson())
    for fit in (
        counts.fit_constrained("wt = 0"),
        smf.ols("mpg ~ wt", data).fit_regularized(alpha=1),
        smf.logit("am ~ wt", data).fit_regularized(alpha=1, disp=0),
    ):
        with pytest.raises(rk.RegkitError, match="not supported"):
            rk.coefficients(fit)


def test_a_smoother_is_pointed_to_what_it_has():
    with pytest.raises(rk.RegkitError, match=r"a smoother.*rk\.predict"):
        rk.coefficients(rk.loess("dist ~ speed", rk.load("cars")))
