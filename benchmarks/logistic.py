"""Selection and validation of logistic models, and the bands of smoothers, beside R.

Run `python benchmarks/logistic.py [NAME ...]`. It needs Rscript with boot, pROC and mgcv. Each job
is the first call in a new process, after the libraries are loaded, and is timed by the clock.
"""

import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd

FIT, R_FIT = "rk.glm('y ~ .', d)", "glm(y ~ ., binomial, d)"
GRID, R_GRID = "np.linspace(-2, 2, 200)", "data.frame(x0 = seq(-2, 2, length = 200))"
# Each job: rows, predictors, our call and R's. Both end in a number that shows if they agree.
JOBS = {
    "stepwise": (
        5000,
        20,
        "rk.stepwise('y ~ .', d, family='binomial').fit.aic",
        f"AIC(step({R_FIT}, direction = 'both', trace = 0))",
    ),
    "subsets": (
        2000,
        10,
        "rk.best_subsets('y ~ .', d, family='binomial')['aic'].min()",
        "X <- model.matrix(y ~ ., d); min(apply(expand.grid(rep(list(0:1), 10)), 1, "
        "function(s) glm.fit(X[, c(1, s) == 1, drop = FALSE], d$y, family = binomial())$aic))",
    ),
    "validation": (
        100_000,
        10,
        "rk.cross_validate('y ~ .', d, family='binomial').mse",
        f"boot::cv.glm(d, {R_FIT}, K = 10)$delta[1]",
    ),
    "bootstrap": (
        2000,
        10,
        f"rk.bootstrap({FIT}, 500).se.mean()",
        "refit <- function(d, i) coef(glm(y ~ ., binomial, d[i, ]));"
        "mean(apply(boot::boot(d, refit, 500)$t, 2, sd))",
    ),
    "roc": (
        300_000,
        3,
        f"rk.roc({FIT}).se",
        f"sqrt(pROC::var(pROC::roc(d$y, fitted({R_FIT}), quiet = TRUE)))",
    ),
    "calibration": (
        300_000,
        3,
        f"rk.calibration({FIT})['observed'].max()",
        f"p <- fitted({R_FIT});"
        "max(tapply(d$y, cut(p, quantile(p, 0:10 / 10), include.lowest = TRUE), mean))",
    ),
    "loess": (
        5000,
        1,
        f"rk.predict(rk.loess('y ~ x0', d), {GRID})['upper'].mean()",
        f"with(predict(loess(y ~ x0, d), {R_GRID}, se = TRUE), mean(fit + 1.96 * se.fit))",
    ),
    "surface": (
        5000,
        2,
        "rk.predict(rk.loess('y ~ .', d), d[:200])['upper'].mean()",
        "with(predict(loess(y ~ ., d), d[1:200, ], se = TRUE), mean(fit + 1.96 * se.fit))",
    ),
    "spline": (
        50_000,
        1,
        f"rk.predict(rk.penalized_spline('y ~ x0', d), {GRID})['upper'].mean()",
        f"with(predict(mgcv::bam(y ~ s(x0, bs = 'ps', k = 38), data = d), "
        f"{R_GRID}, se.fit = TRUE), mean(fit + 1.96 * se.fit))",
    ),
}
OURS = """
import time, numpy as np, pandas as pd, regkit as rk
rk.glm, rk.stepwise, rk.best_subsets, rk.roc, rk.bootstrap, rk.predict, rk.loess
d, start = pd.read_csv('data.csv'), time.perf_counter()
answer = {}
print(time.perf_counter() - start, answer)
"""
THEIRS = """
for (name in c('boot', 'pROC', 'mgcv')) loadNamespace(name) -> unused
d <- read.csv('data.csv'); cat(system.time(answer <- {{{}}})[3], answer)
"""


def simulate(rows: int, predictors: int) -> pd.DataFrame:
    """Correlated predictors, of which every other one has a weak effect."""
    rng = np.random.default_rng([rows, predictors])
    X = (rng.normal(size=(rows, predictors)) + rng.normal(size=(rows, 1))) / np.sqrt(2)
    y = X[:, ::2].sum(axis=1) / predictors + rng.logistic(size=rows) > 0
    return pd.DataFrame(X).add_prefix("x").assign(y=y * 1)


def main(names: list[str]) -> None:
    for name in names:
        rows, predictors, ours, theirs = JOBS[name]
        commands = (
            [sys.executable, "-c", OURS.format(ours)],
            ["Rscript", "-e", THEIRS.format(theirs)],
        )
        with tempfile.TemporaryDirectory() as folder:
            simulate(rows, predictors).to_csv(f"{folder}/data.csv", index=False)
            (seconds, answer), (r_seconds, r_answer) = (
                map(float, subprocess.check_output(command, cwd=folder).split()[-2:])
                for command in commands
            )
        print(
            f"{name:<11} {rows:>7,} x {predictors:<2}  regkit {seconds:.3f} s  R {r_seconds:.3f} s"
            f"  ratio {r_seconds / seconds:5.1f} (goal 2)  answers {answer:.6g}, {r_answer:.6g}",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:] or list(JOBS))
