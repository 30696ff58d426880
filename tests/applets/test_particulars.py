"""What the sweeps do not reach: the learner's own data, degenerate states and series of actions."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regkit as rk
from regkit import SeparationError
from tests.applets import test_sweep_lines as lines
from tests.applets import test_sweep_models as models

INTERACTING = "prestige ~ type * education + women"


@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_whole_numbers_are_anscombes_own_data(k):
    shown = rk.applets.anscombe(dataset=k).data.sort_values("y")
    quartet = rk.load("anscombe")[[f"x{k}", f"y{k}"]].sort_values(f"y{k}")
    assert shown.to_numpy() == approx(quartet.to_numpy())


@pytest.mark.parametrize(
    ("position", "x", "y", "kind"),
    [
        (9, 3, 4.4, "ordinary"),
        (9, 3, 10, "outlier"),
        (19, 9, 9.2, "good leverage"),
        (19, 9, 2, "bad leverage"),
    ],
)
def test_leverage_names_the_kind_of_point(position, x, y, kind):
    applet = rk.applets.leverage()
    applet.move(position, x, y)
    assert applet.numbers["kind"] == kind


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"x": [3] * 20}, "same x"),
        ({"x": [3] * 19 + [9]}, "leverage 1"),
        ({"x": np.arange(20) / 2, "y": np.arange(20) / 3}, "every point"),
    ],
)
def test_degenerate_points_get_a_sentence_and_can_still_be_dragged(state, words):
    applet = rk.applets.leverage(**state)
    assert words in applet.sentence
    assert len(applet._picture.spots) == 20


def test_leverage_leaves_the_learners_table_alone():
    hills = rk.load("hills")
    rk.applets.leverage("time ~ dist", hills).move(0, 20, 20)
    pd.testing.assert_frame_equal(hills, rk.load("hills"))


def test_the_lineup_keeps_its_secret_until_a_guess_and_again_after_a_new_sample():
    applet = rk.applets.lineup()
    assert applet.numbers["real"] == "?"
    real = rk.applets.lineup(guess=1).numbers["real"]
    assert rk.applets.lineup(guess=real).sentence.startswith("Correct")
    applet.guess = real % 12 + 1
    applet.reset()
    applet.guess = real
    assert "as you were shown" in applet.sentence
    applet.new_sample()
    assert applet.numbers["real"] == "?"


def test_powers_lead_to_logs_for_the_mammals():
    assert "Lower the power" in rk.applets.powers().sentence
    assert "no strong curve" in rk.applets.powers(y_power=0, x_power=0).sentence


def test_a_variable_that_no_power_can_take_gets_a_sentence():
    applet = rk.applets.powers("dist ~ I(speed - 10)", rk.load("cars"), y_power=0.5)
    assert "r2" in applet.numbers
    applet.x_power = 0
    assert "positive" in applet.sentence


def test_boxcox_shows_regkits_profile():
    trees, formula = rk.load("trees"), "Volume ~ Girth + Height"
    fit, shown = rk.lm(formula, trees), rk.applets.boxcox(formula, trees).numbers
    found = rk.boxcox(fit)
    assert [shown["best"], shown["lower"], shown["upper"]] == approx([found.power, *found.interval])
    assert shown["loglik"] == approx(fit.llf)


@pytest.mark.parametrize(("x", "words"), [(0.5, "slope clearly"), (2.85, "slope little")])
def test_an_outlier_is_said_to_tilt_the_line_only_when_it_does(x, words):
    applet = rk.applets.leverage()
    applet.move(19, x, 15)
    assert applet.numbers["kind"] == "outlier"
    assert words in applet.sentence


def test_too_few_cases_get_no_verdict():
    few = rk.load("cars").iloc[::10]
    assert "only 5 cases" in rk.applets.leverage("dist ~ speed", few).sentence
    assert "too few cases" in rk.applets.powers("dist ~ speed", few).sentence


def test_advice_to_take_a_power_of_negative_values_says_what_must_come_first():
    shifted = rk.load("mammals").assign(brain=lambda table: table.brain - 1)
    assert "first add a constant" in rk.applets.powers("brain ~ body", shifted).sentence
    assert "constant" not in rk.applets.powers().sentence


def test_terms_give_the_fit_and_the_partial_f_test_on_the_same_rows():
    jobs = rk.load("Prestige")
    applet = rk.applets.terms(INTERACTING, jobs, terms=["type", "women"])
    small, large = (rk.lm(formula, jobs.dropna()) for formula in (applet.formula, INTERACTING))
    test = rk.anova(small, large).iloc[-1]
    assert applet.params.to_dict() == approx(small.params.to_dict())
    assert applet.numbers["adj_r2"] == approx(small.rsquared_adj)
    assert [applet.numbers["F"], applet.numbers["p"]] == approx([test.F, test.p])


def test_an_interaction_comes_and_goes_with_its_main_effects():
    applet = rk.applets.terms(INTERACTING, rk.load("Prestige"), terms=["type:education"])
    assert set(applet.terms) == {"type", "education", "type:education"}
    applet.flip(0)
    assert applet.terms == ("education",)
    with pytest.raises(rk.RegkitError, match="'wages', which is not a term"):
        applet.terms = ["wages"]


@pytest.mark.parametrize("n", [40, 200, 2000])
def test_the_marginal_verdict_seldom_faults_a_valid_model(n):
    rng = np.random.default_rng(n)
    tables = [pd.DataFrame(rng.normal(size=(n, 2)), columns=["x", "y"]) for _ in range(20)]
    assert sum("misses" in rk.applets.marginal_model("y ~ x", t).sentence for t in tables) <= 3


def test_subsets_rank_only_the_models_that_respect_an_interaction():
    # With or without women: neither, type, education, both, and both with their interaction.
    assert (
        " of 10 by BIC" in rk.applets.subsets(INTERACTING, rk.load("Prestige"), terms=[]).sentence
    )


@pytest.mark.parametrize("criterion", ["aic", "bic", "p"])
def test_noise_selection_is_forward_selection(criterion):
    applet = rk.applets.noise_selection(candidates=40, criterion=criterion, fresh=True)
    found, fresh = rk.stepwise("y ~ .", applet.data, "forward", criterion), applet.fresh_data
    shown, again = applet.numbers, rk.lm(found.formula, fresh)
    assert applet.terms == found.terms
    assert [shown["r2"], shown["p"]] == approx([found.fit.rsquared, found.fit.f_pvalue])
    assert shown["significant"] == (found.fit.pvalues.iloc[1:] < 0.05).sum()
    assert shown["fresh_significant"] == (again.pvalues.iloc[1:] < 0.05).sum()
    errors = fresh.y - found.fit.predict(fresh)
    assert shown["fresh_r2"] == approx(1 - (errors**2).sum() / again.centered_tss)


@pytest.mark.parametrize(("gap", "kind"), [(0, "Quasi-complete"), (0.02, "Complete")])
def test_separation_is_named_as_rk_glm_names_it(gap, kind):
    applet = rk.applets.separation(gap=gap)
    assert applet.sentence.startswith(kind)
    with pytest.raises(SeparationError, match=f"^{kind}"):
        rk.glm("y ~ x", applet.data)


def test_bandwidth_offers_regkits_rules():
    eruptions, applet = rk.load("faithful").eruptions, rk.applets.bandwidth()
    applet.use_sheather_jones()
    assert applet.bandwidth == approx(rk.density(eruptions).bandwidth)
    applet.use_silverman()
    assert applet.bandwidth == approx(rk.density(eruptions, "silverman").bandwidth)
    assert applet.numbers["peaks"] == 2
    cars = rk.load("cars")
    chosen = rk.density(rk.lm("dist ~ speed", cars).resid).bandwidth
    assert rk.applets.bandwidth("dist ~ speed", cars).numbers["sheather_jones"] == approx(chosen)


def test_a_window_too_small_for_its_fit_gets_a_sentence():
    applet = rk.applets.moving_window("dist ~ speed", rk.load("cars"), span=0.05, degree=2)
    assert "Raise the span" in applet.sentence


def test_a_wide_span_does_not_hide_a_poor_model():
    for span in (0.2, 1):
        assert "misses a pattern" in rk.applets.marginal_model(span=span).sentence


def test_the_window_between_two_tied_groups_stays_among_their_values():
    cars = rk.load("mtcars")
    applet = rk.applets.moving_window("mpg ~ cyl", cars, at=5.5)
    assert applet.numbers["value"] == approx(cars.mpg[cars.cyl == 6].mean())
    assert "too few different values" in applet.sentence


def test_every_applet_is_swept():
    assert {f"test_{name}" for name in rk.applets.__all__} <= {*dir(lines), *dir(models)}
