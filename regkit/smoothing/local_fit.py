"""Weighted polynomials fitted around a point: the step shared by loess and kernel regression."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike

from regkit.errors import InputError

Kernel = Callable[[np.ndarray], np.ndarray]
BLOCK = 30_000  # weights held at once: small enough to stay in the processor's cache


def tricube(u: np.ndarray) -> np.ndarray:
    inside = np.maximum(1 - np.abs(u * u * u), 0)
    return inside * inside * inside


def gaussian(u: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * u * u)


@dataclass(frozen=True)
class LocalFit:
    """The polynomial fitted around `center`; call it to evaluate that polynomial."""

    center: float
    radius: float  # half the window for loess, the bandwidth for a Gaussian kernel
    weights: np.ndarray  # the kernel's weight for each case, in the order given; at most 1
    coef: np.ndarray  # of 1, (x - center), (x - center)^2, ...

    @property
    def value(self) -> float:
        return float(self.coef[0])

    def __call__(self, x: ArrayLike) -> np.ndarray:
        return np.polynomial.polynomial.polyval(np.asarray(x, float) - self.center, self.coef)


def checked_pairs(x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.asarray(x, float), np.asarray(y, float)
    if x.ndim != 1 or x.shape != y.shape:
        raise InputError(f"x and y must be equally long columns; got {x.shape} and {y.shape}.")
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise InputError("x and y must be finite. Drop the missing or infinite values first.")
    if len(x) < 3 or x.min() == x.max():
        raise InputError("A smoother needs at least 3 cases and 2 different values of x.")
    return x, y


def distance_to_nearest(x: np.ndarray, at: np.ndarray) -> np.ndarray:
    """From each point to the closest of the sorted x."""
    after = np.clip(np.searchsorted(x, at), 1, len(x) - 1)
    return np.minimum(np.abs(x[after] - at), np.abs(at - x[after - 1]))


def moment_matrices(moments: np.ndarray) -> np.ndarray:
    """Turn rows of weighted sums of 1, u, u^2, ... into the matrices of the normal equations."""
    powers = np.arange(moments.shape[1] // 2 + 1)
    return moments[:, powers[:, None] + powers]


def polynomial_rows(offsets: np.ndarray, degree: int, factor: np.ndarray) -> np.ndarray:
    """A row for 1, for each row of `offsets` and for each of their products, times `factor`."""
    axes = range(len(offsets))
    terms = [t for d in range(degree + 1) for t in combinations_with_replacement(axes, d)]
    rows = np.empty((len(terms), len(factor)))
    rows[0] = factor
    for row, term in zip(rows[1:], terms[1:], strict=True):
        np.multiply(rows[terms.index(term[:-1])], offsets[term[-1]], out=row)
    return rows


def inverses(grams: np.ndarray) -> np.ndarray:
    """As in R, a window with too few x values gets the shortest solution in unit-length columns."""
    length = np.sqrt(np.einsum("ijj->ij", grams))
    length[length == 0] = 1
    scale = length[:, :, None] * length[:, None, :]
    return np.linalg.pinv(grams / scale, 1e-14, hermitian=True) / scale


def local_sums(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    at: np.ndarray,
    radius: np.ndarray,
    reach: np.ndarray,
    kernel: Kernel,
    degree: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The normal equations at each point of `at`, from the cases within `reach` of it.

    Both `x` and `at` are sorted.
    """
    first, last = np.searchsorted(x, at - reach), np.searchsorted(x, at + reach, "right")
    moments, products = np.zeros((len(at), 2 * degree + 1)), np.zeros((len(at), degree + 1))
    step = int(np.clip(BLOCK // max((last - first).max(), 1), 1, 128))
    for start in range(0, len(at), step):
        points = slice(start, start + step)
        end = last[points].max()
        for begin in range(first[points].min(), end, BLOCK):
            cases = slice(begin, min(begin + BLOCK, end))
            u = (x[cases] - at[points, None]) / radius[points, None]
            term = kernel(u) * weights[cases]
            for power in range(2 * degree + 1):
                moments[points, power] += term.sum(axis=1)
                if power <= degree:
                    products[points, power] += term @ y[cases]
                term *= u
    return moment_matrices(moments), products


def local_coefficients(grams: np.ndarray, products: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Solve those equations, for a row of coefficients at each point."""
    coef = (inverses(grams) @ products[..., None])[..., 0]
    coef[grams[:, 0, 0] == 0] = np.nan
    return coef / radius[:, None] ** np.arange(coef.shape[1])
