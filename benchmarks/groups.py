"""Time the comparison of groups beside R, or measure how often its intervals cover.

    python benchmarks/groups.py [SCALE]          first calls, by the clock, each in a new process
    python benchmarks/groups.py cover [REPEATS]  coverage of 95% intervals, and sizes of 5% tests

The times include the fit, but not loading libraries or data. They need Rscript with emmeans, car,
lmerTest and sandwich. For average effects, the R side uses no package: it moves the data itself.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import regkit as rk

ROWS = 100_000
AVERAGE = """f <- glm(won ~ a * x + b + log(z), binomial, d); right <- delete.response(terms(f))
at <- function(v, value) { d[[v]] <- value; X <- model.matrix(right, d, xlev = f$xlevels)
  p <- plogis(drop(X %*% coef(f))); c(mean(p), drop((p * (1 - p)) %*% X) / nrow(X)) }
G <- cbind(sapply(c("x", "z"), function(v) (at(v, d[[v]] + 1e-5) - at(v, d[[v]] - 1e-5)) / 2e-5),
  do.call(cbind, lapply(c("a", "b"), function(v) { m <- sapply(levels(d[[v]]), function(l)
    at(v, factor(l, levels(d[[v]])))); m[, -1] - m[, 1] })))
sqrt(diag(t(G[-1, ]) %*% vcov(f) %*% G[-1, ]))"""
# Name: share of the rows, our call, R's call.
JOBS = {
    "means": (
        1,
        lambda d: rk.means(rk.lm("y ~ a * b + x", d), "a", "b"),
        'summary(emmeans(lm(y ~ a * b + x, d), "a", by = "b"))',
    ),
    "Tukey, 4,950 pairs": (
        0.1,
        lambda d: rk.contrasts(rk.lm("y ~ variety + x", d), "variety"),
        'summary(pairs(emmeans(lm(y ~ variety + x, d), "variety")), infer = TRUE)',
    ),
    "Dunnett, 11 levels": (
        0.1,
        lambda d: rk.contrasts(rk.lm("y ~ drug + x", d), "drug", control="d0"),
        'summary(contrast(emmeans(lm(y ~ drug + x, d), "drug"), "trt.vs.ctrl1", adjust = "mvt"),'
        " infer = TRUE)",
    ),
    "type III": (
        1,
        lambda d: rk.anova(rk.lm("y ~ a * b * x", d), kind="marginal"),
        "Anova(lm(y ~ a * b * x, d, contrasts = list(a = contr.sum, b = contr.sum)), type = 3)",
    ),
    "type II, HC3": (
        1,
        lambda d: rk.anova(rk.lm("y ~ a * b + x", d), kind="partial", errors="HC3"),
        'Anova(lm(y ~ a * b + x, d), white.adjust = "hc3")',
    ),
    "clusters, HC1": (
        1,
        lambda d: rk.robust(rk.lm("y ~ a + b + x", d), "HC1", cluster="g").bse,
        'vcovCL(lm(y ~ a + b + x, d), d$g, "HC1")',
    ),
    "clusters, HC3": (
        0.2,
        lambda d: rk.robust(rk.lm("y ~ a + b + x", d), cluster="g").bse,
        'vcovCL(lm(y ~ a + b + x, d), d$g, "HC3")',
    ),
    "mixed terms": (
        0.3,
        lambda d: rk.anova(rk.lmm("y ~ a * b + x + (1 | g)", d), kind="marginal"),
        "anova(lmer(y ~ a * b + x + (1 | g), d))",
    ),
    "marginal effects": (
        1,
        lambda d: rk.marginal_effects(rk.glm("won ~ a * x + b + log(z)", d)),
        AVERAGE,
    ),
}
IN_R = """suppressMessages({{library(emmeans); library(car); library(lmerTest); library(sandwich)}})
d <- read.csv("{path}", stringsAsFactors = TRUE); cat(system.time({{ {call} }})[["elapsed"]])"""


def simulated(n):
    rng = np.random.default_rng(0)
    sizes = {"a": 5, "b": 4, "drug": 11, "variety": 100}
    d = pd.DataFrame({k: [f"{k[0]}{i}" for i in rng.integers(m, size=n)] for k, m in sizes.items()})
    d = d.assign(x=rng.normal(size=n), z=rng.uniform(1, 9, n), g=rng.integers(n // 20, size=n))
    d["y"] = d["x"] + rng.normal(size=n) + rng.normal(size=n // 20)[d["g"]]
    return d.assign(won=(d["y"] > 0).astype(int))


def first_call(name, path):
    d = pd.read_csv(path, dtype=dict.fromkeys(["a", "b", "drug", "variety"], "category"))
    for function in [
        "lm",
        "glm",
        "lmm",
        "means",
        "contrasts",
        "anova",
        "robust",
        "marginal_effects",
    ]:
        getattr(rk, function)  # Load it, as library() does.
    start = time.perf_counter()
    JOBS[name][1](d)
    print(time.perf_counter() - start)


def speed(scale):
    with tempfile.TemporaryDirectory() as folder:
        for name, (share, _, call) in JOBS.items():
            n, path = int(ROWS * share * scale), Path(folder, f"{share}.csv")
            if not path.exists():
                simulated(n).to_csv(path, index=False)
            (script := Path(folder, "job.R")).write_text(IN_R.format(path=path, call=call))
            ours, theirs = (
                float(subprocess.check_output(command))
                for command in ([sys.executable, __file__, "one", name, path], ["Rscript", script])
            )
            times = f"regkit {ours:6.3f} s   R {theirs:6.3f} s   {theirs / ours:5.1f}x"
            print(f"{name:20}{n:9,} rows   {times}", flush=True)


def trial(rng):
    """Whether each interval, or family of them, covered. The groups are small and unbalanced."""

    def covers(table, truth=0.0):
        return bool(((table["lower"] <= truth) & (truth <= table["upper"])).all())

    a = np.repeat(list("pqrst"), [4, 6, 9, 14, 27])
    d = pd.DataFrame({"a": a, "b": np.tile(["u", "u", "v"], 20), "g": np.arange(60) // 5})
    d["x"] = np.linspace(0, 2, 60) + np.sin(np.arange(60))
    d["h"] = np.where(d["g"] < 4, "treated", "control")
    noise = rng.normal(size=60)
    d["y"], d["fan"] = d["x"] + noise, noise * np.exp(-d["x"] / 2)
    d["shared"] = noise + rng.normal(size=12)[d["g"]]
    fit, mixed = rk.lm("y ~ a * b + x", d), rk.lmm("shared ~ h * b + a + (1 | g)", d)
    own = {"first": [4, -1, -1, -1, -1], "trend": [-2, -1, 0, 1, 2], "ends": [1, 0, 0, 0, -1]}
    plain = rk.lm("shared ~ h + x", d)
    many = pd.concat([d] * 5, ignore_index=True)
    chance = 1 / (1 + np.exp(1 - many["x"]))
    logistic = rk.glm("won ~ a + b * x", many.assign(won=rng.random(300) < chance))
    return {
        "a mean": covers(rk.means(fit, "a").iloc[:1], d["x"].mean()),
        "Tukey, all 10": covers(rk.contrasts(fit, "a")),
        "Dunnett, all 4": covers(rk.contrasts(fit, "a", control="p")),
        "own, all 3": covers(rk.contrasts(fit, "a", weights=own)),
        "type III": rk.anova(fit, kind="marginal").loc["b", "p"] > 0.05,
        "type II, HC3": rk.anova(rk.lm("fan ~ a + x", d), kind="partial", errors="HC3")["p"]["a"]
        > 0.05,
        "12 clusters, HC3": covers(rk.contrasts(rk.robust(plain, cluster="g"), "h")),
        "12 clusters, HC1": covers(rk.contrasts(rk.robust(plain, "HC1", cluster="g"), "h")),
        "mixed, a mean": covers(rk.means(mixed, "h").iloc[1:]),
        "mixed, Tukey": covers(rk.contrasts(mixed, "a")),
        "mixed, type III": rk.anova(mixed, kind="marginal").loc["h", "p"] > 0.05,
        "logistic, Tukey": covers(rk.contrasts(logistic, "a"), 1),
        "logistic, effect": covers(
            rk.marginal_effects(logistic).loc[["x"]], (chance * (1 - chance)).mean()
        ),
    }


def coverage(repeats):
    rng, rows = np.random.default_rng(1), []
    while len(rows) < repeats:
        try:
            rows.append(trial(rng))
        except rk.SeparationError:
            continue
    print((100 * pd.DataFrame(rows).mean()).round(1).to_string())
    print(f"Each should be 95, with a standard error of {100 * (0.0475 / repeats) ** 0.5:.1f}.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["one", name, path]:
            first_call(name, path)
        case ["cover", *rest]:
            coverage(int(rest[0]) if rest else 400)
        case rest:
            speed(float(rest[0]) if rest else 1)
