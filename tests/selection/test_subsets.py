from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import regkit as rk
from regkit.selection import subset_search
from regkit.selection.candidates import reduce
from regkit.selection.subset_search import every_subset
from tests.selection.answers import OTHERS, arguments, each_case
from tests.selection.simulated import noise


def rss_of(X, y):
    X = np.column_stack([np.ones(len(y)), X])
    return np.sum((y - X @ np.linalg.lstsq(X, y)[0]) ** 2)


@each_case("subsets")
def test_equals_leaps(case):
    table = rk.best_subsets(**arguments(case))
    assert list(table.index) == list(range(1, len(case["rss"]) + 1))
    assert [list(terms) for terms in table["terms"]] == case["terms"]
    for column in ("rss", "cp", "adj_r2"):
        assert_allclose(table[column], case[column], rtol=1e-8)


@given(st.integers(0, 9999), st.booleans(), st.booleans())
def test_both_searches_equal_brute_force(seed, linked, by_columns):
    rng = np.random.default_rng(seed)
    widths = rng.integers(1, 4 if linked else 2, 7)
    groups = np.split(np.arange(widths.sum()), widths.cumsum()[:-1])
    needs = [0, 0, 0, 0, 0b11, 0b110, 0b110111] if linked else [0] * 7
    forced = int(rng.choice([0, 0, 0b1, 0b1000]))
    X = rng.normal(size=(30, widths.sum())) @ rng.uniform(-0.3, 1, (widths.sum(),) * 2)
    y = X @ rng.normal(size=widths.sum()) * rng.uniform() ** 3 + rng.normal(size=30)
    sizes = widths if by_columns else np.ones(7, int)
    largest = int(rng.integers(3, sizes.sum() + 1))

    best = {}
    for model in range(2**7):
        terms = [t for t in range(7) if model >> t & 1]
        size = int(sizes[terms].sum())
        if size <= largest and all(model & m == m for m in [forced, *(needs[t] for t in terms)]):
            rss = rss_of(X[:, [j for t in terms for j in groups[t]]], y)
            best[size] = min(best.get(size, (np.inf, 0)), (rss, model))
    candidates = reduce(X, y, groups=groups, needs=needs)
    for search in (subset_search.best_by_bounding, subset_search.best_by_enumeration):
        assert search(candidates, sizes, forced, largest) == {s: m for s, (_, m) in best.items()}


@pytest.mark.parametrize("seed", range(6))
def test_bounds_alone_reach_the_best_models(seed, monkeypatch):
    # Without the opening guesses and in small batches, only the exact search can find them.
    monkeypatch.setattr(subset_search, "BEAM_WIDTHS", [0])
    monkeypatch.setattr(subset_search, "SAMPLE_NODES", 1)
    monkeypatch.setattr(subset_search, "BATCH_NUMBERS", 2000)
    values = noise(25, 15, seed).to_numpy()
    X = values[:, 1:] + values[:, 1:2]
    if seed % 2:
        groups = [[0, 1, 2], [3, 4], *([j] for j in range(5, 15))]
        candidates = reduce(X, values[:, 0], groups=groups, needs=[0] * 9 + [0b101, 0b110, 0b1100])
    else:
        candidates = reduce(X, values[:, 0])
    problem = candidates, np.ones(len(candidates.groups), int), 0, 15
    assert subset_search.best_by_bounding(*problem) == subset_search.best_by_enumeration(*problem)


def test_factors_and_interactions_through_a_formula():
    data = rk.load("Prestige").dropna()
    terms = ["income", "women", "type", "income:type", "women:type"]
    table = rk.best_subsets("prestige ~ (income + women) * type", rk.load("Prestige"), size="terms")
    for size, row in table.iterrows():
        legal = [c for c in combinations(terms, size) if set(":".join(c).split(":")) <= set(c)]
        fits = {c: rk.lm("prestige ~ " + " + ".join(c), data) for c in legal}
        fit = fits[row["terms"]]
        assert row["rss"] == pytest.approx(min(other.ssr for other in fits.values()))
        assert row["adj_r2"] == pytest.approx(fit.rsquared_adj)


WIDE = "mpg ~ wt + hp + qsec + factor(cyl) + factor(carb) + factor(gear) + am"


