"""Least squares on arrays, by QR decomposition."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import lapack, qr
from scipy.special import stdtrit

from regkit.errors import InputError
from regkit.formula.encoding import Products
from regkit.models.blocks import ROWS, row_blocks
from regkit.models.criteria import log_likelihood
from regkit.models.solution import Solution
from regkit.models.threads import WIDE, threads_for

# A column is aliased when the earlier ones leave less than this share of its length. R's 1e-7
# would discard real terms, such as the cube of a calendar year.
ALIASED = 1e-11
# What rounding can leave of a sum that should be zero, as a share of the sizes of its parts.
PERFECT = 1e-14
# The same for columns that are centred or scaled first, which loses a few digits.
UNEXPLAINED = 1e-9
# Below this, the cases left in say nothing about some combination of the coefficients.
LEAST_INFORMATION = 1e-10
# Up to this condition number, X R⁻¹ is orthonormal to 12 digits, so Q need not be stored.
WELL_CONDITIONED = 1e4


class LeastSquares(Solution):
    """A solved problem. An aliased column has NaN for its coefficient; ``kept`` lists the rest.

    Give ``kept`` when it is already known which columns are not aliased.
    """

    rss: float
    misfit = "rss"  # The attribute that measures it.

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None = None,
        kept: np.ndarray | None = None,
    ) -> None:
        self.X, self.y, self.weights = X, y, weights
        self.n, width = X.shape
        self.root_weights = None if weights is None else np.sqrt(weights)
        self.kept = np.arange(width) if kept is None else kept
        self._is_tall = self.n > 2 * ROWS and 0 < width < WIDE
        triangle = self._decompose()
        if not np.isfinite(triangle).all():
            raise InputError("The data holds missing, infinite or overflowing values.")
        if kept is None and _first_aliased(triangle) is not None:
            while (column := _first_aliased(triangle)) is not None:
                self.kept = np.delete(self.kept, column)
                triangle = qr(np.delete(triangle, column, axis=1), mode="r")[0]
            triangle = self._decompose()
        self.rank = rank = len(self.kept)
        self.hat_error = 1e-12  # How far rounding can move a leverage.
        if self._is_tall:
            condition = _condition(triangle[:rank, :rank])
            if condition <= WELL_CONDITIONED:
                self.hat_error = max(self.hat_error, PERFECT * condition)
            else:
                self._is_tall = False
                triangle = self._decompose()
        self.df = self.n - rank
        self.r = triangle[:rank, :rank]
        self.effects = triangle[:rank, rank]  # Squared, the sequential sums of squares.
        coef = lapack.dtrtrs(self.r, self.effects)[0] if rank else self.effects
        left = np.abs(triangle[rank, rank]) if self.df else np.float64(0)
        rounding = PERFECT * (np.abs(self.r).max(axis=0, initial=0) @ np.abs(coef))
        if rounding < left < 1000 * rounding:
            # Long sums gather more rounding. Fitting the residuals again removes it.
            again = LeastSquares(X, y - X[:, self.kept] @ coef, weights, self.kept)
            coef, left = coef + again.coef[self.kept], np.sqrt(again.rss)
            self.effects = self.r @ coef
        self.is_perfect = bool(left <= rounding)  # The residuals are no more than rounding error.
        if self.is_perfect and self.df:
            # Each processor leaves other noise, and tests would divide one noise by another.
            left = np.float64(0)
            self.effects = np.where(np.abs(self.effects) > rounding, self.effects, 0)
            coef[np.abs(coef) <= rounding * np.linalg.norm(self.r_inverse, axis=1)] = 0
        self.rss = left**2
        self.sigma = left / np.sqrt(self.df) if self.df else np.float64(np.nan)
        self.coef = np.full(width, np.nan)
        self.coef[self.kept] = coef

    def _weighted(self, rows: slice = slice(None)) -> np.ndarray:
        """These rows of [X y], weighted, and without the aliased columns."""
        X = self.X[rows] if len(self.kept) == self.X.shape[1] else self.X[rows, self.kept]
        both = np.empty((len(X), X.shape[1] + 1), order="F")
        both[:, :-1], both[:, -1] = X, self.y[rows]
        if self.root_weights is not None:
            both *= self.root_weights[rows, None]
        return both

    def _decompose(self) -> np.ndarray:
        """The triangular factor of [X y], which holds all that the coefficients depend on."""
        size = len(self.kept) + 1
        with threads_for(size):
            if self._is_tall:  # The blocks' own triangles have the cross-products of the whole.
                parts = [triangle_of(self._weighted(rows)) for rows in row_blocks(self.n)]
                return triangle_of(np.vstack(parts))
            self._reflections = _householder(self._weighted())
        return np.triu(self._reflections[0][:size])

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.predict(self.X)

    @cached_property
    def residual(self) -> np.ndarray:
        return self.y - self.fitted

    @cached_property
    def weighted_residual(self) -> np.ndarray:
        return self.residual if self.root_weights is None else self.residual * self.root_weights

    @property
    def loglik(self) -> float:
        shift = 0.0 if self.weights is None else np.log(self.weights).sum() / 2
        return float(log_likelihood(self.rss, self.n) + shift)

    @cached_property
    def basis(self) -> np.ndarray:
        """Orthonormal columns that span the weighted X."""
        if not self.rank:
            return np.empty((self.n, 0))
        with threads_for(self.rank):
            if not self._is_tall:
                reflections, scales = (part[..., : self.rank] for part in self._reflections)
                return lapack.dorgqr(reflections, scales, lwork=32 * self.rank)[0]
            basis = np.empty((self.n, self.rank), order="F")
            for rows in row_blocks(self.n):
                basis[rows] = self._basis_at(rows)
        return basis

    def _basis_at(self, rows: slice) -> np.ndarray:
        if self._is_tall:
            return (self.r_inverse.T @ self._weighted(rows)[:, :-1].T).T
        return self.basis[rows]

    def hat_diagonal(self) -> np.ndarray:
        """Each case's leverage. Tall data gives it without a copy of X."""
        hat = np.empty(self.n)
        with threads_for(self.rank):
            for rows in row_blocks(self.n):
                np.einsum("ij,ij->i", basis := self._basis_at(rows), basis, out=hat[rows])
        hat[hat > 1 - self.hat_error] = 1
        return hat

    @cached_property
    def r_inverse(self) -> np.ndarray:
        return lapack.dtrtri(self.r)[0] if self.rank else self.r

    @cached_property
    def unscaled_covariance(self) -> np.ndarray:
        """The inverse of X'WX, with NaN for the aliased columns."""
        inverse = np.full((len(self.coef),) * 2, np.nan)
        inverse[np.ix_(self.kept, self.kept)] = self.r_inverse @ self.r_inverse.T
        return inverse

    @property
    def working(self) -> "LeastSquares":
        return self

    @property
    def _deletion_residual(self) -> np.ndarray:
        return np.full(self.n, np.nan) if self.is_perfect else self.weighted_residual

    @property
    def studentized(self) -> np.ndarray:
        return self._externally_scaled

    @cached_property
    def cooks(self) -> np.ndarray:
        return self.standardized**2 * self.leverage / (self.remainder * max(self.rank, 1))

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The fitted mean at these rows of a model matrix."""
        with threads_for(len(self.coef)):
            return X @ np.where(np.isnan(self.coef), 0, self.coef)

    def gain_over(self, smaller: "LeastSquares") -> float:
        """The fall in the residual sum of squares."""
        squares = (self.residual - smaller.residual) ** 2  # Subtracting the sums loses digits.
        gain = squares.sum() if self.weights is None else self.weights @ squares
        return float(gain) * (self.rank > smaller.rank)

    def coordinates(self, columns: np.ndarray | Products) -> np.ndarray:
        """These columns, weighted and projected on `basis`."""
        if columns is self.X and self.rank == len(self.coef):
            return self.r
        with threads_for(self.rank):
            if not self._is_tall:
                return self.basis.T @ _scaled(columns, self.root_weights, slice(None))
            blocks = row_blocks(self.n)
            cross: Any = sum(self.X[b].T @ _scaled(columns, self.weights, b) for b in blocks)
            return self.r_inverse.T @ cross[self.kept]

    def estimable(self, X: np.ndarray) -> np.ndarray:
        """Which rows can be predicted: those that obey the relations among aliased columns."""
        aliased = np.isnan(self.coef)
        if not aliased.any():
            return np.ones(len(X), dtype=bool)
        columns = self.X[:, aliased]
        relation = self.r_inverse @ self.coordinates(columns)
        own = np.abs(X[:, aliased]) + np.abs(columns).max(axis=0)
        slack = 1e-7 * own + ALIASED * np.abs(X[:, self.kept]) @ np.abs(relation)
        return (np.abs(X[:, aliased] - X[:, self.kept] @ relation) <= slack).all(axis=1)

    def t_quantile(self, level: float = 0.95) -> float:
        """The multiple of a standard error in a two-sided interval."""
        return float(stdtrit(self.df, (1 + level) / 2))

    def coef_intervals(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """Lower and upper confidence limits of the coefficients."""
        margin = self.t_quantile(level) * self.se
        return self.coef - margin, self.coef + margin

    def intervals(
        self, X: np.ndarray, interval: str = "confidence", level: float = 0.95
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Fit, lower and upper limit at these rows, for the mean or for a "prediction"."""
        scores = X[:, self.kept] @ self.r_inverse
        variance = np.einsum("ij,ij->i", scores, scores) + (interval == "prediction")
        fit, margin = self.predict(X), self.t_quantile(level) * self.sigma * np.sqrt(variance)
        return fit, fit - margin, fit + margin


