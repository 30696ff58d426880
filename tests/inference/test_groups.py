"""Comparing groups: derivations, codings, empty cells and bad input."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pytest import approx
from scipy import integrate, stats

import regkit as rk
from regkit.inference.multiplicity import adjusted

PAY = rk.load("Salaries").rename(columns={"yrs.service": "years"})
FIT = rk.lm("salary ~ rank * sex + years", PAY)


@pytest.mark.parametrize(("k", "df"), [(3, 1), (3, 4.5), (8, 30), (40, 2), (100, np.inf)])
def test_tukey_is_the_studentized_range(k, df):
    t = np.array([0, 0.7, 2.5, 4, 6])
    p, multiple = adjusted("tukey", t, np.full(5, df), 0.95, np.ones((5, k)), None)
    assert p == approx(stats.studentized_range.sf(t * 2**0.5, k, df), rel=1e-5, abs=1e-10)
    assert stats.studentized_range.cdf(multiple[0] * 2**0.5, k, df) == approx(0.95, abs=1e-6)


@pytest.mark.parametrize("count", [2, 5, 30])
def test_dunnett_is_a_single_integral_for_independent_means(count):
    loads = np.random.default_rng(count).uniform(0.3, 0.9, count)
    rho, rest = np.outer(loads, loads), np.sqrt(1 - loads**2)
    np.fill_diagonal(rho, 1)

    def tail(z):
        def density(x):
            outside = stats.norm.sf((z - loads * x) / rest) + stats.norm.sf((z + loads * x) / rest)
            return stats.norm.pdf(x) * (1 - np.prod(1 - outside))

        return integrate.quad(density, -9, 9, epsrel=1e-6, epsabs=0)[0]

    t = np.array([1, 2.5, 5])
    p, multiple = adjusted("dunnett", t, np.full(3, np.inf), 0.95, None, lambda: rho)
    assert p == approx([tail(z) for z in t], rel=3e-3)
    assert tail(multiple[0]) == approx(0.05, abs=1e-4)


def test_dunnett_for_all_pairs_of_equal_groups_is_tukey_and_is_repeatable():
    fit = rk.lm("len ~ supp * factor(dose)", rk.load("ToothGrowth"))
    exact = rk.contrasts(fit, ["supp", "dose"], adjust="dunnett")
    assert_allclose(exact, rk.contrasts(fit, ["supp", "dose"]), rtol=5e-3, atol=5e-3)
    assert exact.equals(rk.contrasts(fit, ["supp", "dose"], adjust="dunnett"))


@pytest.mark.parametrize(
    ("options", "C"),
    [
        ({}, [np.eye(4)[i] - np.eye(4)[j] for i in range(4) for j in range(i + 1, 4)]),
        ({"control": "a"}, np.eye(4)[1:] - np.eye(4)[0]),
        (
            {"weights": {"u": [3, -1, -1, -1], "v": [-3, -1, 1, 3]}},
            [[3, -1, -1, -1], [-3, -1, 1, 3]],
        ),
    ],
)
def test_simultaneous_intervals_cover_in_a_small_unbalanced_design(options, C):
    rng, codes = np.random.default_rng(0), np.repeat(range(4), [2, 3, 5, 9])
    x, Y = codes / 3 + rng.normal(size=19), rng.normal(size=(19, 100_000))
    fit = rk.lm("y ~ g + x", {"y": Y[:, 0], "g": np.array(list("abcd"))[codes], "x": x})
    table = rk.contrasts(fit, "g", **options)
    reach = (
        (table["upper"] - table["estimate"]) / fit.scale**0.5
    ).to_numpy()  # For each unit of s.
    coef, rss, *_ = np.linalg.lstsq(np.column_stack([np.eye(4)[codes], x]), Y)
    covered = (np.abs(C @ coef[:4]) <= np.outer(reach, np.sqrt(rss / 14))).all(axis=0).mean()
    assert 0.9475 < covered < (0.9525 if options else 0.956)  # Tukey's errs on the safe side.


def test_a_repeated_contrast_counts_once():
    own = {"a": {"Prof": 1, "AsstProf": -1}, "b": [2, 0, -2]}
    plain = rk.contrasts(FIT, "rank", weights=own, adjust="none")
    assert_allclose(rk.contrasts(FIT, "rank", weights=own), plain, rtol=1e-6)


@pytest.mark.parametrize(
    "make",
    [
        lambda: rk.lm("salary ~ C(rank, Helmert) * relevel(sex, 'Male') + years", PAY),
        lambda: rk.lm(
            "salary ~ C(rank, Sum) * sex + scale(years)", PAY.sample(frac=1, random_state=0)
        ),
        lambda: rk.lm("salary ~ rank * sex + years", PAY.set_axis([0] * len(PAY))),
        lambda: smf.ols("salary ~ C(rank) * sex + years", PAY).fit(),
    ],
)
def test_the_coding_does_not_matter(make):
    fit = make()
    assert_allclose(rk.means(fit, "rank", "sex"), rk.means(FIT, "rank", "sex"))
    ours, plain = (np.sort(rk.anova(one, kind="marginal")["ss"]) for one in (fit, FIT))
    assert_allclose(ours, plain)
    assert rk.marginal_effects(fit).loc["years", "se"] == approx(FIT.bse["years"])
    ours, plain = (rk.robust(one, cluster="years") for one in (fit, FIT))
    assert_allclose(rk.contrasts(ours, "rank"), rk.contrasts(plain, "rank"))


def test_type_three_tests_that_adjusted_means_are_equal():
    t = rk.contrasts(FIT, "sex")["statistic"].item()
    for formula in ("salary ~ rank * sex + years", "salary ~ 0 + rank * sex + years"):
        assert rk.anova(rk.lm(formula, PAY), kind="marginal").loc["sex", "F"] == approx(t**2)


@pytest.mark.parametrize("errors", ["classical", "HC0"])
@pytest.mark.parametrize("weighted", [False, True])
def test_type_three_on_tall_data_is_walds_test_under_sum_coding(weighted, errors):
    rng, n = np.random.default_rng(0), 9000
    data = pd.DataFrame(rng.choice(list("abc"), (n, 2), p=[0.6, 0.3, 0.1]), columns=["a", "b"])
    data = data.assign(x=rng.normal(1, 1, n), y=rng.normal(size=n), w=rng.uniform(1, 9, n))
    fit = rk.lm("y ~ a * b * x", data, weights="w" if weighted else None)
    theirs = smf.wls("y ~ C(a, Sum) * C(b, Sum) * x", data, weights=data["w"] ** weighted)
    theirs = theirs.fit(cov_type=errors.replace("classical", "nonrobust"), use_t=True)
    terms = theirs.params.index.str.replace(r"C\((.), Sum\)\[.*?\]", r"\1", regex=True)
    ours = rk.anova(fit, kind="marginal", errors=errors)["F"]
    for term in ("a", "b", "x", "a:b", "a:x", "b:x", "a:b:x"):
        assert ours[term] == approx(theirs.f_test(np.eye(len(terms))[terms == term]).fvalue)


def test_many_factors_need_no_full_grid():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.choice(list("abcd"), (150, 24))).add_prefix("f")
    fit = rk.lm("y ~ .", data.assign(y=rng.normal(size=150)))
    assert rk.contrasts(fit, "f3", control="a")["estimate"].iloc[0] == approx(fit.params["f3[T.b]"])


def test_what_needs_an_empty_cell_is_not_estimable():
    data = PAY.query("not (rank == 'Prof' and sex == 'Female')")
    with pytest.warns(rk.RegkitWarning, match="Aliased"):
        fit = rk.lm("salary ~ rank * sex", data)
    with pytest.warns(rk.RegkitWarning, match="Not estimable, and so NaN: Prof"):
        means = rk.means(fit, "rank")
    cells = data.pivot_table("salary", "rank", "sex").mean(axis=1, skipna=False)
    assert_allclose(means["estimate"], cells)
    assert means.loc["Prof"].isna().all() and "not estimable" in repr(means)
    with pytest.warns(rk.RegkitWarning, match="Not estimable"):
        pairs = rk.contrasts(fit, "rank", "sex")
    assert pairs["p"].isna().tolist() == [False, True, True, False, False, False]
    assert rk.marginal_effects(fit)["estimate"].isna().tolist() == [False, True, True]
    with pytest.raises(rk.InputError, match="partial"):
        rk.anova(fit, kind="marginal")


def test_clustered_hc3_is_the_jackknife_and_leaves_the_fit_alone():
    fit = rk.lm("salary ~ rank + years", PAY, weights="yrs.since.phd")
    before, data = fit.bse.copy(), PAY.assign(part=np.arange(len(PAY)) % 6)
    clustered = rk.robust(rk.lm(fit.model.formula, data, "yrs.since.phd"), cluster="part")
    refits = [rk.lm(fit.model.formula, data[data["part"] != g], "yrs.since.phd") for g in range(6)]
    assert_allclose(clustered.bse**2, sum((one.params - fit.params) ** 2 for one in refits))
    assert rk.means(clustered, "rank")["df"].tolist() == [5] * 3
    assert pickle.loads(pickle.dumps(clustered)).bse.equals(clustered.bse)
    assert "clusters" in str(clustered.summary())
    assert not rk.robust(fit).bse.equals(before) and fit.bse.equals(before)
    with pytest.warns(rk.RegkitWarning, match="single cluster"):
        rk.robust(fit, cluster="rank")


def test_plots_draw_the_tables():
    ax = rk.plots.means(FIT, "rank", "sex")
    table = rk.means(FIT, "rank", "sex").loc["Male"]
    assert_allclose(ax.lines[1].get_xdata(), table["estimate"])
    assert_allclose(np.array(ax.collections[1].get_segments())[..., 0], table[["lower", "upper"]])
    assert [label.get_text() for label in ax.get_yticklabels()] == table.index.tolist()
    ratios = rk.plots.contrasts(rk.lm("log(salary) ~ rank", PAY), "rank", control="Prof")
    assert ratios.lines[-1].get_xdata()[0] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rk.means(FIT, "rnak"), "Did you mean 'rank'"),
        (lambda: rk.means(FIT, "years"), "is a number in this model"),
        (lambda: rk.means(FIT, "rank", "rank"), "none twice"),
        (lambda: rk.means(FIT, PAY["rank"]), "as text"),
        (lambda: rk.means(FIT, "rank", at={"sex": "F"}), "no level 'F'"),
        (lambda: rk.means(FIT, "rank", at={"years": np.nan}), "missing value"),
        (lambda: rk.means(FIT, "rank", at={"years": "old"}), "must hold numbers"),
        (lambda: rk.means(FIT, "rank", errors="HC9"), "errors must be"),
        (lambda: rk.means(FIT, "years", at={"years": range(6000)}), "limit is 5,000"),
        (lambda: rk.contrasts(FIT, "rank", control="prof"), "Did you mean 'Prof'"),
        (lambda: rk.contrasts(FIT, "rank", control="Prof", adjust="tukey"), "all pairs"),
        (lambda: rk.contrasts(FIT, "rank", weights={"a": [1, -1]}), "each of the 3 levels"),
        (lambda: rk.contrasts(FIT, "rank", weights=[1, -1, 0]), "as a dict"),
        (lambda: rk.robust(FIT, cluster="school"), "no column 'school'"),
        (lambda: rk.robust(FIT, cluster=PAY["rank"]), "column's name"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(rk.RegkitError, match=message):
        call()
