"""Means, contrasts, tests of terms, clusters and average effects equal R's (reference/groups.R)."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regkit as rk

R = json.loads((Path(__file__).parents[1] / "reference" / "groups.json").read_text())


def cases(topic):
    return pytest.mark.parametrize("case", R[topic], ids=lambda case: case["formula"])


def fitted(case):
    data, formula = rk.load(case["data"]), case["formula"]
    if "drop" in case:
        data = data[np.arange(1, len(data) + 1) % case["drop"] != 0]
    if "|" in formula:
        return rk.lmm(formula, data)
    if "family" in case:
        link = {"link": case["link"]} if "link" in case else {}
        return rk.glm(formula, data, family=case["family"], **link)
    return rk.lm(formula, data, case.get("weights"))


def tolerance(case):
    return 1e-3 if "|" in case["formula"] else 2e-5


@cases("groups")
def test_means_and_contrasts(case):
    fit, rtol = fitted(case), tolerance(case)
    which = case["factor"], case.get("by")
    options = {"at": case.get("at"), "errors": case.get("errors")}
    means = rk.means(fit, *which, **options)
    assert_allclose(means, np.array(case["means"], float), rtol=rtol)
    levels = means.index.unique(case["factor"])
    k = len(levels)
    own = {"first": [1] + [-1 / (k - 1)] * (k - 1), "trend": np.arange(k) - (k - 1) / 2}
    for name, choice in {
        "tukey": {},
        "dunnett": {"control": levels[0]},
        "scheffe": {"adjust": "scheffe"},
        "bonferroni": {"weights": own, "adjust": "bonferroni"},
        "none": {"weights": own, "adjust": "none"},
    }.items():
        ours, theirs = (
            rk.contrasts(fit, *which, **options, **choice).drop(columns="df").to_numpy(),
            np.array(case[name]),
        )
        assert_allclose(ours[:, :3], theirs[:, :3], rtol=rtol, err_msg=name)
        # R finds Dunnett's numbers by simulation, to about 0.001. Its qtukey has 4 decimals.
        slack = 2e-3 if name == "dunnett" else 0
        assert_allclose(ours[:, 3], theirs[:, 3], rtol=10 * rtol, atol=slack + 1e-7, err_msg=name)
        gaps = np.abs(ours[:, 4:] - theirs[:, 4:]).max(axis=1) / (theirs[:, 5] - theirs[:, 4])
        assert gaps.max() < 4 * slack + 5 * rtol, name


@cases("terms")
def test_terms(case):
    fit, rtol = fitted(case), tolerance(case)
    if "|" in case["formula"]:
        # lmerTest does not count Diet as part of Diet:Time, so its type II differs from car's.
        kinds = ["sequential", "marginal"] + ["partial"] * ("factor" in case["formula"])
        for kind in kinds:
            table = rk.anova(fit, kind=kind)
            assert_allclose(table, case[kind], rtol=rtol, atol=1e-6, err_msg=kind)
        return
    table = rk.anova(fit, kind="marginal").drop("Residuals", errors="ignore")
    assert_allclose(table.iloc[:, -2:], case["marginal"], rtol=rtol, atol=1e-9)
    for kind, theirs in case["robust"].items():
        table = rk.anova(fit, kind=kind, errors="HC3").drop("Residuals", errors="ignore")
        assert_allclose(table.iloc[:, -2:], theirs, rtol=10 * rtol, atol=1e-9)
        assert_allclose(rk.anova(rk.robust(fit), kind=kind)["p"].dropna(), table["p"], rtol=1e-7)


@cases("clusters")
def test_clustered_errors(case):
    fit = fitted(case)
    for kind, se in case["se"].items():
        if kind in ("HC2", "HC3") and "family" in case:
            continue  # sandwich weights H otherwise. test_groups.py checks ours by refitting.
        clustered = rk.robust(fit, kind, cluster=case["cluster"])
        assert_allclose(rk.coefficients(clustered)["se"], se, rtol=2e-5, err_msg=kind)
        assert_allclose(clustered.conf_int(), rk.coefficients(clustered)[["lower", "upper"]])


@cases("effects")
def test_marginal_effects(case):
    table = rk.marginal_effects(fitted(case))
    assert_allclose(table[["estimate", "se"]], case["effects"], rtol=tolerance(case))
