"""Every table and band uses the covariance that a fit carries."""

import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import regkit as rk
from regkit.errors import RegkitWarning
from tests.needs import ROOT

CASES = json.loads((ROOT / "tests/reference/covariance.json").read_text("utf-8"))["tables"]


def carrying(fit, kind):
    options = {"cluster": {"groups": np.arange(int(fit.nobs)) // 7}, "HAC": {"maxlags": 3}}
    return fit.model.fit(cov_type=kind, cov_kwds=options.get(kind), use_t=True)


def close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['data']}-{case['kind']}")
def test_tables_equal_sandwich_lmtest_and_car(case):
    data, family = rk.load(case["data"]).dropna(), case["family"]
    weights = data.eval(case["weights"]) if case["weights"] else None
    fits = [
        rk.glm(f, data, family) if family else rk.lm(f, data, weights) for f in case["formulas"]
    ]
    fits = [carrying(fit, case["kind"]) for fit in fits]
    fit, test = fits[-1], "chi2" if family else "F"
    close(rk.coefficients(fit).iloc[:, 1:], case["coefficients"])
    close(rk.predict(fit, data[:3])[["lower", "upper"]], case["confidence"])
    if not family:
        close(rk.predict(fit, interval="prediction")[["lower", "upper"]][:3], case["prediction"])
    close(rk.model_table(fit)[[test, "p"]].iloc[0], case["overall"])
    close(rk.anova(fit)[[test, "p"]].dropna(), case["sequential"])
    close(rk.anova(fit, kind="partial")[test].dropna(), case["partial"])
    close(rk.anova(*fits)[test][1:], case["nested"])


@pytest.mark.parametrize(
    "robust",
    [
        lambda cars: smf.ols("dist ~ speed", cars).fit(cov_type="HC3"),
        lambda cars: smf.ols("dist ~ speed", cars).fit(cov_type="hc3"),
        lambda cars: smf.glm("dist ~ speed", cars).fit(cov_type="HC3"),
        lambda cars: smf.ols("dist ~ speed", cars).fit().get_robustcov_results("HC3", False),
        lambda cars: rk.lm("dist ~ speed", cars).model.fit(cov_type="HC3"),
    ],
)
def test_each_route_to_hc3_gives_the_same_interval_and_band(robust):
    fit = robust(rk.load("cars"))
    limits = rk.predict(fit, {"speed": 25})[["lower", "upper"]].iloc[0]
    assert limits.round(1).tolist() == [70.0, 91.5]  # 80.73 ± z times the HC3 error, 5.48
    slope = rk.coefficients(fit).loc["speed"]
    close(slope["upper"] - slope["estimate"], 1.959964 * 0.4275372)  # sandwich::vcovHC
    ax = rk.plots.fit(fit)
    plt.close(ax.figure)
    band = ax.collections[-1].get_paths()[0].vertices
    close(np.unique(band[band[:, 0] == 25, 1]), limits)


@pytest.mark.parametrize("kind", ["HC1", "cluster", "HAC"])
def test_effects_and_a_chosen_model_keep_the_covariance(kind):
    data = rk.load("cars").assign(noise=np.arange(50) % 2)
    fit = carrying(rk.lm("log(dist) ~ speed", data), kind)
    limits = rk.coefficients(fit).loc["speed", ["lower", "upper"]]
    close(rk.log_effects(fit).loc["speed", ["lower", "upper"]].tolist(), 100 * np.expm1(limits))
    chosen = rk.stepwise(carrying(rk.lm("log(dist) ~ speed + noise", data), kind), criterion="bic")
    pd.testing.assert_frame_equal(rk.coefficients(chosen.fit), rk.coefficients(fit))


@pytest.mark.filterwarnings("ignore:.*rank")
def test_a_carried_covariance_survives_aliased_columns():
    cars = rk.load("cars").eval("twice = 2 * speed")
    plain, aliased = (
        carrying(smf.ols(f, cars).fit(), "HAC") for f in ("dist ~ speed", "dist ~ speed + twice")
    )
    close(rk.predict(aliased), rk.predict(plain))
    close(rk.coefficients(aliased)["se"][:2], plain.bse)


def test_a_known_variance_gives_z_and_chi_squared():
    fit = smf.ols("dist ~ speed", rk.load("cars")).fit(
        cov_type="fixed scale", cov_kwds={"scale": 4e3}
    )
    close(rk.coefficients(fit)[["lower", "upper"]], fit.conf_int())
    close(rk.anova(fit)["p"]["speed"], fit.pvalues["speed"])


def test_two_clusters_cannot_test_two_coefficients():
    fit = rk.lm("mpg ~ wt + hp", rk.load("mtcars"))
    fit = fit.get_robustcov_results("cluster", groups=np.arange(32) % 2)
    with pytest.warns(RegkitWarning, match="too few clusters"):
        assert np.isnan(rk.model_table(fit)["F"].item())


@pytest.mark.parametrize(
    "call",
    [
        rk.lack_of_fit,
        rk.bootstrap,
        lambda fit: rk.stepwise(fit, criterion="p"),
        lambda fit: rk.anova(fit, rk.lm("dist ~ speed + I(speed^2)", rk.load("cars"))),
    ],
)
def test_what_cannot_use_the_covariance_is_refused(call):
    with pytest.raises(rk.RegkitError, match="cluster"):
        call(carrying(rk.lm("dist ~ speed", rk.load("cars")), "cluster"))


def test_with_one_slope_the_test_of_all_terms_is_the_slopes_own():
    fit = rk.robust(rk.glm("vs ~ wt", rk.load("mtcars")), cluster="carb")
    close(rk.model_table(fit)["p"], rk.coefficients(fit).loc["wt", "p"])