def test_each_criterions_winner_is_in_the_table_when_terms_differ_in_width():
    table, r = rk.best_subsets(WIDE, rk.load("mtcars")), OTHERS["subsets"]
    found = [table["aic"].min(), table["bic"].min(), table["adj_r2"].max()]
    assert found == pytest.approx([r["aic"], r["bic"], r["adj_r2"]])
    applet = rk.applets.subsets(WIDE, rk.load("mtcars"), criterion="bic")
    applet.solve()
    assert (applet.numbers["bic"], applet.numbers["rank"]) == (pytest.approx(r["bic"]), 1)


@pytest.mark.filterwarnings("ignore:Aliased")
@pytest.mark.parametrize("seed", range(6))
def test_winners_equal_brute_force_with_aliased_levels_or_no_signal(seed):
    data = noise(24, 2, seed).assign(g=np.arange(24) % 4, h=np.arange(24) % 3)
    data["y"] += seed % 2 * data["g"]
    terms = ["x0", "x1", "factor(g)", "factor(h)", "factor(g > 1)"]
    every = (c for size in range(6) for c in combinations(terms, size))
    fits = rk.model_table(*(rk.lm(" + ".join(["y ~ 1", *c]), data) for c in every))
    table = rk.best_subsets("y ~ " + " + ".join(terms), data)
    assert_allclose(table[["aic", "aicc", "bic"]].min(), fits[["aic", "aicc", "bic"]].min())
    assert table["adj_r2"].max() == pytest.approx(fits["adj_r2"].max())
    assert not any({"factor(g)", "factor(g > 1)"} <= set(own) for own in table["terms"])


def test_force_brings_main_effects_and_sizes_count_coefficients():
    table = rk.best_subsets(
        "prestige ~ income * type + women",
        rk.load("Prestige"),
        force=["type:income"],
    )
    assert list(table.index) == [5, 6]
    assert table.loc[5, "terms"] == ("income", "type", "income:type")


def test_all_subsets_allow_for_aliased_and_constant_columns():
    y, a, b = noise(20, 2).to_numpy().T
    X = np.column_stack([a, b, a + b, np.full(20, 0.1)])
    expected = [rss_of(X[:, [j for j in range(4) if i >> j & 1]], y) for i in range(16)]
    assert_allclose(every_subset(reduce(X, y))[0], expected)


def test_cubic_in_calendar_year_keeps_its_digits():
    table = rk.best_subsets("fconvict ~ year + I(year^2) + I(year^3)", rk.load("Hartnagel"))
    assert round(table.loc[3, "rss"]) == 11588


def test_rounding_noise_does_not_choose_among_perfect_fits():
    table = rk.best_subsets("y ~ .", noise(12, 6).eval("y = x1 - x3"))
    assert table.loc[table["aic"].idxmin(), "terms"] == ("x1", "x3")


def test_sizes_stop_short_of_a_perfect_fit():
    assert rk.best_subsets("y ~ .", noise(6, 8)).index.max() == 4


@pytest.mark.parametrize(
    ("formula", "data", "message"),
    [
        ("y ~ .", noise(200, 70), "at most 64 terms.*rk.stepwise"),
        ("y ~ .", noise(70, 64), "would examine about.*rk.lasso"),
        ("y ~ .", noise(20, 30), "20 cases for 30 columns"),
        ("y ~ . + I(x1 + x2)", noise(90, 24), r"Among x1, x2, I\(x1 \+ x2\)"),
        ("y ~ 1", noise(9, 1), "no terms"),
        ("y ~ 0 + f + g", noise(8, 1).assign(f=list("ab") * 4, g=list("ccdd") * 2), "intercept"),
    ],
)
def test_refusals_give_advice(formula, data, message):
    with pytest.raises(rk.RegkitError, match=message):
        rk.best_subsets(formula, data)


def test_a_search_that_outgrows_its_estimate_is_stopped(monkeypatch):
    monkeypatch.setattr(subset_search, "MOST_NODES", 3000)
    monkeypatch.setattr(subset_search._Search, "estimate_nodes", lambda self: 1.0)
    with pytest.raises(rk.RegkitError, match="larger than was estimated"):
        rk.best_subsets("y ~ .", noise(50, 36))
