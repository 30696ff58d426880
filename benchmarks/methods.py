"""Time each statistical method beside R, as a user meets it, and print a Markdown table.

    python benchmarks/methods.py [WORD ...]           every job, or those with a word in their name
    python benchmarks/methods.py --alone [WORD ...]   regkit only

Each side runs once, in a new process, with its default threads. It loads its libraries, reads the
same CSV file and collects its garbage. Only then does the clock start, and it times the one call
shown in JOBS: the formula, the fit and the result. Each call ends in a number, and the two must
agree. Peak memory is what a second call allocates, beyond the data. It needs Rscript with the
packages that JOBS names.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from regkit.models.mixed.simulation import ar1_errors


def numbered(X):
    return pd.DataFrame(X).add_prefix("x")


def correlated(rng, n, p):
    return (rng.normal(size=(n, p)) + rng.normal(size=(n, 1))) / np.sqrt(2)


def plain(rng, n, p):
    X = rng.normal(size=(n, p))
    return numbered(X).assign(a=rng.choice(list("pqrs"), n), y=X.sum(axis=1) + rng.normal(size=n))


def weak(rng, n, p):
    """Weak predictors with correlation 0.5: the hard case for a search."""
    X = correlated(rng, n, p)
    return numbered(X).assign(y=X @ rng.normal(scale=np.sqrt(2 / n), size=p) + rng.normal(size=n))


def binary(rng, n, p):
    X = correlated(rng, n, p)
    return numbered(X).assign(y=(X[:, ::2].sum(axis=1) / p + rng.logistic(size=n) > 0) * 1)


def counts(rng, n, p):
    X, t = rng.normal(size=(n, p)), rng.uniform(0.5, 2, n)
    y = rng.poisson(rng.gamma(2, np.exp(0.2 * X.sum(axis=1)) * t / 2))
    return numbered(X).assign(a=rng.choice(list("pqrs"), n), t=t, y=y, some=y.clip(max=1))


def series(rng, n):
    g, t = np.divmod(np.arange(n), 20)
    x, own = rng.uniform(0, 6, n), rng.normal(size=(2, n // 20))[:, g]
    errors = own[0] + 0.05 * own[1] * t + ar1_errors(rng.normal(size=(n // 20, 20)), 0.5).ravel()
    y = np.sin(x) + errors
    return pd.DataFrame({"g": g, "t": t + 1, "x": x, "z": rng.normal(size=n)}).assign(y=y)


def groups(rng, n):
    sizes = {"a": 5, "b": 4, "drug": 11, "variety": 100}
    d = pd.DataFrame({k: [f"{k[0]}{i}" for i in rng.integers(m, size=n)] for k, m in sizes.items()})
    d = d.assign(x=rng.normal(size=n), z=rng.uniform(1, 9, n), g=rng.integers(n // 20, size=n))
    d["y"] = d["x"] + rng.normal(size=n) + rng.normal(size=n // 20)[d["g"]]
    return d.assign(won=(d["y"] > 0) * 1)


class Job(NamedTuple):
    name: str
    data: tuple  # The function that simulates it, the rows, and any number of predictors.
    ours: str
    theirs: str
    packages: str = ""
    tolerance: float = 1e-4  # Wider where the two draw random numbers, or approximate.


# One call of lm.influence() serves all the measures, which is R's quickest way.
INFLUENCE = """f <- lm(y ~ ., d); i <- lm.influence(f, do.coef = FALSE)
max(data.frame(fitted(f), resid(f), i$hat, rstandard(f, i), rstudent(f, i),
  cooks = cooks.distance(f, i), dffits(f, i))$cooks)"""
AVERAGE = """f <- glm(won ~ a * x + b + log(z), binomial, d); right <- delete.response(terms(f))
at <- function(v, value) { d[[v]] <- value; X <- model.matrix(right, d, xlev = f$xlevels)
  p <- plogis(drop(X %*% coef(f))); c(mean(p), drop((p * (1 - p)) %*% X) / nrow(X)) }
G <- cbind(sapply(c("x", "z"), function(v) (at(v, d[[v]] + 1e-5) - at(v, d[[v]] - 1e-5)) / 2e-5),
  do.call(cbind, lapply(c("a", "b"), function(v) { m <- sapply(levels(d[[v]]), function(l)
    at(v, factor(l, levels(d[[v]])))); m[, -1] - m[, 1] })))
