"""Chapters 7 to 17: picture, numbers and sentence agree with statsmodels, scipy or a derivation."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.polynomial import Polynomial
from numpy.polynomial.chebyshev import chebvander
from scipy import linalg, optimize, signal, special, stats
from sklearn import linear_model, metrics

import regkit as rk
from tests.applets.sweep import (
    calls,
    drawn,
    load,
    ols,
    same,
    says,
    shows,
    slopes_of,
    stack_of_intervals,
    standardized,
    sweep,
    visit,
)


def fit_of(table, response, names):
    return ols(table[response], *(table[name] for name in names))


@sweep
def test_polynomial(a):
    (x, y), d = drawn(a, 0, "points"), a.degree
    grid, curve = drawn(a, 0, "line")
    fit = sm.OLS(y, chebvander(x / 13000 - 1, d)).fit()
    found = fit.get_prediction(chebvander(grid / 13000 - 1, d))
    same(curve, found.predicted_mean, 1e-6)
    if a.band:
        same(drawn(a, 0, "band")[1:], found.conf_int().T, 1e-6)
    same(drawn(a, 1, "points")[1], [fit.rsquared, fit.rsquared_adj])
    same(drawn(a, 2, "points")[1], fit.resid, 1e-6)
    p = fit.pvalues[-1] if d else np.nan
    shows(a, 1e-6, r2=fit.rsquared, adj_r2=fit.rsquared_adj, sigma=fit.scale**0.5, p=p)
    claims = {"Degree # fits significantly": (p < 0.05, d), "Degree # does not": (p >= 0.05, d)}
    says(a, claims | {"its R² is 0": not d})


@sweep
def test_terms(a):
    houses, y = load("RailsTrails"), "Price2014"
    fit, full = fit_of(houses, y, a.terms), fit_of(houses, y, a.names)
    rows = [a.names.index(name) for name in a.terms]
    scale = houses[a.names].std().to_numpy() / houses[y].std()
    alone = np.array([fit_of(houses, y, [name]).params[1] for name in a.names])
    same(drawn(a, 0, "points", label="Alone")[0], alone * scale)
    same(drawn(a, 0, "points", tone="orange")[0, rows], fit.params[1:] * scale[rows])
    same(drawn(a, 0, "segments", tone="orange")[::2, rows], fit.conf_int()[1:].T * scale[rows])
    same(drawn(a, 1, "points")[0], fit.fittedvalues)
    F, p = full.compare_f_test(fit)[:2] if len(rows) < 5 else (np.nan, np.nan)
    shows(a, r2=fit.rsquared, adj_r2=fit.rsquared_adj, sigma=fit.scale**0.5, F=F, p=p)
    claims = {"no terms": not rows, "is alone": len(rows) == 1}
    for row, coef in zip(rows, fit.params[1:], strict=True):
        claims[f"of {a.names[row]} is # alone, and #"] = True, alone[row], coef
    says(a, claims)


@sweep
def test_ancova(a):
    house = load("whiteside")
    x, after = house.Temp, house.Insul == "After"
    extra = {"coincident": [], "parallel": [after], "common_intercept": [x * after]}
    full = ols(house.Gas, x, after, x * after)
    fit = ols(house.Gas, x, *extra[a.model]) if a.model in extra else full
    lines = [np.polyfit(x[own], fit.fittedvalues[own], 1) for own in (~after, after)]
    for line, own, tone in zip(lines, (~after, after), ("blue", "orange"), strict=True):
        same(np.polyfit(*drawn(a, 0, "line", tone=tone), 1), line)
        same(drawn(a, 2, "points", tone=tone)[1], fit.resid[own])
    change, gap = lines[1] - lines[0]
    F, p = full.compare_f_test(fit)[:2] if a.model in extra else (np.nan, np.nan)
    shows(a, gap=gap + change * a.at, rss=fit.ssr, df=fit.df_resid, F=F, p=p)
    claims = {
        "no difference": abs(gap) + abs(change) < 1e-9,
        "same at every temperature": np.allclose([change, gap], [0, fit.params[-1]]),
        "is 0 at 0 °C": abs(gap) < 1e-9,
        "gap at 0 °C only": np.allclose([gap, change], fit.params[-2:]),
        "rejects": p < 0.05,
    }
    says(a, claims)


@sweep
def test_added_variable(a):
    jobs, name = load("Duncan"), a.predictor
    (other,) = {"income", "education"} - {name}
    x, y = drawn(a, 0, "points")
    for shown, column, share in ((x, name, a.from_x), (y, "prestige", a.from_y)):
        centred, left = fit_of(jobs, column, []).resid, fit_of(jobs, column, [other]).resid
        same(shown, (1 - share) * centred + share * left)
    here, full = ols(y, x), fit_of(jobs, "prestige", [name, other])
    same(drawn(a, 0, "straight", tone="orange"), here.params)
    shows(a, slope=here.params[1], coefficient=full.params[1], correlation=np.corrcoef(x, y)[0, 1])
    shows(a, alone=fit_of(jobs, "prestige", [name]).params[1])
    unrelated = [abs(np.corrcoef(v, jobs[other])[0, 1]) < 1e-9 for v in (x, y)]
    claims = {
        "The slope, #, equals": (np.allclose(here.resid, full.resid), full.params[1]),
        "y is adjusted": unrelated[1],
        "x is adjusted, so the slope equals": np.isclose(here.params[1], full.params[1]),
        "not yet adjusted": not any(unrelated),
    }
    says(a, claims)


def local_fit(x, y, at, span, degree):
    """Loess by its definition: the value at `at`, the weights, and the window's radius."""
    distance = abs(x - at)
    radius = np.sort(distance)[int(span * len(x) + 1e-5) - 1]
    weights = (1 - (distance / radius) ** 3).clip(0) ** 3
    degree = min(degree, len(set(x[distance < 0.999 * radius])) - 1)
    return np.polyfit(x - at, y, max(degree, 0), w=weights**0.5)[-1], weights, radius


