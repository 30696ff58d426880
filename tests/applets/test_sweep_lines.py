"""Chapters 1 to 6: picture, numbers and sentence agree with statsmodels, scipy or a derivation."""

from functools import cache

import numpy as np
from scipy import optimize, special, stats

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
)


@sweep
def test_anscombe(a):
    x, y = drawn(a, 0, "points")
    fit = ols(y, x)
    same(drawn(a, 0, "straight"), fit.params)
    same(drawn(a, 1, "points"), [x, fit.resid])
    shows(a, mean_x=x.mean(), mean_y=y.mean(), intercept=fit.params[0], slope=fit.params[1])
    shows(a, se=fit.bse[1], r2=fit.rsquared)
    shows(a, 0.003, mean_x=9, mean_y=7.5, intercept=3, slope=0.5, se=0.118, r2=0.667)  # published
    if np.isclose(x, np.median(x)).sum() == 10:
        return says(a, {"ten points have the same x": True})
    rest = np.arange(11) != abs(fit.resid).argmax()
    claims = {
        "evenly around a line": ols(y, x, x**2).pvalues[2] > 0.05,
        "follow a curve": ols(y, x, x**2).rsquared > 0.999,
        "ten points lie on a line": ols(y[rest], x[rest]).rsquared > 0.999,
        "mixture": a.dataset % 1 > 0,
    }
    says(a, claims)


@sweep
def test_pooling(a):
    x, y = drawn(a, 0, "points")
    (_, slope), birds = ols(y, x).params, load("penguins").dropna(subset="bill_depth_mm")
    same(drawn(a, 0, "straight"), ols(y, x).params)
    within = {
        name: np.polyfit(own.bill_length_mm, own.bill_depth_mm, 1)[0]
        for name, own in birds.groupby("species", observed=True)
    }
    shows(a, slope=slope, **within)
    for name, own in within.items() if a.grouped else ():
        same(np.polyfit(*drawn(a, 0, "points", label=name), 1)[0], own)
    claims = {"penguins rises": slope > 0, "for all falls": slope < 0, "less deep": slope < 0}
    says(a, claims | {"In each species, longer bills are deeper": min(within.values()) > 0})


@sweep
def test_fit_by_hand(a):
    x, y = drawn(a, 0, "points")
    (start,), (slope,) = drawn(a, 0, "straight", label="Your line")
    misses, best = y - start - slope * x, ols(y, x)
    shows(a, rss=misses @ misses, least=best.ssr, residual_sum=misses.sum())
    same(drawn(a, 1, "handle"), [start, slope])
    if a.answer:
        same(drawn(a, 0, "straight", tone="green"), best.params)
    ratio = misses @ misses / best.ssr
    claims = {
        "add up to 0": abs(misses.sum()) < 0.005,
        "almost exactly": ratio < 1.002,
        "is # above": (True, ratio - 1),
        "is # times": (True, ratio),
    }
    says(a, claims)


@sweep
def test_repeated_samples(a):
    slopes, se = slopes_of(a, "x")
    margin = se * stats.t.ppf((1 + a.level) / 2, a.n - 2)
    same(stack_of_intervals(a, 1, 1), [slopes - margin, slopes + margin])
    same(drawn(a, 0, "straight", label="Sample 1"), np.polyfit(*drawn(a, 0, "points"), 1)[::-1])
    shows(a, mean_slope=slopes.mean(), sd_slope=slopes.std(ddof=1), mean_se=se.mean())
    shows(a, mean_width=2 * margin.mean())
    covered = np.sum(abs(slopes - 1) <= margin)
    plausible = stats.binomtest(covered, 100, a.level).pvalue > 1e-5
    says(a, {"# of these": (True, covered), "long run, # do": (plausible, a.level)})


