"""The sampling variance of loess, without forming its n by n hat matrix.

That matrix is B V: V takes the responses to the value and slopes at each vertex, and B blends
those. Each has one short side, so all that a band needs is in a few small cross-products.
"""

from collections.abc import Callable

import numpy as np

from regkit.smoothing.local_fit import inverses, polynomial_rows, tricube

BLOCK = 8192  # cases


class LoessBand:
    """Points and vertices are columns. `blend` gives B's rows at points, vertex by vertex."""

    def __init__(
        self,
        points: np.ndarray,
        weights: np.ndarray,
        vertices: np.ndarray,
        radii: np.ndarray,
        degree: int,
        blend: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        (p, n), self._blend = points.shape, blend

        def window(vertex: int, cases: slice) -> tuple[np.ndarray, np.ndarray]:
            offsets = points[:, cases] - vertices[:, [vertex]]
            kernel = tricube(np.sqrt(np.einsum("ij,ij->j", offsets, offsets)) / radii[vertex])
            rows = polynomial_rows(offsets, degree, np.sqrt(weights[cases]))
            return rows, rows * kernel

        windows = (window(vertex, slice(None)) for vertex in range(len(radii)))
        solved = inverses(np.array([rows @ weighted.T for rows, weighted in windows]))[:, : p + 1]
        if not degree:  # The slopes are held at 0.
            solved = np.pad(solved, [(0, 0), (0, p), (0, 0)])
        m = len(radii) * (p + 1)
        products = np.zeros((2 * m, 2 * m))
        for start in range(0, n, BLOCK):
            cases = slice(start, start + BLOCK)
            V = [own @ window(vertex, cases)[1] for vertex, own in enumerate(solved)]
            both = np.vstack([blend(points[:, cases]).T * np.sqrt(weights[cases]), *V])
            products += both @ both.T
        self._covariance, self.trace = products[m:, m:], float(np.trace(products[m:, :m]))
        # (I - BV)(I - BV)' less I has the nonzero eigenvalues of this.
        A = np.vstack([self._covariance @ products[:m] - products[m:], -products[:m]])
        self.divisor = n + np.trace(A)  # The expected RSS, in units of the error variance.
        self.df = self.divisor**2 / (n + 2 * np.trace(A) + np.sum(A * A.T))

    def variance(self, at: np.ndarray) -> np.ndarray:
        blocks = map(self._blend, np.array_split(at, at.shape[1] // BLOCK + 1, axis=1))
        return np.concatenate([np.sum(B @ self._covariance * B, axis=1) for B in blocks])
