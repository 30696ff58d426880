"""Forward, backward and stepwise selection."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice, check_share
from regkit.common.display import Summarized, Table
from regkit.common.progress_line import progress
from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.models.families import FamilyName, LinkName
from regkit.models.fit import Results, Weights, independent_fit
from regkit.models.glm import fit_generalized
from regkit.models.lm import fit_linear
from regkit.models.threads import limit_threads
from regkit.selection.candidates import (
    CRITERION_NAMES,
    Candidates,
    formula_of,
    model_from,
    named_terms,
    names_of,
    recoded,
    shared_rows,
)
from regkit.selection.generalized import searchable
from regkit.selection.step_search import Step, walk

Direction = Literal["both", "backward", "forward"]
Criterion = Literal["aic", "aicc", "bic", "p"]


@dataclass(repr=False)
class Stepwise(Summarized):
    """Where a search ended, and how it got there.

    Attributes
    ----------
    terms : list of str
        The chosen terms, in formula order.
    formula : str
    fit
        The chosen model, fitted to the rows that the search used, with the standard errors of
        the fit that was given.
    steps : DataFrame
        A row per step, from 0 for the start: `action`, `term`, `df`, the partial F test's `p`,
        and the resulting model's `rss`, `aic`, `aicc`, `bic` and `terms`. With a family, `p` is
        the likelihood ratio test's, and `deviance` stands in place of `rss`.
    """

    formula: str
    fit: Results
    direction: Direction
    criterion: Criterion
    _design: Design
    _candidates: Candidates
    _path: list[Step]
    _errors: str

    @property
    def terms(self) -> list[str]:
        return names_of(self._design, self._path[-1].model)

    @cached_property
    def steps(self) -> pd.DataFrame:
        first = self._path[0]
        rows = [("start", "", 0, np.nan, first.rss, first.k)]
        rows += [self._move(step, step.taken) for step in self._path if step.taken is not None]
        terms = [tuple(names_of(self._design, step.model)) for step in self._path]
        return self._table(rows).assign(terms=terms).rename_axis("step")

    def options(self, step: int = -1) -> pd.DataFrame:
        """The moves that were open after a step, and staying put, as R's `step` prints them."""
        if not -len(self._path) <= step < len(self._path):
            raise InputError(f"The steps run from 0 to {len(self._path) - 1}; got {step}.")
        here = self._path[step]
        rows = [("stay", "", 0, np.nan, here.rss, here.k)]
        rows += [self._move(here, move) for move in range(len(here.moves.term))]
        return self._table(rows).sort_values(self.criterion, ignore_index=True)

    def _move(self, step: Step, move: int) -> tuple:
        term, adds, rss, k, p = (field[move] for field in step.moves)
        name = self._design.written_terms[term]
        return "add" if adds else "drop", name, abs(k - step.k), p, rss, k

    def _table(self, rows: list[tuple]) -> pd.DataFrame:
        misfit = self._candidates.misfit
        table = Table(rows, columns=["action", "term", "df", "p", misfit, "k"])
        if self._errors != "classical":
            table["p"] = np.nan  # The test assumes classical errors.
        rss, k = table[misfit].to_numpy(), table.pop("k").to_numpy()
        return table.assign(**self._candidates.information(rss, k))

    def _summary(self) -> list[str | pd.DataFrame]:
        search = "Stepwise" if self.direction == "both" else self.direction.capitalize()
        by = CRITERION_NAMES.get(self.criterion, "p-value")
        return [
            f"{search} selection by {by} chose {self.formula}",
            self.steps[["action", "term", "df", self._candidates.misfit, self.criterion]],
            *filter(None, [shared_rows(self._design)]),
        ]


@limit_threads
def stepwise(
    formula: str | Results,
    data: pd.DataFrame | None = None,
    direction: Direction = "both",
    criterion: Criterion = "aic",
    *,
    force: Iterable[str] = (),
    start: Iterable[str] | None = None,
    enter: float = 0.05,
    remove: float | None = None,
    weights: Weights = None,
    family: FamilyName | None = None,
    link: LinkName | None = None,
) -> Stepwise:
    """Select terms by adding or dropping one at a time.

    A factor moves whole, and an interaction is in the model only with its main effects. Every
    model is fitted to the rows that are complete for the whole formula. Each step takes the move
    that most lowers the criterion, such as AIC = -2 loglik + 2 (k + 1) for k coefficients.

    Parameters
    ----------
    formula : str or fit
        The largest model, such as ``"y ~ ."``.
    data : DataFrame
        Needed with a formula.
    direction : {"both", "backward", "forward"}
        "forward" starts from no terms; the others start from the full model.
    criterion : {"aic", "aicc", "bic", "p"}
        "p" uses partial F tests or, with a family, likelihood ratio tests.
    force : list of str
        Terms that every model must hold.
    start : list of str, optional
        Another model to start from; ``[]`` is the one with no terms.
    enter, remove : float
        With "p", a term enters below `enter` and leaves above `remove`, which is by default the
        same as `enter`.
    weights : str or array, optional
        As for `lm`.
    family, link : str, optional
        As for `glm`. By default, least squares; a fit brings its own.

    Returns
    -------
    Stepwise
        With `terms`, `formula`, `fit`, `steps` and ``options(step)``.

    See Also
    --------
    best_subsets, lasso, model_table

    References
    ----------
    Venables and Ripley (2002), Modern Applied Statistics with S, 4th edition.

    Examples
    --------
    >>> rk.stepwise("y ~ .", rk.load("UScrime"), criterion="bic").terms
    ['M', 'Ed', 'Po1', 'U2', 'Ineq', 'Prob']
    """
    check_choice("direction", direction, get_args(Direction))
    check_choice("criterion", criterion, get_args(Criterion))
    remove = enter if remove is None else remove
    check_share("enter", enter, 0.05)
    check_share("remove", remove, 0.1)
    if criterion == "p" and direction == "both" and enter > remove:
        raise InputError(
            f"With enter={enter} above remove={remove}, a term could enter and leave for ever. "
            "Make remove at least as large as enter."
        )
    design, rules = model_from(formula, data, weights, family, link, "stepwise")
    given = None if isinstance(formula, str) else independent_fit(formula, "stepwise")
    if given and criterion == "p":
        way_out = 'Use criterion="aic", or test terms with rk.anova(fit, kind="partial").'
        given.require_errors(("classical",), 'criterion="p"', way_out)
    design, candidates = searchable(design, rules)
    forced = named_terms(design, candidates.needs, force, "force")
    if start is not None:
        first = forced | named_terms(design, candidates.needs, start, "start")
    else:
        first = forced if direction == "forward" else candidates.everything
    if not rules and candidates.solve(first)[1] >= candidates.n:
        raise InputError(
            f"The starting model has as many coefficients as the {candidates.n} cases, or more, "
            "so it fits perfectly. Start small, with direction='forward' or start=[]."
        )
    path = []
    with progress("Stepping", len(design.terms)) as advance:
        for step in walk(candidates, first, direction, criterion, forced, enter, remove):
            path.append(step)
            advance(1)
    if not path[-1].k:
        raise InputError("No term was chosen, and there is no intercept. Add one, or use force=.")
    chosen = formula_of(design, path[-1].model)
    smaller = recoded(design, chosen, rules)
    fit = fit_generalized(smaller, rules) if rules else fit_linear(smaller)
    fit = given.with_same_errors(independent_fit(fit, "stepwise")) if given else fit
    errors = given.errors if given else "classical"
    return Stepwise(chosen, fit, direction, criterion, design, candidates, path, errors)
