"""On a degenerate fit, a plot is drawn whole, or refused with nothing left behind."""

import matplotlib.pyplot as plt
import pytest

import regkit as rk

CARS = rk.load("mtcars")
pytestmark = pytest.mark.filterwarnings("error", "ignore:Aliased")
FITS = {
    "leverage 1": lambda: rk.lm("mpg ~ wt + factor(carb)", CARS),
    "aliased": lambda: rk.lm("mpg ~ wt + I(2 * wt)", CARS),
    "empty cell": lambda: rk.lm("mpg ~ factor(cyl) * factor(gear)", CARS),
    "counts": lambda: rk.glm("hp ~ wt + factor(carb)", CARS, "poisson"),
    "exact": lambda: rk.lm("y ~ wt", CARS.eval("y = 0.7 * wt + 1")),
}
OF_RESIDUALS = ["diagnostics", "residuals", "qq", "autocorrelation"]


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.parametrize("name", [*OF_RESIDUALS, "fit", "added_variable", "marginal_model"])
def test_each_plot_is_drawn_or_refused(kind, name):
    plot, fit = getattr(rk.plots, name), FITS[kind]()
    if kind == "exact" and name in OF_RESIDUALS:
        with pytest.raises(rk.RegkitError, match=r"perfectly|all equal"):
            plot(fit)
        assert not plt.get_fignums()
    else:
        plot(fit)
        assert all(ax.has_data() for ax in plt.gcf().axes)


def test_diagnose_shows_the_cases_that_it_cannot_check():
    found = rk.diagnose(FITS["leverage 1"]())
    alone = ("Ferrari Dino", "Maserati Bora")  # The only cars with 6 and with 8 carburettors.
    assert found.table.set_index("kind").loc["unchecked case", "cases"] == alone
    assert all(ax.has_data() for ax in found.axes.flat)
    assert set(alone) <= {text.get_text() for text in found.axes[1, 1].texts}


def test_a_refused_plot_leaves_no_figure_and_spares_the_users_own():
    own = plt.figure()
    with pytest.raises(rk.RegkitError, match="Trabant"):
        rk.plots.diagnostics(FITS["leverage 1"](), label=["Trabant"])
    assert plt.get_fignums() == [own.number]


def test_a_level_that_is_spelt_like_a_column_is_no_predictor():
    data = CARS.assign(g=CARS["am"].map({0: "hp", 1: "other"}))
    axes = rk.plots.residuals(rk.lm('mpg ~ wt + relevel(g, "hp")', data))
    assert [ax.get_xlabel() for ax in axes] == ["wt", "g", "Fitted value"]