sum(sqrt(diag(t(G[-1, ]) %*% vcov(f) %*% G[-1, ])))"""
COOKS = "rk.influence(rk.lm('y ~ .', d))['cooks'].max()"
TERMS = "x0 + x1 + x2 + x3 + x4 + a"
RATES, SPLINE = f"y ~ {TERMS} + offset(log(t))", "x1 ~ ns(x0, df = 8) + cut(x2, 5)"
LOGIT, R_LOGIT = "rk.glm('y ~ .', d)", "glm(y ~ ., binomial, d)"
QUICK = "control = loess.control(trace.hat = 'approximate')"  # R's quicker setting
GRID, R_GRID = "np.linspace(1, 5, 200)", "data.frame(x = seq(1, 5, length = 200))"
# fmt: off
JOBS = [
    Job("Fit and influence", (plain, 500_000, 8), COOKS, INFLUENCE),
    Job("Fit and influence, beside statsmodels", (plain, 1000, 5), COOKS,
        f"smf.ols('y ~ {TERMS}', d).fit().get_influence().summary_frame()['cooks_d'].max()",
        "statsmodels"),
    Job("Fit with ns and cut", (counts, 200_000, 5), f"rk.lm('{SPLINE}', d).bse.sum()",
        f"sum(sqrt(diag(vcov(lm({SPLINE}, d)))))", "splines"),
    Job("Box-Cox", (weak, 100_000, 10), "np.mean(rk.boxcox(rk.lm('exp(y / 4) ~ .', d)).interval)",
        "powerTransform(lm(exp(y / 4) ~ ., d))$lambda", "car", 0.01),
    Job("Best subsets", (weak, 200, 32), "rk.best_subsets('y ~ .', d)['rss'].sum()",
        "sum(summary(regsubsets(y ~ ., d, nvmax = 32))$rss)", "leaps"),
    Job("Stepwise", (weak, 500, 50), "rk.stepwise('y ~ .', d).fit.ssr",
        "deviance(step(lm(y ~ ., d), direction = 'both', trace = 0))"),
    *(Job(name, (weak, *size), "rk.lasso('y ~ .', d).cv['mse'].min()",
          "min(cv.glmnet(model.matrix(y ~ ., d)[, -1], d$y)$cvm)", "glmnet", 0.1)
      for name, size in [("Lasso, small", (200, 20)), ("Lasso, large", (20_000, 50))]),
    Job("Bootstrap, 2,000 fits", (weak, 1000, 10),
        "rk.bootstrap(rk.lm('y ~ .', d), 2000).se.mean()",
        "mean(apply(boot(d, function(d, i) coef(lm(y ~ ., d[i, ])), 2000)$t, 2, sd))",
        "boot", 0.05),
    Job("GLS, one AR(1) series", (series, 1000), "rk.gls('y ~ x + z', d).params['x']",
        "coef(gls(y ~ x + z, d, corAR1()))['x']", "nlme"),
    Job("GLS, AR(1) in groups", (series, 20_000),
        "rk.gls('y ~ x + z', d, group='g', time='t').params['x']",
        "coef(gls(y ~ x + z, d, corAR1(form = ~ t | g)))['x']", "nlme"),
    *(Job(name, (series, 100_000), f"rk.lmm('y ~ x + t + ({own} | g)', d).params['x']",
          f"fixef(lmer(y ~ x + t + ({own} | g), d))['x']", "lme4")
      for name, own in [("Random intercepts", "1"), ("Random slopes", "t")]),
    Job("Mixed model with AR(1) errors", (series, 20_000),
        "rk.lmm('y ~ x + t + (1 | g)', d, correlation='ar1').params['x']",
        "fixef(lme(y ~ x + t, d, ~ 1 | g, corAR1()))['x']", "nlme"),
    *(Job(name, (series, n), f"rk.loess('y ~ {x}', d).fitted.max()",
          f"max(fitted(loess(y ~ {x}, d, {QUICK})))")
      for name, n, x in [("Loess", 100_000, "x"), ("Loess, two predictors", 20_000, "x + z")]),
    Job("Local polynomial", (series, 100_000), "rk.local_polynomial('y ~ x', d).fitted.max()",
        "max(approx(locpoly(d$x, d$y, degree = 1, bandwidth = dpill(d$x, d$y)), xout = d$x)$y)",
        "KernSmooth", 0.01),
    Job("Kernel density", (series, 100_000), "rk.density(d['y']).y.max()",
        "max(density(d$y, bw = 'SJ')$y)", "", 0.01),
    Job("Penalised spline with its band", (series, 100_000),
        f"rk.predict(rk.penalized_spline('y ~ x', d), {GRID})['upper'].max()",
        f"with(predict(bam(y ~ s(x, bs = 'ps', k = 38), data = d), {R_GRID}, se.fit = TRUE), "
        "max(fit + 1.96 * se.fit))", "mgcv", 0.05),
    Job("Loess with its band", (series, 3000),
        f"rk.predict(rk.loess('y ~ x', d), {GRID})['upper'].max()",
        f"with(predict(loess(y ~ x, d), {R_GRID}, se = TRUE), max(fit + 1.96 * se.fit))", "", 0.01),
    Job("Loess surface with its band", (series, 3000),
        "rk.predict(rk.loess('y ~ x + z', d), d[:200])['upper'].max()",
        "with(predict(loess(y ~ x + z, d), d[1:200, ], se = TRUE), max(fit + 1.96 * se.fit))",
        "", 0.01),
    Job("Adjusted means", (groups, 100_000),
        "rk.means(rk.lm('y ~ a * b + x', d), 'a', 'b')['se'].sum()",
        "sum(summary(emmeans(lm(y ~ a * b + x, d), 'a', by = 'b'))$SE)", "emmeans"),
    Job("Tukey, 4,950 pairs", (groups, 10_000),
        "rk.contrasts(rk.lm('y ~ variety + x', d), 'variety')['p'].sum()",
        "sum(summary(pairs(emmeans(lm(y ~ variety + x, d), 'variety')), infer = TRUE)$p.value)",
        "emmeans"),
    Job("Dunnett, 11 levels", (groups, 10_000),
        "rk.contrasts(rk.lm('y ~ drug + x', d), 'drug', control='d0')['p'].sum()",
        "sum(summary(contrast(emmeans(lm(y ~ drug + x, d), 'drug'), 'trt.vs.ctrl1', "
        "adjust = 'mvt'), infer = TRUE)$p.value)", "emmeans mvtnorm", 0.01),
    Job("Type III tests", (groups, 100_000),
        "rk.anova(rk.lm('y ~ a * b * x', d), kind='marginal')['F']['a']",
        "Anova(lm(y ~ a * b * x, d, contrasts = list(a = contr.sum, b = contr.sum)), "
        "type = 3)['a', 'F value']", "car"),
    Job("Type II tests, HC3", (groups, 100_000),
        "rk.anova(rk.lm('y ~ a * b + x', d), kind='partial', errors='HC3')['F']['a']",
        "Anova(lm(y ~ a * b + x, d), white.adjust = 'hc3')['a', 'F']", "car"),
    *(Job(f"Clustered errors, {kind}", (groups, n),
          f"rk.robust(rk.lm('y ~ a + b + x', d), '{kind}', cluster='g').bse.sum()",
          f"sum(sqrt(diag(vcovCL(lm(y ~ a + b + x, d), d$g, '{kind}'))))", "sandwich", 0.01)
      for kind, n in [("HC1", 100_000), ("HC3", 10_000)]),
    Job("Tests of a mixed model's terms", (groups, 30_000),
        "rk.anova(rk.lmm('y ~ a * b + x + (1 | g)', d), kind='marginal')['F']['a']",
        "anova(lmer(y ~ a * b + x + (1 | g), d))['a', 'F value']", "lmerTest"),
    Job("Marginal effects", (groups, 100_000),
        "rk.marginal_effects(rk.glm('won ~ a * x + b + log(z)', d))['se'].sum()", AVERAGE),
    *(Job(name, (counts, 200_000, 5), f"rk.glm('{formula}', d, {ours}).bse.sum()",
          f"sum(sqrt(diag(vcov({theirs}))))", "MASS", 0.01)
      for name, formula, ours, theirs in [
          ("Poisson rates", RATES, "'poisson'", f"glm({RATES}, poisson, d)"),
          ("Quasi-Poisson", RATES, "'quasipoisson'", f"glm({RATES}, quasipoisson, d)"),
          ("Negative binomial", RATES, "'negative_binomial'", f"glm.nb({RATES}, d)"),
          *((link.capitalize(), f"some ~ {TERMS}", f"link='{link}'",
             f"glm(some ~ {TERMS}, binomial({link}), d)") for link in ("probit", "cloglog"))]),
    Job("Logistic stepwise", (binary, 3000, 20),
        "rk.stepwise('y ~ .', d, family='binomial').fit.aic",
        f"AIC(step({R_LOGIT}, direction = 'both', trace = 0))"),
    Job("Logistic best subsets", (binary, 1000, 10),
        "rk.best_subsets('y ~ .', d, family='binomial')['aic'].min()",
        "X <- model.matrix(y ~ ., d); min(apply(expand.grid(rep(list(0:1), 10)), 1, "
        "function(s) glm.fit(X[, c(1, s) == 1, drop = FALSE], d$y, family = binomial())$aic))"),
    Job("Logistic cross-validation", (binary, 50_000, 10),
        "rk.cross_validate('y ~ .', d, family='binomial').mse",
        f"cv.glm(d, {R_LOGIT}, K = 10)$delta[1]", "boot", 0.01),
    Job("Logistic bootstrap, 500 fits", (binary, 1000, 10), f"rk.bootstrap({LOGIT}, 500).se.mean()",
        "mean(apply(boot(d, function(d, i) coef(glm(y ~ ., binomial, d[i, ])), 500)$t, 2, sd))",
        "boot", 0.1),
    Job("ROC curve", (binary, 200_000, 3), f"rk.roc({LOGIT}).se",
        f"sqrt(var(roc(d$y, fitted({R_LOGIT}), quiet = TRUE)))", "pROC"),
    Job("Calibration", (binary, 200_000, 3), f"rk.calibration({LOGIT})['observed'].max()",
        f"p <- fitted({R_LOGIT}); "
        "max(tapply(d$y, cut(p, quantile(p, 0:10 / 10), include.lowest = TRUE), mean))", "", 0.01),
]
# fmt: on
IN_PYTHON = """
import gc, re, resource, sys, time, tracemalloc, numpy as np, pandas as pd, regkit as rk
path, call = sys.argv[1:]
for name in re.findall(r"rk\\.(\\w+)", call):
    getattr(rk, name)
