"""What the transformations and the searches take in place of a formula."""

import pytest
import statsmodels.api as sm

import regkit as rk

ANSWERS = {
    "boxcox": lambda result: result.power,
    "inverse_response": lambda result: result.power,
    "best_subsets": lambda result: result["bic"].tolist(),
    "stepwise": lambda result: result.fit.params.tolist(),
    "cross_validate": lambda result: result.mse,
    "lasso": lambda result: result.params.tolist(),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_fit_without_a_formula_gives_the_formulas_answer(name):
    data, method = rk.load("Prestige"), getattr(rk, name)
    X = sm.add_constant(data[["income", "women", "education"]], prepend=False)
    ours = method(rk.lm("prestige ~ income + women + education", data))
    theirs = method(sm.OLS(data["prestige"], X).fit())
    assert ANSWERS[name](theirs) == pytest.approx(ANSWERS[name](ours), rel=1e-5)


@pytest.mark.parametrize("name", [*ANSWERS, "predictor_power", "boxcox_joint", "split"])
def test_the_wrong_kind_of_argument_is_a_type_error(name):
    with pytest.raises(rk.InputTypeError):
        getattr(rk, name)([1, 2, 3])
