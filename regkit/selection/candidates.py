"""A model's terms as candidates for selection, with the data reduced to a small triangle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regkit.common.messages import listing
from regkit.errors import InputError
from regkit.formula.design import Design, build_design
from regkit.models import criteria
from regkit.models.families import Family, family_of
from regkit.models.fit import GeneralizedFit, Results, design_from, independent_fit
from regkit.models.glm import glm_design
from regkit.models.least_squares import PERFECT, orthonormal_basis
from regkit.models.summary import rows_used

CRITERION_NAMES = {"aic": "AIC", "aicc": "AICc", "bic": "BIC"}
TIE = 1e-10  # Sums of squares that differ by less than this share are equal but for rounding.


@dataclass(frozen=True)
class Candidates:
    """All that a search needs. A set of terms is an integer whose bit t stands for term t."""

    X: np.ndarray  # at most p + 1 rows, with the cross-products of the centred, scaled columns
    y: np.ndarray
    n: int
    intercept: bool
    groups: list[np.ndarray]  # each term's columns
    needs: list[int]  # for each term, the terms that must be in the model before it
    log_weights: float
    least_rss: float  # Below this lies the rounding error of a perfect fit, which must not decide.
    misfit = "rss"  # The name in tables of what `solve` measures.

    @property
    def everything(self) -> int:
        return 2 ** len(self.groups) - 1

    def with_dependants(self, term: int) -> int:
        """The term, and the interactions that must leave with it."""
        return 1 << term | sum(1 << t for t, needs in enumerate(self.needs) if needs >> term & 1)

    def allows(self, models: np.ndarray) -> np.ndarray:
        """Which sets hold the main effects of all their interactions."""
        allowed = np.ones(len(models), bool)
        for term, needs in enumerate(self.needs):
            if needs:
                allowed &= (models >> term & 1 == 0) | (models & needs == needs)
        return allowed

    def members(self, model: int) -> list[int]:
        return [term for term in range(len(self.groups)) if model >> term & 1]

    def columns(self, model: int) -> list[int]:
        return [column for term in self.members(model) for column in self.groups[term]]

    def basis(self, model: int) -> np.ndarray:
        return orthonormal_basis(self.X[:, self.columns(model)])

    def solve(self, model: int) -> tuple[float, int]:
        """The model's RSS and its number of coefficients, the intercept included."""
        basis = self.basis(model)
        residual = self.y - basis @ (basis.T @ self.y)
        return max(float(residual @ residual), self.least_rss), basis.shape[1] + self.intercept

    def information(self, rss: np.ndarray, k: np.ndarray) -> dict[str, np.ndarray]:
        """AIC, AICc and BIC, equal to those of the fitted models."""
        loglik = criteria.log_likelihood(rss, self.n) + self.log_weights / 2
        return criteria.information(loglik, self.n, k + 1)


def reduce(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    intercept: bool = True,
    groups: Sequence[Sequence[int]] | None = None,
    needs: Sequence[int] | None = None,
) -> Candidates:
    """Prepare arrays for a search. `X` holds no column of ones."""
    table = np.column_stack([X, y]).astype(float, copy=False)
    size = np.abs(table).max(axis=0)
    noise = (PERFECT * size[-1]) ** 2 * (len(table) if weights is None else weights.sum())
    if intercept:
        table -= np.average(table, axis=0, weights=weights)
        # Centring leaves rounding noise in a constant column, which scaling would blow up.
        table[:, np.abs(table).max(axis=0) <= 1e-13 * size] = 0
    if weights is not None:
        table *= np.sqrt(weights)[:, None]
    triangle = np.asarray(np.linalg.qr(table, mode="r"))
    lengths = np.linalg.norm(triangle[:, :-1], axis=0)
    if groups is None:
        groups = [[column] for column in range(len(lengths))]
    return Candidates(
        X=triangle[:, :-1] / np.where(lengths > 0, lengths, 1),
        y=triangle[:, -1],
        n=len(table),
        intercept=intercept,
        groups=[np.asarray(group) for group in groups],
        needs=list(needs or [0] * len(groups)),
        log_weights=0.0 if weights is None else float(np.log(weights).sum()),
        least_rss=float(max(noise, 1e-22 * triangle[:, -1] @ triangle[:, -1])),
    )