@sweep
def test_bands(a):
    x, y = drawn(a, 0, "points")
    fit = ols(y, x)
    for kind, tone in (("confidence", "orange"), ("prediction", "green")):
        grid, *edges = drawn(a, 0, "band", tone=tone)
        found = fit.get_prediction(np.vander([*grid, a.at], 2, increasing=True))
        limits = found.conf_int(kind == "prediction", 1 - a.level)
        same(edges, limits[:-1].T)
        same(drawn(a, 1, "boxes", tone=tone)[1::2], limits[-1])
        shows(a, **{f"{kind}_width": np.ptp(limits[-1])})
    shows(a, fit=found.predicted_mean[-1], sigma=fit.scale**0.5)
    inside = x.min() <= a.at <= x.max()
    says(a, {"extrapolation": not inside, "With more cases": inside})


@sweep
def test_sums_of_squares(a):
    x, y = drawn(a, 0, "points")
    if np.ptp(y) < 1e-9:
        return says(a, {"Every y is the same": True})
    fit = ols(y, x)
    sums = {"total": fit.centered_tss, "regression": fit.ess, "residual": fit.ssr}
    for panel, value in enumerate(sums.values()):
        _, start, _, end = drawn(a, panel, "segments", width=4)
        same(np.sum((start - end) ** 2), value)
    shows(a, r2=fit.rsquared, **sums)
    same(drawn(a, 3, "boxes", tone="orange")[2], fit.rsquared)
    if fit.ssr < 1e-15:
        return says(a, {"fits perfectly": True})
    shows(a, 1e-6, F=fit.fvalue, p=fit.f_pvalue)
    r2 = fit.rsquared
    claims = {"R² is high, #": (r2 > 0.8, r2), "R² is #": (True, r2), "explains #": (True, r2)}
    says(a, claims | {"mean is curved": a.curvature > 0})


@sweep
def test_group_means(a):
    x, y = drawn(a, 0, "points")
    x = x.round()
    groups = [y[x == g] for g in range(a.groups)]
    line, cells = ols(y, x), ols(y, *(x == g for g in range(1, a.groups)))
    same(drawn(a, 0, "straight"), line.params)
    same(drawn(a, 0, "handle")[1], np.mean(groups, axis=1))
    same(drawn(a, 1, "boxes")[2] * line.centered_tss, [line.ess, line.ssr - cells.ssr, cells.ssr])
    shows(a, slope=line.params[1], p_slope=line.pvalues[1], p_groups=stats.f_oneway(*groups)[1])
    if a.groups == 2:
        shows(a, F_slope=stats.ttest_ind(*groups).statistic ** 2, slope=np.diff(a.means[:2]))
        return says(a, {"pooled t test": True})
    p = cells.compare_f_test(line)[1]
    shows(a, p_lack_of_fit=p)
    claims = {"fit is significant": p < 0.05, "fit is not significant": p >= 0.05}
    says(a, claims | {"slope is not significant": line.pvalues[1] >= 0.05})


@sweep
def test_leverage(a):
    (x, y), i = drawn(a, 0, "points", tone="blue"), a.selected
    fit, rest = ols(y, x), ols(np.delete(y, i), np.delete(x, i))
    r, h = standardized(fit)
    cooks = r**2 * h / (1 - h) / 2
    same(cooks[i], np.sum((fit.fittedvalues - rest.predict(fit.model.exog)) ** 2) / 2 / fit.scale)
    same(drawn(a, 0, "straight", tone="orange"), fit.params)
    if a.without:
        same(drawn(a, 0, "straight", tone="purple"), rest.params)
    same(drawn(a, 1, "points", tone="blue"), [h, r])
    same(drawn(a, 2, "points"), [x[i], cooks[i] ** 0.5])
    shows(a, slope=fit.params[1], leverage=h[i], standardized=r[i], cooks=cooks[i])
    tilt = abs(fit.params[1] - rest.params[1]) / fit.bse[1]
    claims = {
        "low leverage": h[i] <= 4 / 20,
        "high leverage": h[i] > 4 / 20,
        "small residual": abs(r[i]) <= 2,
        "large residual": abs(r[i]) > 2,
        "slope clearly": tilt > 0.5,
        "slope little": tilt <= 0.5,
        "above the cut-off 4/(n − 2) = #": (cooks[i] > 4 / 18, 4 / 18),
        "below the cut-off 4/(n − 2) = #": (cooks[i] <= 4 / 18, 4 / 18),
    }
    says(a, claims)


