import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regkit as rk
from tests.needs import ROOT

CASES = json.loads((ROOT / "tests/reference/mixed.json").read_text(encoding="utf-8"))


def close(actual, expected, digits=4):
    assert_allclose(actual, expected, rtol=0, atol=10.0**-digits * np.abs(expected).max())


def some(values):
    return np.asarray(values)[np.linspace(1, len(values), 12).round().astype(int) - 1]


def name(case):
    parts = [case["data"], case["random"], *case["options"].values(), case["without"]]
    return "-".join(str(part) for part in parts if part is not None)


@pytest.mark.parametrize("case", CASES, ids=name)
def test_fit_equals_nlme(case):
    data = rk.load(case["data"])
    if "Diet" in data:
        data["Diet"] = data["Diet"].astype("category")
    if case["without"]:
        data = data[np.arange(1, len(data) + 1) % case["without"] != 0]
    if case["random"]:
        formula = f"{case['fixed']} + ({case['random']} | {case['group']})"
        fit = rk.lmm(formula, data, inference="nlme", **case["options"])
    else:
        fit = rk.gls(case["fixed"], data, group=case["group"], inference="nlme", **case["options"])

    assert [fit.llf, fit.aic, fit.bic] == pytest.approx(
        [case["loglik"], case["aic"], case["bic"]], abs=1e-5
    )
    assert_allclose(fit.params, case["coef"], rtol=1e-4)
    assert_allclose(fit.bse, case["se"], rtol=1e-4)
    assert_allclose(rk.coefficients(fit)["p"], case["p"], atol=1e-4)
    close(np.sort(fit.error_sd), case["error_sd"])
    close(some(fit.fittedvalues), case["fitted"])
    if case["options"]["correlation"] == "unstructured":
        matrix = fit.correlation_matrix.to_numpy()
        close(matrix[np.triu_indices(len(matrix), 1)], case["correlation"])
    elif case["options"]["correlation"]:
        close(fit.rho, case["correlation"][0])
    if "cholesky" in case:
        close(some(fit.residuals("cholesky")), case["cholesky"])
    if case["random"]:
        first = data[case["group"]].iloc[0]
        assert fit.df.tolist() == case["df"]
        close(fit.random_cov.to_numpy().ravel(), case["random_cov"])
        close(fit.random_effects.loc[first], case["first_effects"])
        close(some(fit.residuals("marginal")), case["marginal"])
        close(fit.residuals("cholesky")[fit.groups == first], case["first_cholesky"])
