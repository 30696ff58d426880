"""How well fitted probabilities tell two outcomes apart, and whether they mean what they say."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from regkit.common.arguments import check_count, check_level
from regkit.common.display import Summarized, Table
from regkit.errors import InputError, InputTypeError
from regkit.formula.design import build_design
from regkit.models.covariance import LEVERAGE_POWERS, quantile
from regkit.models.fit import Results, Weights, as_fit
from regkit.selection.validation import CrossValidation

HOPEFUL = "These cases were also fitted, and new ones usually do worse: see rk.cross_validate."


@dataclass(repr=False)
class Roc(Summarized):
    """The ROC curve and the area under it.

    Attributes
    ----------
    auc, se, lower, upper : float
        The area, its standard error and its interval.
    table : DataFrame
        A row per `threshold`, highest first, with the `sensitivity` and the `specificity` of
        predicting the event where the probability is at least that high.
    """

    auc: float
    se: float
    lower: float
    upper: float
    level: float
    table: pd.DataFrame
    _note: str

    def at(self, threshold: Any) -> pd.DataFrame:
        """The sensitivity and the specificity at one threshold, or at several."""
        cuts = np.atleast_1d(np.asarray(threshold, float))
        rows = np.searchsorted(-self.table["threshold"], -cuts, "right") - 1
        return self.table.iloc[rows].assign(threshold=cuts).set_index("threshold")

    def _summary(self) -> list[str | pd.DataFrame]:
        limits = f" ({100 * self.level:g}% interval {self.lower:.3f} to {self.upper:.3f})"
        area = f"Area under the ROC curve (AUC): {self.auc:.3f}{limits * (self.se > 0)}."
        return [area, self.at([0.1, 0.25, 0.5, 0.75, 0.9]), self._note]


def roc(
    fit: Results | CrossValidation, new: Any = None, *, level: float = 0.95, weights: Weights = None
) -> Roc:
    """Find the sensitivity and specificity at every threshold, and the area under their curve.

    The area is the chance that a case with the event has a higher probability than a case without
    it; a tie counts half. Its standard error is DeLong's, and its interval is logit(AUC) ± z se /
    (AUC (1 - AUC)), turned back. It is for a fixed model, judged on cases it has not seen.

    Parameters
    ----------
    fit : binomial fit, or the result of `cross_validate` for one
    new : DataFrame, optional
        Other cases, with their response. By default, those fitted or cross-validated.
    level : float
    weights : str or array, optional
        The numbers of trials in `new`, if its response is a proportion.

    Returns
    -------
    Roc
        With `auc`, `se`, `lower`, `upper`, `table` and ``at(threshold)``.

    See Also
    --------
    plots.roc, calibration, cross_validate

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845; as cited by R's
    ``?pROC::ci.auc``.

    Examples
    --------
    >>> round(rk.roc(rk.glm("am ~ wt", rk.load("mtcars"))).auc, 3)
    0.933
    """
    check_level(level)
    p, yes, no, independent, note = _outcomes(fit, new, weights, "roc")
    events, others = yes.sum(), no.sum()
    if not (events and others):
        raise InputError("These cases all have the same outcome. An ROC curve needs both.")
    found, false = np.cumsum(yes[::-1]) / events, np.cumsum(no[::-1]) / others
    # For a case at each probability, the share of the other outcome that it is rightly ranked with.
    beats, beaten = (np.cumsum(no) - no / 2) / others, found[::-1] - yes / 2 / events
    auc, se, limits = yes @ beats / events, np.nan, [np.nan, np.nan]
    if independent and min(events, others) > 1:
        variance = yes @ (beats - auc) ** 2 / events / (events - 1)
        se = np.sqrt(variance + no @ (beaten - auc) ** 2 / others / (others - 1))
    if se > 1e-12:
        limits = expit(logit(auc) + quantile(level, np.inf) * se / auc / (1 - auc) * np.r_[-1, 1])
    columns = {
        "threshold": np.append(np.inf, p[::-1]),
        "sensitivity": np.append(0, found),
        "specificity": 1 - np.append(0, false),
    }
    return Roc(float(auc), float(se), limits[0], limits[1], level, Table(columns), note)


def calibration(
    fit: Results | CrossValidation,
    new: Any = None,
    *,
    bins: int = 10,
    level: float = 0.95,
    weights: Weights = None,
) -> pd.DataFrame:
    """Group the cases by their probability, and compare it with how often the event happened.

    The groups are cut at quantiles, and equal probabilities stay together. The interval is
    Wilson's: all p for which `|observed - p| ≤ z √(p (1 - p) / n)`.

    Parameters
    ----------
    fit, new, level, weights
        As for `roc`.
    bins : int
        The number of groups. Ties can make it smaller.

    Returns
    -------
    DataFrame
        A row per group: `n` trials, their mean `predicted` probability, and the `observed` share
        of events with its `lower` and `upper` limits.

    See Also
    --------
    plots.calibration, roc, plots.marginal_model

    References
    ----------
    Wilson (1927), JASA 22, 209-212; as cited by R's ``?prop.test``.

    Examples
    --------
    >>> rk.calibration(rk.glm("am ~ wt", rk.load("mtcars")), bins=2)["observed"].tolist()
    [0.0625, 0.75]
    """
    from statsmodels.stats.proportion import proportion_confint  # Slow to import.

    check_level(level)
    check_count("bins", bins, 1, 1000)
    p, yes, no, independent, note = _outcomes(fit, new, weights, "calibration")
    trials = yes + no
    before = (np.cumsum(trials) - trials) * bins / trials.sum()
    group = np.unique(np.floor(before + 1e-9), return_inverse=True)[1]
    n, expected, events = (np.bincount(group, each) for each in (trials, trials * p, yes))
    table = Table({"n": n, "predicted": expected / n, "observed": events / n})
    if independent:
        table["lower"], table["upper"] = proportion_confint(events, n, 1 - level, "wilson")
    table.index, table.attrs["note"] = pd.RangeIndex(1, len(n) + 1, name="group"), note
    return table


def _outcomes(fit: Any, new: Any, weights: Weights, method: str) -> tuple[Any, ...]:
    """Rising probabilities; the events and others at each; whether intervals hold; a note."""
    if held_out := isinstance(fit, CrossValidation):
        design, family, errors = fit._judged or (None, None, None)
    else:
        model = as_fit(fit)
        design, family, errors = model.design, getattr(model, "family", None), model.errors
    if not (design and family and family.has_trials):
        raise InputTypeError(f"rk.{method} needs a binomial model, such as rk.glm('y ~ x', data).")
    if (held_out and new is not None) or (new is None and weights is not None):
        raise InputError("Give new= only with a fit, and weights= only with new=.")
    y = design.y
    if held_out:
        p, note = fit.cases["prediction"].to_numpy(), "Each case is predicted from the other folds."
    elif new is None:
        p, note = model.fitted, HOPEFUL
    else:
        p = model.predict(new, "confidence", 0.95, None)["fit"].to_numpy()
        design = build_design(f"{design.outcome.written} ~ 1", new, weights, binomial=True)
        y, p = design.y, p[design.positions]
        if design.event != model.design.event or family.impossible(y, design.weights).any():
            raise InputError(
                f"Code {design.response} in the new data as it was when fitted, with any labels in "
                "the same order. For proportions, give the numbers of trials as weights=."
            )
        if not (known := np.isfinite(p)).any():
            raise InputError("Every new row lacks a predictor's value, so none can be judged.")
        note = f"For {known.sum():,} new rows that have every value."
    trials = design.case_weights
    order = np.argsort(p)[: np.isfinite(p).sum()]
    p, y, trials = p[order], y[order], trials[order]
    # Cases with the same predictors must tie, however their sums were rounded.
    first = np.diff(p, prepend=-1) > 1e-11 * p * (1 - p)
    group = np.cumsum(first) - 1
    independent = not family.quasi and errors in ("classical", *LEVERAGE_POWERS)
    note += " The fit does not take trials as independent, so no interval is given." * (
        not independent
    )
    yes, no = np.bincount(group, trials * y), np.bincount(group, trials * (1 - y))
    return p[first], yes, no, independent, note