@sweep
def test_marginal_model(a):
    jobs = load("Prestige")
    columns, y = [jobs.income, jobs.education], jobs.prestige.to_numpy()
    x = np.asarray(jobs.get(a.against, ols(y, *columns).fittedvalues), float)
    columns += {"nothing": [], "square": [stats.zscore(x) ** 2], "log": [np.log(x)]}[a.add]
    fit = ols(y, *columns)
    same(drawn(a, 0, "points"), [x, y])
    grid, data = drawn(a, 0, "line", tone="blue")
    gaps = (data - drawn(a, 0, "line", tone="orange")[1]) / fit.scale**0.5
    same(drawn(a, 1, "line")[1], gaps)
    # Loess blends a few local fits, so it is only near the definition, and least so in the tails.
    dense = np.searchsorted(grid, np.quantile(x, [0.1, 0.3, 0.5, 0.7, 0.9]))
    exact = [local_fit(x, fit.resid / fit.scale**0.5, at, a.span, 1)[0] for at in grid[dense]]
    same(gaps[dense], exact, 0.1)
    bends = [np.maximum(x - knot, 0) for knot in np.quantile(x, [0.2, 0.4, 0.6, 0.8])]
    gap, p = abs(gaps).max(), ols(y, *columns, *bends).compare_f_test(fit)[1]
    shows(a, 1e-6, largest_gap=gap, sigma=fit.scale**0.5, r2=fit.rsquared, p=p)
    claims = {
        "are close": gap < 0.3,
        "differ by up to #": (gap >= 0.3, gap),
        "misses a pattern": p < 0.05,
        "is significant": p < 0.05,
        "is not significant": p >= 0.05,
        "other directions": p >= 0.05,
    }
    says(a, claims)


