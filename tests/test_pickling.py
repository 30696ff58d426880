"""Every result can be saved with pickle, and copied."""

import copy
import pickle

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import regkit as rk
from tests.needs import STATISTICS

CARS, PRESTIGE, TEETH = rk.load("cars"), rk.load("Prestige"), rk.load("Orthodont")
MODEL = "prestige ~ log(income) + poly(education, 2) + np.sqrt(women) + type"
RESULTS = {
    "lm": lambda: rk.lm(MODEL, PRESTIGE, "education"),
    "glm": lambda: rk.glm("lfp ~ k5 + bs(age, df=4)", rk.load("Mroz")),
    "gls": lambda: rk.gls("dist ~ log(speed)", CARS),
    "lmm": lambda: rk.lmm("distance ~ age + (1 | Subject)", TEETH),
    "autocorrelation": lambda: rk.autocorrelation(rk.lm(MODEL, PRESTIGE.dropna())),
    "bootstrap": lambda: rk.bootstrap(rk.lm("dist ~ speed", CARS), 50),
    "boxcox": lambda: rk.boxcox(rk.lm(MODEL, PRESTIGE)),
    "boxcox_joint": lambda: rk.boxcox_joint(CARS),
    "cross_validate": lambda: rk.cross_validate(MODEL, PRESTIGE),
    "density": lambda: rk.density(CARS["dist"]),
    "diagnose": lambda: rk.diagnose(rk.lm("dist ~ speed", CARS)),
    "inverse_response": lambda: rk.inverse_response(rk.lm(MODEL, PRESTIGE)),
    "lasso": lambda: rk.lasso(MODEL, PRESTIGE, 3),
    "local_polynomial": lambda: rk.local_polynomial("dist ~ speed", CARS),
    "loess": lambda: rk.loess("dist ~ speed", CARS),
    "penalized_spline": lambda: rk.penalized_spline("dist ~ speed", CARS),
    "predictor_power": lambda: rk.predictor_power("dist ~ speed", CARS),
    "robust": lambda: rk.robust(rk.lm("distance ~ age", TEETH), cluster="Subject"),
    "roc": lambda: rk.roc(rk.glm("lfp ~ k5", rk.load("Mroz"))),
    "stepwise": lambda: rk.stepwise(MODEL, PRESTIGE),
}
RETURN_TABLES = {"anova", "best_subsets", "coefficients", "influence", "lack_of_fit", "log_effects"}
RETURN_TABLES |= {"model_table", "predict", "ratios", "scaled_power", "split", "vif"}
RETURN_TABLES |= {"calibration", "compare", "contrasts", "marginal_effects", "means"}
NEW = {"lm": PRESTIGE[:3], "lasso": PRESTIGE[:3], "glm": {"k5": 1, "age": 40}, "lmm": TEETH[:3]}
NEW["robust"] = TEETH[:3]


def test_no_statistical_function_is_left_out():
    modules = {name: getattr(getattr(rk, name), "__module__", ".") for name in rk.__all__}
    statistical = {name for name, module in modules.items() if module.split(".")[1] in STATISTICS}
    assert statistical - RETURN_TABLES <= set(RESULTS)


def shown(name, result):
    text = rk.coefficients(result).to_string() if name in ("lm", "glm") else repr(result)
    if hasattr(result, "predict"):
        text += pd.DataFrame(result.predict(NEW.get(name, CARS[:3]))).to_string()
    return text


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_survives_pickle_and_deepcopy(name):
    result = RESULTS[name]()
    plt.close("all")
    fresh = [pickle.loads(pickle.dumps(result)), copy.deepcopy(result)]
    expected = shown(name, result)  # Showing it fills its caches, which must survive too.
    for twin in (*fresh, pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert shown(name, twin) == expected
    plt.close("all")
