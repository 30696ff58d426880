"""Time GLS, mixed models and the smoothers beside R, on the same simulated data.

Run: python benchmarks/mixed.py [SCALE]. Times are CPU seconds, the best of three for regkit and for
quick R calls. It needs Rscript with nlme, lme4, mgcv and KernSmooth.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import regkit as rk
from regkit.models.mixed.simulation import ar1_errors

ROWS, GROUP_SIZE = 100_000, 20
LOESS = 'control = loess.control(trace.hat = "approximate")'  # R's quicker setting
# Name, share of the rows, our call, R's call. nlme is cubic in the length of one series.
JOBS = [
    (
        "gls, one AR(1) series",
        0.01,
        lambda d: rk.gls("y ~ x + z", d),
        "gls(y ~ x + z, d, corAR1())",
    ),
    (
        "gls, AR(1) in groups",
        0.5,
        lambda d: rk.gls("y ~ x + z", d, group="g", time="t"),
        "gls(y ~ x + z, d, corAR1(form = ~ t | g))",
    ),
    (
        "lmm, intercepts",
        1,
        lambda d: rk.lmm("y ~ x + t + (1 | g)", d),
        "lmer(y ~ x + t + (1 | g), d)",
    ),
    (
        "lmm, slopes",
        1,
        lambda d: rk.lmm("y ~ x + t + (t | g)", d),
        "lmer(y ~ x + t + (t | g), d)",
    ),
    (
        "lmm, AR(1) errors",
        0.2,
        lambda d: rk.lmm("y ~ x + t + (1 | g)", d, correlation="ar1"),
        "lme(y ~ x + t, d, ~ 1 | g, corAR1())",
    ),
    ("loess", 1, lambda d: rk.loess("y ~ x", d).fitted, f"loess(y ~ x, d, {LOESS})"),
    (
        "loess, two predictors",
        0.2,
        lambda d: rk.loess("y ~ x + z", d).fitted,
        f"loess(y ~ x + z, d, {LOESS})",
    ),
    (
        "local_polynomial",
        1,
        lambda d: rk.local_polynomial("y ~ x", d).fitted,
        "approx(locpoly(d$x, d$y, bandwidth = dpill(d$x, d$y)), xout = d$x)",
    ),
    (
        "penalized_spline",
        1,
        lambda d: rk.penalized_spline("y ~ x", d).fitted,
        'bam(y ~ s(x, bs = "ps", k = 38), data = d)',
    ),
    ("density", 1, lambda d: rk.density(d["y"]).y, 'density(d$y, bw = "SJ")'),
]


def simulate(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    groups = rows // GROUP_SIZE
    g, t = np.divmod(np.arange(groups * GROUP_SIZE), GROUP_SIZE)
    x, z = rng.uniform(0, 6, len(g)), rng.normal(size=len(g))
    own = rng.normal(size=groups)[g] + rng.normal(0, 0.05, groups)[g] * t
    errors = ar1_errors(rng.normal(size=(groups, GROUP_SIZE)), 0.5).ravel()
    return pd.DataFrame({"g": g, "t": t + 1, "x": x, "z": z, "y": np.sin(x) + own + errors})


def r_seconds(data: pd.DataFrame, scale: float) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        lines = [
            "library(nlme); library(lme4); library(mgcv); library(KernSmooth)",
            'all <- read.csv("data.csv")',
            "once <- function(job) sum(system.time(job())[1:2])",
            "best <- function(job) { t <- once(job); if (t > 1) t else min(once(job), once(job)) }",
        ]
        for _, share, _, call in JOBS:
            lines.append(f"d <- all[1:{int(ROWS * scale * share)}, ]")
            lines.append(f'cat(best(function() {call}), "\\n")')
        Path(folder, "jobs.R").write_text("\n".join(lines), encoding="utf-8")
        done = subprocess.run(["Rscript", "jobs.R"], cwd=folder, capture_output=True, check=True)
    return [float(word) for word in done.stdout.split()]


def main(scale: float) -> None:
    data = simulate(int(ROWS * scale))
    print(f"{'job':24}{'rows':>8}{'regkit':>9}{'R':>9}{'ratio':>8}")
    for (name, share, job, _), theirs in zip(JOBS, r_seconds(data, scale), strict=True):
        rows, times = data.head(int(ROWS * scale * share)), []
        for _ in range(3):
            start = time.process_time()
            job(rows)
            times.append(time.process_time() - start)
        print(f"{name:24}{len(rows):8}{min(times):9.3f}{theirs:9.3f}{theirs / min(times):7.1f}x")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 1)