@sweep
def test_collinearity(a):
    x1, x2 = drawn(a, 0, "points")
    vif, r = 1 / (1 - ols(x1, x2).rsquared), a.correlation
    same(np.corrcoef(x1, x2)[0, 1], r)
    first = ols(a.data.y, x1, x2)
    covariance = a.sigma**2 * first.normalized_cov_params[1:, 1:]
    same(calls(a, 1, "ellipse")[0]["covariance"], covariance)
    right, wrong = (drawn(a, 1, "points", tone=tone) for tone in ("orange", "red"))
    assert (right > 0).all() and (wrong.min(axis=0) < 0).all()
    cloud = np.hstack([right, wrong]).T
    assert np.isclose(cloud, first.params[1:]).all(axis=1).any()
    distances = np.einsum("si,ij,sj->s", cloud - 1, np.linalg.inv(covariance), cloud - 1)
    assert len(cloud) == 200 and stats.kstest(distances, stats.chi2(2).cdf).pvalue > 1e-5
    shows(a, vif=vif, sd=covariance[0, 0] ** 0.5, sd_sum=covariance.sum() ** 0.5)
    shows(a, wrong_signs=wrong.shape[1])
    unrelated, both = 2 * a.sigma**2 / (a.n - 1), covariance.trace()
    claims = {
        "# of 200 samples give a wrong sign": (True, wrong.shape[1]),
        "√VIF = #": (True, (both / unrelated) ** 0.5),
        "lowers the SD of their sum": covariance.sum() < unrelated,
        "lowers the SD of their difference": 2 * both - covariance.sum() < unrelated,
        "too weak to matter": both / unrelated < 1.06**2,
    }
    says(a, claims)


@sweep
def test_omitted_variable(a):
    table, (x, y) = a.data, drawn(a, 0, "points")
    short, full, link = ols(y, x), fit_of(table, "y", "xz"), fit_of(table, "z", "x").params[1]
    slope, held = short.params[1], full.params[1]
    same(drawn(a, 0, "straight", tone="orange"), short.params)
    same(drawn(a, 2, "boxes")[::2], [[0, held, 0], [held, slope, slope]])
    shows(a, slope=slope, adjusted=held, bias=slope - held, z_coefficient=full.params[2])
    shows(a, z_on_x=link)
    claims = {
        "no bias": abs(slope - held) < 1e-9,
        "from # to #": (True, held, slope),
        "z has no effect": not a.z_effect,
        "x has no effect": not a.x_effect,
        "wrong sign": slope * a.x_effect < 0 < held * a.x_effect,
        "part of the effect of z": a.z_effect * a.correlation != 0,
    }
    says(a, claims)


def criteria(rss, k):
    """R's criteria for UScrime, from the RSS and the number of coefficients."""
    n, y = 47, load("UScrime").y
    deviance = n * (np.log(2 * np.pi * rss / n) + 1)
    return {
        "rss": rss,
        "adj_r2": 1 - rss / (n - k) / y.var(),
        "cp": rss / every_subset()[0][-1] * (n - 16) + 2 * k - n,
        "aic": deviance + 2 * (k + 1),
        "aicc": deviance + 2 * (k + 1) * n / (n - k - 2),
        "bic": deviance + np.log(n) * (k + 1),
    }


@cache
def every_subset():
    """The RSS and the number of coefficients of all 32,768 models, by the normal equations."""
    crime = load("UScrime")
    Z, y = stats.zscore(crime.drop(columns="y").to_numpy(float)), crime.y - crime.y.mean()
    gram, cross, rss = Z.T @ Z, Z.T @ y.to_numpy(), [[y @ y]]
    for size in range(1, 16):
        own = np.array(list(combinations(range(15), size)))
        coef = np.linalg.solve(gram[own[:, :, None], own[:, None]], cross[own][..., None])
        rss.append(y @ y - (coef[..., 0] * cross[own]).sum(axis=1))
    return np.concatenate(rss), np.repeat(np.arange(1, 17), list(map(len, rss)))


