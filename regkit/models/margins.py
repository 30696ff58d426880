"""Average marginal effects of a logistic or Poisson fit.

statsmodels moves one column of the model matrix at a time. That is wrong when columns are tied,
as x is to x:z and to x², or one level of a factor to the others. Here the data itself is moved.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_margins import DiscreteMargins
from statsmodels.iolib.summary import Summary, summary_params

from regkit.errors import InputError
from regkit.formula.variables import Factor, evaluate

STEP = 1e-5  # Of a central difference, as a share of the variable's size.
BY_HAND = (
    "Compare two versions of the data instead, as in "
    "(fit.predict(data.assign(x=2)) - fit.predict(data.assign(x=1))).mean()."
)
Effect = tuple[str, np.ndarray]  # A label; the effect, followed by its gradient.


def margins(
    results: Any,
    at: str = "overall",
    method: str = "dydx",
    atexog: Any = None,
    dummy: bool = False,
    count: bool = False,
) -> DiscreteMargins:
    """Each variable's average effect on the fitted mean, through all the terms that hold it."""
    design = results.model.design
    plain = all(len(parts) == 1 and parts[0].is_column for parts in design.parts.values())
    whole = results.model.solution.rank == len(design.columns)
    plain = plain and design.offset is None
    # statsmodels' own effects are used where they are right.
    if plain and whole and design.has_intercept and not design.levels and design.weights is None:
        return DiscreteMargins(results, (at, method, atexog, dummy, count))
    if (at, method) != ("overall", "dydx") or atexog is not None or count:
        raise InputError(
            "With factors, interactions, transformations or weights, get_margeff gives only "
            f"average effects: leave out at, method, atexog and count. {BY_HAND}"
        )
    return AverageEffects(results, dummy)


class AverageEffects(DiscreteMargins):
    """A slope for each numeric variable, and a change from the baseline for each other level.

    Cases count by their weights. The standard errors are the delta method's.
    """

    def __init__(self, results: Any, dummy: bool) -> None:
        self.results, self.margeff_options = results, {"method": "dydx", "at": "overall"}
        self._design, self._solution = results.model.design, results.model.solution
        self._shares = self._solution.weights / self._solution.weights.sum()
        effects = dict(row for name in self._design.variables for row in self._effects(name, dummy))
        table = np.reshape([*effects.values()], (len(effects), 1 + self._solution.rank))
        self.names, self.margeff, gradient = list(effects), table[:, 0], table[:, 1:]
        if results.cov_type == "nonrobust":  # The covariance matrix would lose digits.
            root = gradient @ self._solution.working.r_inverse
            self.margeff_cov = root @ root.T
        else:
            self.margeff_cov = gradient @ results.cov_params() @ gradient.T
        self.margeff_se = np.sqrt(self.margeff_cov.diagonal())

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        columns = ["dy/dx", "Std. Err.", "z", "Pr(>|z|)", "Conf. Int. Low", "Cont. Int. Hi."]
        return pd.DataFrame(np.column_stack(self._columns(alpha)), self.names, columns)

    def summary(self, alpha: float = 0.05) -> Summary:
        summary, title = Summary(), f"Average marginal effects on {self._design.response}"
        columns = self.results, *self._columns(alpha)
        summary.tables.append(summary_params(columns, None, self.names, alpha, False, title=title))
        return summary

    def _columns(self, alpha: float) -> tuple[np.ndarray, ...]:
        return self.margeff, self.margeff_se, self.tvalues, self.pvalues, self.conf_int(alpha)

    def _effects(self, name: str, dummy: bool) -> Iterator[Effect]:
        encoder = self._design.encode
        column = encoder.training[name]
        uses = [part for part in encoder.formula.predictors if name in part.columns.values()]
        for part in uses:
            if part.name in encoder.levels and len(part.columns) == 1:
                factor: Any = evaluate(part, encoder.training, encoder.names, encoder.state)
                if column.nunique() == len(levels := encoder.levels[part.name]):
                    value = dict(zip(factor.labels.tolist(), column.tolist(), strict=True))
                    yield from self._changes(name, part.name, {k: value[k] for k in levels})
                    return
        if name not in encoder.numeric_columns:
            yield from self._changes(name, name, {k: k for k in Factor(column).observed_levels()})
        elif dummy and column.isin([0, 1]).all():
            yield name, self._mean(name, 1) - self._mean(name, 0)
        elif any(part.compares or part.name in encoder.levels for part in uses):
            raise InputError(f"The fit can jump as {name} changes, so it has no slope. {BY_HAND}")
        else:
            yield name, self._slope(name, column.to_numpy())

    def _changes(self, name: str, factor: str, values: dict) -> Iterator[Effect]:
        labels = {level: f"{factor}[T.{level}]" for level in values}
        baseline = next(level for level in values if labels[level] not in self._design.columns)
        start = self._mean(name, values[baseline])
        for level, value in values.items():
            if level != baseline:
                yield labels[level], self._mean(name, value) - start

    def _mean(self, name: str, value: Any) -> np.ndarray:
        """The average fitted mean if every case had this value, and its gradient."""
        X = self._matrix(name, value)
        eta, family = X @ self.results.params + self._design.offset_at(), self._solution.family
        return np.append(
            self._shares @ family.mean(eta), (self._shares * family.slopes(eta)[0]) @ X
        )

    def _slope(self, name: str, x: np.ndarray) -> np.ndarray:
        """The average derivative of the fitted mean, and its gradient."""
        solution, spread = self._solution, x.std() or 1
        # Near zero the step shrinks, so that log(x) and 1/x stay on their own side of it.
        size = spread if x.min() < 0 < x.max() else np.where(x, np.minimum(abs(x), spread), spread)
        up, down = x + STEP * size, x - STEP * size
        change = (self._matrix(name, up) - self._matrix(name, down)) / (up - down)[:, None]
        rate, bend = solution.family.slopes(solution.eta)
        slope = change @ self.results.params
        gradient = (self._shares * rate) @ change
        gradient += (self._shares * bend * slope) @ self.results.model.exog
        return np.append(self._shares @ (rate * slope), gradient)

    def _matrix(self, name: str, value: Any) -> np.ndarray:
        data = self._design.data[self._design.variables].assign(**{name: value})
        with warnings.catch_warnings(action="ignore"):  # A step may pass a spline's last knot.
            X = self._design.matrix(data)
        if not self._solution.working.estimable(X).all():
            raise InputError(
                f"The average effect of {name} cannot be estimated, because some columns are "
                "aliased. Fit a model without them."
            )
        return X[:, self._solution.kept]
