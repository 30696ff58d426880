"""As diagnose.py, for counts, proportions and weighted fits. docs/counts.md states the faults.

Run `python benchmarks/diagnose_counts.py [TRIALS] [SEED] [MODEL ...]`.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import regkit as rk

SIZES = (50, 200)
FAULTS = ("curvature", "overdispersion", "too many zeros", "outlier", "bad leverage", "spread")
CASES = ("outlier", "bad leverage")
# Each model's options, and the faults that apply to it.
MODELS = {
    "poisson": ({"family": "poisson"}, FAULTS[:5]),
    "poisson, mean 0.7": ({"family": "poisson"}, FAULTS[:5]),
    "poisson, weighted": ({"family": "poisson", "weights": "w"}, ("curvature", "overdispersion")),
    "quasipoisson": ({"family": "quasipoisson"}, ("curvature", "too many zeros", *CASES)),
    "negative_binomial": ({"family": "negative_binomial"}, ("curvature", "too many zeros", *CASES)),
    "binomial": ({"weights": "w"}, ("curvature", "overdispersion", *CASES)),
    "quasibinomial": ({"family": "quasibinomial", "weights": "w"}, ("curvature",)),
    "probit, 0 or 1": ({"link": "probit"}, ("curvature",)),
    "cloglog, 0 or 1": ({"link": "cloglog"}, ("curvature",)),
    "lm, weighted": ({"weights": "w"}, ("curvature", *CASES, "spread")),
}


def simulate(model, n, fault, rng):
    """A sample with this fault (None for a valid model), which spoils case 0 if it spoils one."""
    x, z, t = rng.uniform(-1.7, 1.7, n), rng.normal(size=n), rng.uniform(0.5, 2, n)
    w = rng.integers(5, 41, n)
    if fault in CASES:
        x[0], z[0] = (4, 0) if fault == "bad leverage" else (0, 0)
    eta = 0.4 * x + 0.3 * z - 0.5 * (fault == "curvature") * (x**2 - 1)
    if model.startswith("lm"):
        errors = rng.normal(size=n) * (10 ** (x / 3.4) if fault == "spread" else 1)
        errors[0] = 8 if fault in CASES else errors[0]
        y = 2.5 * eta + errors * np.sqrt(15 / w)
    elif "0 or 1" in model:
        y = rng.random(n) < (ndtr(eta) if "probit" in model else 1 - np.exp(-np.exp(eta - 0.4)))
    elif model.endswith("binomial") and "negative" not in model:
        p = expit(eta)
        if fault == "overdispersion" or "quasi" in model:
            total = (w - 1) / 1.5 - 1  # For 2.5 times the binomial's variance.
            p = rng.beta(p * total, (1 - p) * total)
        y = rng.binomial(w, p) / w
        if fault in CASES:
            w[0], y[0] = 25, 0.04
    else:
        mean = (0.5 if "0.7" in model else 5) * t * np.exp(eta)
        if weighted := "weighted" in model:  # Five settings of ten, as a table of frequencies.
            x, z, t, mean = (np.repeat(a[: n // 5], 25) for a in (x, z, t, mean))
        rate = mean
        if fault == "overdispersion" or "quasi" in model:
            rate = rng.gamma(mean / 1.5, 1.5)  # For 2.5 times the Poisson's variance.
        elif "negative" in model:
            rate = rng.gamma(3, mean / 3)
        y = rng.poisson(rate) * (rng.random(len(x)) > 0.25 * (fault == "too many zeros"))
        if fault in CASES:
            y[0] = 8 * mean[0] + 8
        if weighted:
            return (
                pd.DataFrame({"x": x, "z": z, "t": t, "y": y}).value_counts().reset_index(name="w")
            )
    return pd.DataFrame({"x": x, "z": z, "t": t, "w": w, "y": y})


def flagged(model, n, fault, rng):
    """Whether the fault is named, with the right case; for a valid model, whether anything is."""
    options = MODELS[model][0]
    counts = options.get("family", "").endswith(("poisson", "negative_binomial"))
    fitter = rk.lm if model.startswith("lm") else rk.glm
    try:
        with warnings.catch_warnings(action="ignore", category=rk.RegkitWarning):
            data = simulate(model, n, fault, rng)
            fit = fitter("y ~ x + z" + " + offset(log(t))" * counts, data, **options)
    except rk.SeparationError:
        return np.nan
    findings = rk.diagnose(fit, plot=False).findings
    if fault in CASES:
        return any(0 in finding.cases for finding in findings)
    return any(fault in (None, finding.kind) for finding in findings)


def rate(model, n, fault, trials, seed):
    rng = np.random.default_rng([seed, list(MODELS).index(model), n, (None, *FAULTS).index(fault)])
    return np.nanmean([flagged(model, n, fault, rng) for _ in range(trials)])


def main(trials=200, seed=6174, *models):
    trials, seed = int(trials), int(seed)
    print(
        f"Percent flagged at n = {SIZES}: {trials} valid samples, a quarter as many of each fault"
    )
    print("| model | valid: any flag | " + " | ".join(FAULTS) + " |\n" + "|---" * 8 + "|")
    for model in models or MODELS:
        cells = [
            ", ".join(
                f"{100 * rate(model, n, fault, trials // 4 if fault else trials, seed):.0f}"
                for n in SIZES
                if fault in (None, *MODELS[model][1])
            )
            for fault in (None, *FAULTS)
        ]
        print(f"| {model} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