@sweep
def test_subsets(a):
    fit, size, key = fit_of(load("UScrime"), "y", a.terms), len(a.terms), a.criterion
    own, k, sign = criteria(fit.ssr, size + 1), every_subset()[1], {"adj_r2": -1}
    losses = {c: sign.get(c, 1) * values for c, values in criteria(*every_subset()).items()}
    turn, loss = sign.get(key, 1), losses[key]
    frontier = np.array([loss[k == each].min() for each in range(1, 17)])
    same(drawn(a, 1, "line")[1], turn * frontier)
    same(drawn(a, 1, "points", label="Yours"), [size, own[key]])
    rank = 1 + np.sum(loss < turn * own[key] - 1e-9 * abs(own[key]) - 1e-12)
    shows(a, rank=rank, **own)
    kept = {c: k[values.argmin()] - 1 for c, values in losses.items()}
    claims = {
        "RSS never rises": key == "rss" and (np.diff(frontier) <= 0).all(),
        "No subset has a better": rank == 1,
        "This one has #": (True, size),
        "number # of #": (True, rank, 2**15),
        "best of its size": np.isclose(turn * own[key], frontier[size]),
        "best model has #": (True, kept[key]),
    }
    for c, name in {"adj_r2": "R²", "cp": "Cp", "aic": "AIC", "aicc": "AICc", "bic": "BIC"}.items():
        claims[f"{name} #"] = True, turn * loss.min() if c == key else kept[c]
    says(a, claims)


@sweep
def test_stepwise(a):
    crime, inside, key = load("UScrime"), set(a.terms), a.criterion
    now, values = fit_of(crime, "y", inside), {}
    score = criteria(now.ssr, len(inside) + 1)["rss" if key == "p" else key]
    shows(a, score=score, size=len(inside))
    same(drawn(a, 1, "points", tone="orange")[1], score)
    for name in a.names:
        if a.direction != ("forward" if name in inside else "backward"):
            moved = fit_of(crime, "y", inside ^ {name})
            small, large = (moved, now) if name in inside else (now, moved)
            change = criteria(moved.ssr, len(moved.params)).get(key, 0) - score
            values[name] = large.compare_f_test(small)[1] if key == "p" else change
    bars = np.hstack([drawn(a, 0, "boxes", tone=tone) for tone in ("muted", "green", "orange")])
    lengths = bars[2, bars[1].argsort()]
    shown = 10 ** -(lengths**2) if key == "p" else np.sinh(lengths)
    same(shown, list(values.values()), 1e-5)
    if key == "p":
        helpful = {n: p for n, p in values.items() if (p > 0.05) == (n in inside)}
        drops = helpful.keys() & inside
        best = max(drops, key=values.get) if drops else min(helpful, key=values.get, default=None)
        lowest = np.nan
    else:
        best = min((n for n in values if values[n] < 0), key=values.get, default=None)
        lowest = criteria(*every_subset())[key].min()
    claims = {
        "search stops": best is None,
        "found the best": np.isclose(score, lowest),
        "is # lower": (True, score - lowest),
        "Next, ": f"{'drop' if best in inside else 'add'} {best}," in a.sentence,
        "by #.": (True, values.get(best)),
        "p < 0.001": values.get(best, 1) < 0.001,
        "p = #.": (True, values.get(best)),
    }
    says(a, claims)


@sweep
def test_noise_selection(a):
    table, fresh, kept = a.data, a.fresh_data, a.terms
    fit, again = fit_of(table, "y", kept), fit_of(fresh, "y", kept)
    same(drawn(a, 0, "points", tone="orange")[1], abs(fit.tvalues[1:]))
    same(drawn(a, 1, "points"), [fit.fittedvalues, table.y])
    left, t = drawn(a, 0, "points", tone="faint")
    assert len(left) + len(kept) == a.candidates
    if len(left):
        more = fit_of(table, "y", [*kept, f"x{left[t.argmax()]:.0f}"])
        same(t.max(), abs(more.tvalues[-1]))
        stops = {"aic": more.aic > fit.aic, "bic": more.bic > fit.bic, "p": more.pvalues[-1] > 0.05}
        assert stops[a.criterion]
    shows(a, kept=len(kept), significant=np.sum(fit.pvalues[1:] < 0.05), r2=fit.rsquared)
    shows(a, p=fit.f_pvalue if kept else np.nan)
    still, predicted = np.sum(again.pvalues[1:] < 0.05), fit.predict(again.model.exog)
    r2 = metrics.r2_score(fresh.y, predicted)
    if a.fresh:
        same(drawn(a, 0, "points", tone="blue")[1], abs(again.tvalues[1:]))
        same(drawn(a, 2, "points"), [predicted, fresh.y])
        shows(a, fresh_significant=still, fresh_r2=r2)
    claims = {"selected nothing": not kept, "selected # of #": (True, len(kept), a.candidates)}
    says(a, claims | {"data, # of the #": (True, still, len(kept)), "below 0": r2 < 0})


