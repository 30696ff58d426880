"""The numbers that the applets of chapters 7 to 16 show are regkit's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import regkit as rk
from regkit import SeparationError

INTERACTING = "prestige ~ type * education + women"


def test_polynomial_fits_the_powers_of_x():
    jobs = rk.load("Prestige").assign(x=lambda table: table.income / 1000)
    fit, shown = rk.lm("prestige ~ x + I(x**2) + I(x**3)", jobs), rk.applets.polynomial(degree=3)
    expected = [fit.rsquared, fit.rsquared_adj, fit.scale**0.5, fit.pvalues.iloc[-1]]
    assert list(shown.numbers.values()) == approx(expected)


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


@pytest.mark.parametrize(
    ("model", "right"),
    [
        ("coincident", "Temp"),
        ("parallel", "Temp + Insul"),
        ("common_intercept", "Temp + Temp:Insul"),
        ("separate", "Temp * Insul"),
    ],
)
def test_ancova_fits_the_four_models(model, right):
    house, shown = rk.load("whiteside"), rk.applets.ancova(model=model, at=7).numbers
    fit = rk.lm(f"Gas ~ {right}", house)
    before, after = fit.predict(pd.DataFrame({"Temp": 7, "Insul": ["Before", "After"]}))
    assert [shown["rss"], shown["df"], shown["gap"]] == approx(
        [fit.ssr, fit.df_resid, after - before]
    )
    if model != "separate":
        assert shown["F"] == approx(rk.anova(fit, rk.lm("Gas ~ Temp * Insul", house)).F.iloc[-1])


@pytest.mark.parametrize("name", ["income", "education"])
def test_the_added_variable_plot_goes_from_one_slope_to_the_other(name):
    jobs, applet = rk.load("Duncan"), rk.applets.added_variable(predictor=name)
    assert applet.numbers["slope"] == approx(rk.lm(f"prestige ~ {name}", jobs).params[name])
    applet.set(from_x=1, from_y=1)
    fit = rk.lm("prestige ~ income + education", jobs)
    t = fit.tvalues[name]
    assert applet.numbers["slope"] == approx(fit.params[name])
    assert applet.numbers["correlation"] == approx(t / np.sqrt(t**2 + fit.df_resid))


def test_the_marginal_gap_is_that_of_two_loess_curves():
    jobs, shown = rk.load("Prestige"), rk.applets.marginal_model(add="square", span=0.5).numbers
    fit = rk.lm("prestige ~ income + education + I(income**2)", jobs)
    grid, both = np.linspace(611, 25879, 100), jobs.assign(hat=fit.fittedvalues)
    data, model = (
        rk.loess(f"{y} ~ income", both, 0.5, 1).predict(grid) for y in ("prestige", "hat")
    )
    assert shown["largest_gap"] == approx((data - model).abs().max() / fit.scale**0.5)
    assert "part" in rk.applets.marginal_model().sentence


@pytest.mark.parametrize("n", [40, 200, 2000])
def test_the_marginal_verdict_seldom_faults_a_valid_model(n):
    rng = np.random.default_rng(n)
    tables = [pd.DataFrame(rng.normal(size=(n, 2)), columns=["x", "y"]) for _ in range(20)]
    assert sum("part" in rk.applets.marginal_model("y ~ x", t).sentence for t in tables) <= 2


@settings(max_examples=15)
@given(st.floats(-0.99, 0.99), st.integers(10, 100))
def test_collinearity_shows_the_vif_and_the_spread_that_it_implies(r, n):
    applet = rk.applets.collinearity(correlation=r, n=n, sigma=2)
    vif = rk.vif(rk.lm("y ~ x1 + x2", applet.data)).vif["x1"]
    assert applet.numbers["vif"] == approx(vif) == 1 / (1 - r**2)
    assert applet.numbers["sd"] == approx(2 * np.sqrt(vif / (n - 1)))


@settings(max_examples=15)
@given(st.floats(-0.9, 0.9), st.floats(-2, 2), st.integers(0, 99))
def test_the_omitted_variable_bias_is_the_gap_between_two_fits(r, effect, seed):
    applet = rk.applets.omitted_variable(correlation=r, z_effect=effect, seed=seed)
    short, long = (rk.lm(formula, applet.data).params["x"] for formula in ("y ~ x", "y ~ x + z"))
    shown = [applet.numbers[name] for name in ("slope", "adjusted", "bias")]
    assert shown == approx([short, long, short - long], abs=1e-10)


def test_subsets_score_any_model_and_find_the_best_by_each_criterion():
    crime, applet = rk.load("UScrime"), rk.applets.subsets(terms=["Po2", "Time"])
    row = rk.model_table(rk.lm(applet.formula, crime)).iloc[0]
    for name in ("adj_r2", "aic", "bic"):
        assert applet.numbers[name] == approx(row[name])
    table = rk.best_subsets("y ~ .", crime)
    for name in ("rss", "adj_r2", "cp", "aic", "aicc", "bic"):
        applet.criterion = name
        applet.solve()
        best = table.loc[table[name].idxmax() if name == "adj_r2" else table[name].idxmin()]
        assert (applet.terms, applet.numbers["rank"]) == (best.terms, 1)
        assert applet.numbers[name] == approx(best[name])


def test_subsets_rank_only_the_models_that_respect_an_interaction():
    # With or without women: neither, type, education, both, and both with their interaction.
    assert (
        " of 10 by BIC" in rk.applets.subsets(INTERACTING, rk.load("Prestige"), terms=[]).sentence
    )


@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
def test_stepwise_takes_the_steps_of_rk_stepwise(direction):
    applet = rk.applets.stepwise(direction=direction)
    for criterion in ("aic", "aicc", "bic", "p"):
        applet.set(criterion=criterion, step=0)
        found = rk.stepwise("y ~ .", rk.load("UScrime"), direction, criterion)
        for _, step in found.steps.iterrows():
            assert tuple(applet.terms) == step.terms
            assert applet.numbers["score"] == approx(step["rss" if criterion == "p" else criterion])
            applet.advance()
        assert applet.formula == found.formula
        assert "stops" in applet.sentence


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


def test_overfitting_shows_training_test_and_leave_one_out_errors():
    applet = rk.applets.overfitting(degree=3, validate=True)
    fit, test = rk.lm("y ~ x + I(x**2) + I(x**3)", applet.data), applet.test_data
    deleted = fit.resid / (1 - rk.influence(fit).leverage)
    for name, errors in {
        "train": fit.resid,
        "test": test.y - fit.predict(test),
        "cv": deleted,
    }.items():
        assert applet.numbers[name] == approx((errors**2).mean() ** 0.5)


def test_lasso_shows_regkits_path_and_choices():
    crime = rk.load("UScrime")
    found, applet = rk.lasso("y ~ .", crime), rk.applets.lasso("y ~ .", crime)
    for choose, penalty in (
        (applet.choose_least, found.penalty),
        (applet.choose_one_se, found.penalty_1se),
    ):
        choose()
        assert applet.penalty == penalty
        for name in ("nonzero", "r2", "mse"):
            assert applet.numbers[name] == approx(found.cv.loc[penalty, name])
    applet.penalty = 200
    assert list(applet.params.index[applet.params != 0]) == ["Intercept", "Po1"]


def test_the_logistic_curve_has_the_binomial_likelihood_and_climbs_to_the_glm():
    girls, applet = rk.load("menarche"), rk.applets.logistic_curve(midpoint=12, slope=1)
    chances = stats.logistic.cdf(girls.Age - 12)
    assert applet.numbers["loglik"] == approx(
        stats.binom.logpmf(girls.Menarche, girls.Total, chances).sum()
    )
    applet.solve()
    fit, shown = rk.glm("cbind(Menarche, Total - Menarche) ~ Age", girls), applet.numbers
    assert [shown["intercept"], applet.slope, shown["deviance"]] == approx(
        [*fit.params, fit.deviance]
    )


@pytest.mark.parametrize("gap", [-3, -1, -0.02])
def test_overlapping_outcomes_give_the_glm(gap):
    applet = rk.applets.separation(gap=gap)
    fit, shown = rk.glm("y ~ x", applet.data), applet.numbers
    assert [shown["slope"], shown["se"], shown["p_wald"]] == approx(
        [fit.params["x"], fit.bse["x"], fit.pvalues["x"]]
    )
    assert shown["p_ratio"] == approx(stats.chi2.sf(fit.null_deviance - fit.deviance, 1))
    assert fit.params["Intercept"] == approx(0, abs=1e-8)


@pytest.mark.parametrize(("gap", "kind"), [(0, "Quasi-complete"), (0.02, "Complete")])
def test_separation_is_named_as_rk_glm_names_it(gap, kind):
    applet = rk.applets.separation(gap=gap)
    assert applet.sentence.startswith(kind)
    with pytest.raises(SeparationError, match=f"^{kind}"):
        rk.glm("y ~ x", applet.data)


def test_autocorrelation_counts_regkits_intervals_and_gls_mends_them():
    applet = rk.applets.autocorrelation(rho=0.7)
    fits = [rk.lm("y ~ time", sample) for _, sample in applet.data.groupby("sample")]
    slopes = pd.DataFrame([rk.coefficients(fit).loc["time"] for fit in fits])
    assert applet.numbers["covered"] == ((slopes.lower <= 0.05) & (slopes.upper >= 0.05)).sum()
    assert applet.numbers["mean_se"] == approx(slopes.se.mean())
    assert applet.numbers["durbin_watson"] == approx(rk.autocorrelation(fits[0]).durbin_watson)
    applet.method = "gls"
    assert applet.numbers["covered"] >= 88


def test_partial_pooling_solves_the_mixed_model_equations():
    applet = rk.applets.partial_pooling(sd_between=0.7)
    data, Z = applet.data, pd.get_dummies(applet.data.group).to_numpy(float)
    design = np.column_stack([np.ones(len(Z)), Z])
    ridge = np.diag([0] + [(2 / 0.7) ** 2] * Z.shape[1])
    mean, *effects = np.linalg.solve(design.T @ design + ridge, design.T @ data.y)
    assert applet.estimates.estimate.tolist() == approx(mean + np.array(effects))
    misses = applet.estimates.estimate - applet.estimates.truth
    assert applet.numbers["error"] == approx((misses**2).mean() ** 0.5)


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


def test_the_moving_window_is_a_weighted_line_and_its_curve_is_loess():
    crash, shown = rk.load("mcycle"), rk.applets.moving_window(at=31, span=0.25).numbers
    distance = (crash.times - 31).abs()
    radius = np.sort(distance)[int(0.25 * len(crash)) - 1]
    local = rk.lm(
        "accel ~ I(times - 31)", crash, weights=(1 - (distance / radius) ** 3).clip(0) ** 3
    )
    assert [shown["value"], shown["width"]] == approx([local.params["Intercept"], 2 * radius])
    assert shown["rmse"] == approx(
        (rk.loess("accel ~ times", crash, 0.25, 1).resid ** 2).mean() ** 0.5
    )


def test_a_window_too_small_for_its_fit_gets_a_sentence():
    applet = rk.applets.moving_window("dist ~ speed", rk.load("cars"), span=0.05, degree=2)
    assert "Raise the span" in applet.sentence
