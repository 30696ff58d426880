"""Cleveland's loess, as R computes it: local fits at a few vertices, blended between them."""

from functools import cached_property, partial
from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline

from regkit.common.arguments import check_count, check_positive
from regkit.errors import InputError
from regkit.smoothing.kd_tree import KdTree, cut_points
from regkit.smoothing.local_fit import (
    LocalFit,
    checked_pairs,
    distance_to_nearest,
    local_coefficients,
    local_sums,
    polynomial_rows,
    tricube,
)
from regkit.smoothing.loess_band import LoessBand

CELL = 0.2  # R's default: a cell holds at most this share of a window
ROBUST_FITS = 4
_ADVICE = "Raise the span, lower the degree, or leave out predictors with few different values."


class Loess:
    """What a curve and a surface share: the estimate of the errors' scatter."""

    y: np.ndarray
    fitted: Any
    robust: bool
    _prior: np.ndarray
    _band: Any  # A LoessBand, made when it is first needed.

    @property
    def df(self) -> float:
        return self._band.trace

    @cached_property
    def scatter(self) -> tuple[float, float]:
        """The errors' standard deviation, and its degrees of freedom."""
        residual = self.y - self.fitted
        if self.robust:  # The errors with which a plain fit would vary as much as this one.
            share = _bisquare(residual)
            residual = residual * share / np.mean(5 * share - 4 * np.sqrt(share))
        if self._band.divisor < 1e-6:
            return np.nan, 0
        return np.sqrt(self._prior @ residual**2 / self._band.divisor), self._band.df


class LoessCurve(Loess):
    """Loess on one predictor. Call it at any x; outside the data's range it gives NaN, as R does.

    `fitted` is in the order given, and `local(x0)` is the window and polynomial at x0.
    `widened` tells whether ties in x made some window take more cases than the span allows.
    """

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        span: float = 0.75,
        degree: int = 2,
        *,
        weights: ArrayLike | None = None,
        robust: bool = False,
    ) -> None:
        self.x, self.y = checked_pairs(x, y)
        self.span, self.degree, self.robust, self.widened = span, degree, robust, False
        n = len(self.x)
        self._neighbors = _window_size(n, span, degree)
        if self._neighbors <= degree + 1:
            raise InputError(
                f"With span={span:g} a window holds {self._neighbors} of the {n} cases, too few "
                f"for degree {degree}. Raise the span or lower the degree."
            )
        order = np.argsort(self.x)
        self._x, self._y = self.x[order], self.y[order]
        self._prior = np.ones(n) if weights is None else np.asarray(weights, float)
        prior = self._prior[order]
        self._vertices = cut_points(self._x, int(n * (span * CELL)))
        self._weights = prior
        self._coef = self._fit_at(self._vertices, degree)
        for _ in range(ROBUST_FITS - 1 if robust else 0):
            self._weights = prior * _bisquare(self._y - self(self._x))
            self._coef = self._fit_at(self._vertices, degree)

    @cached_property
    def fitted(self) -> np.ndarray:
        return self(self.x)

    def __call__(self, at: ArrayLike) -> np.ndarray:
        # Cubic Hermite blending, written out: scipy's class takes longer to build than the fit.
        at = np.asarray(at, float)
        vertices, value = self._vertices, self._coef[:, 0]
        slope = self._coef[:, 1] if self.degree else np.zeros_like(value)
        width = np.diff(vertices)
        chord = np.diff(value) / width
        cubic = (slope[:-1] + slope[1:] - 2 * chord) / width**2
        square = (chord - slope[:-1]) / width - cubic * width
        cell = np.searchsorted(vertices[1:-1], at)
        u = at - vertices[cell]
        curve = value[cell] + u * (slope[cell] + u * (square[cell] + u * cubic[cell]))
        return np.where((at >= self._x[0]) & (at <= self._x[-1]), curve, np.nan)

    def variance(self, at: np.ndarray) -> np.ndarray:
        """Of the curve, in units of the error variance."""
        return self._band.variance(at[None])

    @cached_property
    def _band(self) -> LoessBand:
        at, unit = self._vertices, np.eye(2 * len(self._vertices))
        blend = partial(_at_first_row, CubicHermiteSpline(at, unit[::2], unit[1::2]))
        return LoessBand(self.x[None], self._prior, at[None], self._radius(at), self.degree, blend)

    def local(self, center: float) -> LocalFit:
        at = np.array([center], float)
        radius = float(self._radius(at)[0])
        return LocalFit(center, radius, tricube((self.x - center) / radius), self.direct(at)[0])

    def direct(self, at: np.ndarray) -> np.ndarray:
        """The local polynomial's coefficients at each of the sorted points, with no blending.

        A window with too few different x for the degree gets the highest degree that they fix.
        """
        values, reach = self._x[np.diff(self._x, prepend=-np.inf) > 0], 0.999 * self._radius(at)
        different = np.searchsorted(values, at + reach) - np.searchsorted(values, at - reach)
        degrees, coef = (different - 1).clip(0, self.degree), np.zeros((len(at), self.degree + 1))
        for degree in np.unique(degrees):
            coef[degrees == degree, : degree + 1] = self._fit_at(at[degrees == degree], degree)
        return coef

    def _radius(self, at: np.ndarray) -> np.ndarray:
        x, count = self._x, self._neighbors
        # The nearest cases form a run of the sorted x: the run whose middle is closest.
        low, high = x[: len(x) - count + 1], x[count - 1 :]
        after = np.searchsorted((low + high) / 2, at)
        run = np.clip([after - 1, after], 0, len(low) - 1)
        radius = np.maximum(at - low[run], high[run] - at).min(axis=0)
        radius *= np.sqrt(max(1, self.span))
        # Ties can put a whole window on its own edge, where the weight is 0. R then fits 0.
        for point in np.flatnonzero(radius <= distance_to_nearest(x, at)):
            distances = np.unique(np.abs(np.unique(x) - at[point]))
            radius[point] = np.append(distances, 2 * distances[-1])[: self.degree + 2][-1]
            self.widened = True
        return radius

    def _fit_at(self, at: np.ndarray, degree: int) -> np.ndarray:
        radius = self._radius(at)
        sums = local_sums(self._x, self._y, self._weights, at, radius, radius, tricube, degree)
        coef = local_coefficients(*sums, radius)
        if np.isnan(coef).any():
            raise InputError(
                f"With span={self.span:g} some windows give no case any weight. Raise the span."
            )
        return coef