@sweep
def test_overfitting(a):
    (x, y), new, d = drawn(a, 0, "points", tone="blue"), a.test_data.to_numpy().T, a.degree
    curves = [Polynomial.fit(x, y, degree) for degree in range(15)]
    train, test = (
        np.array([np.mean((v - curve(u)) ** 2) ** 0.5 for curve in curves])
        for u, v in ((x, y), new)
    )
    grid, curve = drawn(a, 0, "line", tone="orange")
    same(curve, curves[d](grid), 1e-5)
    same([drawn(a, 1, "line", tone=tone)[1] for tone in ("blue", "purple")], [train, test], 1e-5)
    shows(a, 1e-5, train=train[d], test=test[d], best=(best := test.argmin()))
    if a.validate:
        fit = sm.WLS(y, chebvander(x, d)).fit()
        shows(a, 1e-3, cv=np.mean((fit.resid / (1 - standardized(fit)[1])) ** 2) ** 0.5)
    close = test[d] < 1.05 * test[best]
    claims = {
        "Degree # is simpler": (best < d and close, best),
        "within 5%": close,
        "Degree # has a lower training": (train[best] < train[d] and not close, best),
        "lower than that of degree #": (train[d] < train[best] and not close, best),
    }
    says(a, claims)


@cache
def lasso_errors(penalties):
    """The prostate data's cross-validated error and its standard error, by coordinate descent."""
    men = load("prostate")
    X, y = men.drop(columns="lpsa").to_numpy(float), men.lpsa.to_numpy()
    fold, errors = np.random.default_rng(0).permutation(len(y)) % 10, []
    for out in fold == np.arange(10)[:, None]:
        Z, centred = (X - X[~out].mean(axis=0)) / X[~out].std(axis=0), y - y[~out].mean()
        coef = linear_model.lasso_path(Z[~out], centred[~out], alphas=penalties, tol=1e-10)[1]
        errors.append(np.mean((centred[out, None] - Z[out] @ coef) ** 2, axis=0))
    mse = np.average(errors, 0, np.bincount(fold))
    return mse, np.sqrt(np.average((errors - mse) ** 2, 0, np.bincount(fold)) / 9)


@sweep
def test_lasso(a):
    men = load("prostate")
    Z = stats.zscore(men.drop(columns="lpsa").to_numpy(float))
    fit = linear_model.Lasso(a.penalty, tol=1e-12).fit(Z, men.lpsa)
    same(drawn(a, 2, "boxes", tone="blue")[2], fit.coef_, 1e-6)
    grid, curve = drawn(a, 1, "line")
    mse, se = lasso_errors(tuple(grid))
    same(curve, mse, 1e-5)
    here, best, left = abs(grid - a.penalty).argmin(), mse.argmin(), np.sum(abs(fit.coef_) > 1e-9)
    shows(a, 1e-5, nonzero=left, r2=fit.score(Z, men.lpsa), mse=mse[here])
    near = mse[here] <= mse[best] + se[best]
    claims = {
        "Every coefficient is zero": not left,
        "has the least": here == best,
        "least at λ = #": (True, grid[best]),
        "within one standard error": near,
        "too small": not near and a.penalty < grid[best],
        "too large": not near and a.penalty > grid[best],
    }
    says(a, claims)