def _scaled(matrix: np.ndarray | Products, by: np.ndarray | None, rows: slice) -> np.ndarray:
    return matrix[rows] if by is None else matrix[rows] * by[rows, None]


def _householder(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Overwrite the matrix with R and, below it, the reflections. Their scales come second."""
    return lapack.dgeqrf(matrix, lwork=32 * matrix.shape[1], overwrite_a=True)[:2]


def triangle_of(matrix: np.ndarray) -> np.ndarray:
    """A triangle with the same cross-products as the matrix, which is overwritten."""
    return np.triu(_householder(matrix)[0][: matrix.shape[1]])


def _condition(triangle: np.ndarray) -> float:
    """The condition number, whatever the units of the columns."""
    sizes = np.abs(triangle).max(axis=0, initial=0)
    return float(np.linalg.cond(triangle / sizes)) if len(sizes) and sizes.all() else np.inf


def _first_aliased(triangle: np.ndarray) -> int | None:
    rows, width = triangle.shape[0], triangle.shape[1] - 1
    size = min(rows, width)
    lengths = np.abs(triangle[:, :size]).max(axis=0, initial=0)
    small = np.abs(triangle.diagonal()[:size]) <= ALIASED * lengths
    if small.any():
        size = int(small.argmax())
    if size > 2:
        # A small difference of large columns, such as end - start, inherits their rounding.
        inverse = lapack.dtrtri(triangle[:size, :size] / lengths[:size])[0]
        if (lost := np.abs(inverse).sum(axis=0) * PERFECT >= 1).any():
            return int(lost.argmax())
    return size if size < width else None


def least_squares(X: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> LeastSquares:
    """Regress ``y`` on the columns of ``X``, which includes any intercept. Weights are positive."""
    return LeastSquares(
        np.asarray(X, dtype=float),
        np.asarray(y, dtype=float),
        None if weights is None else np.asarray(weights, dtype=float),
    )


def root_weights(weights: np.ndarray | None, n: int) -> np.ndarray:
    return np.ones(n) if weights is None else np.sqrt(weights)


def orthonormal_basis(columns: np.ndarray, least: float = UNEXPLAINED) -> np.ndarray:
    """A basis for columns of length at most 1, leaving out what is aliased."""
    if not columns.size:
        return columns
    q, r, _ = qr(columns, mode="economic", pivoting=True, check_finite=False)
    return q[:, np.abs(r.diagonal()) > least]


def spans(large: np.ndarray, small: np.ndarray) -> bool:
    """Whether each column of `small` is a combination of those of `large`."""
    if not (small.size and large.size):
        return not small.size
    zero = np.zeros(len(large))
    outer, inner = least_squares(large, zero), least_squares(small, zero)
    # Rounding grows with collinearity, as between a calendar year and its powers.
    condition = sum(_condition(one.r) for one in (outer, inner) if one.rank)
    left = inner.basis - outer.basis @ (outer.basis.T @ inner.basis)
    return bool(np.linalg.norm(left) <= min(1e-10 + 1e-13 * condition, 1e-3))
