"""Adding and dropping one term at a time, on arrays."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.linalg import solve_triangular

from regkit.models.least_squares import UNEXPLAINED, orthonormal_basis
from regkit.selection.candidates import TIE, Candidates
from regkit.selection.generalized import GlmCandidates


class Moves(NamedTuple):
    """The terms that may be added or dropped, and the model that each move would give."""

    term: np.ndarray
    adds: np.ndarray
    rss: np.ndarray
    k: np.ndarray
    p: np.ndarray  # of the partial F test, or of a generalized model's likelihood ratio


class Step(NamedTuple):
    """A model on the way, the moves open to it, and which was taken (None at the end)."""

    model: int
    rss: float
    k: int
    moves: Moves
    taken: int | None


def walk(
    candidates: Candidates,
    start: int,
    direction: str = "both",
    criterion: str = "aic",
    forced: int = 0,
    enter: float = 0.05,
    remove: float = 0.10,
) -> Iterator[Step]:
    """Take the best move until none helps."""
    model, seen = start, {start}
    while True:
        rss, k, moves = open_moves(candidates, model, direction, forced)
        if criterion == "p":
            taken = _choose_by_test(moves, enter, remove)
        else:
            scores = candidates.information(np.append(rss, moves.rss), np.append(k, moves.k))[
                criterion
            ]
            # An infinite AICc says only that the model is too large: then drop by RSS.
            if np.isinf(scores).all() and not moves.adds.all():
                scores = np.append(np.inf, np.where(moves.adds, np.inf, np.log(moves.rss + 1e-300)))
            best = int(np.argmax(scores <= scores.min() + TIE * candidates.n))
            taken = best - 1 if best else None
        redundant = np.flatnonzero(moves.k == k)
        if len(redundant):
            taken = int(redundant[-1])
        following = model if taken is None else model ^ 1 << int(moves.term[taken])
        yield Step(model, rss, k, moves, None if following in seen else taken)
        if following in seen:
            return
        model = following
        seen.add(model)


def _choose_by_test(moves: Moves, enter: float, remove: float) -> int | None:
    drops = np.flatnonzero(~moves.adds & (moves.p > remove))
    if len(drops):
        return int(drops[_least(-moves.p[drops])][0])
    adds = np.flatnonzero(moves.adds & (moves.p < enter))
    if not len(adds):
        return None
    adds = adds[_least(moves.p[adds])]
    return int(adds[_least(moves.rss[adds])][0])  # Tiny p-values all round to 0.


def _least(values: np.ndarray) -> np.ndarray:
    """Which values tie for the least, but for rounding."""
    return values <= values.min() + 1e3 * TIE * abs(values.min())


def open_moves(
    candidates: Candidates, model: int, direction: str, forced: int
) -> tuple[float, int, Moves]:
    """The model's RSS and number of coefficients, and every move that it allows."""
    inside, needed = candidates.members(model), forced
    for term in inside:
        needed |= candidates.needs[term]
    drops = [term for term in inside if direction != "forward" and not needed >> term & 1]
    adds = [
        term
        for term, needs in enumerate(candidates.needs)
        if direction != "backward" and not model >> term & 1 and model & needs == needs
    ]
    generalized = isinstance(candidates, GlmCandidates)
    if isinstance(candidates, GlmCandidates):
        rss, k = candidates.solve(model, moving=True)
        results = [candidates.solve(model ^ 1 << term) for term in drops + adds]
    else:
        rss, k, results = _by_updating(candidates, model, drops, adds)

    new_rss, new_k = np.array(results).reshape(-1, 2).T
    rss, new_rss = max(rss, candidates.least_rss), np.maximum(new_rss, candidates.least_rss)
    adding = np.arange(len(results)) >= len(drops)
    df, df_left = np.abs(new_k - k), candidates.n - np.maximum(new_k, k)
    gain = np.abs(new_rss - rss)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = gain / df / (np.minimum(new_rss, rss) / df_left)
    p = special.chdtrc(df, gain) if generalized else special.fdtrc(df, df_left, statistic)
    useful = ~adding | ((df > 0) & ((df_left > 0) | generalized))
    fields = np.array(drops + adds, int), adding, new_rss, new_k.astype(int), p
    return rss, k, Moves(*(field[useful] for field in fields))


def _by_updating(
    candidates: Candidates, model: int, drops: list[int], adds: list[int]
) -> tuple[float, int, list[tuple[float, int]]]:
    """The model's RSS and number of coefficients, then those after each move, from one QR."""
    basis, triangle = np.linalg.qr(candidates.X[:, candidates.columns(model)])
    full_rank = (
        len(triangle) == triangle.shape[1] and (np.abs(triangle.diagonal()) > UNEXPLAINED).all()
    )
    if not full_rank:
        basis = candidates.basis(model)
    effects = candidates.y @ basis
    residual = candidates.y - basis @ effects
    rss, k = float(residual @ residual), basis.shape[1] + candidates.intercept
    if full_rank and drops:
        costs = _drop_costs(candidates, candidates.members(model), triangle, effects)
        results = [(rss + costs[term], k - len(candidates.groups[term])) for term in drops]
    else:
        results = [candidates.solve(model ^ 1 << term) for term in drops]
    results += [(left, k + gain) for left, gain in _additions(candidates, adds, basis, residual)]
    return rss, k, results


def _drop_costs(
    candidates: Candidates, inside: list[int], triangle: np.ndarray, effects: np.ndarray
) -> dict[int, float]:
    """A term's rows of the triangle's inverse span what that term alone explains."""
    inverse = solve_triangular(triangle, np.eye(len(triangle)), check_finite=False)
    single = (inverse @ effects) ** 2 / np.einsum("ij,ij->i", inverse, inverse)
    costs, at = {}, 0
    for term in inside:
        width = len(candidates.groups[term])
        if width == 1:
            costs[term] = single[at]
        else:
            costs[term] = np.sum((effects @ np.linalg.qr(inverse[at : at + width].T)[0]) ** 2)
        at += width
    return costs


def _additions(
    candidates: Candidates, terms: list[int], basis: np.ndarray, residual: np.ndarray
) -> Iterator[tuple[float, int]]:
    """For each term, the RSS after adding it and the number of coefficients that it brings."""
    if not terms:
        return
    new = candidates.X - basis @ (basis.T @ candidates.X)
    squares = np.einsum("ij,ij->j", new, new)
    usable = squares > UNEXPLAINED**2
    left = residual[:, None] - new * (residual @ new / np.where(usable, squares, np.inf))
    single = np.einsum("ij,ij->j", left, left)
    for term in terms:
        group = candidates.groups[term]
        if len(group) == 1:
            yield single[group[0]], int(usable[group[0]])
        else:
            own = orthonormal_basis(new[:, group])
            yield np.sum((residual - own @ (residual @ own)) ** 2), own.shape[1]
