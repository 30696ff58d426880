"""The terms of a generalized linear model as candidates. Each set of them needs a fit."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regkit.common.messages import listing, warn
from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.formula.encoding import Encoder
from regkit.models.criteria import information
from regkit.models.families import Family, NegativeBinomial
from regkit.models.irls import fit_glm
from regkit.models.least_squares import ALIASED, least_squares, orthonormal_basis
from regkit.models.refitting import quick_fits
from regkit.selection.candidates import Candidates, candidates_of, recoded

MOST_TERMS = 25
TIE = 1e-7  # Deviances that are this close are equal, as far as the fits can tell.


@dataclass(frozen=True)
class GlmCandidates(Candidates):
    """Where a linear search has the RSS, this has the deviance."""

    design: Design
    family: Family
    span: np.ndarray  # Orthonormal columns that span the largest model.
    coordinates: np.ndarray  # Of the design's columns in them, each of length 1.
    saturated: np.ndarray  # Each case's kernel in a perfect fit.
    floor: float  # The -2 loglik of a perfect fit.
    start: np.ndarray  # The linear predictor of the model that the search has reached.
    solved: dict[int, tuple[float, int]] = field(default_factory=dict)
    separated: set[int] = field(default_factory=set)

    @property
    def misfit(self) -> str:  # type: ignore[override]
        # With a theta for each model, deviances would not be on one scale.
        return "minus_2_loglik" if isinstance(self.family, NegativeBinomial) else "deviance"

    def solve(self, model: int, moving: bool = False) -> tuple[float, int]:
        """With `moving`, the fits that follow start from this one."""
        if model in self.solved and not moving:
            return self.solved[model]
        design, family, terms = self.design, self.family, list(self.design.terms.values())
        columns = [0] * self.intercept + [j for t in self.members(model) for j in terms[t]]
        basis = (orthonormal_basis(self.coordinates[:, columns], ALIASED).T @ self.span.T).T
        y, weights, offset = design.y, design.case_weights, design.offset_at()
        coef = quick_fits(basis, y, weights[None], family, offset, self.start)[0]
        if len(coef) and np.isfinite(coef).all():
            eta = basis @ coef + offset
            misfit = 2 * weights @ (self.saturated - family.kernel(y, eta))
        else:
            fit = fit_glm(basis, y, weights, family, offset)
            eta, misfit = fit.eta, -2 * fit.loglik - self.floor
            if fit.separated:
                self.separated.add(model)
        if moving and model not in self.separated:
            self.start[:] = eta
        return self.solved.setdefault(model, (misfit if misfit > TIE else 0.0, basis.shape[1]))

    def information(self, rss: np.ndarray, k: np.ndarray) -> dict[str, np.ndarray]:
        parameters = k + isinstance(self.family, NegativeBinomial)
        return information(-(rss + self.floor) / 2, self.n, parameters)


def searchable(design: Design, family: Family | None) -> tuple[Design, Candidates]:
    """The design to search in, and its terms as candidates: with no family, by least squares."""
    if not isinstance(design.encode, Encoder):  # statsmodels' is coded afresh, with our names.
        design = recoded(design, design.formula, family)
    if family is None:
        return design, candidates_of(design)
    if family.quasi:
        raise InputError(
            f"A {family.name} model has no likelihood, and so no AIC to select by. Test its terms "
            "with rk.anova(fit, kind='partial'). For counts, use family='negative_binomial'."
        )
    y, weights = design.y, design.case_weights
    whole = least_squares(design.X, y)
    coordinates = whole.basis.T @ design.X
    coordinates /= np.maximum(np.linalg.norm(coordinates, axis=0), 1e-300)
    floor = 0.0
    if not isinstance(family, NegativeBinomial):
        floor = -2 * (weights @ family.saturated(y) + family.constant(y, weights).sum())
    shared: dict[str, Any] = vars(candidates_of(design)) | {"least_rss": 0.0}
    return design, GlmCandidates(
        **shared,
        design=design,
        family=family,
        span=whole.basis,
        coordinates=coordinates,
        saturated=family.saturated(y),
        floor=floor,
        start=family.start(y, weights),
    )


def best_by_refitting(
    candidates: GlmCandidates, sizes: np.ndarray, by_rank: bool, forced: int, largest: int
) -> dict[int, int]:
    """The best set of terms of each size, by branch and bound: no drop lowers the deviance."""
    if len(candidates.groups) - forced.bit_count() > MOST_TERMS:
        raise InputError(
            f"With this family, an exact search chooses among at most {MOST_TERMS} terms. "
            "Use fewer, or rk.stepwise."
        )
    best: dict[int, tuple[float, int]] = {}

    def visit(model: int, free: list[int]) -> None:
        misfit, k = candidates.solve(model)
        counted = int(sizes[candidates.members(model)].sum())
        size = k - candidates.intercept if by_rank else counted
        if size <= largest and candidates.allows(np.array([model]))[0]:
            # Of models that tie but for rounding, the one with the earliest terms is taken.
            best[size] = min(best.get(size, (np.inf, 0)), (round(misfit / TIE) * TIE, model))
        smaller = {size}
        for term in free:
            smaller |= {one - sizes[term] for one in smaller}
        hopes = (best.get(one, (np.inf,))[0] for one in smaller - {size} if one <= largest)
        if not free or (size == counted and misfit > max(hopes, default=0) + TIE):
            return
        candidates.solve(model, moving=len(free) > 2)
        # The largest branch lacks the most useful term, and is searched last, when it can be cut.
        free = sorted(free, key=lambda term: candidates.solve(model ^ 1 << term)[0])
        for place, term in enumerate(free):
            visit(model ^ 1 << term, free[:place])

    visit(candidates.everything, candidates.members(candidates.everything ^ forced))
    if apart := [size for size in sorted(best) if best[size][1] in candidates.separated]:
        warn(
            f"The best models of size {listing(apart)} predict some cases perfectly (separation), "
            "so they have no finite estimates. Merge sparse levels, or leave out a term."
        )
    return {size: best[size][1] for size in sorted(best)}
