"""Correlation of the errors within a group.

Each structure maps unconstrained parameters to the correlation matrix R, and multiplies columns of
data (one to a row of `W`) by the inverse of R's lower Cholesky factor without ever forming R.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from regkit.errors import InputError
from regkit.models.mixed.grouping import Grouping

MOST_OCCASIONS = 15
NEARLY_ONE = 1 - 1e-10


class Independent:
    size = 0

    def __init__(self, grouping: Grouping) -> None:
        self.grouping = grouping

    def starts(self, residual: np.ndarray) -> list[np.ndarray]:
        """Parameter values worth trying first."""
        return [np.zeros(0)]

    def rho(self, theta: np.ndarray) -> float | None:
        return None

    def whiten(self, theta: np.ndarray, W: np.ndarray) -> tuple[np.ndarray, float]:
        """The whitened data and log det R."""
        return W, 0.0


class Autoregressive(Independent):
    """Errors k steps apart have correlation rho^k.

    The step is the smallest gap in time if all gaps are multiples of it. If not, time is
    continuous: rho is positive, and is the correlation one unit of time apart.
    """

    size = 1

    def __init__(self, grouping: Grouping) -> None:
        super().__init__(grouping)
        self.follows = grouping.position > 0
        gaps = np.diff(grouping.times)[self.follows[1:]]
        steps = gaps / gaps.min()
        self.regular = bool(np.abs(steps - steps.round()).max() < 1e-5 and steps.max() < 1e4)
        self.step = float(gaps.min()) if self.regular else 1.0
        self.typical = 1.0 if self.regular else float(np.median(gaps))
        self.lags, kinds = np.unique(
            steps.round() if self.regular else gaps / self.typical, return_inverse=True
        )
        self.kind = np.full(len(self.follows), len(self.lags))  # the last kind: a group's first row
        self.kind[self.follows] = kinds
        self.counts = np.bincount(self.kind)

    def starts(self, residual: np.ndarray) -> list[np.ndarray]:
        return [np.array([theta]) for theta in (-1.5, -0.5, 0.2, 0.7, 1.3, 2.2, 3.5)]

    def _base(self, theta: np.ndarray) -> float:
        return float(NEARLY_ONE * (np.tanh(theta[0]) if self.regular else expit(2 * theta[0])))

    def rho(self, theta: np.ndarray) -> float:
        return self._base(theta) ** (1 / self.typical)

    def wanders(self, theta: np.ndarray) -> bool:
        """Whether the errors are, in effect, a random walk over the whole of the data."""
        return bool(1 - self._base(theta) < 1e-3 / np.append(self.lags, 0)[self.kind].sum())

    def whiten(self, theta: np.ndarray, W: np.ndarray) -> tuple[np.ndarray, float]:
        carried = np.append(self._base(theta) ** self.lags, 0)
        fresh = np.maximum(1 - carried**2, 1e-16)
        scale = 1 / np.sqrt(fresh)
        white = W * scale[self.kind]
        white[:, 1:] -= W[:, :-1] * (carried * scale)[self.kind[1:]]
        return white, float(self.counts @ np.log(fresh))


class Compound(Independent):
    """Any two errors in a group have correlation rho."""

    size = 1

    def starts(self, residual: np.ndarray) -> list[np.ndarray]:
        return [np.array([theta]) for theta in (-3.0, -1.0, 1.0, 3.0)]

    def rho(self, theta: np.ndarray) -> float:
        lowest = -1 / (self.grouping.sizes.max() - 1)
        return float(NEARLY_ONE * (lowest + (1 - lowest) * expit(theta[0])))

    def whiten(self, theta: np.ndarray, W: np.ndarray) -> tuple[np.ndarray, float]:
        rho, earlier = self.rho(theta), self.grouping.position
        carried = rho / (1 + (earlier - 1) * rho)
        fresh = 1 - earlier * rho * carried
        white = (W - carried * self.grouping.earlier_sums(W)) / np.sqrt(fresh)
        return white, float(np.log(fresh).sum())


class Unstructured(Independent):
    """Each pair of occasions has its own correlation."""

    def __init__(self, grouping: Grouping) -> None:
        super().__init__(grouping)
        self.occasions, self.occasion = np.unique(grouping.times, return_inverse=True)
        count = len(self.occasions)
        if count > MOST_OCCASIONS:
            raise InputError(
                f"An unstructured correlation takes at most {MOST_OCCASIONS} occasions; these data "
                f'have {count}. Use correlation="ar1", or random effects.'
            )
        self.lower = np.tril_indices(count, -1)
        self.size = len(self.lower[0])
        # Groups seen on the same occasions share a factorisation.
        seen = grouping.sums(1 << self.occasion)
        self.patterns = []
        for pattern in np.unique(seen):
            occasions = np.flatnonzero(pattern >> np.arange(count) & 1)
            rows = grouping.starts[seen == pattern, None] + np.arange(len(occasions))
            self.patterns.append((np.ix_(occasions, occasions), rows))

    def starts(self, residual: np.ndarray) -> list[np.ndarray]:
        # A row for each group and a column for each occasion; 0 where it was missed.
        table = np.zeros((len(self.grouping.sizes), len(self.occasions)))
        table[self.grouping.codes, self.occasion] = residual
        products = table.T @ table
        factor = np.linalg.cholesky(products + 1e-3 * products.max() * np.eye(len(products)))
        later = np.cumsum(factor[:, ::-1] ** 2, axis=1)[:, ::-1] - factor**2
        return [np.zeros(self.size), np.arcsinh(factor[self.lower] / np.sqrt(later[self.lower]))]

    def matrix(self, theta: np.ndarray) -> np.ndarray:
        """The parameters are Fisher's z of partial correlations, which are all on one scale."""
        count = len(self.occasions)
        z = np.zeros((*theta.shape[:-1], count, count), theta.dtype)
        z[..., *self.lower] = theta
        factor = (np.sinh(z) + np.eye(count)) / np.cumprod(np.cosh(z), axis=-1)
        return factor @ factor.mT

    def whiten(self, theta: np.ndarray, W: np.ndarray) -> tuple[np.ndarray, float]:
        matrix, white, logdet = self.matrix(theta), np.empty_like(W), 0.0
        for block, rows in self.patterns:
            factor = np.linalg.cholesky(matrix[block])
            inverse = lapack.dtrtri(factor, lower=True)[0]
            if rows.size == W.shape[1]:
                white = (W.reshape(-1, len(factor)) @ inverse.T).reshape(W.shape)
            else:
                white[:, rows] = W.take(rows, axis=1) @ inverse.T
            logdet += 2 * len(rows) * np.log(factor.diagonal()).sum()
        return white, logdet

    def slopes(self, theta: np.ndarray, U: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of log det R plus the sum of u' R^-1 u over the rows of U, and R^-1 U."""
        matrix, solved = self.matrix(theta), np.empty_like(U)
        by_entry = np.zeros_like(matrix)
        for block, rows in self.patterns:
            inverse = np.linalg.inv(matrix[block])
            solved[:, rows] = part = U.take(rows, axis=1) @ inverse
            part = part.reshape(-1, len(inverse))
            by_entry[block] += len(rows) * inverse - part.T @ part
        # A complex step differentiates the small matrix exactly.
        changes = self.matrix(theta + 1e-20j * np.eye(self.size)).imag * 1e20
        return np.tensordot(changes, by_entry, 2), solved


STRUCTURES = {
    None: Independent,
    "ar1": Autoregressive,
    "compound": Compound,
    "unstructured": Unstructured,
}
