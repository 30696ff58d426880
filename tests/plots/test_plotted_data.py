import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tsa.stattools import acf

import regkit as rk

pytestmark = pytest.mark.filterwarnings("error")


def cloud(ax):
    points = [c for c in ax.collections if type(c).__name__ == "PathCollection"]
    return np.asarray(points[0].get_offsets()).T


def test_the_four_panels_of_a_weighted_fit():
    cars = rk.load("cars")
    axes = rk.plots.diagnostics(rk.lm("dist ~ speed", cars, weights=1 / cars.speed**2))
    # Dividing through by speed gives the same model without weights.
    plain = smf.ols("I(dist / speed) ~ I(1 / speed)", cars).fit()
    cases, fitted = plain.get_influence(), plain.fittedvalues * cars.speed
    r = cases.resid_studentized_internal
    assert_allclose(cloud(axes[0, 0]), [fitted, plain.resid])
    assert_allclose(cloud(axes[0, 1]), [stats.norm.ppf((np.arange(50) + 0.5) / 50), np.sort(r)])
    assert_allclose(cloud(axes[1, 0]), [fitted, np.sqrt(abs(r))])
    assert_allclose(cloud(axes[1, 1]), [cases.hat_matrix_diag, r])
    h, contour = axes[1, 1].lines[-1].get_xydata()[:50].T
    assert_allclose(contour**2 / 2 * h / (1 - h), 1)


def test_the_residuals_of_counts_go_against_the_log_of_the_fitted_values():
    quine = rk.load("quine")
    axes = rk.plots.diagnostics(rk.glm("Days ~ Age", quine, "poisson"))
    means = quine.groupby("Age", observed=True)["Days"].transform("mean")
    for ax in axes[:, 0]:
        assert_allclose(cloud(ax)[0], np.log(means))
        assert ax.get_xlabel() == "Log of fitted value"


def test_binned_residuals_of_a_logistic_fit_average_zero():
    axes = rk.plots.diagnostics(rk.glm("switch ~ arsenic + distance", rk.load("Wells")))
    x, y = cloud(axes[0, 1])
    assert len(x) == 40 and abs(y.mean()) < 0.002 and (np.diff(x) > 0).all()


def test_residuals_go_against_each_predictor_as_it_enters():
    data = rk.load("Prestige").dropna()
    formula = "prestige ~ np.log(income) + women + I(women**2) + type"
    fit = smf.ols(formula, data).fit()
    axes = rk.plots.residuals(fit)
    assert [ax.get_xlabel() for ax in axes] == ["np.log(income)", "women", "type", "Fitted value"]
    standardized = fit.get_influence().resid_studentized_internal
    assert_allclose(cloud(axes[0]), [np.log(data.income), standardized])
    assert_allclose(cloud(rk.plots.residuals(fit, "education"))[0], data.education)


def test_added_variable_slopes_are_the_coefficients(duncan_fit):
    axes = rk.plots.added_variable(duncan_fit)
    for ax, slope in zip(axes, duncan_fit.params.iloc[1:], strict=True):
        assert np.polyfit(*cloud(ax), 1)[0] == pytest.approx(slope)
        assert np.polyfit(*ax.lines[0].get_data(), 1)[0] == pytest.approx(slope)
    assert {"minister", "conductor"} <= {text.get_text() for text in axes[0].texts}


def test_marginal_model_curves_part_only_when_the_model_is_wrong():
    x = np.linspace(-2, 2, 80)
    data = {"x": x, "y": x**2 + np.random.default_rng(1).normal(0, 0.1, 80)}

    def gap(formula):
        seen, model = rk.plots.marginal_model(rk.lm(formula, data), "x").lines
        return abs(seen.get_ydata() - model.get_ydata()).max()

    assert gap("y ~ x + I(x^2)") < 0.1 < 1.5 < gap("y ~ x")


def test_the_power_plots_show_the_best_power(cars_fit):
    power, loglik = rk.plots.boxcox(cars_fit).lines[0].get_data()
    assert power[np.argmax(loglik)] == pytest.approx(0.431, abs=0.03)  # R's powerTransform
    ax = rk.plots.inverse_response(cars_fit, powers=[0])
    dist, fitted = cloud(ax)
    assert_allclose([dist, fitted], [rk.load("cars").dist, cars_fit.fittedvalues])
    x, y = ax.lines[1].get_data()
    assert_allclose(y, np.polyval(np.polyfit(np.log(dist), fitted, 1), np.log(x)))


def test_criteria_mark_the_best_size():
    table = rk.best_subsets("y ~ .", rk.load("cement"))
    adjusted, bic = rk.plots.criteria(table, ["adj_r2", "bic"])
    assert_allclose(bic.lines[0].get_ydata(), table.bic)
    assert [ax.lines[1].get_xdata()[0] for ax in (adjusted, bic)] == [3, 2]


def test_lasso_paths_are_named():
    lasso = rk.lasso("mpg ~ wt + hp + qsec", rk.load("mtcars"))
    ax = rk.plots.lasso_path(lasso)
    assert {text.get_text() for text in ax.texts} == {"wt", "hp", "qsec"}
    paths = {line.get_label(): line.get_ydata() for line in ax.lines}
    assert_allclose(paths["wt"], lasso.standardized.wt)
    assert_allclose(rk.plots.lasso_path(lasso, show="error").lines[0].get_ydata(), lasso.cv.mse)


def test_autocorrelations_start_at_lag_one():
    fit = rk.lm("fconvict ~ tfr", rk.load("Hartnagel"))
    lags, values = rk.plots.autocorrelation(fit, 6).lines[-1].get_data()
    assert_allclose([lags, values], [range(1, 7), acf(fit.resid, nlags=6)[1:]])


def test_pairs_keep_each_pair_that_is_complete():
    data = rk.load("airquality")
    axes = rk.plots.pairs(data, ["Ozone", "Wind", "Temp"])
    assert_allclose(cloud(axes[0, 1]).T, data[["Wind", "Ozone"]].dropna())
    assert_allclose(cloud(axes[2, 1]).T, data[["Wind", "Temp"]])


def test_profiles_join_each_group_in_time_order():
    data = rk.load("Orthodont").sample(frac=1, random_state=1)
    ax = rk.plots.profiles(data, "age", "distance", "Subject")
    lines = ax.collections[0].get_segments()
    assert len(lines) == 27 and all(list(line[:, 0]) == [8, 10, 12, 14] for line in lines)
    assert_allclose(ax.lines[0].get_ydata(), data.groupby("age").distance.mean())
