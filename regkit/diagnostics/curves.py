"""A fit's predictions along one variable, with the others held still."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regkit.errors import InputError
from regkit.formula.predictors import as_variable, is_monotone, shown_variables
from regkit.models.fit import Fit
from regkit.models.interface import Interval

_STEPS = 200
_INVERSES: list[tuple[Any, Any]] = [
    (np.asarray, np.asarray),
    (np.log, np.exp),
    (np.log10, lambda y: 10**y),
    (np.log2, np.exp2),
    (np.log1p, np.expm1),
]


@dataclass(frozen=True)
class Curve:
    x: np.ndarray
    fit: np.ndarray
    bands: dict[Interval, tuple[np.ndarray, np.ndarray]]


class Slice:
    """A fit seen along one variable, on the model's scales or on the data's."""

    def __init__(self, fit: Fit, on_data_scale: bool = False) -> None:
        self.fit, self.design = fit, fit.design
        self.shown = shown_variables(self.design)
        self.factors = [k for k, (_, x) in self.shown.items() if isinstance(x, pd.Categorical)]
        self.on_data_scale = on_data_scale
        self._undo: Callable[[np.ndarray], np.ndarray]
        undone = on_data_scale and fit.link == "identity"
        self._response, self._undo = (
            self._untransform() if undone else (fit.response_name, np.asarray)
        )
        # Cases with different offsets lie about one curve only once their offsets are taken out.
        plain = fit.link == "log" or (fit.link == "identity" and not on_data_scale)
        self._is_net = plain and self.design.offset is not None

    def horizontal(self, x: str) -> tuple[str, Any]:
        if self.on_data_scale and x not in self.factors:
            return x, self._raw(x)
        return self.shown[x]

    def vertical(self) -> tuple[str, np.ndarray]:
        name = self._response
        if self._is_net:
            inside = [part.name.removeprefix("offset") for part in self.design.offsets]
            logged = re.fullmatch(r"\((?:np\.)?log\(([\w.]+)\)\)", "".join(inside))
            per = logged[1] if logged else f"exp{' / exp'.join(inside)}"
            name += f" / {per}" if self.fit.link == "log" else f" - {' - '.join(inside)}"
        return name, self._shown(self.design.y, None)

    def _shown(self, values: np.ndarray, new: pd.DataFrame | None) -> np.ndarray:
        if not self._is_net:
            return self._undo(values)
        offset = self.design.offset_at(new)
        return values * np.exp(-offset) if self.fit.link == "log" else values - offset

    def held(self, x: str, by: str | None) -> dict[str, Any]:
        """The median, or the commonest level, of each other variable that moves the curve."""
        names = [*self.shown, *([] if self._is_net else self.design.offset_columns)]
        return {name: self._typical(name) for name in names if name not in (x, by)}

    def _typical(self, name: str) -> Any:
        column = self.design.data[name]
        if name in self.factors or isinstance(as_variable(column), pd.Categorical):
            return column.mode().iloc[0]
        return float(np.median(self._raw(name)))

    def curve(
        self, x: str, by: str | None, rows: np.ndarray, bands: list[Interval], level: float
    ) -> Curve:
        """The curve over the range of `rows`, which share one level of `by`."""
        data, (label, shown) = self.design.data, self.horizontal(x)
        if x in self.factors:
            at, first = np.unique(shown.codes[rows], return_index=True)
            grid = data[x][rows].iloc[first].to_numpy()
        else:
            raw = self._raw(x)[rows]
            # Even steps suit a straight axis; steps through the data suit a transformed one.
            even = np.linspace(raw.min(), raw.max(), _STEPS)
            at = grid = np.union1d(even, np.quantile(raw, np.linspace(0, 1, _STEPS // 2)))
        new = pd.DataFrame({x: grid}).assign(**self.held(x, by))
        if by is not None:
            new[by] = data[by][rows].iloc[0]
        absent = [name for name in self.design.offset_columns if name not in new]
        new = new.assign(**{name: self._typical(name) for name in absent})
        if label != x:
            at = self.design.matrix(new)[:, self.design.terms[label][0]]
        limits = {}
        for kind in bands or ["confidence"]:
            weights = self._weights_at(x, rows, grid) if kind == "prediction" else None
            table = self.fit.predict(new, kind, level, weights)
            center, lower, upper = self._shown(table[["fit", "lower", "upper"]].to_numpy().T, new)
            limits[kind] = lower, upper
        return Curve(at, center, limits)

    def _raw(self, name: str) -> np.ndarray:
        return np.asarray(as_variable(self.design.data[name]), float)

    def _weights_at(self, x: str, rows: np.ndarray, grid: np.ndarray) -> np.ndarray | None:
        if self.design.weights is None or self.fit.link != "identity":
            return None
        if x not in self.factors:
            order = np.argsort(self._raw(x)[rows])
            along, spread = self._raw(x)[rows][order], self.design.weights[rows][order] ** -0.5
            if is_monotone(spread):
                return np.interp(grid, along, spread) ** -2
        raise InputError(
            f"A prediction band needs the weight of a new case, and the weights do not follow from "
            f'{x}. Use bands="confidence", or rk.predict with weights=.'
        )

    def _untransform(self) -> tuple[str, Callable[[np.ndarray], np.ndarray]]:
        response, y = self.design.response, self.design.y
        names = self.design.variables_in(response)
        if len(names) == 1:
            raw = self._raw(names[0])
            with np.errstate(all="ignore"):
                for forward, back in _INVERSES:
                    if np.allclose(forward(raw), y, rtol=1e-9, atol=0):
                        return names[0], back
                power = np.nanmedian(np.log(y) / np.log(raw))
                if np.allclose(raw**power, y, rtol=1e-9, atol=0):
                    # A power has no inverse below zero: the band stops there.
                    floor = 0 if power > 0 else np.nan
                    return names[0], lambda v: np.where(v > 0, v, floor) ** (1 / power)
        raise InputError(
            f'scale="data" undoes a log or a power of one column, and {response} is neither. '
            'Use scale="model".'
        )