@sweep
def test_residual_plot(a):
    (x, y), fit = drawn(a, 0, "points"), ols(a.data.y, a.data.x)
    levelled, e = ols(y, x), fit.resid
    same(levelled.resid, e)
    same(drawn(a, 1, "straight"), levelled.params)
    shows(a, r2=fit.rsquared, sigma=fit.scale**0.5, slope=levelled.params[1])
    second, first = np.sort(abs(e))[-2:]
    claims = {
        "form a U": ols(e, x, x**2).tvalues[2] > 3,
        "spread out as x grows": e[-13:].std() > 2 * e[:13].std(),
        "far from the others": first > 1.5 * second,
        "model is valid": a.fault == "none",
        "Make the line level": levelled.params[1] > 0.1,
    }
    says(a, claims)


@sweep
def test_lineup(a):
    for panel in range(12):
        x, r = drawn(a, panel, "points")
        leverage = standardized(ols(r, x))[1]
        same(ols(r * np.sqrt(1 - leverage), x).params, [0, 0])
        same(r**2 @ (1 - leverage), len(x) - 2)
    marked = [panel + 1 for panel in range(12) if calls(a, panel, "boxes", tone="green")]
    if not a.guess:
        assert not marked and a.numbers["real"] == "?"
        return says(a, {"All twelve are simulated": True})
    (real,), faulty = marked, a.fault != "none" and a.strength > 0
    shows(a, real=real)
    claims = {
        "Correct": faulty and a.guess == real,
        "Plot # has the fault": (faulty, real),
        "pattern in plot # is chance": (a.guess != real, a.guess),
        "in plot #, and have no fault": (not faulty, real),
    }
    says(a, claims)


def unit(values):
    return (values - values.min()) / np.ptp(values)


def residual_shape(applet, panel, fit):
    """Check the residual panel. Give its spread, right over left, and the t of its curvature."""
    u, r = drawn(applet, panel, "points")
    same([u, r], [2 * unit(fit.fittedvalues) - 1, standardized(fit)[0]], 1e-5)
    trend, third = ols(r, u, u**2), len(u) // 3
    ordered = trend.resid[u.argsort()]
    spread = ordered[-third:].std() / ordered[:third].std()
    shows(applet, 0.1, spread=spread)  # tied fitted values may fall in either third
    return applet.numbers["spread"], trend


@sweep
def test_powers(a):
    animals = load("mammals")
    x = unit(special.boxcox(animals.body.to_numpy(), a.x_power))
    y = unit(special.boxcox(animals.brain.to_numpy(), a.y_power))
    fit = ols(y, x)
    same(drawn(a, 0, "points"), [x, y])
    same(drawn(a, 0, "straight"), fit.params)
    skew = {"x": stats.skew(x), "y": stats.skew(y)}
    shows(a, r2=fit.rsquared, skew_x=skew["x"], skew_y=skew["y"])
    shows(a, leverage=standardized(fit)[1].max())
    spread, trend = residual_shape(a, 2, fit)
    curved, even = abs(trend.tvalues[2]) > 2.5, 1 / 1.8 < spread < 1.8
    claims = {
        "residuals grows": spread > 1.5,
        "residuals shrinks": spread < 1 / 1.5,
        "follow a curve, but their spread is about even": curved and even,
        "no strong curve or change in spread": even and not (curved and abs(trend.params[2]) > 0.3),
    }
    for letter, power in (("x", a.x_power), ("y", a.y_power)):
        claims[f"{letter} is skewed: a few values are very large"] = skew[letter] > 2
        claims[f"{letter} is skewed: a few values are very small"] = skew[letter] < -2
        claims[f"Lower the power of {letter}"] = power > -2
        claims[f"Raise the power of {letter}"] = power < 2
    says(a, claims)


def perch_fit(power):
    return ols(special.boxcox(load("Perch").Weight, power), load("Perch").Length)


