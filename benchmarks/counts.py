"""Models for counts: their speed beside R, and how often their intervals cover.

Run `python benchmarks/counts.py speed [ROWS]` (needs Rscript) or `... coverage [TRIALS]`.
Each time is a first call, by the clock, in a new process that has its libraries and data loaded.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import regkit as rk

TERMS = "x1 + x2 + x3 + x4 + x5 + group"
RATES = f"count ~ {TERMS} + offset(log(t))"
SPLINE = "x2 ~ ns(x1, df = 8) + cut(x3, 5)"
# Each job in regkit, and in R. Both give the deviance.
JOBS = {
    "poisson with an offset": (f"glm('{RATES}', d, 'poisson')", f"glm({RATES}, poisson, d)"),
    "quasipoisson": (f"glm('{RATES}', d, 'quasipoisson')", f"glm({RATES}, quasipoisson, d)"),
    "negative binomial": (f"glm('{RATES}', d, 'negative_binomial')", f"glm.nb({RATES}, d)"),
    **{
        link: (
            f"glm('any ~ {TERMS}', d, link='{link}')",
            f"glm(any ~ {TERMS}, binomial({link}), d)",
        )
        for link in ("probit", "cloglog")
    },
    "ns and cut": (f"lm('{SPLINE}', d)", f"lm({SPLINE}, d)"),
}
IN_PYTHON = """
import sys, time, pandas as pd
from regkit import glm, lm
d = pd.read_csv(sys.argv[1], dtype={{"group": "category"}})
clock, cpu = time.perf_counter(), time.process_time()
fit = {}
fit.bse
clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
print(clock, cpu, fit.ssr if hasattr(fit, "ssr") else fit.deviance)
"""
IN_R = """
library(MASS); library(splines); d <- readRDS(commandArgs(TRUE)[1])
took <- system.time(vcov(fit <- {}))
cat(took[3], sum(took[1:2]), format(deviance(fit), digits = 12))
"""


def speed(n=200_000):
    rng = np.random.default_rng(n)
    data = pd.DataFrame(rng.normal(size=(n, 5)).round(4), columns=[f"x{j + 1}" for j in range(5)])
    mean = np.exp(0.2 * data.sum(axis=1))
    data = data.assign(group=rng.choice(list("abcd"), n), t=rng.uniform(0.5, 2, n).round(3))
    data["count"] = rng.poisson(rng.gamma(2, mean * data["t"] / 2))
    data["any"] = data["count"].clip(upper=1)

    def run(*command):
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return [float(word) for word in done.stdout.split()]

    with tempfile.TemporaryDirectory() as folder:
        table, stored = Path(folder, "data.csv"), Path(folder, "data.rds")
        data.to_csv(table, index=False)
        save = "a <- commandArgs(TRUE); saveRDS(read.csv(a[1], stringsAsFactors = TRUE), a[2])"
        run("Rscript", "-e", save, table, stored)
        for name, (ours, theirs) in JOBS.items():
            clock, cpu, deviance = run(sys.executable, "-c", IN_PYTHON.format(ours), table)
            r_clock, r_cpu, expected = run("Rscript", "-e", IN_R.format(theirs).strip(), stored)
            np.testing.assert_allclose(deviance, expected, rtol=1e-5)
            print(
                f"{name}, {n:,} rows: regkit {clock:.2f} s, R {r_clock:.2f} s, "
                f"{r_clock / clock:.1f}x (goal 2x); in CPU time {r_cpu / cpu:.1f}x",
                flush=True,
            )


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
    {"speed": speed, "coverage": coverage}[sys.argv[1]](*map(int, sys.argv[2:]))