def _at_first_row(spline: CubicHermiteSpline, points: np.ndarray) -> np.ndarray:
    return spline(points[0])


def _window_size(n: int, span: float, degree: int) -> int:
    check_positive("span", span)
    check_count("degree", degree, 0, 2)
    return min(n, int(n * span + 1e-5))


def _bisquare(residual: np.ndarray) -> np.ndarray:
    scale = 6 * np.median(np.abs(residual))
    if scale < np.finfo(float).tiny:
        return np.ones_like(residual)
    u = np.abs(residual) / scale
    return np.select([u > 0.999, u > 0.001], [0, (1 - u * u) ** 2], 1)


class LoessSurface(Loess):
    """Loess on two to four predictors. Call it with a row per point."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        span: float = 0.75,
        degree: int = 2,
        *,
        weights: np.ndarray | None = None,
        robust: bool = False,
    ) -> None:
        n, p = X.shape
        count = _window_size(n, span, degree)
        if p > 4:
            raise InputError(f"loess takes at most 4 predictors, as in R; got {p}.")
        points, trim = np.ascontiguousarray(X.T), int(np.ceil(0.1 * n))
        ordered = np.sort(points)
        middle = ordered[:, trim:-trim]
        if count <= comb(p + degree, p) or n < 4 or not np.ptp(middle, axis=1).all():
            raise InputError(
                f"With span={span:g} the windows hold too few different cases. {_ADVICE}"
            )
        self._low, self._high = ordered[:, [0, -1]].T
        self._scale = middle.std(axis=1, ddof=1)
        points = points / self._scale[:, None]
        self._tree = tree = KdTree(points, int(n * (span * CELL)))
        share = prior = np.ones(n) if weights is None else np.asarray(weights, float)
        self._points, self._prior, self.y = points, prior, y
        self.span, self.degree, self.robust = span, degree, robust
        for _ in range(ROBUST_FITS if robust else 1):
            local = [_local_fit(points, y, share, at, span, degree) for at in tree.vertices.T]
            self._fits = np.column_stack(local)  # the value and the slopes at each vertex
            self.fitted = tree.blend(self._fits, points)
            if robust:
                share = prior * _bisquare(y - self.fitted)

    def __call__(self, at: ArrayLike) -> np.ndarray:
        at = np.asarray(at, float)
        inside = ((at >= self._low) & (at <= self._high)).all(axis=1)
        values = np.full(len(at), np.nan)
        values[inside] = self._tree.blend(self._fits, (at[inside] / self._scale).T)
        return values

    def variance(self, at: np.ndarray) -> np.ndarray:
        """Of the surface, in units of the error variance."""
        return self._band.variance((at / self._scale).T)

    @cached_property
    def _band(self) -> LoessBand:
        points, vertices = self._points, self._tree.vertices
        reach = [_reach(np.sum((points.T - at) ** 2, axis=1), self.span) for at in vertices.T]
        return LoessBand(
            points, self._prior, vertices, np.sqrt(reach), self.degree, self._tree.rows
        )


def _reach(squares: np.ndarray, span: float) -> float:
    """The squared radius of a window, given the cases' squared distances from its centre."""
    last = _window_size(len(squares), span, 0) - 1
    return np.partition(squares, last)[last] * max(1, span)


def _local_fit(
    points: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    center: np.ndarray,
    span: float,
    degree: int,
) -> np.ndarray:
    """The value and the slopes at `center` of the polynomial fitted around it."""
    p, offsets = len(center), points - center[:, None]
    squares = np.einsum("ij,ij->j", offsets, offsets)
    reach = _reach(squares, span)
    near = np.flatnonzero(squares < reach)
    root = np.sqrt(tricube(np.sqrt(squares.take(near) / reach)) * weights.take(near))
    rows = polynomial_rows(offsets.take(near, axis=1), degree, root)
    coef = _least_squares(rows, rows[0] * y.take(near))
    if coef is None:
        raise InputError(f"With span={span:g} some local fits are singular. {_ADVICE}")
    return coef[: p + 1] if degree else np.append(coef, np.zeros(p))


def _least_squares(rows: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """Regress y on the rows, or give None if they are collinear."""
    gram = rows @ rows.T
    length = np.sqrt(gram.diagonal())
    if not length.all():
        return None
    values, vectors = np.linalg.eigh(gram / length / length[:, None])
    # The normal equations are several times quicker, but lose twice as many digits.
    if values[0] > 1e-6:
        return vectors @ (rows @ y / length @ vectors / values) / length
    coef, _, rank, _ = np.linalg.lstsq(rows.T / length, y, rcond=1e-11)
    return coef / length if rank == len(rows) else None
