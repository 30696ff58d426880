"""How often 95% bands, AUC and calibration intervals and a glm's bootstrap hold the truth.

Run `python benchmarks/bands.py [SAMPLES]`. The default, 400, gives each rate to about 0.01.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import regkit as rk

GRID = np.linspace(0.05, 0.95, 19)
CURVES = {
    "line": lambda x: 2 * x,
    "wave": lambda x: np.sin(2 * np.pi * x),
    "peak": lambda x: 2 * np.exp(-(((x - 0.5) / 0.1) ** 2)),
}
SMOOTHERS = {
    "loess": rk.loess,
    "robust loess": partial(rk.loess, robust=True),
    "local polynomial": rk.local_polynomial,
    "spline": rk.penalized_spline,
}


def holds(table, truth):
    return np.asarray((table["lower"] <= truth) & (truth <= table["upper"]))


def smoothers(rng):
    for shape, curve in CURVES.items():
        x = np.append([0, 1], rng.uniform(size=198))
        data = {"x": x, "y": curve(x) + rng.normal(0, 0.5, 200)}
        for name, smoother in SMOOTHERS.items():
            fit = smoother("y ~ x", data)
            inside = holds(rk.predict(fit, GRID), curve(GRID))
            rates = {"average": inside.mean(), "at 0.5": inside[9], "whole curve": inside.all()}
            if "robust" not in name:
                new = curve(GRID) + rng.normal(0, 0.5, len(GRID))
                rates["new case"] = holds(rk.predict(fit, GRID, "prediction"), new).mean()
            yield from (((f"{shape}, {name}", key), float(rate)) for key, rate in rates.items())


def generalized(rng):
    def two_groups(n, gap):
        y = np.arange(n) % 3 == 0
        return {"y": y, "x": rng.normal(gap * y)}

    for n in 60, 300:
        for gap in 1, 2:
            found = rk.roc(rk.glm("y ~ x", two_groups(300, gap)), two_groups(n, gap))
            yield (
                (f"AUC of {ndtr(gap / 2**0.5):.2f}", f"n = {n}"),
                holds(vars(found), ndtr(gap / 2**0.5)),
            )
        x = rng.normal(size=n)
        draws = {"binomial": rng.binomial(1, expit(x / 2)), "poisson": rng.poisson(np.exp(x / 2))}
        for family, y in draws.items():
            result = rk.bootstrap(rk.glm("y ~ x", {"x": x, "y": y}, family), 500)
            for kind in "bca", "percentile":
                yield (f"{family} slope, {kind}", f"n = {n}"), holds(result.interval(kind), 0.5)[1]
        # Fitted to exact proportions, the model gives the true probabilities.
        right = rk.glm("y ~ x", {"x": x, "y": expit(x / 2)}, weights=np.full(n, 100))
        table = rk.calibration(right, {"x": x, "y": draws["binomial"]})
        yield ("calibration", f"n = {n}"), holds(table, table["predicted"]).mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore", rk.RegkitWarning)
    samples = int(sys.argv[1]) if sys.argv[1:] else 400
    for simulate in smoothers, generalized:
        rng = np.random.default_rng(2)
        rates = pd.DataFrame([dict(simulate(rng)) for _ in range(samples)]).astype(float).mean()
        print(rates.set_axis(pd.MultiIndex.from_tuples(rates.index)).unstack().round(3), flush=True)