@sweep
def test_logistic_curve(a):
    girls = load("menarche")
    counts = np.column_stack([girls.Menarche, girls.Total - girls.Menarche])
    model = sm.GLM(counts, sm.add_constant(girls.Age.to_numpy()), sm.families.Binomial())

    def loglik(midpoint, slope):
        eta = slope * (girls.Age.to_numpy() - midpoint)
        ways = -np.log1p(girls.Total) - special.betaln(*counts.T + 1)
        return ways.sum() + np.sum(counts.T * special.log_expit([eta, -eta]))

    best, here = model.fit(), loglik(a.midpoint, a.slope)
    ages, curve = drawn(a, 0, "line")
    eta, short = a.slope * (ages - a.midpoint), best.llf - here
    same(curve, eta if a.log_odds else special.expit(eta))
    same(drawn(a, 1, "points"), [-best.params[0] / best.params[1], best.params[1]])
    ring = drawn(a, 1, "polygon")[:, -72::18]
    same([best.llf - loglik(*point) for point in ring.T], [stats.chi2.ppf(0.95, 2) / 2] * 4, 0.02)
    shows(a, loglik=here, deviance=best.deviance + 2 * short, odds_ratio=np.exp(a.slope))
    shows(a, intercept=-a.slope * a.midpoint)
    claims = {
        "maximum likelihood fit": short < 1e-5,
        "inside the 95%": short < 3,
        "by age #": (True, a.midpoint),
        "is # below": (short >= 3, short),
    }
    says(a, claims)


@sweep
def test_separation(a):
    x, y = drawn(a, 0, "points")
    gap = x[y == 1].min() - x[y == 0].max()
    slopes, heights = drawn(a, 1, "line")
    same(heights, special.log_expit(np.outer(slopes, x * (2 * y - 1))).sum(axis=1))
    if gap >= 0:
        shows(a, slope=np.inf)
        rising = (np.diff(heights) > -1e-12).all()
        return says(a, {"Complete": gap > 0, "Quasi-complete": gap == 0, "steeper": rising})
    fit = sm.Logit(y, sm.add_constant(x)).fit(disp=False)
    grid, curve = drawn(a, 0, "line")
    same(curve, fit.predict(sm.add_constant(grid)), 1e-6)
    same(drawn(a, 1, "points"), [fit.params[1], fit.llf], 1e-6)
    wald, ratio = fit.pvalues[1], stats.chi2.sf(2 * (fit.llf - 20 * np.log(0.5)), 1)
    shows(a, 1e-5, slope=fit.params[1], se=fit.bse[1], p_wald=wald, p_ratio=ratio)
    says(a, {"Wald test misses": ratio < 0.05 < wald, "outcomes overlap": gap < 0})


@sweep
def test_threshold(a):
    table = a.data
    y, p = table.y.to_numpy(), table.probability.to_numpy()
    same(np.c_[np.ones(400), table.x].T @ (y - p), [0, 0], 1e-5)  # the likelihood equations
    same(np.corrcoef(special.logit(p), table.x)[0, 1] ** 2, 1, 1e-4)
    (tn, fp), (fn, tp) = metrics.confusion_matrix(y, p >= a.threshold)
    shows(a, true_positives=tp, false_positives=fp, true_negatives=tn, false_negatives=fn)
    for tone, counts in (("blue", [tn, tp]), ("red", [fp, fn])):
        across, up = drawn(a, 0, "points", tone=tone)
        same([np.sum(up < 0.5), np.sum(up > 0.5)], counts)
        assert (((across >= a.threshold) == (up > 0.5)) == (tone == "blue")).all()
    assert f"Predicted 0 {fn}, Predicted 1 {tp}; " in a._picture.panels[1].description
    assert a._picture.panels[1].description.endswith(f"Predicted 0 {tn}, Predicted 1 {fp}")
    same(drawn(a, 2, "line"), metrics.roc_curve(y, p, drop_intermediate=False)[:2])
    same(drawn(a, 2, "points"), [fp / (fp + tn), tp / (tp + fn)])
    shows(a, sensitivity=tp / (tp + fn), specificity=tn / (tn + fp), accuracy=(tp + tn) / 400)
    shows(a, auc=metrics.roc_auc_score(y, p))
    claims = {
        "finds # of the #": (True, tp, tp + fn),
        "1 for # of the #": (True, fp, fp + tn),
        "accuracy is #": (y.mean() < 0.4 and fn > tp, (tp + tn) / 400),
    }
    says(a, claims)


