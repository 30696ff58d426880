import numpy as np
import pytest

import regkit as rk

AIR, CARS, TEETH = rk.load("airquality"), rk.load("cars"), rk.load("Orthodont")


def mixed(fixed, **options):
    return rk.lmm(f"distance ~ {fixed} + (1 | Subject)", TEETH, **options)


@pytest.mark.parametrize("compare", [rk.model_table, rk.anova])
@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: rk.lm("Temp ~ Wind + Ozone", AIR), r"different rows \(153 and 116"),
        (lambda: rk.lm("log(Temp) ~ Wind + Day", AIR), "different responses"),
        (lambda: rk.lm("Temp ~ Wind + Day", AIR.eval("Temp = Temp / 2")), "different responses"),
        (lambda: rk.lm("Temp ~ Wind + Day", AIR, "Month"), "different weights"),
        (lambda: rk.glm("Temp ~ Wind + Day", AIR, "poisson"), "gaussian.*poisson"),
    ],
)
def test_fits_of_other_data_are_not_compared(compare, other, message):
    with pytest.raises(rk.RegkitError, match=message):
        compare(rk.lm("Temp ~ Wind", AIR), other())


def test_equally_many_rows_are_not_the_same_rows():
    with pytest.raises(rk.RegkitError, match="only one uses rows"):
        rk.model_table(*(rk.lm("dist ~ speed", rows) for rows in (CARS[1:], CARS[:-1])))


@pytest.mark.parametrize(
    "other",
    [
        lambda: rk.lm("distance ~ age", TEETH),
        lambda: mixed("age", reml=False),
        lambda: mixed("age + Sex"),
        lambda: mixed("I(12 * age)"),
    ],
)
def test_a_restricted_likelihood_needs_the_same_fixed_effects(other):
    with pytest.raises(rk.RegkitError, match="reml=False"):
        rk.model_table(mixed("age"), other())


def test_what_can_be_compared_is():
    table = rk.model_table(*(rk.lm("dist ~ speed", rows) for rows in (CARS, CARS[::-1])))
    assert table["aic"].tolist() == pytest.approx([419.1569] * 2, abs=1e-4)  # R's AIC()
    assert len(rk.model_table(mixed("age", reml=False), rk.lm("distance ~ Sex", TEETH))) == 2
    assert len(rk.model_table(mixed("age"), rk.gls("distance ~ age", TEETH, group="Subject"))) == 2


def test_nesting_is_judged_by_the_space_and_not_by_its_coding():
    data = rk.load("Hartnagel")
    square, cubic = (
        rk.lm(f"fconvict ~ {terms}", data)
        for terms in ("poly(year, 2)", "year + I(year^2) + I(year^3)")
    )
    assert rk.anova(square, cubic)["ss"].iloc[1] == pytest.approx(square.ssr - cubic.ssr)
    with pytest.raises(rk.RegkitError, match="not a special case"):
        rk.anova(rk.lm("fconvict ~ I(year^3)", data), square)
    assert np.isfinite(rk.anova(rk.lm("fconvict ~ 1", data), cubic)["F"].iloc[1])
