"""The subset of each size with the least RSS, found exactly.

Small problems are enumerated. Larger ones use branch and bound: a node is a model in which some
columns are still open, and its two children keep and drop the open column that matters most.
Dropping k more columns costs at least as much as the k-th cheapest single drop, and at least a
known share of the k cheapest together, which rules out most of the tree. Nodes at one depth have
the same shape, so numpy works on thousands at a time.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from regkit.common.progress_line import progress
from regkit.errors import InputError
from regkit.models.least_squares import UNEXPLAINED
from regkit.selection.candidates import TIE, Candidates

MOST_TERMS = 64  # a set of terms is one 64-bit integer
MOST_ENUMERATED_NUMBERS = 2**24
MOST_NODES = 2e8  # about ten minutes
# Branch and bound updates an inverse, which squares the condition number.
WORST_CONDITION = 1e5
BATCH_NUMBERS = 2**19
BEAM_WIDTHS = (8, 100)
QUICK_NODES = 1e6
SAMPLE_NODES = 500
ADVICE = "Use fewer terms, keep some in with force=[...], or use rk.stepwise or rk.lasso."


def every_subset(candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
    """The RSS and number of coefficients of every subset, at the index whose bits are its terms."""
    order = np.concatenate(candidates.groups)
    left = np.vstack([candidates.X[:, order].T, candidates.y])[None]  # subset, column, row
    rank = np.array([int(candidates.intercept)])
    for group in candidates.groups:
        entered, gained = left, rank
        for _ in group:
            column, entered = entered[:, :1], entered[:, 1:]
            square = np.einsum("sir,sir->s", column, column)
            usable = square > UNEXPLAINED**2
            slopes = entered @ column.mT / np.where(usable, square, np.inf)[:, None, None]
            entered, gained = entered - slopes * column, gained + usable
        left = np.concatenate([left[:, len(group) :], entered])
        rank = np.concatenate([rank, gained])
    return np.einsum("sir,sir->s", left, left), rank


def can_enumerate(candidates: Candidates) -> bool:
    groups, rows = candidates.groups, len(candidates.y)
    waiting = 1 + np.cumsum([0, *map(len, groups[::-1])])[::-1]
    return all(2**t * int(m) * rows <= MOST_ENUMERATED_NUMBERS for t, m in enumerate(waiting))


def can_bound(candidates: Candidates) -> bool:
    rows, columns = candidates.X.shape
    values = np.linalg.svd(candidates.X, compute_uv=False)
    return rows > columns and values[0] < WORST_CONDITION * values[-1]


def best_by_enumeration(
    candidates: Candidates, sizes: np.ndarray | None, forced: int, largest: int
) -> dict[int, int]:
    """The best set of terms of each size up to `largest`.

    Term t counts as `sizes[t]`. With None, the size is the number of unaliased columns.
    """
    rss, k = every_subset(candidates)
    models = np.arange(len(rss))
    size = k - candidates.intercept
    if sizes is not None:
        size = sum((models >> term & 1) * own for term, own in enumerate(sizes))
    models = models[candidates.allows(models) & (models & forced == forced) & (size <= largest)]
    least = np.full(size.max() + 1, np.inf)
    np.minimum.at(least, size[models], rss[models])
    # Of models that tie but for rounding, the one with the earliest terms is taken.
    models = models[rss[models] <= least[size[models]] * (1 + TIE) + candidates.least_rss]
    found, first = np.unique(size[models], return_index=True)
    return dict(zip(found.tolist(), models[first].tolist(), strict=True))


def best_by_bounding(
    candidates: Candidates, sizes: np.ndarray, forced: int, largest: int
) -> dict[int, int]:
    """As `best_by_enumeration`, for many well-conditioned columns."""
    search = _Search(candidates, sizes, forced, largest)
    for width in BEAM_WIDTHS:  # good models found early make the bounds tight
        search.descend(search.root(), thin=partial(_most_promising, width=width))
        nodes = search.estimate_nodes()
        if not QUICK_NODES < nodes < 10 * MOST_NODES:
            break
    if nodes > MOST_NODES:
        raise InputError(
            f"An exact search among these {len(sizes)} terms would examine about {nodes:.0e} "
            f"models, and the limit is {MOST_NODES:.0e}. {ADVICE}"
        )
    with progress("Searching subsets", nodes) as advance:
        search.descend(search.root(), advance=advance)
    return {int(size): int(search.models[size]) for size in np.flatnonzero(np.isfinite(search.rss))}


class _Nodes(NamedTuple):
    """Models with the same number of open columns; the first axis runs over the models."""

    inverse: np.ndarray  # the open columns' block of the inverse of X'X
    coef: np.ndarray
    column: np.ndarray  # which columns are open
    rss: np.ndarray
    size: np.ndarray
    kept: np.ndarray  # the terms that must stay
    dropped: np.ndarray  # the terms that have gone, or must go

    def take(self, which: np.ndarray | slice) -> "_Nodes":
        return _Nodes(*(field[which] for field in self))


def _most_promising(nodes: _Nodes, width: int) -> _Nodes:
    order = np.lexsort((nodes.rss, nodes.size))
    size = nodes.size[order]
    return nodes.take(order[np.arange(len(size)) - np.searchsorted(size, size) < width])


class _Search:
    def __init__(self, candidates: Candidates, sizes: np.ndarray, forced: int, largest: int):
        self.candidates, self.forced = candidates, forced
        self.everything = np.uint64(candidates.everything)
        self.rss = np.where(np.arange(sizes.sum() + 1) <= largest, np.inf, -np.inf)
        self.rss[: sizes[candidates.members(forced)].sum()] = -np.inf
        self.models = np.zeros(len(self.rss), np.uint64)
        # For each column: its term, what staying or going entails, and what it adds to the size.
        self.bit, self.stays_with, self.goes_with = np.zeros((3, candidates.X.shape[1]), np.uint64)
        self.counts = np.zeros(len(self.bit), int)
        for term, group in enumerate(candidates.groups):
            self.bit[group] = 1 << term
            self.stays_with[group] = 1 << term | candidates.needs[term]
            self.goes_with[group] = candidates.with_dependants(term)
            self.counts[group[: sizes[term]]] = 1
        self.linked = bool(forced or any(candidates.needs) or len(self.bit) > len(sizes))

    def root(self) -> _Nodes:
        X, y = self.candidates.X, self.candidates.y
        inverse = solve_triangular(X[:-1], np.eye(X.shape[1]))
        # Rescale so that no eigenvalue of the inverse exceeds 1, here or in any node below.
        # Dropping several columns then costs at least the sum of their squared coefficients.
        inverse /= np.linalg.norm(inverse, axis=1)[:, None]
        inverse /= np.linalg.norm(inverse, 2)
        root = _Nodes(
            (inverse @ inverse.T)[None],
            (inverse @ y[:-1])[None],
            np.arange(X.shape[1], dtype=np.int16)[None],
            y[-1:] ** 2,
            np.array([self.counts.sum()]),
            np.array([self.forced], np.uint64),
            np.zeros(1, np.uint64),
        )
        self.record(root.rss, root.size, root.dropped)
        return root

    def estimate_nodes(self) -> float:
        """Follow a random sample of each level, and scale up (Knuth's estimate of a tree)."""
        rng, scale, total = np.random.default_rng(0), 1.0, 1.0

        def sample(nodes: _Nodes) -> _Nodes:
            nonlocal scale, total
            count = len(nodes.rss)
            total += scale * count
            if count <= SAMPLE_NODES:
                return nodes
            scale *= count / SAMPLE_NODES
            return nodes.take(rng.choice(count, SAMPLE_NODES, replace=False))

        self.descend(self.root(), thin=sample)
        return total

    def descend(
        self,
        root: _Nodes,
        thin: Callable[[_Nodes], _Nodes] | None = None,
        advance: Callable[[float], None] | None = None,
    ) -> None:
        stack, examined = [root], 0
        while stack:
            nodes = stack.pop()
            count, open_columns = nodes.coef.shape
            if not count or not open_columns:
                continue
            batch = max(BATCH_NUMBERS // open_columns**2, 1)
            if thin:
                nodes = thin(nodes)
            elif count > batch:
                stack += [nodes.take(slice(batch, None)), nodes.take(slice(batch))]
                continue
            examined += count
            if examined > 2 * MOST_NODES:
                raise InputError(f"The search proved far larger than was estimated. {ADVICE}")
            if advance:
                advance(count)
            stack.append(self.children(nodes))

    def children(self, nodes: _Nodes) -> _Nodes:
        """Settle one column of each node both ways, and return the children that may still win."""
        inverse, coef, column, rss, size, kept, dropped = nodes
        each = np.arange(len(rss))
        variance = np.einsum("nii->ni", inverse)
        urgency = coef**2 / variance
        if self.linked:
            urgency[self.bit[column] & (kept | dropped)[:, None] != 0] = np.inf
        chosen = urgency.argmax(axis=1)
        settled, estimate = column[each, chosen], coef[each, chosen]
        spread, covariance = variance[each, chosen], inverse[each, chosen]

        # The last open column takes the chosen one's place.
        inverse[each, chosen] = inverse[:, -1]
        inverse[each, :, chosen] = inverse[:, :, -1]
        for vector in (coef, column, covariance):
            vector[each, chosen] = vector[:, -1]
        inverse, variance = inverse[:, :-1, :-1], variance[:, :-1]
        coef, column, covariance = coef[:, :-1], column[:, :-1], covariance[:, :-1]

        slope = covariance / spread[:, None]
        keep = _Nodes(inverse, coef, column, rss, size, kept | self.stays_with[settled], dropped)
        drop = _Nodes(
            inverse,
            coef - slope * estimate[:, None],
            column,
            rss + estimate**2 / spread,
            size - self.counts[settled],
            kept,
            dropped | self.goes_with[settled],
        )
        may_drop = drop.dropped & kept == 0
        whole = may_drop & ~self.unfinished(drop)
        self.record(drop.rss[whole], drop.size[whole], drop.dropped[whole])
        stay = np.flatnonzero((keep.kept & dropped == 0) & self.may_win(keep, variance))
        go = np.flatnonzero(may_drop & self.may_win(drop, variance - slope * covariance))
        inverses = inverse[np.concatenate([stay, go])]
        inverses[len(stay) :] -= np.einsum("ni,nj->nij", slope[go], covariance[go])
        others = (np.concatenate([a[stay], b[go]]) for a, b in zip(keep[1:], drop[1:], strict=True))
        return _Nodes(inverses, *others)

    def unfinished(self, nodes: _Nodes) -> np.ndarray:
        """Which nodes still hold a column of a term that must go."""
        if not self.linked:
            return np.zeros(len(nodes.rss), bool)
        return (self.bit[nodes.column] & nodes.dropped[:, None]).any(axis=1)

    def may_win(self, nodes: _Nodes, variance: np.ndarray) -> np.ndarray:
        squares = nodes.coef**2
        if self.linked:
            stays = self.bit[nodes.column] & nodes.kept[:, None] != 0
            squares[stays | (self.counts[nodes.column] == 0)] = np.inf
        cost = squares / variance
        cost.sort(axis=1)
        squares.sort(axis=1)
        np.maximum(cost, squares.cumsum(axis=1), out=cost)
        cost += nodes.rss[:, None]
        smaller = np.arange(len(self.rss))[:, None] - np.arange(1, cost.shape[1] + 1)
        to_beat = self.rss[np.maximum(smaller, 0)][nodes.size]
        return (cost < to_beat).any(axis=1) | (
            self.unfinished(nodes) & (nodes.rss < self.rss[nodes.size])
        )

    def record(self, rss: np.ndarray, size: np.ndarray, dropped: np.ndarray) -> None:
        better = np.flatnonzero(rss < self.rss[size])
        if len(better):
            better = better[np.argsort(rss[better])]
            better = better[np.unique(size[better], return_index=True)[1]]
            self.rss[size[better]] = rss[better]
            self.models[size[better]] = self.everything & ~dropped[better]
