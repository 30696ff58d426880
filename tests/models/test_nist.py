"""NIST's certified regressions, which are built to expose rounding error."""

import re

import numpy as np
import pandas as pd
import pytest

import regkit as rk


def polynomial(degree):
    return " + ".join(["x1", *(f"I(x1^{power})" for power in range(2, degree + 1))])


MODELS = {
    "Norris": "x1",
    "Pontius": polynomial(2),
    "NoInt1": "x1 - 1",
    "NoInt2": "x1 - 1",
    "Filip": polynomial(10),
    "Longley": ".",
    **{f"Wampler{i}": polynomial(5) for i in range(1, 6)},
}


@pytest.mark.parametrize("name", MODELS)
def test_certified_values(shared, name):
    text = (shared / "nist" / f"{name}.dat").read_text(encoding="ascii")
    values = np.loadtxt(text.splitlines()[60:])
    data = pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(1, values.shape[1]))])
    estimate, se = np.array(re.findall(r"^ +B\d+ +(\S+) +(\S+)", text, re.M), dtype=float).T
    r2 = float(re.search(r"R-Squared +(\S+)", text)[1])

    fit = rk.lm(f"y ~ {MODELS[name]}", data)

    tolerance = 1e-5 if name == "Wampler5" else 1e-7
    table = rk.coefficients(fit)
    for ours in (table["estimate"], fit.params):
        np.testing.assert_allclose(ours, estimate, rtol=tolerance)
    for ours in (table["se"], fit.bse):
        np.testing.assert_allclose(ours, se, rtol=1e-7, atol=0 if se.all() else 1e-7)
    assert rk.model_table(fit)["r2"].item() == pytest.approx(r2, rel=1e-7)
