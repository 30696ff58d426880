"""Tall data is solved in blocks, and narrow work on one thread. Neither may show."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

import regkit as rk
from regkit.models.blocks import ROWS
from regkit.models.threads import WIDE, threads_for

N = 2 * ROWS + 3  # The last block has fewer rows than columns.


def tall():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(N, 3)), columns=["x", "z", "y"])
    # The groups are sorted, so that no block alone has full rank.
    return data.assign(g=np.arange(N) // 3000, w=rng.uniform(0.5, 2, N), year=2000 + 10 * data["x"])


@pytest.mark.filterwarnings("ignore:Aliased")
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("terms", ["x + I(x^2)", "year + I(year^2)", "x + year + I(x^2)"])
def test_blocks_give_the_answers_of_one_decomposition(terms, weights):
    data = tall()
    root = np.sqrt(data["w"].to_numpy()) if weights else np.ones(N)
    X = np.column_stack([data["x"], data["x"] ** 2, pd.get_dummies(data["g"]), data["z"]])
    q, r = np.linalg.qr(X * root[:, None])
    y = data["y"].to_numpy() * root
    residual, leverage = y - q @ (y @ q), np.sum(q**2, axis=1)
    shares = (q @ np.linalg.inv(r).T)[:, -1]

    fit = rk.lm(f"y ~ {terms} + factor(g) + z", data, weights)

    assert_allclose(rk.influence(fit)["leverage"], leverage, rtol=1e-8)
    z = rk.coefficients(fit, errors="HC3").loc["z"]
    assert_allclose(z["estimate"], shares @ y, rtol=1e-8)
    assert_allclose(z["se"], np.linalg.norm(shares * residual / (1 - leverage)), rtol=1e-8)
    assert_allclose(rk.anova(fit)["ss"][-2:], [(y @ q[:, -1]) ** 2, residual @ residual], rtol=1e-8)


@pytest.mark.parametrize("level", ["a", "z"])
def test_a_level_with_one_case_has_leverage_one(level):
    data = tall().assign(g=np.where(np.arange(N) == 5000, level, "m"))
    with pytest.warns(rk.RegkitWarning, match="Leverage is 1 in row 5000") as caught:
        rk.influence(rk.lm("y ~ x + g", data))
    assert caught[0].filename == __file__


def test_a_fit_keeps_its_data_when_the_table_is_edited():
    data = tall()
    fit = rk.lm("y ~ x + factor(g)", data)
    before = rk.means(fit, "g"), rk.predict(fit)
    data.loc[:, ["x", "y"]] = 7.0
    data["g"] *= 0
    assert rk.means(fit, "g").equals(before[0])
    assert rk.predict(fit).equals(before[1])


def test_a_surface_is_the_same_for_many_points_as_for_few():
    data = tall().round(1)  # Many cases lie on the cuts between cells.
    smooth = rk.loess("y ~ x + z", data)
    assert_allclose(smooth.fitted[:200], smooth.predict(data[:200]), atol=1e-11)


def test_the_users_threads_are_left_as_they_were():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    cars = rk.load("mtcars")
    with threadpool_limits(3, "blas"):
        if counts() != {3}:
            pytest.skip("This linear algebra library has no threads to set.")
        for columns, wanted in (WIDE - 1, 1), (WIDE, 3):
            with threads_for(columns):
                assert counts() == {wanted}
        with pytest.raises(rk.InputError):
            rk.stepwise("mpg ~ absent", cars)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(rk.stepwise, ["mpg ~ wt + hp"] * 8, [cars] * 8))
        assert counts() == {3}
