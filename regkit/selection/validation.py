"""Training and test sets, and cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from regkit.common.arguments import check_count, check_share
from regkit.common.display import Summarized, Table
from regkit.common.messages import rows_named
from regkit.common.progress_line import progress
from regkit.errors import InputError, InputTypeError
from regkit.formula.design import Design
from regkit.models.estimability import solve_glm
from regkit.models.families import FAMILIES, Family, FamilyName, LinkName
from regkit.models.fit import Results, Weights, as_fit
from regkit.models.irls import GlmSolution
from regkit.models.least_squares import LEAST_INFORMATION, least_squares, root_weights
from regkit.models.refitting import reweighted
from regkit.models.threads import limit_threads
from regkit.selection.candidates import model_from

Folds: TypeAlias = int | Literal["loo"] | Sequence | np.ndarray | pd.Series


def split(
    data: pd.DataFrame, test: float = 0.25, *, seed: int | None = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Divide the rows at random into a training set and a test set.

    Parameters
    ----------
    data : DataFrame
    test : float or int
        The share of rows to hold out, or their number.
    seed : int or None
        The same seed gives the same split; None gives a new one each time.

    Returns
    -------
    train, test : DataFrame
        Each keeps the order and the labels of its rows.

    See Also
    --------
    cross_validate

    References
    ----------
    Stone (1974), Cross-validatory choice and assessment of statistical predictions, JRSS B.

    Examples
    --------
    >>> train, test = rk.split(rk.load("cars"), test=0.2, seed=1)
    >>> len(train), len(test)
    (40, 10)
    """
    if not isinstance(data, pd.DataFrame):
        raise InputTypeError(f"rk.split needs a DataFrame; got {type(data).__name__}.")
    if not isinstance(test, Integral):
        check_share("test, as a share,", test, 0.25)
        test = round(test * len(data))
    check_count("The number of test rows", test, 1, len(data) - 1)
    held_out = np.random.default_rng(seed).permutation(len(data)) < test
    return data[~held_out].copy(), data[held_out].copy()


@dataclass(repr=False)
class CrossValidation(Summarized):
    """How well a model predicts cases that it was not fitted to.

    Attributes
    ----------
    mse, rmse : float
        The mean squared error of prediction over all cases, and its square root. For a yes or
        no, `mse` is the Brier score.
    deviance, deviance_se : float or None
        With a family, the mean deviance of the predictions, and its standard error.
    se : float
        The standard error of `mse`, from its spread between folds.
    cases : DataFrame
        A row per case: its `fold`, its `prediction` from the other folds, and the `error`.
    folds : DataFrame
        A row per fold: `n` and `mse`.
    """

    mse: float
    se: float
    cases: pd.DataFrame
    folds: pd.DataFrame
    deviance: float | None = None
    deviance_se: float | None = None
    _judged: tuple[Design, Family, str] | None = None  # With the fit's kind of errors.

    @property
    def rmse(self) -> float:
        return self.mse**0.5

    def _summary(self) -> list[str | pd.DataFrame]:
        n, k = len(self.cases), len(self.folds)
        scores: dict[str, Any] = {"mse": self.mse, "se": self.se, "rmse": self.rmse}
        if self.deviance is not None:
            scores |= {"deviance": self.deviance, "deviance_se": self.deviance_se}
        return [
            f"{'Leave-one-out' if k == n else f'{k}-fold'} cross-validation of {n} cases:",
            pd.DataFrame(scores, index=[""]),
        ]


