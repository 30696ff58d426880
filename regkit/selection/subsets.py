"""Best subsets: for each size, the terms with the least residual sum of squares."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice, check_count
from regkit.common.display import Table
from regkit.errors import InputError
from regkit.models import criteria
from regkit.models.families import FamilyName, LinkName
from regkit.models.fit import Results, Weights
from regkit.models.threads import limit_threads
from regkit.selection import subset_search as search
from regkit.selection.candidates import Candidates, model_from, named_terms, names_of, shared_rows
from regkit.selection.generalized import GlmCandidates, best_by_refitting, searchable

MOST_LISTED = 19  # terms


@limit_threads
def best_subsets(
    formula: str | Results,
    data: pd.DataFrame | None = None,
    *,
    force: Iterable[str] = (),
    max_size: int | None = None,
    size: Literal["coefficients", "terms"] = "coefficients",
    weights: Weights = None,
    family: FamilyName | None = None,
    link: LinkName | None = None,
) -> pd.DataFrame:
    """Find the best model of each size, exactly: the one with the least RSS, or deviance.

    A factor enters whole, and an interaction only with its main effects. Every model is fitted to
    the rows that are complete for the whole formula. With k coefficients, Cp = RSS / s² + 2k - n,
    where s² is the full model's residual variance.

    Parameters
    ----------
    formula : str or fit
        The largest model, such as ``"y ~ ."``.
    data : DataFrame
        Needed with a formula.
    force : list of str
        Terms that every model must hold. They count towards its size.
    max_size : int, optional
    size : {"coefficients", "terms"}
        What the size counts, the intercept aside. They differ only when a term has several
        columns. The criteria charge for coefficients, so only that count puts each criterion's
        best model in the table.
    weights : str or array, optional
        As for `lm`.
    family, link : str, optional
        As for `glm`. By default, least squares; a fit brings its own.

    Returns
    -------
    DataFrame
        A row per size: `terms` (a tuple), `rss`, `adj_r2`, `cp`, `aic`, `aicc` and `bic`. Size 0,
        the model with no terms, has a row only if some criterion prefers it to all the others.
        With a family, `deviance` stands in place of `rss`, `adj_r2` and `cp`.

    See Also
    --------
    stepwise, lasso, model_table

    References
    ----------
    Miller, Subset Selection in Regression, Chapman & Hall.

    Examples
    --------
    >>> table = rk.best_subsets("y ~ .", rk.load("UScrime"))
    >>> table.loc[table["bic"].idxmin(), "terms"]
    ('M', 'Ed', 'Po1', 'U2', 'Ineq', 'Prob')
    """
    check_choice("size", size, ["coefficients", "terms"])
    design, rules = model_from(formula, data, weights, family, link, "best_subsets")
    if len(design.terms) > search.MOST_TERMS:
        raise InputError(
            f"An exact search takes at most {search.MOST_TERMS} terms, and this formula has "
            f"{len(design.terms)}. Use fewer terms, or rk.stepwise or rk.lasso."
        )
    design, candidates = searchable(design, rules)
    forced = named_terms(design, candidates.needs, force, "force")
    sizes = np.array([1 if size == "terms" else len(group) for group in candidates.groups])
    largest = int(sizes.sum()) if max_size is None else max_size
    check_count("max_size", largest, max(sizes[candidates.members(forced)].sum(), 1), 10**6)

    if isinstance(candidates, GlmCandidates):
        best = best_by_refitting(candidates, sizes, size != "terms", forced, largest)
    elif search.can_bound(candidates) and len(sizes) > 12:
        best = search.best_by_bounding(candidates, sizes, forced, largest)
    elif search.can_enumerate(candidates):
        counted = sizes if size == "terms" else None
        best = search.best_by_enumeration(candidates, counted, forced, largest)
    else:
        raise InputError(_why_not(candidates, design.written_terms))
    rss, k = np.array([candidates.solve(model) for model in best.values()]).reshape(-1, 2).T
    terms = [tuple(names_of(design, model)) for model in best.values()]
    table = Table(
        {"terms": terms, **score(candidates, rss, k)}, index=pd.Index(list(best), name="size")
    )
    table = table[k < candidates.n + bool(rules)]  # Only least squares needs a df for sigma.
    losses = table.filter(["cp", "aic", "aicc", "bic"]).join(-table.filter(["adj_r2"]))
    if note := shared_rows(design):
        table.attrs["note"] = note
    if 0 in table.index and not (losses.loc[0] < losses.drop(0).min()).any():
        return table.drop(0)
    return table


def score(candidates: Candidates, rss: np.ndarray, k: np.ndarray) -> dict[str, np.ndarray]:
    """Every criterion, for models with these sums of squares and numbers of coefficients."""
    if isinstance(candidates, GlmCandidates):
        return {candidates.misfit: rss, **candidates.information(rss, k)}
    n = candidates.n
    full_rss, full_k = candidates.solve(candidates.everything)
    variance = full_rss / (n - full_k) if n > full_k else np.nan
    return {
        "rss": rss,
        "adj_r2": criteria.adj_r2(rss, n, k, candidates.y @ candidates.y, candidates.intercept),
        "cp": criteria.cp(rss, n, k, variance),
        **candidates.information(rss, k),
    }


def every_model(candidates: Candidates) -> tuple[np.ndarray, dict[str, np.ndarray]] | None:
    """The size and the scores of each subset that respects its interactions, unless too many."""
    if len(candidates.groups) > MOST_LISTED or not search.can_enumerate(candidates):
        return None
    rss, k = search.every_subset(candidates)
    allowed = candidates.allows(np.arange(len(rss))) & (k < candidates.n)
    rss, k = rss[allowed].clip(candidates.least_rss), k[allowed]
    return k - candidates.intercept, score(candidates, rss, k)


def _why_not(candidates: Candidates, names: list[str]) -> str:
    rows, columns = candidates.X.shape
    if candidates.n <= columns + candidates.intercept or rows <= columns:
        return (
            f"With {candidates.n} cases for {columns} columns, these {len(names)} terms are too "
            "many for an exact search. Use fewer, or rk.lasso, or forward rk.stepwise."
        )
    direction = np.abs(np.linalg.svd(candidates.X)[2][-1])
    tied = [n for n, g in zip(names, candidates.groups, strict=True) if direction[g].max() > 0.01]
    return (
        f"Among {', '.join(tied)}, a column is constant or almost a combination of the others, "
        f"and an exact search among {len(names)} terms cannot allow for that. Remove one of "
        "them, centre variables before taking powers, or use rk.stepwise."
    )