def model_from(
    formula: str | Results, data: Any, weights: Any, family: Any, link: Any, method: str
) -> tuple[Design, Family | None]:
    """The design and family of a formula, or of a fit in its place. Least squares has no family."""
    if isinstance(formula, str) and (family, link) not in [(None, None), ("gaussian", None)]:
        rules = family_of(family or "binomial", link)
        return glm_design(formula, data, weights, rules), rules
    if not isinstance(formula, str):
        fit = independent_fit(formula, method)
        if family not in (None, fit.family_name) or link not in (None, fit.link):
            raise InputError(
                f"This is {fit.description}. To change family= or link=, give a formula."
            )
        if isinstance(fit, GeneralizedFit) and data is None and weights is None:
            return fit.design, fit.family.afresh()
    return design_from(formula, data, weights, method), None


def recoded(design: Design, formula: str, family: Family | None) -> Design:
    """Another formula for the same response, rows and weights."""
    weights = None if design.outcome.function == "cbind" else design.weights
    binomial = bool(family and family.has_trials)
    new = build_design(formula, design.data, weights, binomial=binomial, offsets=True)
    if family and not (new.y.shape == design.y.shape and np.allclose(new.y, design.y)):
        raise InputError("regkit reads this response in another way. Fit the model with rk.glm.")
    return replace(new, dropped=design.dropped, positions=design.positions)


def candidates_of(design: Design) -> Candidates:
    """Prepare a formula's terms for a search."""
    if not design.terms:
        raise InputError("The formula has no terms to choose among. List them after the ~.")
    parts = [design.names_in(term) for term in design.terms]
    _require_fixed_coding(design, parts)
    candidates = reduce(
        design.X[:, int(design.has_intercept) :],
        design.net_y,
        design.weights,
        intercept=design.has_intercept,
        groups=[[j - design.has_intercept for j in term] for term in design.terms.values()],
        needs=[sum(1 << t for t, other in enumerate(parts) if other < own) for own in parts],
    )
    if not candidates.y.any():
        raise InputError(f"{design.response} is constant, so no term can explain any of it.")
    return candidates


def named_terms(design: Design, needs: list[int], names: str | Iterable[str], option: str) -> int:
    """The set of the named terms, with the main effects that they need."""
    model = 0
    for name in [names] if isinstance(names, str) else names:
        position = design.position_of(str(name))
        if position is None:
            raise InputError(
                f"{option} names {name!r}, which is not a term of the formula. "
                f"Give a list of some of these: {listing(design.terms, 20)}."
            )
        model |= 1 << position | needs[position]
    return model


def shared_rows(design: Design) -> str | None:
    """A search loses rows to terms that it does not choose, which is easy to miss."""
    n, dropped = len(design.y), len(design.dropped)
    return f"In every model: {rows_used(n, dropped)}" if dropped else None


def names_of(design: Design, model: int) -> list[str]:
    return [name for term, name in enumerate(design.written_terms) if model >> term & 1]


def formula_of(design: Design, model: int) -> str:
    """The formula of a set of the design's terms, and any offsets."""
    terms = ["0"] * (not design.has_intercept) + names_of(design, model)
    terms += [part.name for part in design.offsets]
    return f"{design.outcome.written} ~ {' + '.join(terms) or 1}"


def _require_fixed_coding(design: Design, parts: list[frozenset[str]]) -> None:
    """Refuse formulas in which dropping one term changes the dummy variables of another."""
    for position, (name, own) in enumerate(zip(design.terms, parts, strict=True)):
        for factor in own & design.levels.keys():
            rest, earlier = own - {factor}, parts[:position]
            if rest:
                borrows = rest not in earlier and any(rest <= other for other in earlier)
            else:
                factors = (other <= design.levels.keys() for other in earlier)
                borrows = not design.has_intercept and any(factors)
            if borrows:
                raise InputError(
                    f"The coding of {name} depends on which other terms are in the model, so it "
                    f"cannot be selected. Add {':'.join(sorted(rest)) or 'the intercept'} to the "
                    "formula."
                )
