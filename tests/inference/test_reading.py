"""A table says what it tested, and on which rows, in a form that fits a page."""

import numpy as np
import pandas as pd
import pytest

import regkit as rk

CHICKS, AIR, SCHOOL = map(rk.load, ["ChickWeight", "airquality", "quine"])
GROWTH = rk.lm("weight ~ Diet * Time", CHICKS)
CLUSTERED = rk.robust(GROWTH, cluster="Chick")  # There are 50 chicks.


@pytest.mark.parametrize(("kind", "name"), [("sequential", "I"), ("marginal", "III")])
def test_tests_of_terms_name_their_type(kind, name):
    mixed = rk.lmm("weight ~ Diet + Time + (1 | Chick)", CHICKS)
    assert all(f"(type {name})" in repr(rk.anova(fit, kind=kind)) for fit in (GROWTH, mixed))


def test_clustered_tables_give_the_clusters_and_the_df_of_their_tests():
    for shown in (CLUSTERED, rk.anova(CLUSTERED), rk.compare(GROWTH, CLUSTERED)):
        assert "HC3, 50 clusters" in repr(shown)
    assert "49 df" in repr(CLUSTERED) and "49 df" in repr(rk.anova(CLUSTERED))
    assert (rk.contrasts(CLUSTERED, "Diet")["df"] == 49).all()


def test_long_formulas_stand_above_their_comparison():
    formula = "Ozone ~ ns(Temp, df=3) + cut(Month, c(4, 6, 9)) + log(Wind) + poly(Day, 2)"
    table = rk.anova(rk.lm("Ozone ~ 1", AIR), rk.lm(formula, AIR))
    first, second, names, *rows = repr(table).splitlines()
    assert (first, second) == ("(1) Ozone ~ 1", f"(2) {formula}")
    assert names.split() == list(table) and len(rows) == 2


def test_a_label_reaches_levels_and_interactions():
    fit = rk.lm("weight ~ Diet * cut(Time, c(-1, 10, 21))", CHICKS)
    labels = {"Diet": "Feed", "cut(Time, c(-1, 10, 21))": "Days", "Diet[T.4]": "Best"}
    latex = rk.compare(fit, labels=labels).to_latex()
    assert all(
        f"\n{row} &" in latex for row in ("Feed: 2", "Best", r"Feed: 3 $\times$ Days: (10,21]")
    )


def test_a_quasi_fit_does_not_hide_the_aic_of_the_others():
    families = ("quasipoisson", "poisson", "negative_binomial")
    fits = [rk.glm("Days ~ Eth", SCHOOL, family=family) for family in families]
    rows = [line.split() for line in repr(rk.compare(*fits)).splitlines()]
    assert ["AIC", f"{fits[1].aic:.1f}", f"{fits[2].aic:.1f}"] in rows
    assert ["Model", "Quasipoisson", "Poisson", "Negative", "binomial"] in rows
    with pytest.raises(TypeError, match="one by one"):
        rk.compare(fits)


def test_a_theta_with_no_finite_estimate_is_not_shown_as_a_number():
    with pytest.warns(UserWarning, match="no finite"):
        fit = rk.glm("y ~ 1", {"y": [4, 5, 4, 5, 4, 5]}, family="negative_binomial")
    assert "theta" not in repr(fit)


def test_a_search_counts_the_rows_that_it_lost():
    for search in (rk.stepwise, rk.best_subsets):
        assert "111 rows used; 42 dropped" in repr(search("Ozone ~ .", AIR))


def test_folds_may_label_rows_that_the_fit_dropped():
    folds, fit = np.arange(len(AIR)) % 5, rk.lm("Ozone ~ Wind", AIR)
    used = pd.notna(AIR["Ozone"]).to_numpy()
    assert rk.cross_validate(fit, folds=folds).cases["fold"].tolist() == folds[used].tolist()
