from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import regkit as rk
from regkit.common import progress_line
from regkit.errors import RegkitWarning
from regkit.selection.lasso import lasso_path
from tests.selection.answers import arguments, each_case
from tests.selection.simulated import noise


def five_folds(fit):
    return np.arange(1, int(fit.nobs) + 1) % 5


@given(st.integers(4, 60), st.integers(0, 99))
def test_split_is_a_seeded_partition(n, seed):
    data = noise(n, 1).set_axis([7] * n)
    train, test = rk.split(data, seed=seed)
    assert len(test) == round(n / 4)
    assert sorted([*train.y, *test.y]) == sorted(data.y)
    assert test.equals(rk.split(data, len(test), seed=seed)[1])


@each_case("validation")
def test_cross_validation_equals_refitting_in_r(case):
    fit = rk.lm(**arguments(case))
    assert rk.cross_validate(fit, folds=five_folds(fit)).mse == pytest.approx(case["five"], 1e-8)
    assert rk.cross_validate(**arguments(case), folds="loo").mse == pytest.approx(case["loo"], 1e-8)


def test_folds_are_even_seeded_and_follow_their_rows():
    data = noise(23, 2)
    first, again, other = (rk.cross_validate("y ~ x0", data, 5, seed=s) for s in (1, 1, 2))
    assert first.mse == again.mse != other.mse
    assert set(first.folds["n"]) == {4, 5}
    data.loc[3, "x0"] = np.nan
    labels = np.arange(23) // 6
    assert list(rk.cross_validate("y ~ x0", data, labels).cases["fold"]) == list(
        np.delete(labels, 3)
    )


@each_case("lasso")
def test_lasso_equals_glmnet(case):
    fit = rk.lm(**arguments(case))
    result = rk.lasso(fit, folds=five_folds(fit))
    assert_allclose(result.path.index, case["penalties"], rtol=1e-8)
    assert_allclose(result.path.iloc[case["at"]], case["coef"], rtol=1e-4)
    assert_allclose(result.cv.iloc[case["at"]][["mse", "se"]].T, [case["mse"], case["se"]], 1e-4)
    assert_allclose([result.penalty, result.penalty_1se], [case["min"], case["one_se"]])


@given(st.integers(0, 999), st.integers(8, 30), st.floats(0.02, 2))
def test_lasso_meets_its_optimality_conditions(seed, n, penalty):
    values = noise(n, 12, seed).to_numpy()
    X, y = values[:, 1:] * np.geomspace(1e-3, 1e3, 12), values[:, 0] + values[:, 1]
    coef = lasso_path(X, y, np.array([penalty]))[1][0]
    pull = (y - coef[0] - X @ coef[1:]) @ X / X.std(axis=0) / n
    assert np.abs(pull).max() <= penalty + 1e-4
    assert_allclose(pull[coef[1:] != 0], penalty * np.sign(coef[1:][coef[1:] != 0]), atol=1e-4)


@pytest.mark.filterwarnings("error")
def test_lasso_copes_with_repeated_and_aliased_columns():
    data = noise(40, 4).eval("y = y + x0 - x1").eval("copy = x0").eval("total = x1 + x2")
    plain = rk.lasso("y ~ . - copy", data)
    repeated = rk.lasso("y ~ .", data)
    assert_allclose(repeated.predict(data, 0.01), plain.predict(data, 0.01), atol=1e-4)


def test_lasso_predicts_and_ignores_a_constant():
    data = noise(50, 3).eval("y = y + 3 * x1").assign(k=0.1)
    result = rk.lasso("y ~ .", data)
    assert not result.path["k"].any() and "x1" in result.terms
    assert_allclose(result.predict(data, 1e-9), rk.lm("y ~ x0 + x1 + x2", data).fittedvalues, 1e-5)


@each_case("bootstrap")
@pytest.mark.parametrize("method", ["cases", "residuals"])
def test_bootstrap_equals_boot(case, method):
    fit = rk.lm(**arguments(case))
    n = int(fit.nobs)
    states = accumulate(range(499 * n), lambda state, _: state * 16807 % 2147483647, initial=1)
    resamples = np.array(list(states)[1:]).reshape(499, n) % n
    result = rk.bootstrap(fit, resamples, method=method, level=0.9)
    assert_allclose(result.se, case[method]["se"], rtol=1e-8)
    assert_allclose(result.table[["lower", "upper"]], case[method]["bca"], rtol=1e-8)
    assert_allclose(result.interval("percentile"), case[method]["percentile"], rtol=1e-8)


@pytest.mark.parametrize("count", [3, 50])
def test_few_resamples_and_many_equal_refitting(count):
    data, resamples = noise(30, 3), np.random.default_rng(0).integers(30, size=(count, 30))
    draws = rk.bootstrap(rk.lm("y ~ .", data), resamples).draws
    assert_allclose(draws[:3], [rk.lm("y ~ .", data.iloc[rows]).params for rows in resamples[:3]])


def test_resamples_that_miss_a_level_are_counted():
    fit = rk.lm("y ~ g", noise(30, 0).assign(g=["a"] * 3 + ["b"] * 27))
    resamples = np.random.default_rng(0).integers(30, size=(200, 30))
    with pytest.warns(RegkitWarning, match="rare level"):
        assert rk.bootstrap(fit, resamples).failed == (resamples.min(axis=1) >= 3).sum()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: rk.split(d, 1.5), "between 0 and 1"),
        (lambda d: rk.split(d, 30), "from 1 to 29"),
        (lambda d: rk.cross_validate("y ~ x0", d, 31), "from 2 to 30"),
        (lambda d: rk.cross_validate("y ~ x0", d, [1, 2]), "each of the 30"),
        (lambda d: rk.cross_validate("y ~ g", d, "loo"), "holds row 0"),
        (lambda d: rk.lasso("y ~ 0 + x0", d), "intercept"),
        (lambda d: rk.lasso("y ~ x0", d, penalties=[-1]), "positive"),
        (lambda d: rk.bootstrap(rk.lm("y ~ g", d)), "rare level"),
        (lambda d: rk.bootstrap(rk.lm("y ~ x0", d), method="wild"), "'cases', 'residuals'"),
        (lambda d: rk.bootstrap(rk.lm("y ~ x0", d), 10**9), "1,000,000"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(rk.RegkitError, match=message):
        call(noise(30, 1).assign(g=["a"] + ["b"] * 29))


def test_progress_shows_only_when_slow(capsys, monkeypatch):
    fit = rk.lm("y ~ x0", noise(30, 1))
    rk.bootstrap(fit)
    assert capsys.readouterr().out == ""
    monkeypatch.setattr(progress_line, "QUIET_SECONDS", 0)
    rk.bootstrap(fit)
    assert capsys.readouterr().out == "\rResampling: 99%\rResampling: done\n"


def test_results_show_column_names_as_text():
    data = np.exp(noise(40, 1)).assign(**{"<b>": lambda d: d.y + np.arange(40) / 40})
    fit = rk.lm("y ~ `<b>`", data)
    for result in rk.stepwise(fit), rk.lasso(fit), rk.bootstrap(fit), rk.predictor_power(fit):
        assert "<b>" in repr(result)
        assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()


def test_of_two_equal_columns_the_lasso_takes_the_first():
    for seed in range(10):
        x, z, noise = np.random.default_rng(seed).normal(size=(3, 30))
        coef = lasso_path(np.column_stack([x, z, 3 * x]), x + z + noise)[1]
        assert coef[-1, 1]
        assert not coef[:, 3].any()