def reml_slope(x, y):
    def fit(rho):
        root = np.linalg.cholesky(linalg.toeplitz(rho ** np.arange(60)))
        white = linalg.solve_triangular(root, np.c_[np.ones(60), x, y], lower=True)
        coef, (rss,), _, sizes = np.linalg.lstsq(white[:, :2], white[:, 2], rcond=None)
        return 29 * np.log(rss) + np.log(root.diagonal()).sum() + np.log(sizes).sum(), coef[1]

    return fit(optimize.minimize_scalar(lambda rho: fit(rho)[0], bounds=(-0.995, 0.995)).x)[1]


@sweep
def test_autocorrelation(a):
    (time, y), (lower, upper) = drawn(a, 0, "points"), stack_of_intervals(a, 2, 0.05)
    slopes, e = (lower + upper) / 2, ols(y, time).resid
    same(drawn(a, 0, "straight", tone="orange")[1], slopes[0])
    same(drawn(a, 1, "boxes", tone="blue")[3], sm.tsa.acf(e, nlags=12)[1:])
    shows(a, durbin_watson=sm.stats.durbin_watson(e), sd_slope=slopes.std(ddof=1))
    if a.method == "ols":
        exact, se = slopes_of(a, "time")
        same([slopes, upper - slopes], [exact, se * stats.t.ppf(0.975, 58)])
        shows(a, mean_se=se.mean())
    else:
        same(slopes[0], reml_slope(time, y), 1e-3)
    covered, ratio = np.sum((lower <= 0.05) & (upper >= 0.05)), a.numbers["mean_se"] / slopes.std()
    claims = {
        "# of 100": (True, covered),
        "expect about 95": covered >= 84,
        "too short": a.rho > 0 and ratio < 0.91,
        "too long": a.rho < 0 and ratio > 1.1,
        "too small to see": abs(a.rho) < 0.4,
    }
    says(a, claims)


@sweep
def test_partial_pooling(a):
    place, y = drawn(a, 0, "points", tone="faint")
    Z = np.eye(12)[place.round().astype(int)]
    n, design, truth = Z.sum(axis=0), np.c_[np.ones(len(y)), Z], a.estimates.truth
    ridge = np.diag([0] + [(2 / a.sd_between) ** 2] * 12)
    mean, *effects = np.linalg.solve(design.T @ design + ridge, design.T @ y)  # Henderson's
    own, estimates = y @ Z / n, mean + np.array(effects)
    same([drawn(a, 0, "points", tone=tone)[1] for tone in ("blue", "orange")], [own, estimates])
    weight = (estimates - mean) / (own - mean)
    error, alone = (np.mean((v - truth) ** 2) ** 0.5 for v in (estimates, own))
    same(drawn(a, 2, "points"), [a.sd_between, error])
    shows(a, 1e-6, weight_small=weight[0], weight_large=weight[-1])
    shows(a, error=error, error_unpooled=alone)
    claims = {"no pooling": weight.min() > 0.9, "complete pooling": weight.max() < 0.2}
    says(a, claims | {"smaller groups give more weight": (np.diff(weight) > -1e-6).all()})


@sweep
def test_bandwidth(a):
    values, (grid, curve) = load("faithful").eruptions, drawn(a, 0, "line", tone="orange")
    density = stats.gaussian_kde(values, a.bandwidth / values.std())
    same(curve, density(grid), 2e-3)
    finer = density(np.linspace(grid[0], grid[-1], 1200))
    heights = signal.find_peaks(finer, finer.max() / 50, prominence=0)[1]["prominences"]
    assert np.sum(heights > finer.max() / 50) <= a.numbers["peaks"] <= len(heights)
    assert drawn(a, 0, "points").shape[1] == a.numbers["peaks"]
    shows(a, 1e-3, sheather_jones=0.14, silverman=0.3348)  # R's bw.SJ and bw.nrd0
    ratio, top = a.bandwidth / a.numbers["sheather_jones"], drawn(a, 0, "line", tone="green")[1]
    claims = {"is small": ratio < 0.7, "is large": ratio > 1.4, "near": 0.66 < ratio < 1.51}
    says(a, claims | {"peak is too low": curve.max() < top.max()})


