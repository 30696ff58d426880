"""Profile likelihood limits of a generalized linear fit's coefficients, many at a time.

Refitting the model for each limit would cost a decomposition a step. Here each limit is a column
of a matrix, and a step needs only products with X. Coefficients are held as their distance from
the estimates, in coordinates where the information at the estimates is the identity.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from regkit.errors import InputError
from regkit.models.irls import GlmSolution

MOST_STEPS = 200
BATCH = 200_000  # Rows times limits at a time, so that the arrays stay in the processor's cache.


def profile_limits(solution: GlmSolution, level: float) -> np.ndarray:
    """The lower and upper limits of the coefficients, where the deviance has risen by z².

    As in R, an estimated dispersion multiplies z², and theta is held at its estimate.
    """
    z, limits = ndtri((1 + level) / 2), np.full((2, len(solution.coef)), np.nan)
    if solution.is_perfect:
        return solution.coef + np.outer([-z, z], solution.se)
    surface, se = _Surface(solution), solution.se[solution.kept]
    axes = surface.r_inverse.T / se
    axes = np.hstack([-axes, axes])
    size = max(BATCH // solution.n, 8)
    reach = [surface.reach(axes[:, i : i + size], z) for i in range(0, axes.shape[1], size)]
    limits[:, solution.kept] = np.hstack(reach).reshape(2, -1) * [-se, se]
    return solution.coef + limits


class _Surface:
    """The deviance around the estimates."""

    def __init__(self, solution: GlmSolution) -> None:
        self.family, self.r_inverse = solution.family, solution.working.r_inverse * solution.sigma
        self.y, self.eta = solution.y[:, None], solution.eta[:, None]
        self.weights = solution.weights[:, None] / solution.sigma**2
        self.peak = self.family.kernel(self.y, self.eta)
        X = solution.X[:, solution.kept]
        # The columns of a factor with many levels are nearly all zeros.
        self.X: Any = csr_array(X) if np.count_nonzero(X) < X.size / 10 else X

    def reach(self, axes: np.ndarray, z: float) -> np.ndarray:
        """How far along each axis the least deviance has risen by z², in standard errors."""
        found, open_ = np.empty(axes.shape[1]), np.arange(axes.shape[1])
        points, wanted = np.zeros_like(axes), z * axes
        for _ in range(MOST_STEPS):
            points, eta, rise = self._approach(points, wanted, z)
            points, rise, onward, slope, gain = self._descend(points, eta, rise, axes)
            # Newton's method on the root of the deviance, which is nearly a straight line. From
            # far above it is on the deviance itself, which is convex and so is never overshot.
            root = np.sqrt(np.maximum(rise, 0))
            shortfall = np.where(root > 1.1 * z, (z**2 - rise) / 2, (z - root) * root)
            growth = np.clip(shortfall / slope, -0.7, 1)
            # Away from the valley's floor, the other coefficients must settle first.
            wanted = points + onward * np.where(gain < 0.01 * z**2, growth, 0)
            found[open_] = _dot(wanted, axes)
            # The steps just taken square these errors.
            going = ~((np.abs(root - z) < 1e-4 * z) & (gain < 1e-5 * z**2))
            if not going.any():
                return found
            points, wanted, axes, open_ = (a[..., going] for a in (points, wanted, axes, open_))
        raise InputError(
            "The likelihood is too flat to give profile intervals. The data is close to "
            "separation: merge sparse levels, or leave out a term."
        )

    def _approach(self, points: np.ndarray, wanted: np.ndarray, z: float) -> tuple[np.ndarray, ...]:
        """Go towards ``wanted``, but stop short of the cliff that a far case can make.

        Returns the points reached, their linear predictors, and the rise in deviance.
        """
        for _ in range(60):
            rise = self._rise(eta := self.eta + self._times(wanted))
            if not (steep := rise > 4 * z**2).any():
                break
            wanted = np.where(steep, (points + wanted) / 2, wanted)
        return wanted, eta, rise

    def _descend(
        self, points: np.ndarray, eta: np.ndarray, rise: np.ndarray, axes: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Take a Newton step in the other coefficients, at right angles to each axis.

        Returns the new points, the rise in deviance there, the way onward along the valley,
        half the slope that way, and the fall that the step promised.
        """
        gap, curvature = self.family.gap_and_curvature(self.y, eta)
        score = self._transposed(self.weights * gap)
        step = self._solve(self.weights * np.maximum(curvature, 1e-16), score, axes)
        gain, move = _dot(score, step), self._times(step)
        for _ in range(60):
            after = self._rise(eta + move)
            if not (worse := after > rise + 1e-7 * (1 + rise)).any():
                break
            step[:, worse] /= 2
            move[:, worse] /= 2
        eta, points = eta + move, points + step
        gap, curvature = self.family.gap_and_curvature(self.y, eta)
        weights = self.weights * np.maximum(curvature, 1e-16)
        onward = points - self._solve(weights, self._transposed(weights * (eta - self.eta)), axes)
        return points, after, onward, -_dot(self._transposed(self.weights * gap), onward), gain

    def _solve(self, weights: np.ndarray, score: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """Newton's step by conjugate gradients: few, as the information is near the identity."""
        rest = score - axes * _dot(axes, score)
        step, direction, size = np.zeros_like(rest), rest, _dot(rest, rest)
        enough = np.maximum(1e-3 * size, 1e-14)
        for _ in range(len(axes)):
            if not (going := size > enough).any():
                break
            bent = self._transposed(weights * self._times(direction))
            bent -= axes * _dot(axes, bent)
            length = np.divide(size, _dot(direction, bent), out=np.zeros_like(size), where=going)
            step, rest = step + length * direction, rest - length * bent
            size, before = _dot(rest, rest), size
            direction = (rest + direction * size / np.maximum(before, enough)) * going
        return step

    def _rise(self, eta: np.ndarray) -> np.ndarray:
        return 2 * self.weights[:, 0] @ (self.peak - self.family.kernel(self.y, eta))

    def _times(self, points: np.ndarray) -> np.ndarray:
        return self.X @ (self.r_inverse @ points)

    def _transposed(self, cases: np.ndarray) -> np.ndarray:
        return self.r_inverse.T @ (self.X.T @ cases)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", a, b)
