"""Follow-through rebuilds a student's model with its offset, family and link."""

import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import regkit as rk
from autograder.following.models import refit
from regkit.checks.fits import describe

DATA = rk.load("Mmmec")
RATES = "deaths ~ uvb + offset(log(expected))"


@pytest.mark.parametrize(
    "fit",
    [
        lambda: rk.glm(RATES, DATA, "quasipoisson"),
        lambda: rk.glm(RATES, DATA, "negative_binomial"),
        lambda: rk.glm("I(deaths > 20) ~ uvb", DATA, link="cloglog"),
        lambda: rk.lm("deaths ~ uvb + offset(expected)", DATA),
        lambda: smf.poisson("deaths ~ uvb", DATA, exposure=DATA["expected"]).fit(disp=0),
    ],
)
def test_the_rebuilt_model_is_the_students(fit):
    key, fit = describe(rk.glm(RATES, DATA, "poisson")), fit()
    rebuilt = refit(describe(fit) | {"form": "model"}, key, {"data": DATA})
    assert_allclose(rk.coefficients(rebuilt), rk.coefficients(fit), rtol=1e-6)