@sweep
def test_moving_window(a):
    x, y = drawn(a, 0, "points", tone="faint")
    if not calls(a, 0, "handle"):
        return says(a, {"holds # of the #": (True, int(a.span * len(x) + 1e-5), len(x))})
    ((at,), (dot,)), (grid, curve) = drawn(a, 0, "handle"), drawn(a, 0, "line", dash="dotted")
    same(dot, np.interp(at, grid, curve))
    shows(a, value=dot, rmse=np.mean((y - np.interp(x, grid, curve)) ** 2) ** 0.5)
    radius, distance = a.numbers["width"] / 2, abs(x - at)
    inside, different = np.sum(distance < radius * (1 - 1e-9)), set(x[distance < 0.999 * radius])
    shows(a, cases=inside)
    if np.sort(distance)[int(a.span * len(x) + 1e-5) - 1] > distance.min() + 1e-9:
        value, weights, exact = local_fit(x, y, at, a.span, a.degree)
        same([dot, radius], [value, exact], 1e-5)
        same(drawn(a, 1, "segments")[3].sum(), weights.sum())
    else:  # ties fill the window's edge, so it was widened
        assert inside and radius > distance.min()
    claims = {
        "too few different values": len(different) <= a.degree,
        "past the end": at - radius < x.min() or at + radius > x.max(),
        "uses the # cases": (len(different) > a.degree, inside),
    }
    says(a, claims)


@pytest.mark.parametrize(("formula", "data"), [("mpg ~ cyl", "mtcars"), ("dist ~ speed", "cars")])
def test_the_moving_window_on_tied_values(marks, formula, data):
    visit(rk.applets.moving_window(formula, load(data)), test_moving_window.swept)


@sweep
def test_count_variance(a):
    counts, inner = np.arange(400), a.mean / (1 - a.zeros)
    law = stats.nbinom(1 / a.alpha, 1 / (1 + a.alpha * inner)) if a.alpha else stats.poisson(inner)
    chances = (1 - a.zeros) * law.pmf(counts) + a.zeros * (counts == 0)
    variance, poisson = chances @ (counts - a.mean) ** 2, stats.poisson.pmf(counts, a.mean)
    same(chances @ counts, a.mean)
    same([drawn(a, 0, "boxes")[3], drawn(a, 0, "points")[1]], [chances[:21], poisson[:21]])
    same(
        [drawn(a, 1, "handle")[1, 0], np.interp(a.mean, *drawn(a, 1, "line"))], [variance] * 2, 0.01
    )
    shows(a, variance=variance, dispersion=variance / a.mean)
    shows(a, zero=chances[0], poisson_zero=poisson[0])
    assert chances.max() < a._picture.panels[0].y.high
    claims = {
        "equals its mean": np.isclose(variance, a.mean),
        "is # times": (variance > a.mean, variance / a.mean),
        "# of counts are 0, but Poisson expects #": (True, chances[0], poisson[0]),
        "more common": chances[0] > poisson[0] and chances[15:].sum() > poisson[15:].sum(),
    }
    says(a, claims)


@sweep
def test_exposure(a):
    (years, events), X = drawn(a, 0, "points"), np.c_[np.ones(40), np.arange(40) >= 20]
    fits = [
        sm.GLM(events, X, sm.families.Poisson(), offset=offset).fit(tol=1e-12)
        for offset in (None, np.log(years))
    ]
    start, slope = drawn(a, 0, "straight").repeat(20, axis=1)
    same(start + slope * years, fits[a.offset].fittedvalues)
    same(drawn(a, 1, "segments")[::2].T, np.exp([fit.conf_int()[1] for fit in fits]), 1e-5)
    counted, rated = np.exp([fit.params[1] for fit in fits])
    rate = np.exp(fits[1].params[0])
    shows(a, count_ratio=counted, rate_ratio=rated, rate_a=rate, rate_b=rate * rated)
    assert abs(np.log(rated / a.rate_ratio)) < 5 * fits[1].bse[1]
    claims = {
        "the same ratio": np.isclose(counted, rated),
        "ratio as #. The true value is #": (a.offset, rated, a.rate_ratio),
        "ratio, #, is the ratio of rates (#)": (not a.offset, counted, rated),
        "exposures (#)": (True, counted / rated),
    }
    says(a, claims)
