"""The lasso, with the scaling and the sequence of penalties of R's glmnet."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regkit.common.arguments import check_choice
from regkit.common.display import Summarized, Table
from regkit.common.progress_line import progress
from regkit.errors import InputError
from regkit.formula.design import Design, as_table
from regkit.models.fit import Results, Weights, design_from
from regkit.models.interface import Interval
from regkit.models.threads import limit_threads
from regkit.selection.candidates import TIE
from regkit.selection.validation import Folds, assign_folds, pool_folds

Penalty = float | Literal["min", "1se"]
PATH_LENGTH = 100
# glmnet ends the path once R² is this high, or gains less than this share of itself.
ENOUGH_R2, LEAST_GAIN = 0.999, 1e-5
ALREADY_EXPLAINED = 1e-12  # A column adds nothing if the active ones leave less of its variance.


@dataclass(repr=False)
class Lasso(Summarized):
    """A lasso path, and the penalty that cross-validation chooses.

    Attributes
    ----------
    path : DataFrame
        The coefficients in the data's units: a row per penalty, largest first.
    standardized : DataFrame
        The same without the intercept, per standard deviation of each column.
    cv : DataFrame
        A row per penalty: `nonzero`, `r2`, and the cross-validated `mse` with its `se`.
    penalty : float
        The one with the least `mse` (glmnet's lambda.min).
    penalty_1se : float
        The largest within one standard error of that (lambda.1se).
    params, terms
        The coefficients at `penalty`, and the terms that have a non-zero one.
    """

    path: pd.DataFrame
    cv: pd.DataFrame
    _design: Design

    @property
    def penalty(self) -> float:
        return float(self.cv["mse"].idxmin())

    @property
    def penalty_1se(self) -> float:
        best = self.cv.loc[self.penalty]
        return float(self.cv.index[self.cv["mse"] <= best["mse"] + best["se"]].max())

    @property
    def standardized(self) -> pd.DataFrame:
        _, spread = _center_and_spread(self._design.X[:, 1:], self._design.weights)
        return self.path.iloc[:, 1:] * spread

    @property
    def params(self) -> pd.Series:
        return self.coefficients()

    @property
    def terms(self) -> list[str]:
        coef = self.params.to_numpy()
        terms = zip(self._design.written_terms, self._design.terms.values(), strict=True)
        return [term for term, columns in terms if coef[columns].any()]

    def coefficients(self, penalty: Penalty = "min") -> pd.Series:
        """The coefficients at "min", at "1se" or at any penalty."""
        if isinstance(penalty, str):
            check_choice("penalty, unless it is a number,", penalty, ["min", "1se"])
            penalty = self.penalty if penalty == "min" else self.penalty_1se
        if penalty in self.path.index:
            return self.path.loc[penalty].rename("estimate")
        design = self._design
        coef = lasso_path(design.X[:, 1:], design.net_y, _checked([penalty]), design.weights)[1][0]
        return pd.Series(coef, index=self.path.columns, name="estimate")

    def predict(self, new: pd.DataFrame, penalty: Penalty = "min") -> pd.Series:
        """Predictions for the rows of `new`."""
        new, coef = as_table(new), self.coefficients(penalty).to_numpy()
        fit = self._design.matrix(new) @ coef + self._design.offset_at(new)
        return pd.Series(fit, index=new.index, name="fit")

    def predictions(self, new: Any, interval: Interval, level: float, weights: Weights) -> Table:
        """The table of `rk.predict`."""
        if interval == "prediction":
            raise InputError(
                "The lasso has no intervals, as its estimates are biased on purpose. The square "
                "root of .cv['mse'] is the usual size of its errors of prediction."
            )
        table = Table(self.predict(self._design.data if new is None else new))
        table.attrs["note"] = "The lasso has no intervals."
        return table

    def _summary(self) -> list[str | pd.DataFrame]:
        chosen = self.cv.loc[[self.penalty, self.penalty_1se]].reset_index()
        return [
            "Lasso penalties with the least cross-validated error, and within one standard error:",
            chosen.set_axis(["min", "1se"]),
            "Coefficients:",
            pd.DataFrame({"min": self.coefficients("min"), "1se": self.coefficients("1se")}),
        ]


@limit_threads
def lasso(
    formula: str | Results,
    data: pd.DataFrame | None = None,
    folds: Folds = 10,
    *,
    penalties: ArrayLike | None = None,
    seed: int | None = 0,
    weights: Weights = None,
) -> Lasso:
    """Fit the lasso along a path of penalties, and choose one by cross-validation.

    It minimises RSS / (2n) + penalty * sum(abs(b)), where b are the coefficients of the
    standardized columns. Each dummy variable is penalised on its own.

    Parameters
    ----------
    formula : str or fit
        The largest model, such as ``"y ~ ."``.
    data : DataFrame
        Needed with a formula.
    folds, seed
        As for `cross_validate`.
    penalties : array, optional
        By default, glmnet's sequence.
    weights : str or array, optional
        As for `lm`.

    Returns
    -------
    Lasso
        With `path`, `cv`, `penalty`, `penalty_1se`, `params`, `terms`, ``coefficients(penalty)``
        and ``predict(new, penalty)``.

    See Also
    --------
    cross_validate, best_subsets

    References
    ----------
    Friedman, Hastie and Tibshirani (2010), Journal of Statistical Software 33(1), 1-22.

    Examples
    --------
    >>> coef = rk.lasso("y ~ .", rk.load("UScrime")).coefficients(penalty=200)
    >>> list(coef.index[coef != 0])
    ['Intercept', 'Po1']
    """
    design = design_from(formula, data, weights, "lasso")
    if not design.has_intercept or not design.terms:
        raise InputError("The lasso needs an intercept and at least one term, as in 'y ~ .'.")
    X, y = design.X[:, 1:], design.net_y
    weight = design.case_weights
    fold, labels = assign_folds(design, folds, seed)
    grid, coef, r2 = lasso_path(X, y, None if penalties is None else _checked(penalties), weight)
    fold_mse = np.empty((len(labels), len(grid)))
    with progress("Cross-validating", len(labels)) as advance:
        for number in range(len(labels)):
            out = fold == number
            own = lasso_path(X[~out], y[~out], grid, weight[~out])[1]
            errors = y[out, None] - design.X[out] @ own.T
            fold_mse[number] = np.average(errors**2, axis=0, weights=weight[out])
            advance(1)
    mse, se = pool_folds(fold_mse, np.bincount(fold, weight))
    index = pd.Index(grid, name="penalty")
    cv = {"nonzero": np.count_nonzero(coef[:, 1:], axis=1), "r2": r2, "mse": mse, "se": se}
    return Lasso(pd.DataFrame(coef, index, design.columns), Table(cv, index), design)


def lasso_path(
    X: np.ndarray,
    y: np.ndarray,
    penalties: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The penalties, a row of coefficients for each (the intercept first), and each R².

    `X` holds no column of ones, and any `penalties` given are in decreasing order.
    """
    n, p = X.shape
    table = np.column_stack([X, y])
    center, spread = _center_and_spread(table, weights)
    table -= center
    if weights is not None:
        table *= np.sqrt(weights / weights.mean())[:, None]
    table /= np.where(spread > 0, spread, np.inf) * np.sqrt(n)
    # With many rows, a square root of the cross-products stands in for them.
    if n > p + 1:
        values, vectors = np.linalg.eigh(table.T @ table)
        table = (vectors * np.sqrt(values.clip(0))).T * (spread > 0)
    Z, target = table[:, :-1], table[:, -1]
    first = np.abs(target @ Z).max() * spread[-1]

    if penalties is not None:
        grid = penalties
    elif first > 0:
        grid = first * np.geomspace(1, 0.01 if n < p else 1e-4, PATH_LENGTH)
    else:
        raise InputError("The response is constant, or every predictor is: nothing can be chosen.")
    slopes = np.zeros((len(grid), p))
    active = grid < first
    if active.any():
        slopes[active] = _solve(Z, target, grid[active] / spread[-1])
    r2 = np.where(active, 1 - np.sum((target - slopes @ Z.T) ** 2, axis=1), 0)
    slopes = slopes * spread[-1] / np.where(spread > 0, spread, np.inf)[:-1] + 0.0
    coef = np.column_stack([center[-1] - slopes @ center[:-1], slopes])
    end = len(grid) if penalties is not None else _path_length(r2)
    return grid[:end], coef[:end], r2[:end]


def _solve(Z: np.ndarray, target: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Minimise half the RSS plus each penalty times the sum of absolute coefficients."""
    slopes = _follow_path(Z, target, penalties)
    # That is exact and quick, but tied columns can mislead it; coordinate descent is sure.
    pull = (target - slopes @ Z.T) @ Z / penalties[:, None]
    right = (np.where(slopes, np.abs(pull - np.sign(slopes)), np.abs(pull) - 1) <= 1e-5).all(axis=1)
    if not right.all():
        from sklearn import linear_model  # Slow to load.

        slopes[~right] = linear_model.lasso_path(
            Z, target, alphas=penalties[~right] / len(Z), tol=1e-9, max_iter=200_000
        )[1].T
    return slopes


def _follow_path(Z: np.ndarray, target: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """The slopes are linear in the penalty, between knots at which a column enters or leaves.

    scikit-learn's `lars_path` does this too, but it takes longer to load than R takes to finish.
    """
    p, done = Z.shape[1], 0
    slopes, signs, barred = np.zeros((len(penalties), p)), np.zeros(p), np.zeros(p, bool)
    # Rows of the swept cross-products: the target's, and then those of the active columns.
    swept, active = np.empty((min(Z.shape) + 2, p)), list[int]()
    swept[0] = target @ Z
    for _ in range(20 * len(swept)):
        rows = swept[: len(active) + 1]
        # An active column's slope, or another's product with the residual, is start + rate * λ.
        start, rate = rows[0], signs[active] @ rows[1:]
        room = (signs == 0) - np.sign(start) * rate
        possible = (signs * start <= 0) & (room > 1e-12) & ~barred
        knots = np.divide(np.abs(start), room, out=np.zeros(p), where=possible)
        j = int((knots >= knots.max() * (1 - TIE)).argmax())  # Of equal columns, the first enters.
        if knots[j] <= penalties[done]:
            first, done = done, int((penalties >= knots[j]).sum())
            slopes[first:done] = np.where(signs, start + penalties[first:done, None] * rate, 0)
            if done == len(penalties):
                break
        if signs[j]:
            own = rows[place := active.index(j) + 1].copy()
            rows[place], active[place - 1] = rows[-1], active[-1]
            active.pop()
        else:
            own = Z[:, j] @ Z
            own = np.where(signs, 0, own) - own[active] @ rows[1:]
            if own[j] < ALREADY_EXPLAINED or len(active) == len(Z):
                barred[j] = True
                continue
        leaves, pivot, share = bool(signs[j]), own[j], rows[:, j] / own[j]
        signs[j] = 0 if leaves else np.sign(start[j])
        rows -= share[:, None] * own
        rows[:, j] = -share if leaves else share
        if leaves:
            barred[:] = False
        else:
            own[j] = -1
            active.append(j)
            swept[len(active)] = own / pivot
    return slopes


def _path_length(r2: np.ndarray) -> int:
    finished = (r2 > ENOUGH_R2) | (np.diff(r2, prepend=0) < LEAST_GAIN * r2)
    finished[:4], finished[-1] = False, True
    return int(finished.argmax()) + 1


def _center_and_spread(table: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, ...]:
    share = np.full(len(table), 1 / len(table)) if weights is None else weights / weights.sum()
    center = share @ table
    spread = np.sqrt(share @ (table - center) ** 2)
    return center, np.where(spread > 1e-12 * np.abs(center), spread, 0)


def _checked(penalties: Any) -> np.ndarray:
    grid = np.unique(np.asarray(penalties, float))[::-1]
    if not len(grid) or not (np.isfinite(grid) & (grid > 0)).all():
        raise InputError("Each penalty must be a positive number. For no penalty, use rk.lm.")
    return grid
