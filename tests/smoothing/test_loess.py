import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from regkit.errors import RegkitError
from regkit.smoothing.loess import LoessSurface
from tests.needs import ROOT

R = json.loads((ROOT / "tests/reference/loess.json").read_text(encoding="utf-8"))


def predictors(n, p, shape):
    u = np.outer(np.arange(1, n + 1), np.sqrt([2, 3, 5, 7][:p])) % 1
    tied = np.floor(u * (11 + 2 * np.arange(p)))
    return {"even": u, "skewed": 1 / (1.02 - u), "tied": tied}[shape]


@pytest.mark.parametrize("case", R, ids=lambda case: "{n}x{p}-{shape}".format(**case))
def test_a_surface_equals_r(case):
    n = case["n"]
    X, i = predictors(n, case["p"], case["shape"]), np.arange(1, n + 1)
    y, weights = np.sin(X.sum(axis=1)) + np.tan(i) / 10, 1 + i % 3 if case["weighted"] else None
    surface = LoessSurface(X, y, weights=weights, **case["options"])
    some = np.arange(1, 9) * (n // 8) - 1
    assert_allclose(surface.fitted[some], case["fitted"], atol=1e-8)
    assert_allclose(surface.fitted @ surface.fitted, case["squares"])
    assert_allclose(surface((X[some] + X[some - 1]) / 2), case["predicted"], atol=1e-8)


@given(st.integers(0, 999), st.integers(2, 4), st.integers(0, 2), st.integers(-9, 9))
def test_order_and_units_do_not_matter(seed, p, degree, power):
    rng = np.random.default_rng(seed)
    X, y, order = rng.normal(size=(80, p)), rng.normal(size=80), rng.permutation(80)
    other = (X + 100) * 10.0 ** (power * np.arange(p))
    fitted = LoessSurface(other[order, ::-1], y[order], degree=degree).fitted
    assert_allclose(fitted, LoessSurface(X, y, degree=degree).fitted[order], atol=1e-8)


@pytest.mark.parametrize("gap", [1, 1e-3])
def test_a_plane_is_reproduced_even_by_nearly_equal_predictors(gap):
    X = predictors(100, 2, "even") @ [[1, 1], [0, gap]]
    y = 1 + X @ [2, -3]
    assert_allclose(LoessSurface(X, y).fitted, y, atol=1e-7)


def test_nothing_is_predicted_outside_the_data():
    X = predictors(50, 2, "even")
    assert np.isnan(LoessSurface(X, X[:, 0])([[0.5, 2], [np.nan, 0.5]])).all()


def test_singular_fits_are_refused():
    x, z = predictors(60, 2, "even").T
    for other in (2 * x, z.round()):
        with pytest.raises(RegkitError, match="singular. Raise the span"):
            LoessSurface(np.column_stack([x, other]), z)
