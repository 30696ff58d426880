"""How often the intervals for counts cover. Run `python benchmarks/counts.py [TRIALS]`."""

import sys
import time
import warnings

import numpy as np
from scipy.special import expit, ndtr

import regkit as rk


def drawn(model, eta, t, rng):
    """A response whose linear predictor is eta. The quasi families have 2.5 times the variance."""
    mean, p = 4 * t * np.exp(eta), expit(eta)
    return {
        "poisson": lambda: rng.poisson(mean),
        "quasipoisson": lambda: rng.poisson(rng.gamma(mean / 1.5, 1.5)),
        "negative_binomial": lambda: rng.poisson(rng.gamma(3, mean / 3)),
        "quasibinomial": lambda: rng.binomial(16, rng.beta(9 * p, 9 * (1 - p))) / 16,
        "probit": lambda: rng.random(len(t)) < ndtr(eta),
        "cloglog": lambda: rng.random(len(t)) < 1 - np.exp(-np.exp(eta)),
    }[model]()


def coverage(trials=250):
    """Percent of 95% intervals that hold the true slopes, and the true mean at x = 1, g = 1."""
    warnings.simplefilter("ignore", rk.RegkitWarning)
    start, rng = time.process_time(), np.random.default_rng(496)
    counts = {name: {"family": name} for name in ("poisson", "quasipoisson", "negative_binomial")}
    means = dict.fromkeys(counts, 4 * np.exp(0.2))
    means |= {"quasibinomial": expit(0.2), "probit": ndtr(0.2), "cloglog": -np.expm1(-np.exp(0.2))}
    options = counts | {"quasibinomial": {"family": "quasibinomial", "weights": 16}}
    for model, truth in means.items():
        formula, cells = "y ~ x + g" + " + offset(log(t))" * (model in counts), []
        for n in 30, 200:
            held = []
            for _ in range(trials):
                x, g, t = rng.normal(size=n), np.arange(n) % 3 // 2, rng.uniform(0.5, 2, n)
                data = {"x": x, "g": g, "t": t, "y": drawn(model, 0.5 * x - 0.3 * g, t, rng)}
                try:
                    fit = rk.glm(formula, data, **options.get(model, {"link": model}))
                except rk.SeparationError:
                    continue
                tables = rk.coefficients(fit)[1:], rk.predict(fit, {"x": 1, "g": 1, "t": 1})
                lower, upper = np.vstack([table[["lower", "upper"]] for table in tables]).T
                held.append((lower <= [0.5, -0.3, truth]) & (upper >= [0.5, -0.3, truth]))
            rates = 100 * np.mean(held, axis=0)
            cells.append(f"{rates[:2].mean():.1f} | {rates[2]:.1f}")
        print(f"| {model} | {' | '.join(cells)} |", flush=True)
    print(
        f"Slopes and mean at n = 30, then at n = 200. {time.process_time() - start:.0f} s of CPU."
    )


if __name__ == "__main__":
    coverage(*map(int, sys.argv[1:]))
