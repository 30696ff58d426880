"""The one likelihood behind rk.gls and rk.lmm.

Within a group, Var(y) = sigma^2 (Z L L' Z' + D R D): L is lower triangular, D holds the relative
standard deviations and R is the errors' correlation. The coefficients and sigma have closed forms
given L, D and R, so only those are searched for. Arrays hold one variable to a row.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from regkit.errors import InputError
from regkit.models.mixed.correlation import Independent, Unstructured

SMALL = 5000  # rows
NO_MAXIMUM = (
    "The likelihood has no maximum that could be found: the covariance model is too rich for these "
    "data, or fits some rows exactly. Use fewer random effects, fewer variance groups or a simpler "
    "correlation."
)


@dataclass(frozen=True)
class Estimates:
    coef: np.ndarray
    cov: np.ndarray
    sigma: float
    loglik: float
    theta: np.ndarray
    random_cov: np.ndarray
    random_effects: np.ndarray  # a row for each group
    sd_ratios: np.ndarray
    correlation: np.ndarray  # the correlation structure's own parameters


class Likelihood:
    """`X`, `y`, `Z` and `strata` (codes of the variance groups) are sorted as the grouping is."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        Z: np.ndarray,
        strata: np.ndarray,
        correlation: Independent,
        reml: bool,
    ) -> None:
        self.X, self.y, self.Z, self.strata = X, y, Z, strata
        self.correlation, self.grouping, self.reml = correlation, correlation.grouping, reml
        (self.n, self.p), self.q = X.shape, Z.shape[1]
        self.df = self.n - self.p * reml
        # Orthogonal columns keep the cross products accurate and the search blind to units.
        basis, self._x_factor = linalg.qr(X, mode="economic")
        self._ols = basis.T @ y
        residual = y - basis @ self._ols
        self._scale = np.linalg.norm(residual)
        z_basis, self._z_factor = np.linalg.qr(Z / np.sqrt(self.n))
        self._data = np.vstack([z_basis.T * np.sqrt(self.n), basis.T, residual / self._scale])
        self._data = np.ascontiguousarray(self._data)
        self._lower = np.tril_indices(self.q)
        self._stratum_sizes = np.bincount(strata)
        self._random = len(self._lower[0])
        self._ratios = len(self._stratum_sizes) - 1
        self.size = self._random + self._ratios + correlation.size
        self._kept: tuple[bytes, tuple[np.ndarray, np.ndarray, float]] | None = None

    def maximize(self) -> Estimates:
        theta = np.zeros(0)
        if self.size:
            with np.errstate(all="ignore"):
                best = min(map(self._search, self._starts()), key=lambda search: search.fun)
                if self.q and self.on_boundary(best.x):
                    # The slope is always 0 there, so make sure that it is a peak.
                    nudged = best.x.copy()
                    nudged[: self._random] += 0.1 * np.eye(self.q)[self._lower]
                    best = min(best, self._search(nudged), key=lambda search: search.fun)
                if np.abs(self._loading(best.x)).max(initial=0) > 30:
                    best = self._polish(self._polish(best))
            slope = self.directions(best.x) @ best.jac if np.isfinite(best.fun) else np.inf
            if not np.abs(slope).max() < 1e-3 or self._is_exact(best.x):
                raise InputError(NO_MAXIMUM)
            theta = best.x
        return self.estimates(theta)

    def deviance(self, theta: np.ndarray) -> float:
        """Minus twice the profiled log-likelihood, less a constant."""
        try:
            factor, logdet = self._factorize(theta)
        except np.linalg.LinAlgError:
            return np.inf
        logs = 2 * np.log(factor.diagonal())
        value = logdet + self.df * logs[-1] + self.reml * logs[:-1].sum()
        return float(value) if np.isfinite(value) else np.inf

    def whiten(self, theta: np.ndarray, W: np.ndarray) -> np.ndarray:
        """Multiply by the inverse of the lower Cholesky factor of Var(y) / sigma^2."""
        white, _ = self._whiten_errors(theta, np.vstack([self._data[: self.q], W]))
        if not self.q:
            return white
        # Each row's surprise, given what its group's earlier rows say of the random effects.
        z, white = self._loading(theta).T @ white[: self.q], white[self.q :]
        precision = self.grouping.earlier_sums(z[:, None] * z).T + np.eye(self.q)
        gain = np.linalg.solve(precision, z.T[..., None])[..., 0].T
        expected = sum(gain[k] * self.grouping.earlier_sums(z[k] * white) for k in range(self.q))
        return (white - expected) / np.sqrt(1 + (gain * z).sum(axis=0))

    def prediction(
        self, theta: np.ndarray, X: np.ndarray, Z: np.ndarray | None, codes: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's x'beta (+ z'b), less its least-squares value, and its error's variance."""
        factor, p, q = self._factorize(theta)[0], self.p, self.q
        x = linalg.solve_triangular(self._x_factor, np.eye(p)).T @ X.T
        mean, variance = np.zeros((2, len(X)))
        if Z is not None and codes is not None:
            rows = self._effect_equations(theta).take(codes, axis=-1)
            root = np.linalg.solve(self._z_factor, self._loading(theta)).T @ Z.T
            for k in range(q):
                root[k] /= rows[k, k]
                root[k + 1 :] -= rows[k, k + 1 : q] * root[k]
            learnt = np.einsum("kn,kjn->jn", root, rows[:, q:])
            x, mean, variance = x - learnt[:-1], learnt[-1], (root**2).sum(axis=0)
        x = linalg.solve_triangular(factor[:p, :p], np.eye(p), lower=True) @ x
        scale = (self._scale * factor[p, p]) ** 2 / (self.n - p)
        return self._scale * (mean + factor[p, :p] @ x), scale * (variance + (x**2).sum(axis=0))

    def directions(self, theta: np.ndarray) -> np.ndarray:
        """A row for each parameter: a change that alters the variances by about their own size."""
        directions, loading = np.eye(self.size), self._loading(theta)
        if self.q:
            precision = self._stratum_sizes @ np.exp(-2 * self._log_ratios(theta))
            noise = np.sqrt(len(self.grouping.sizes) / precision)  # of a group's mean
            root = np.linalg.qr(np.vstack([loading.T, noise * np.eye(self.q)])).R.T
            row, column = self._lower
            changes = root[row, row[:, None]] * (column == column[:, None])
            directions[: self._random, : self._random] = changes
        return directions

    def on_boundary(self, theta: np.ndarray) -> bool:
        """Whether the random effects' covariance matrix is singular."""
        return bool(np.linalg.svd(self._loading(theta), compute_uv=False)[-1] < 1e-3)

    def _is_exact(self, theta: np.ndarray) -> bool:
        """Whether the search only stopped because an error variance vanished into rounding."""
        smallest = self._factorize(theta)[0][-1, -1] * np.exp(self._log_ratios(theta).min())
        return bool(smallest < 1e-6)

    def _starts(self) -> list[np.ndarray]:
        residual = self._data[-1]
        spread = np.log(np.bincount(self.strata, residual**2) / self._stratum_sizes + 1e-30) / 2
        scales = [1.0]
        if self.q:
            within = np.linalg.norm(self.grouping.project(self._data, self.q)[1][-1])
            scales += [0.2, 4.0, max(20.0, 1 / within)]
        starts = []
        for scale in scales:
            fixed = np.concatenate([scale * np.eye(self.q)[self._lower], spread[1:] - spread[0]])
            tries = [np.concatenate([fixed, rest]) for rest in self.correlation.starts(residual)]
            starts.append(min(tries, key=self.deviance))
        # Random effects can explain the same pattern as the mean or the correlation, giving two
        # peaks. That is a risk in small data, where more searches are cheap.
        searches = 1 if self.n > SMALL else 3 if self.correlation.size else 2
        return sorted(starts, key=self.deviance)[:searches]

    def _search(self, start: np.ndarray) -> optimize.OptimizeResult:
        def objective(theta: np.ndarray) -> float:
            return self.deviance(theta) / self.n

        if isinstance(structure := self.correlation, Unstructured) and not self.q:
            # Up to 120 parameters: too many for finite differences.
            def slope(theta: np.ndarray) -> np.ndarray:
                return self.gradient(theta, structure) / self.n

            return optimize.minimize(objective, start, method="BFGS", jac=slope, tol=1e-8)
        rough = optimize.minimize(objective, start, method="BFGS", options={"gtol": 1e-5})
        # Central differences cost twice as much, so they only finish the job.
        options = {"gtol": 1e-8 if self.n <= SMALL else 1e-7}
        curvature = (rough.hess_inv + rough.hess_inv.T) / 2
        if np.isfinite(curvature).all() and np.linalg.eigvalsh(curvature)[0] > 1e-8:
            options["hess_inv0"] = curvature
        return optimize.minimize(objective, rough.x, method="BFGS", jac="3-point", options=options)

    def _polish(self, found: optimize.OptimizeResult) -> optimize.OptimizeResult:
        """Search again in relative changes: a large L has a small slope, even off the peak."""
        directions = self.directions(found.x)
        result = optimize.minimize(
            lambda change: self.deviance(found.x + change @ directions) / self.n,
            np.zeros(self.size),
            method="BFGS",
            jac="3-point",
            options={"gtol": 1e-7},
        )
        result.x = found.x + result.x @ directions
        result.jac = np.linalg.solve(directions, result.jac)
        return result

    def gradient(self, theta: np.ndarray, structure: Unstructured) -> np.ndarray:
        """The deviance's gradient when there are no random effects."""
        try:
            inverse = np.linalg.inv(self._factorize(theta)[0])
            weights = np.sqrt([self.reml] * self.p + [self.df])[:, None]
            U = weights * inverse @ self._data * np.exp(-self._log_ratios(theta))[self.strata]
            by_correlation, solved = structure.slopes(theta[self._ratios :], U)
        except np.linalg.LinAlgError:
            return np.full(self.size, np.nan)
        by_ratio = 2 * (self._stratum_sizes - np.bincount(self.strata, (U * solved).sum(axis=0)))
        return np.concatenate([by_ratio[1:], by_correlation])

    def _loading(self, theta: np.ndarray) -> np.ndarray:
        loading = np.zeros((self.q, self.q))
        loading[self._lower] = theta[: self._random]
        return loading

    def _log_ratios(self, theta: np.ndarray) -> np.ndarray:
        return np.concatenate([[0], theta[self._random : self._random + self._ratios]])

    def _whiten_errors(self, theta: np.ndarray, W: np.ndarray) -> tuple[np.ndarray, float]:
        log_ratios = self._log_ratios(theta)
        if self._ratios:
            W = W * np.exp(-log_ratios)[self.strata]
        W, logdet = self.correlation.whiten(theta[self._random + self._ratios :], W)
        return W, logdet + 2 * self._stratum_sizes @ log_ratios

    def _products(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """With independent errors: cross products of what Z leaves, and coordinates along Z."""
        key = theta[self._random :].tobytes()  # a change in L alone needs no pass over the rows
        if self._kept is None or self._kept[0] != key:
            white, logdet = self._whiten_errors(theta, self._data)
            coordinates, within = self.grouping.project(white, self.q)
            self._kept = key, (within @ within.T, coordinates, logdet)
        return self._kept[1]

    def _factorize(self, theta: np.ndarray) -> tuple[np.ndarray, float]:
        """The Cholesky factor of [X y]' V^-1 [X y], and log det V.

        The parts within and between groups are added. Subtracting from the total would lose the
        errors to rounding when the groups are far apart.
        """
        gram, coordinates, logdet = self._products(theta)
        if q := self.q:
            loaded = self._loading(theta).T @ coordinates[:, :q]
            rows = coordinates.copy()
            rows[:, :q] = np.einsum("ikg,jkg->ijg", loaded, loaded)
            for k, row in enumerate(_eliminate(rows)):
                logdet += 2 * np.log(row[k]).sum()
                gram = gram + row[q:] @ row[q:].T
        return np.linalg.cholesky(gram), logdet

    def _effect_equations(self, theta: np.ndarray) -> np.ndarray:
        """Each group's equations for its random effects, made triangular."""
        rows = self._products(theta)[1].copy()
        rows[:, : self.q] = self._loading(theta).T @ rows[:, : self.q]
        return _eliminate(np.einsum("kig,kjg->ijg", rows[:, : self.q], rows))

    def estimates(self, theta: np.ndarray) -> Estimates:
        factor, rows = self._factorize(theta)[0], self._effect_equations(theta)
        p, q = self.p, self.q
        step = linalg.solve_triangular(factor[:p, :p].T, factor[p, :p])
        coef = linalg.solve_triangular(self._x_factor, self._ols + self._scale * step)
        root = linalg.solve_triangular(factor[:p, :p].T @ self._x_factor, np.eye(p))
        rss = (self._scale * factor[p, p]) ** 2
        constant = self.df * (1 + np.log(2 * np.pi * self._scale**2 / self.df))
        constant += self.reml * 2 * np.log(np.abs(self._x_factor.diagonal())).sum()
        loading = np.linalg.solve(self._z_factor, self._loading(theta))
        effects = np.zeros((q, len(self.grouping.sizes)))
        for k in reversed(range(q)):
            known = (rows[k, :q] * effects).sum(axis=0)
            effects[k] = (np.append(-step, 1) @ rows[k, q:] - known) / rows[k, k]
        return Estimates(
            coef=coef,
            cov=rss / (self.n - p) * root @ root.T,  # for ML too, as in nlme's summaries
            sigma=float(np.sqrt(rss / self.df)),
            loglik=-float(self.deviance(theta) + constant) / 2,
            theta=theta,
            random_cov=rss / self.df * loading @ loading.T,
            random_effects=self._scale * (loading @ effects).T,
            sd_ratios=np.exp(self._log_ratios(theta)),
            correlation=theta[self._random + self._ratios :],
        )

    def counted_df(self) -> np.ndarray:
        """nlme's rule for lme: a column constant within groups is tested against the groups."""
        X, grouping = self.X, self.grouping
        tolerance = 1e-12 * np.abs(X).max(axis=0)
        constant = np.ptp(X, axis=0) <= tolerance
        within = np.abs(X - X[grouping.starts[grouping.codes]]).max(axis=0) > tolerance
        groups = len(grouping.sizes)
        df_between = groups - (~within).sum()
        df_within = self.n - groups - within.sum() + (not constant.any())
        return np.select([constant, within], [max(df_between, df_within), df_within], df_between)


def _eliminate(rows: np.ndarray) -> np.ndarray:
    """Turn each group's [A B] into [U, U'^-1 B], where U'U = I + A, in place.

    Taking each Cholesky step for all groups at once is far quicker than LAPACK on each.
    """
    count = len(rows)
    for k in range(count):
        rows[k, k] += 1
        rows[k] /= np.sqrt(rows[k, k])
        rows[k + 1 :] -= rows[k, k + 1 : count, None] * rows[k]
    return rows
