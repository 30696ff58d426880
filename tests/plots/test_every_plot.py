"""What all the plots promise."""

import subprocess
import sys
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.text import Text

import regkit as rk

pytestmark = pytest.mark.filterwarnings("error")

FITS = {
    "weighted": lambda: rk.lm("dist ~ speed", rk.load("cars"), weights="speed"),
    "smf": lambda: smf.ols("Ozone ~ Temp + C(Month)", rk.load("airquality")).fit(),
    "binary": lambda: rk.glm("am ~ wt", rk.load("mtcars")),
    "counts": lambda: rk.glm("cbind(Menarche, Total - Menarche) ~ Age", rk.load("menarche")),
    "leverage 1": lambda: rk.lm("y4 ~ x4", rk.load("anscombe")),
    "gls": lambda: rk.gls("fconvict ~ tfr", rk.load("Hartnagel")),
    "lmm": lambda: rk.lmm("distance ~ age + Sex + (1 | Subject)", rk.load("Orthodont")),
}


@pytest.mark.parametrize("kind", FITS)
def test_plots_of_any_fit_have_data_and_labelled_axes(kind):
    fit = FITS[kind]()
    names = ["fit", "diagnostics", "residuals", "marginal_model"]
    for name in names + ["added_variable"] * (kind not in ("gls", "lmm")):
        axes = np.ravel(getattr(rk.plots, name)(fit))
        assert axes[0].get_ylabel() and all(ax.get_xlabel() and ax.collections for ax in axes)
    assert "does not make a model valid" in rk.diagnose(fit, plot=False).caution


def test_given_axes_are_drawn_on_and_returned_and_no_setting_changes(duncan_fit):
    _, axes = plt.subplots(2, 3)
    before = dict(plt.rcParams)
    assert rk.plots.qq(duncan_fit, ax=axes[0, 0]) is axes[0, 0]
    assert (rk.plots.diagnostics(duncan_fit, ax=axes[:, 1:]) == axes[:, 1:]).all()
    assert len(plt.get_fignums()) == 1 and dict(plt.rcParams) == before


def test_names_in_a_crowd_do_not_overlap_or_leave_the_panel(duncan_fit):
    ax = rk.plots.qq(duncan_fit, label=14)
    ax.figure.canvas.draw()
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert len(boxes) == 14 and not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.get_points())
    assert ax.texts[0].get_text() == "minister"


def test_dollar_signs_stay_text():
    rng, name = np.random.default_rng(0), "$_{ or $"
    index = [f"${i}^^$" for i in range(20)]
    data = pd.DataFrame({name: rng.normal(size=20), "y": rng.normal(size=20)}, index)
    data["$^$"] = ["$_$", "$^_$"] * 10
    ax = rk.plots.fit(rk.lm("y ~ .", data), label=2)
    ax.figure.canvas.draw()  # Read as mathematics, each of these would raise.
    assert ax.get_xlabel().replace("\\", "") == name


def test_large_data_keeps_every_point_and_names_the_outlier():
    rng = np.random.default_rng(0)
    x, errors = rng.normal(size=(2, 100_000))
    errors[777] = 12
    ax = rk.plots.residuals(rk.lm("y ~ x", {"x": x, "y": x + errors}), "x")
    assert len(ax.collections[0].get_offsets()) == 100_000 and ax.collections[0].get_rasterized()
    assert ax.texts[0].get_text() == "777" and abs(ax.lines[-1].get_ydata()).max() < 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: rk.plots.residuals(fit, "sped"), "Did you mean 'speed'"),
        (lambda fit: rk.plots.fit(fit, bands="all"), "'both'"),
        (lambda fit: rk.plots.qq(fit, label=["Nowhere"]), "'Nowhere'"),
        (lambda fit: rk.plots.diagnostics(fit, ax=plt.gca()), "4 panels"),
        (lambda fit: rk.plots.pairs(fit), "DataFrame"),
        (lambda fit: rk.plots.criteria(fit), "best_subsets"),
        (lambda fit: rk.plots.fit(rk.load("cars")), "needs a fit"),
        (lambda _: rk.diagnose(rk.lm("y ~ x", {"x": range(5), "y": range(5)})), "perfectly"),
    ],
)
def test_bad_input_is_explained(cars_fit, call, message):
    with pytest.raises(rk.RegkitError, match=message):
        call(cars_fit)


def test_a_notebook_shows_each_plot_once():
    script = """
from regkit.kernel.shell import NotebookShell
shell = NotebookShell()
shell.run("import regkit as rk; fit = rk.lm('dist ~ speed', rk.load('cars'))")
for call in ["rk.plots.qq(fit)", "rk.plots.residuals(fit)", "rk.diagnose(fit)"]:
    outputs = shell.run(call).outputs
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 1, call
"""
    subprocess.run([sys.executable, "-c", script], check=True)
