"""Which patterns in residuals stand out, and which are only echoes of another. On arrays."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from regkit.diagnostics import patterns
from regkit.diagnostics.autocorrelation import Pairs
from regkit.diagnostics.patterns import Pattern, Residuals
from regkit.smoothing.trend import merged

# Each check's chance of a false alarm. They add up to 8%, most of it given to the weakest tests.
# With several predictors, spread gets half as much again.
ALARM = {"curvature": 0.008, "spread": 0.026, "serial": 0.036, "leverage": 0.006, "outlier": 0.004}
# In large data everything is significant, so a pattern must also be big enough to matter.
LEAST_BEND = 0.005
LEAST_SD_RATIO = 1.5
LEAST_CORRELATION = 0.1
# A pattern that is weaker than this, once another fault is allowed for, was that fault's echo.
_ECHO = 0.1


@dataclass(frozen=True)
class Screening:
    """What stands out. Cases are given by position, the most extreme first."""

    curvature: Pattern | None
    spread: Pattern | None
    serial: Pattern | None
    bad_leverage: np.ndarray
    outliers: np.ndarray
    case_p: np.ndarray


def screen(
    residuals: Residuals,
    fitted: np.ndarray,
    predictors: dict[str, np.ndarray],
    *,
    root_weights: np.ndarray | None = None,
    normal: bool = True,
    neighbours: Pairs | None = None,
    single_cases: bool = True,
    case_residuals: Residuals | None = None,
) -> Screening:
    """Look for curvature, changing spread, serial correlation and cases that do not fit.

    `residuals` are already multiplied by `root_weights`. Turn off `normal` if the model fixes
    the variance, and `single_cases` if one residual says nothing (a binary response). Serial
    correlation is sought only if `neighbours` pairs the cases that follow each other. If
    `residuals` are skewed, give `case_residuals` with normal tails, by which to judge single cases.
    """
    n = len(fitted)
    axes: dict[str | None, np.ndarray] = {name: x for name, x in predictors.items() if np.ptp(x)}
    if np.ptp(fitted := merged(fitted)):
        fitted = (fitted - fitted.mean()) / fitted.std()
        if all(abs(np.corrcoef(fitted, x)[0, 1]) < 1 - 1e-9 for x in axes.values()):
            axes[None] = fitted
    scale = np.ones(n) if root_weights is None else root_weights
    squares = {name: scale * _next_power(residuals, x, scale) for name, x in axes.items()}

    judged = case_residuals or residuals
    case_p, far = _odd_cases(judged) if single_cases else (np.ones(n), np.zeros(n, bool))
    odd = case_p < 1

    curvature, widespread = _curvature_beyond(odd, residuals, squares)
    straight = residuals
    if curvature:
        square, x = squares[curvature.along], axes[curvature.along]
        residuals = residuals.adding(bent := np.column_stack([square, square * (x - x.mean())]))
        if widespread:
            judged = case_residuals.adding(bent) if case_residuals else residuals
            odd &= patterns.alone(judged) < ALARM["leverage"]

    ranks = {name: patterns.rank_scale(x) for name, x in axes.items()} if normal else {}
    spread = _spread(residuals, ranks, fitted)
    if spread and odd.any():
        z = ranks[spread.along]
        beneath = patterns.fan(residuals.only(~odd), z[~odd])
        faint = beneath.p > ALARM["spread"]
        if beneath.p > _ECHO or (faint and abs(beneath.size) < abs(spread.size) / 2):
            spread = None
        elif not faint:
            odd &= patterns.alone(residuals.times(np.exp(-spread.size * z))) < 0.05 / n

    serial = neighbours and _serial(straight, residuals, neighbours)
    if neighbours and serial and curvature:
        # Correlated errors wander, and in rows sorted by x a wander looks like a bend.
        rho, (earlier, later) = patterns.runs(residuals, neighbours).size, neighbours
        X, y, bent = (
            v[later] - rho * v[earlier] for v in (straight.basis, straight.values, square)
        )
        if patterns.bend(Residuals.of(X, y), bent).p > ALARM["curvature"] / 4:
            curvature = None

    order = np.argsort(np.log(case_p[odd] + 1e-300).astype(np.float32), kind="stable")
    cases = np.flatnonzero(odd)[order]
    return Screening(curvature, spread, serial, cases[far[cases]], cases[~far[cases]], case_p)


def _next_power(residuals: Residuals, x: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """The square of x or, if the model has that, the lowest power that it lacks."""
    z = (x - x.mean()) / x.std()
    for power in range(2, 6):
        column = scale * z**power
        inside = residuals.basis.T @ column
        if inside @ inside < (1 - 1e-9) * (column @ column):
            break
    return z**power


def _odd_cases(residuals: Residuals) -> tuple[np.ndarray, np.ndarray]:
    """Adjusted p-values of the cases that do not fit (1 for the rest), and who has leverage."""
    n, k = residuals.basis.shape
    # In a balanced design, a leverage can equal the limit. One of 1 leaves nothing to test.
    far = (residuals.leverage > 2 * k / n * (1 + 1e-9)) & (residuals.leverage < 1 - 1e-8)
    single = patterns.alone(residuals)
    among_far = 2 * far.sum() * np.minimum(single, patterns.together(residuals, far))
    p = np.where(far, among_far, n * single)
    p = np.where(p < np.where(far, ALARM["leverage"], ALARM["outlier"]), p, 1.0)
    return np.minimum(p, _unmasked(residuals, single)), far


def _unmasked(residuals: Residuals, single: np.ndarray) -> np.ndarray:
    """A few outliers hide each other by inflating sigma, so set the worst aside one by one."""
    p, rows, aside = np.ones(len(single)), np.arange(len(single)), []
    for _ in range(min(3, residuals.df // 8)):
        aside.append(rows[worst := _least(single)])
        rows = np.delete(rows, worst)
        single = patterns.alone(residuals.only(rows))
        if (adjusted := len(rows) * single.min()) < ALARM["outlier"] / 4:
            found = [*aside, rows[_least(single)]]
            p[found] = np.minimum(p[found], adjusted)
    return p


def _least(p: np.ndarray) -> int:
    """The first of those that tie, but for rounding."""
    return int(np.argmax(p <= p.min() * (1 + 1e-6)))


def _adjusted(along: str | None, found: Pattern, among: Collection[str | None]) -> Pattern:
    """Allow for the number of looks. The fitted values get half of the chance of an alarm."""
    if None not in among or len(among) == 1:
        looks = len(among)
    else:
        looks = 2 if along is None else 2 * (len(among) - 1)
    return Pattern(min(1.0, looks * found.p), found.size, along)


def _curvature(residuals: Residuals, squares: dict[str | None, np.ndarray]) -> Pattern | None:
    tests = [_adjusted(name, patterns.bend(residuals, x), squares) for name, x in squares.items()]
    found = [test for test in tests if test.p < ALARM["curvature"] and test.size > LEAST_BEND]
    return max(found, key=lambda test: test.size, default=None)


def _curvature_beyond(
    odd: np.ndarray, residuals: Residuals, squares: dict[str | None, np.ndarray]
) -> tuple[Pattern | None, bool]:
    """Curvature that is no echo of the odd cases, and whether it shows without them."""
    found = _curvature(residuals, squares)
    if not odd.any():
        return found, True
    rest = residuals.only(~odd)
    if beneath := _curvature(rest, {name: x[~odd] for name, x in squares.items()}):
        return beneath, True
    # A bend is still worth a mention if it accounts for the data as well as dropping the cases
    # does or, when the rest hint at it, nearly as well.
    if found:
        square = squares[found.along]
        bent, hint = residuals.adding(square), patterns.bend(rest, square[~odd]).p
        if bent.rss * rest.df < (2 if hint < _ECHO else 1.03) * rest.rss * bent.df:
            return found, False
    return None, False


def _spread(
    residuals: Residuals, ranks: dict[str | None, np.ndarray], fitted: np.ndarray
) -> Pattern | None:
    # The likelihood is slow to fit, so only the likeliest predictors get the full test.
    sizes = np.abs(residuals.values)
    likeliest = sorted(ranks, key=lambda name: -abs(sizes @ ranks[name]) / ranks[name].std())
    names = [name for name in ranks if name is None or name in likeliest[:2]]
    tests = []
    for name in names:
        fan = patterns.fan(residuals, ranks[name])
        # Spread far more often grows with the mean than shrinks, so that side gets 80%.
        share = 0.8 if fan.size * (ranks[name] @ fitted) > 0 else 0.2
        # It also mostly follows the mean, so the look along the fitted values is not diluted.
        among: Collection[str | None] = [None] if name is None else ranks
        tests.append(_adjusted(name, Pattern(fan.p / 2 / share, fan.size), among))
    found = [
        test
        for test in tests
        if test.p < ALARM["spread"]
        and abs(test.size) * np.ptp(ranks[test.along]) > np.log(LEAST_SD_RATIO)
    ]
    return min(found, key=lambda test: (test.p, -abs(test.size)), default=None)


def _serial(residuals: Residuals, unbent: Residuals, neighbours: Pairs) -> Pattern | None:
    found = patterns.runs(residuals, neighbours)
    if found.p >= ALARM["serial"] or found.size <= LEAST_CORRELATION:
        return None
    # In rows sorted by x, a missed curve makes runs too.
    if unbent is not residuals and patterns.runs(unbent, neighbours).p > _ECHO:
        return None
    return found