if "glm(" in call or "family=" in call:
    import statsmodels.base.covtype
if "calibration" in call:
    import statsmodels.stats.proportion
if "smf." in call:
    import statsmodels.formula.api as smf, statsmodels.stats.outliers_influence
    import statsmodels.sandbox.tools.cross_val
d = pd.read_csv(path, dtype=dict.fromkeys(["a", "b", "drug", "variety"], "category"))
code, loaded = compile(call, "job", "eval"), set(sys.modules)
def now():
    return time.perf_counter(), time.process_time(), resource.getrusage(0).ru_minflt
gc.collect()
before, answer, after = now(), eval(code), now()
if late := [m for m in set(sys.modules) - loaded if m.split(".")[0] not in sys.stdlib_module_names]:
    print("Loaded while the clock ran:", *late[:5], file=sys.stderr)
tracemalloc.start()
"smf." in call or eval(code)
print(answer, *np.subtract(after, before), tracemalloc.get_traced_memory()[1] / len(d))
"""
IN_R = """
for (name in scan(text = "{packages}", what = "", quiet = TRUE))
  suppressMessages(library(name, character.only = TRUE))
d <- read.csv("{path}", stringsAsFactors = TRUE, colClasses = c({classes}))
now <- function() c(as.numeric(Sys.time()), sum(proc.time()[1:2]))
invisible(c(now(), now(), now(), gc()))
before <- now(); answer <- suppressMessages(suppressWarnings({{ {call} }})); after <- now()
cat(format(answer, digits = 12), after - before)
"""


def numbers_from(*command):
    default = {key: value for key, value in os.environ.items() if not key.endswith("_NUM_THREADS")}
    return [float(word) for word in subprocess.check_output(command, env=default).split()]


def in_r(job, path):
    kinds = pd.read_csv(path, nrows=100).dtypes
    classes = [{"f": "'numeric'", "i": "'integer'"}.get(one.kind, "'factor'") for one in kinds]
    text = IN_R.format(packages=job.packages, path=path, classes=",".join(classes), call=job.theirs)
    (script := path.with_suffix(".R")).write_text(text, encoding="utf-8")
    return numbers_from("Rscript", script)


def row(job, folder, alone):
    simulate, *size = job.data
    path = Path(folder, f"{simulate.__name__}{'x'.join(map(str, size))}.csv")
    if not path.exists():
        simulate(np.random.default_rng(size), *size).round(6).to_csv(path, index=False)
    python = sys.executable, "-c", IN_PYTHON, path
    answer, clock, cpu, faults, peak = numbers_from(*python, job.ours)
    their_clock = their_cpu = np.nan
    if not alone:
        rival = job.packages == "statsmodels"
        other = numbers_from(*python, job.theirs) if rival else in_r(job, path)
        expected, their_clock, their_cpu = other[:3]
        if not np.isclose(answer, expected, job.tolerance, atol=0):
            return f"| {job.name} | DISAGREES: regkit gives {answer}, and the other {expected} |"
    return (
        f"| {job.name} | {' × '.join(f'{one:,}' for one in size)} | {clock:.3f} | "
        f"{their_clock:.3f} | {their_clock / clock:.1f}x | {peak:,.0f} | {cpu:.3f} | "
        f"{their_cpu:.3f} | {faults:,.0f} |"
    )


if __name__ == "__main__":
    words = [word.casefold() for word in sys.argv[1:] if word != "--alone"] or [""]
    jobs = [job for job in JOBS if any(word in job.name.casefold() for word in words)]
    if not jobs:
        sys.exit("No job has such a name. There are: " + "; ".join(job.name for job in JOBS))
    print(
        "| Job | Size | regkit (s) | R (s) | Ratio | Peak bytes a row | regkit, CPU | R, CPU "
        f"| regkit, page faults |\n|---|{'--:|' * 8}"
    )
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs:
            print(row(job, folder, "--alone" in sys.argv), flush=True)
