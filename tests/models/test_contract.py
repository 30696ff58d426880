"""Every kind of fit gives the same tables, with one name for each statistic."""

import gc
import weakref

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import regkit as rk

pytestmark = pytest.mark.filterwarnings("ignore::regkit.errors.RegkitWarning")
CARS = rk.load("mtcars").eval("exact = 2 * wt + 1").eval("twice = 2 * hp")


def X(columns, **options):
    return sm.add_constant(CARS[columns.split(" + ")], **options)


# Each takes the right side of a formula.
OURS = {
    "lm": lambda x: rk.lm(f"mpg ~ {x}", CARS),
    "weighted": lambda x: rk.lm(f"mpg ~ {x}", CARS, "carb"),
    "logistic": lambda x: rk.glm(f"vs ~ {x}", CARS),
    "poisson": lambda x: rk.glm(f"carb ~ {x}", CARS, "poisson"),
}
WITHOUT_FORMULA = [
    ("lm", lambda x: sm.OLS(CARS.mpg, X(x)).fit()),
    ("lm", lambda x: sm.OLS(CARS.mpg.to_numpy(), X(x).to_numpy()).fit()),
    ("lm", lambda x: sm.GLM(CARS.mpg, X(x, prepend=False)).fit()),
    ("weighted", lambda x: sm.WLS(CARS.mpg, X(x), CARS.carb).fit()),
    ("logistic", lambda x: sm.Logit(CARS.vs, X(x)).fit(disp=0)),
    ("logistic", lambda x: sm.GLM(np.c_[CARS.vs, 1 - CARS.vs], X(x), sm.families.Binomial()).fit()),
    ("poisson", lambda x: sm.Poisson(CARS.carb, X(x).to_numpy()).fit(disp=0)),
]
INDEPENDENT = OURS | {
    "smf": lambda x: smf.ols(f"mpg ~ {x}", CARS).fit(),
    "robust": lambda x: sm.OLS(CARS.mpg, X(x)).fit(cov_type="HC1"),
    "perfect": lambda x: rk.lm(f"exact ~ {x}", CARS),
    "aliased": lambda x: rk.lm(f"mpg ~ {x} + I(2 * wt)", CARS),
    "leverage 1": lambda x: rk.lm(f"mpg ~ {x} + factor(carb)", CARS),
    "saturated": lambda x: rk.lm(f"mpg ~ {x}", CARS[1:4]),
}
EVERY = INDEPENDENT | {
    "gls": lambda x: rk.gls(f"mpg ~ {x}", CARS, reml=False),
    "lmm": lambda x: rk.lmm(f"mpg ~ {x} + (1 | carb)", CARS, reml=False),
}
PLOTS = ["diagnostics", "residuals", "qq", "autocorrelation", "added_variable", "marginal_model"]


@pytest.mark.parametrize("kind", EVERY)
def test_a_statistic_has_one_column_name(kind):
    small, large = EVERY[kind]("wt"), EVERY[kind]("wt + hp")
    assert list(rk.coefficients(large)) == ["estimate", "se", "statistic", "p", "lower", "upper"]
    assert list(rk.predict(large)) == ["fit", "lower", "upper"]
    models, tests = rk.model_table(small, large), rk.anova(large, small)
    assert list(models)[:3] == ["n", "dropped", "df"]
    assert list(models)[-4:] == ["loglik", "aic", "aicc", "bic"]
    assert tests.index.tolist() == models.index.tolist()
    assert (tests["df"].iloc[1], tests.columns[-1]) == (1, "p")
    assert "F" in tests or tests["chi2"].iloc[1] == pytest.approx(2 * (large.llf - small.llf))
    if kind in INDEPENDENT:
        assert list(rk.anova(large)) in (["df", "ss", "ms", "F", "p"], ["df", "chi2", "p"])
        assert list(rk.influence(large))[:7] == list(rk.influence(OURS["lm"]("wt")))


