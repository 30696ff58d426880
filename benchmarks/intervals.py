"""How often the 95% intervals of gls and lmm cover the truth, beside those of nlme's rules.

Run: python benchmarks/intervals.py [SAMPLES [ROW ...]]. Every true coefficient is 0.

An estimate is the sum of two independent parts: the estimate that the true covariance would give,
and a rest. The rest, the standard errors and the df depend only on the residuals. So each sample
gives a probability of covering, by averaging over the first part, which is far more precise than
a count.
"""

import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import regkit as rk

RNG = np.random.default_rng(99)
UNSTRUCTURED = {"correlation": "unstructured", "group": "g", "time": "x", "variance": "x"}
BY_GROUP = {"correlation": None, "variance": "g"}


def layout(sizes: Sequence[int]) -> pd.DataFrame:
    """Groups g, times x, a treatment for half of the groups, and a covariate u."""
    rng, g = np.random.default_rng(1), np.repeat(range(len(sizes)), sizes)
    u = rng.normal(size=len(g)) + rng.normal(size=len(sizes))[g]
    x = np.concatenate([np.arange(size) for size in sizes])
    return pd.DataFrame({"g": g, "x": x, "treated": g % 2, "u": u})


def covariance(
    data: pd.DataFrame, level: float = 0, slope: float = 0, rho: float = 0, sd: str = "1"
) -> np.ndarray:
    """Random levels and slopes with these variances, plus AR(1) errors with the SD `sd`."""
    g, x, spread = data.g.to_numpy(), data.x.to_numpy(), data.eval(f"0 * x + {sd}")
    errors = np.outer(spread, spread) * rho ** np.abs(x[:, None] - x)
    return (g[:, None] == g) * (level + slope * np.outer(x, x) + errors)


# The rows, their true covariance, and the fit. A star marks those used to choose our rule.
SETTINGS = {
    "Unstructured, a trend in 8 groups of 4 *": (
        layout([4] * 8),
        {"level": 1},
        partial(rk.gls, "y ~ x", **UNSTRUCTURED),
    ),
    "Unstructured, two trends in 10 groups of 6 *": (
        layout([6] * 10),
        {"rho": 0.6, "sd": "1 + x / 2"},
        partial(rk.gls, "y ~ treated * x", **UNSTRUCTURED),
    ),
    "A variance for each of 5 levels of 5 rows *": (
        layout([5] * 5),
        {"sd": "(1 + g) ** 0.5"},
        partial(rk.gls, "y ~ x", **BY_GROUP),
    ),
    "A variance for each of 12 levels of 4 rows *": (
        layout([4] * 12),
        {"sd": "(1 + g) ** 0.5"},
        partial(rk.gls, "y ~ u + x", **BY_GROUP),
    ),
    "Unstructured, a covariate in 12 groups of 3": (
        layout([3] * 12),
        {"level": 2, "slope": 1},
        partial(rk.gls, "y ~ x + u", **UNSTRUCTURED),
    ),
    "Unstructured, treatment by time in 16 groups of 4, 3 of which drop out": (
        layout([4] * 13 + [3, 2, 2]),
        {"rho": 0.8},
        partial(rk.gls, "y ~ treated * factor(x)", **UNSTRUCTURED),
    ),
    "Unstructured, a curve in 30 groups of 5": (
        layout([5] * 30),
        {"level": 1, "rho": 0.4},
        partial(rk.gls, "y ~ poly(x, 2)", **UNSTRUCTURED),
    ),
    "A variance for each of 8 levels of 4 to 9 rows": (
        layout([4, 9, 5, 8, 6, 7, 4, 6]),
        {"sd": "1 + g / 2"},
        partial(rk.gls, "y ~ x + u", **BY_GROUP),
    ),
    "A variance for each of 3 levels of 6 rows, truly equal": (
        layout([6] * 3),
        {},
        partial(rk.gls, "y ~ u", **BY_GROUP),
    ),
    "Random intercepts and a variance for each time, 10 groups of 4": (
        layout([4] * 10),
        {"level": 1, "sd": "1 + x / 3"},
        partial(rk.lmm, "y ~ x + u + (1 | g)", variance="x"),
    ),
    "Random intercepts, a covariate in 7 groups of 1 to 12": (
        layout([1, 2, 2, 3, 5, 8, 12]),
        {"level": 0.5},
        partial(rk.lmm, "y ~ treated + u + (1 | g)"),
    ),
    "Random slopes, 7 groups of 2 to 10": (
        layout([2, 3, 3, 5, 6, 8, 10]),
        {"level": 1, "slope": 0.25},
        partial(rk.lmm, "y ~ u + x + (x | g)"),
    ),
    "Random slopes, 5 groups of 10": (
        layout([10] * 5),
        {"level": 1, "slope": 0.25},
        partial(rk.lmm, "y ~ x + (x | g)"),
    ),
    "Compound symmetry, a treatment given to 3 of 6 groups of 8": (
        layout([8] * 6),
        {"level": 1},
        partial(rk.gls, "y ~ x + treated", correlation="compound", group="g"),
    ),
    "A trend in one AR(1) series of 40, with `rho` 0.8": (
        layout([40]),
        {"rho": 0.8},
        partial(rk.gls, "y ~ x"),
    ),
}


def chances(data: pd.DataFrame, V: np.ndarray, function: Callable) -> list[float]:
    """That the last coefficient's interval covers, by default and by nlme's rules.

    Then, if the last term has several coefficients, that its F test does not reject.
    """
    fit = function(data)
    X, own = fit.design.X, [*fit.design.terms.values()][-1]
    weighted = np.linalg.solve(V, X)
    ideal = np.linalg.inv(X.T @ weighted)
    rest = fit.params.to_numpy() - ideal @ weighted.T @ data.y
    estimate, found = stats.norm(rest[-1], ideal[-1, -1] ** 0.5), []
    for each in fit, function(data, inference="nlme"):
        margin = stats.t.ppf(0.975, each.df.iloc[-1]) * each.bse.iloc[-1]
        found.append(estimate.cdf(margin) - estimate.cdf(-margin))
    if len(own) == 1:
        return [*found, np.nan]
    draws = RNG.multivariate_normal(rest, ideal, 500)
    b = np.vstack([fit.params, draws])[:, own]
    wald = (b @ np.linalg.inv(fit.cov_params().iloc[own, own].to_numpy()) * b).sum(axis=1)
    test = rk.anova(fit).iloc[-1]
    accepted = test["F"] * wald[1:] / wald[0] < stats.f.ppf(0.95, len(own), test["df_resid"])
    return [*found, accepted.mean()]


def main(samples: int = 100, *rows: int) -> None:
    print('| Setting | Default | `inference="nlme"` | F test | SE of the default | Refused |')
    for row in rows or range(len(SETTINGS)):
        name, (data, truth, function) = list(SETTINGS.items())[row]
        V, found = covariance(data, **truth), []
        for y in np.random.default_rng(row).multivariate_normal(0 * V[0], V, samples):
            try:
                found.append(chances(data.assign(y=y), V, function))
            except rk.InputError:  # The likelihood has no maximum.
                continue
        table = pd.DataFrame(found)
        shares = " | ".join(f"{share:.1%}" for share in [*table.mean(), table[0].sem()])
        print(f"| {name} | {shares.replace('nan%', '')} | {samples - len(found)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*map(int, sys.argv[1:]))