@limit_threads
def cross_validate(
    formula: str | Results,
    data: pd.DataFrame | None = None,
    folds: Folds = 10,
    *,
    seed: int | None = 0,
    weights: Weights = None,
    family: FamilyName | None = None,
    link: LinkName | None = None,
) -> CrossValidation:
    """Estimate a model's error of prediction by cross-validation.

    It is the mean of (y - prediction)², where each prediction is made without that case's fold.
    With a family, the deviance of those predictions is also averaged over the cases or trials.
    The terms stay fixed. If they were selected with the same data, the estimate is too hopeful.

    Parameters
    ----------
    formula : str or fit
        A formula, or a linear or generalized linear fit.
    data : DataFrame
        Needed with a formula.
    folds : int, "loo" or array
        The number of random folds, "loo" to leave one out, or a fold label for each row.
    seed : int or None
        The same seed and rows give the same folds, so that models can be compared.
    weights : str or array, optional
        As for `lm`. They also weight the squared errors.
    family, link : str, optional
        As for `glm`. By default, least squares; a fit brings its own.

    Returns
    -------
    CrossValidation
        With `mse`, `rmse`, `se`, `cases` and `folds`; with a family, also `deviance`.

    See Also
    --------
    split, lasso, roc, calibration

    References
    ----------
    Stone (1974), Cross-validatory choice and assessment of statistical predictions, JRSS B.

    Examples
    --------
    >>> round(rk.cross_validate("dist ~ speed", rk.load("cars"), folds="loo").mse, 1)
    246.4
    """
    design, rules = model_from(formula, data, weights, family, link, "cross_validate")
    fold, labels = assign_folds(design, folds, seed)
    if rules:
        eta = held_out_predictors(solve_glm(design, rules), fold)
        errors = design.y - rules.mean(eta)
    else:
        errors = held_out_errors(design.X, design.net_y, fold, design.weights)
    if np.isnan(errors).any():
        rows = design.index[np.isnan(errors)]
        raise InputError(
            f"The model cannot be fitted without the fold that holds {rows_named(rows)}. "
            "Either it has every case of some level, or too few cases remain"
            f"{', or the rest are separated' * bool(rules)}. "
            "Merge rare levels, drop terms or use more folds."
        )
    weight = design.case_weights
    fold_weight = np.bincount(fold, weight)
    fold_mse = np.bincount(fold, weight * errors**2) / fold_weight
    mse, se = pool_folds(fold_mse, fold_weight)
    cases = {"fold": labels[fold], "prediction": design.y - errors, "error": errors}
    result = CrossValidation(
        float(mse),
        float(se),
        Table(cases, index=design.index),
        Table({"n": np.bincount(fold), "mse": fold_mse}, index=labels.rename("fold")),
    )
    if rules:
        # Each negative binomial has its own theta. The Poisson's deviance judges all counts alike.
        judge = rules if rules.has_trials else FAMILIES["poisson"]
        losses = 2 * weight * (judge.saturated(design.y) - judge.kernel(design.y, eta))
        result.folds["deviance"] = by_fold = np.bincount(fold, losses) / fold_weight
        result.deviance, result.deviance_se = map(float, pool_folds(by_fold, fold_weight))
        result._judged = (
            design,
            rules,
            "classical" if isinstance(formula, str) else as_fit(formula).errors,
        )
    return result


def held_out_predictors(solution: GlmSolution, fold: np.ndarray) -> np.ndarray:
    """Each case's linear predictor from the other folds; NaN if they give no finite estimates."""
    count, X = fold.max() + 1, solution.X[:, solution.kept]
    blocks = np.array_split(np.arange(count), min(count, 1 + count * X.size // 2**18))
    parts = []
    with progress("Cross-validating", count) as advance:
        for block in blocks:
            parts.append(reweighted(solution, fold != block[:, None]))
            advance(len(block))
    shift = np.nan_to_num(np.concatenate(parts), nan=np.nan, posinf=np.nan, neginf=np.nan)
    return solution.eta + np.einsum("ij,ij->i", X, (shift - solution.coef[solution.kept])[fold])


def assign_folds(design: Design, folds: Any, seed: int | None) -> tuple[np.ndarray, pd.Index]:
    """Each case's fold, counted from 0, and the folds' labels."""
    n = len(design.y)
    if isinstance(folds, str) and folds == "loo":
        return np.arange(n), pd.RangeIndex(1, n + 1)
    if np.ndim(folds) == 0:
        check_count("folds, unless it is 'loo' or a label for each row,", folds, 2, n)
        return np.random.default_rng(seed).permutation(n) % folds, pd.RangeIndex(1, folds + 1)
    if isinstance(folds, pd.Series) and folds.index.is_unique:
        folds = folds.reindex(design.index)
    elif len(folds) == n + len(design.dropped):
        folds = pd.Series(folds).iloc[design.positions]
    fold, labels = pd.factorize(pd.Series(folds), sort=True)
    if len(fold) != n or fold.min() < 0 or len(labels) < 2:
        raise InputError(f"folds must label each of the {n} cases, with two labels or more.")
    return fold, labels


def pool_folds(fold_mse: np.ndarray, fold_weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean over folds (the first axis), and its standard error."""
    mse = np.average(fold_mse, axis=0, weights=fold_weight)
    spread = np.average((fold_mse - mse) ** 2, axis=0, weights=fold_weight)
    return mse, np.sqrt(spread / (len(fold_mse) - 1))


def held_out_errors(
    X: np.ndarray, y: np.ndarray, fold: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Each case's error when predicted from the other folds, from one fit; NaN if it cannot be."""
    root = root_weights(weights, len(y))
    solution = least_squares(X, y, weights)
    basis, errors = solution.basis, solution.residual * root
    counts = np.bincount(fold)
    alone = counts[fold] == 1
    left = 1 - np.einsum("ij,ij->i", basis[alone], basis[alone])
    errors[alone] /= np.where(left > LEAST_INFORMATION, left, np.nan)
    order, ends = np.argsort(fold), np.cumsum(counts)
    for end, count in zip(ends[counts > 1], counts[counts > 1], strict=True):
        rows = order[end - count : end]
        own = basis[rows]
        left, directions = np.linalg.eigh(np.eye(own.shape[1]) - own.T @ own)
        shift = errors[rows] @ own @ directions / np.where(left > LEAST_INFORMATION, left, np.nan)
        errors[rows] += own @ (directions @ shift)
    return errors / root