def test_independent_errors_by_ml_have_the_criteria_of_least_squares():
    table = rk.model_table(OURS["lm"]("wt"), rk.gls("mpg ~ wt", CARS, None, reml=False))
    assert_allclose(*table[["n", "df", "loglik", "aic", "aicc", "bic"]].to_numpy())


@pytest.mark.parametrize(("kind", "make"), WITHOUT_FORMULA)
def test_a_fit_without_a_formula_has_the_same_tables(kind, make):
    theirs, ours = make("wt + hp"), OURS[kind]("wt + hp")
    for table in (rk.coefficients, rk.influence, rk.anova, rk.vif, rk.predict, rk.model_table):
        assert_allclose(table(theirs), table(ours), rtol=1e-7)
    assert set(rk.coefficients(theirs).index) == set(theirs.model.exog_names)
    assert_allclose(rk.predict(theirs, theirs.model.exog[:3]), rk.predict(ours, CARS[:3]))
    assert_allclose(rk.anova(make("wt"), theirs), rk.anova(OURS[kind]("wt"), ours), rtol=1e-7)
    assert rk.diagnose(theirs, plot=False).kinds == rk.diagnose(ours, plot=False).kinds


@pytest.mark.parametrize("name", [*PLOTS, "fit", "boxcox", "inverse_response"])
def test_a_fit_without_a_formula_has_the_same_plots(name):
    drawn = []
    for fit in (sm.OLS(CARS.mpg.to_numpy(), X("wt").to_numpy()).fit(), OURS["lm"]("wt")):
        axes = np.ravel(getattr(rk.plots, name)(fit))
        drawn.append(np.vstack([line.get_xydata() for ax in axes for line in ax.lines]))
    plt.close("all")
    assert_allclose(*drawn, atol=1e-7)


def test_columns_may_have_any_names_and_order():
    table = pd.concat(
        [CARS.wt, CARS.wt**2, CARS.hp.rename("power (hp)"), CARS.am.rename(0)], axis=1
    )
    theirs = sm.OLS(CARS.mpg, table.assign(**{"lambda": CARS.qsec}, one=1))
    theirs = theirs.fit(cov_type="HAC", cov_kwds={"maxlags": 2})
    found = rk.coefficients(theirs)
    assert found.index.tolist() == ["one", "wt", "wt.1", "power (hp)", "0", "lambda"]
    assert_allclose(found["se"], np.roll(theirs.bse, 1))


@pytest.mark.parametrize("make", [INDEPENDENT["smf"], INDEPENDENT["robust"], WITHOUT_FORMULA[4][1]])
def test_nothing_is_written_onto_a_users_model_and_it_can_be_freed(make):
    def held(fit):
        parts = (fit, fit._results, fit.model, fit.model.data)
        return [(type(part), {k: id(v) for k, v in vars(part).items()}) for part in parts]

    def used(fit):
        fit.summary()  # statsmodels fills its own caches.
        before = held(fit)
        for table in (rk.coefficients, rk.influence, rk.anova, rk.vif, rk.model_table):
            table(fit)
        rk.predict(fit, CARS)
        assert held(fit) == before
        return weakref.ref(fit.model)

    model = used(make("wt + hp"))
    gc.collect()
    assert model() is None


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rk.coefficients(smf.mixedlm("mpg ~ wt", CARS, groups="cyl").fit()), "rk.lmm"),
        (lambda: rk.predict("mpg ~ wt"), "not a str"),
        (lambda: rk.influence(EVERY["gls"]("wt")), "rk.influence needs a linear or logistic"),
        (lambda: rk.boxcox(OURS["logistic"]("wt")), "not a binomial fit"),
        (lambda: rk.plots.qq(OURS["lm"]("wt"), ax="left"), "matplotlib axes"),
    ],
)
def test_the_wrong_kind_of_argument_is_a_type_error(call, message):
    with pytest.raises(rk.InputTypeError, match=message):
        call()
