"""Average marginal effects of a fit.

statsmodels moves one column of the model matrix at a time. That is wrong when columns are tied,
as x is to x:z and to x², or one level of a factor to the others. Here the data itself is moved.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_margins import DiscreteMargins
from statsmodels.iolib.summary import Summary, summary_params

from regkit.errors import InputError
from regkit.formula.design import Design
from regkit.formula.levels import column_blocks, columns_of, levels_of, parts_using, with_offset
from regkit.models.covariance import Combinations, Errors
from regkit.models.fit import Fit, independent_fit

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
    """`Effects`, in the form of statsmodels' own."""

    def __init__(self, results: Any, dummy: bool) -> None:
        self.results, self.margeff_options = results, {"method": "dydx", "at": "overall"}
        fit = independent_fit(results, "get_margeff")
        self.names, found = Effects(fit, dummy).estimates()
        self.margeff, self.margeff_se = found.estimate, found.se
        self.margeff_cov = found.cov(np.arange(len(self.names)))

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        columns = ["dy/dx", "Std. Err.", "z", "Pr(>|z|)", "Conf. Int. Low", "Cont. Int. Hi."]
        return pd.DataFrame(np.column_stack(self._columns(alpha)), self.names, columns)

    def summary(self, alpha: float = 0.05) -> Summary:
        summary, title = (
            Summary(),
            f"Average marginal effects on {self.results.model.design.response}",
        )
        columns = self.results, *self._columns(alpha)
        summary.tables.append(summary_params(columns, None, self.names, alpha, False, title=title))
        return summary

    def _columns(self, alpha: float) -> tuple[np.ndarray, ...]:
        return self.margeff, self.margeff_se, self.tvalues, self.pvalues, self.conf_int(alpha)


class Effects:
    """A slope for each numeric variable, and a change from the baseline for each other level.

    In a generalized linear model, cases count by their weights. With `dummy`, a variable of 0s
    and 1s gets the change from 0 to 1. An offset is one more column, whose coefficient is 1.
    """

    def __init__(self, fit: Fit, dummy: bool) -> None:
        self.fit, self.design, self.dummy = fit, (design := fit.design), dummy
        self.coef, self.eta = np.append(np.nan_to_num(fit.coef), 1), fit.linear_predictor
        self.X = np.vstack([design.X.T, design.offset_at()]).T
        weights = design.case_weights if fit.family else np.ones(len(self.X))
        self.shares = weights / weights.sum()
        self.rates = self.shares * np.array(
            fit.family.slopes(self.eta) if fit.family else [[1], [0]]
        )
        # Categories are coded quickly, however often they are asked for.
        self.data = pd.DataFrame(
            {
                name: pd.Categorical(column) if column.dtype.kind == "O" else column.array
                for name, column in columns_of(design).items()
            }
        )

    def estimates(self, errors: Errors | None = None) -> tuple[list[str], Combinations]:
        """The effects' names, and their values with the delta method's errors."""
        effects = dict(row for name in self.design.variables for row in self._effects(name))
        table = np.reshape([*effects.values()], (len(effects), 1 + len(self.coef)))
        found = self.fit.combinations(table[:, 1:-1], errors)
        estimate = np.where(np.isnan(found.estimate), np.nan, table[:, 0])
        return list(effects), replace(found, estimate=estimate)

    def _effects(self, name: str) -> Iterator[Effect]:
        design, column = self.design, self.data[name]
        uses, moved = parts_using(design, name), _Moved(design, self.data, name)
        if (levels := levels_of(design, name)) is not None:
            labels = [f"{levels.name}[T.{level}]" for level in levels.index]
            base = next((at for at, one in enumerate(labels) if one not in design.columns), 0)
            means = self._means(moved, levels.tolist())
            yield from (
                (labels[at], one - means[base]) for at, one in enumerate(means) if at != base
            )
        elif self.dummy and column.isin([0, 1]).all():
            yield name, np.subtract(*self._means(moved, [1, 0]))
        elif any(part.compares or part.name in design.levels for part in uses):
            raise InputError(f"The fit can jump as {name} changes, so it has no slope. {BY_HAND}")
        elif all(part.is_column for part in uses) and name not in design.offset_columns:
            one, zero = moved.all_to([1, 0])
            yield name, self._slope(moved, one - zero)
        else:
            x = column.to_numpy(float)
            spread = x.std() or 1
            # Near zero the step shrinks, so that log(x) and 1/x stay on their own side of it.
            size = (
                spread if x.min() < 0 < x.max() else np.where(x, np.minimum(abs(x), spread), spread)
            )
            up, down = x + STEP * size, x - STEP * size
            change = moved.to(up, self.data) - moved.to(down, self.data)
            yield name, self._slope(moved, change / (up - down)[:, None])

    def _means(self, moved: "_Moved", values: list) -> list[np.ndarray]:
        """The average fitted mean if every case had each of these values, and its gradient."""
        own, family, means = self.coef[moved.positions], self.fit.family, []
        rest = self.eta - self.X[:, moved.positions] @ own
        for block in moved.all_to(values):
            eta = rest + block @ own
            weights = self.shares * family.slopes(eta)[0] if family else self.shares
            gradient = weights @ self.X
            gradient[moved.positions] = weights @ block
            means.append(np.append(self.shares @ (family.mean(eta) if family else eta), gradient))
        return means

    def _slope(self, moved: "_Moved", change: np.ndarray) -> np.ndarray:
        """The average derivative of the fitted mean, and its gradient."""
        (rate, bend), slope = self.rates, change @ self.coef[moved.positions]
        gradient = (bend * slope) @ self.X
        gradient[moved.positions] += rate @ change
        return np.append(rate @ slope, gradient)


class _Moved:
    """The columns of the model matrix that hold one variable, at other values of it."""

    def __init__(self, design: Design, data: pd.DataFrame, name: str) -> None:
        self.design, self.data, self.name = design, data, name
        blocks = [block for block in column_blocks(design) if name in block[0]]
        self.positions = [j for _, positions in blocks for j in positions]
        partners = sorted({other for used, _ in blocks for other in used} - {name})
        # A plain number only multiplies its columns, so it need not be coded case by case.
        plain = [
            other
            for other in partners
            if data[other].dtype.kind == "f"
            and other not in design.offset_columns
            and all(part.is_column for part in parts_using(design, other))
        ]
        self.partners = [other for other in partners if other not in plain]
        self.multiplies = {
            other: [other in used for used, positions in blocks for _ in positions]
            for other in plain
        }

    def to(self, value: Any, data: pd.DataFrame) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):  # A step may pass a spline's last knot.
            data = data.assign(**{self.name: value})
            moves_offset = self.name in self.design.offset_columns
            X = with_offset(self.design, data) if moves_offset else self.design.matrix(data)
        return X[:, self.positions]

    def all_to(self, values: list) -> Iterator[np.ndarray]:
        """With every case at one value, cases differ only by the variables that share its terms."""
        kind = np.zeros(len(self.data), int)
        if self.partners:
            kind = self.data.groupby(self.partners, sort=False, observed=True).ngroup().to_numpy()
        examples = np.empty(kind.max() + 1, int)
        examples[kind] = np.arange(len(kind))
        data = self.data.iloc[examples].assign(**dict.fromkeys(self.multiplies, 1.0))
        for value in values:
            block = self.to(value, data).T.take(kind, axis=1)
            for other, columns in self.multiplies.items():
                where = np.array(columns)[:, None]
                np.multiply(block, self.data[other].to_numpy(), out=block, where=where)
            yield block.T