def perch_loglik(power):
    return perch_fit(power).llf + (power - 1) * np.log(load("Perch").Weight).sum()


def perch_curve(power):
    return ols(perch_fit(1).fittedvalues + 1, special.boxcox(load("Perch").Weight, power))


@cache
def best_powers():
    losses = (lambda p: -perch_loglik(p)), (lambda p: perch_curve(p).ssr)
    return [optimize.minimize_scalar(loss, (0, 1)).x for loss in losses]


@sweep
def test_boxcox(a):
    best, here = best_powers()[0], perch_loglik(a.power)
    top = perch_loglik(best)
    shows(a, 1e-5, loglik=here, best=best)
    same([top - perch_loglik(a.numbers[end]) for end in ("lower", "upper")], [1.9207] * 2, 1e-3)
    same(drawn(a, 0, "handle"), [a.power, here])
    grid, profile = drawn(a, 0, "line")[:, ::40]
    same(profile, [perch_loglik(power) for power in grid])
    residual_shape(a, 1, perch_fit(a.power))
    same(drawn(a, 2, "points")[1], np.sort(drawn(a, 1, "points")[1]))
    claims = {"inside": top - here <= 1.9208, "is # below": (top - here > 1.9207, top - here)}
    says(a, claims | {"a lower": a.power > best, "a higher": a.power < best})


@sweep
def test_inverse_response(a):
    best, fit = best_powers()[1], perch_curve(a.power)
    least = perch_curve(best).ssr
    same(drawn(a, 0, "points"), [load("Perch").Weight, fit.model.endog])
    along, curve = drawn(a, 0, "line", tone="orange")
    same(curve, fit.params[0] + fit.params[1] * special.boxcox(along, a.power), 1e-6)
    shows(a, 1e-5, rss=fit.ssr, least=least, best=best)
    hidden = [text == "?" for _, text, *_ in a._picture.readouts[1:]] + [not calls(a, 2, "line")]
    assert hidden == [not a.answer] * 3
    claims = {"about as well": fit.ssr <= 1.1 * least, "better": fit.ssr > least}
    says(a, claims | {"a lower": a.power > best, "a higher": a.power < best})


@sweep
def test_weights(a):
    x, y = a.data.x.to_numpy(), a.data.y.to_numpy()
    fit = ols(y, x, weights=x**-a.weight_power)
    same(np.sort(drawn(a, 0, "points")), np.sort([x, y]))
    same(drawn(a, 0, "straight", label="Your weights"), fit.params)
    same(drawn(a, 0, "straight", label="Equal weights"), ols(y, x).params)
    same(drawn(a, 1, "points")[1], standardized(fit)[0])
    shows(a, slope=fit.params[1], se=fit.bse[1])

    variance = 9 * x**a.variance_power / np.mean(x**a.variance_power)
    samples = 6 + 2 * x + variance**0.5 * np.random.default_rng(a.seed).normal(size=(500, 40))
    (slopes, se), (plain, _), (matched, _) = (
        (coef[0], covariance[0, 0] ** 0.5)
        for k in (a.weight_power, 0, a.variance_power)
        for coef, covariance in [np.polyfit(x, samples.T, 1, w=x ** (-k / 2), cov=True)]
    )
    shows(a, sd=slopes.std(ddof=1), sd_equal=plain.std(ddof=1))
    shows(a, coverage=np.mean(abs(slopes - 2) <= stats.t.ppf(0.975, 38) * se))
    same(drawn(a, 2, "boxes")[3], np.histogram(slopes, 35, (1.3, 2.7))[0])
    ratio, gap = slopes.std() / matched.std(), a.weight_power - a.variance_power
    claims = {
        "The weights match": gap == 0 and abs(a.numbers["coverage"] - 0.95) < 0.05,
        "nearly as good": ratio < 1.02,
        "on the right": gap < 0,
        "on the left": gap > 0,
        "unbiased": abs(stats.ttest_1samp(slopes, 2).statistic) < 5,
        "is # times": (ratio > 1, ratio),
    }
    says(a, claims)
