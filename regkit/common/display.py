"""How regkit's tables and results show themselves, as text and in a notebook."""

import math
from html import escape
from typing import Any

import numpy as np
import pandas as pd

# pandas strips spaces from cells. These stand for gaps as wide as a digit and as a point.
DIGIT, POINT = "\ue000", "\ue001"
AS_TEXT = str.maketrans({DIGIT: " ", POINT: " "})
AS_HTML = str.maketrans({DIGIT: "&#8199;", POINT: "&#8200;"})
WIDEST = 40  # columns. pandas shortens a wider table in its own way.
LONGEST_NAME = 50  # characters, of a row in text.


class Table(pd.DataFrame):
    """A DataFrame that shows few digits and keeps them all. ``attrs["note"]`` is shown below it."""

    @property
    def _constructor(self) -> type:
        return Table

    def round(self, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """A plain DataFrame, which shows the digits asked for."""
        return pd.DataFrame(self).round(*args, **kwargs)

    def __repr__(self) -> str:
        return super().__repr__() if self.shape[1] > WIDEST else _as_text([self])

    def _repr_html_(self) -> str:
        wide = self.shape[1] > WIDEST
        return without_mathematics(super()._repr_html_() or "") if wide else _as_html([self])


class Summarized:
    """Shows sentences and tables as text in a terminal, and as HTML in a notebook."""

    def _summary(self) -> list[str | pd.DataFrame]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return _as_text(self._summary())

    def _repr_html_(self) -> str:
        return _as_html(self._summary())


def without_mathematics(html: str) -> str:
    """Stop a notebook from typesetting what lies between the $ signs of columns' names."""
    html = html.replace("$", "<span>$</span>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def number(value: float, typical: float = 0.0) -> str:
    """Four significant digits or more. Numbers near a `typical` one get as many decimals as it."""
    if not value or not math.isfinite(value):
        return f"{value + 0:g}"
    size = math.floor(math.log10(abs(float(f"{value:.3e}"))))
    if not -5 < size < 12:
        return f"{value:.3e}"
    shared = 3 - math.floor(math.log10(typical)) if typical else 0
    return f"{value:.{max(min(max(shared, 2), 6 - size), 3 - size, 0)}f}"


def p_value(p: float) -> str:
    return "< 0.001" if 0 <= p < 0.001 else f"{p:.3f}"


def _as_text(parts: list[str | pd.DataFrame]) -> str:
    width = pd.get_option("display.width")
    blocks = [
        part
        if isinstance(part, str)
        else part.to_string(**_layout(part), line_width=width and max(width, 100))
        for whole in _with_notes(parts)
        for part in _with_short_names(whole)
    ]
    return "\n".join(line.rstrip() for line in "\n".join(blocks).translate(AS_TEXT).splitlines())


def _with_short_names(part: Any) -> list[Any]:
    """A few rows with long names, such as formulas, are numbered. They leave no room otherwise."""
    few = isinstance(part, pd.DataFrame) and len(part) <= 10 and part.index.nlevels == 1
    if not few or all(len(str(name)) <= LONGEST_NAME for name in part.index):
        return [part]
    numbers = [f"({n + 1})" for n in range(len(part))]
    return [*map("{} {}".format, numbers, part.index), part.set_axis(numbers)]


def _as_html(parts: list[str | pd.DataFrame]) -> str:
    html = "".join(
        f'<p style="margin: 0.4em 0; max-width: 60em">{escape(part)}</p>'
        if isinstance(part, str)
        else part.to_html(**_layout(part), border=0)
        for part in _with_notes(parts)
    )
    style = 'style="margin: 0.4em 0; width: auto; font-variant-numeric: tabular-nums"'
    return without_mathematics(html.replace("<table ", f"<table {style} ").translate(AS_HTML))


def _with_notes(parts: list[Any]) -> list[Any]:
    pairs = ((part, getattr(part, "attrs", {}).get("note")) for part in parts)
    return [piece for pair in pairs for piece in pair if piece is not None]


def _layout(table: pd.DataFrame) -> dict[str, Any]:
    """Options for pandas' writers. The user's own choices of rows and of digits still hold."""
    rows = pd.get_option("display.max_rows")
    if rows and len(table) > rows:
        rows = min(pd.get_option("display.min_rows") or rows, rows)
        table = table.iloc[np.r_[: max(rows // 2, 1), -(rows // 2) : 0]]
    options = {"na_rep": "", "max_rows": rows or None, "show_dimensions": "truncate"}
    if pd.get_option("display.float_format") or pd.get_option("display.precision") != 6:
        return options
    return options | {"formatters": [_spaced(_formatter(column)) for _, column in table.items()]}


def _spaced(formatter: Any) -> Any:
    """Given a formatter, pandas leaves only one space between columns."""
    return formatter and (lambda value: f" {formatter(value)}")


def _formatter(column: pd.Series) -> Any:
    if column.dtype.kind != "f":
        return _words if column.dtype == object else None
    values = column.dropna().to_numpy(float)
    name = column.name[-1] if isinstance(column.name, tuple) else column.name
    if name in ("p", "p_chi2"):
        return p_value
    sizes = np.sort(np.abs(values[np.isfinite(values) & (values != 0)]))
    for decimals in range(4):  # Counts, and values that are already rounded, gain no zeros.
        if (sizes < 1e12).all() and (sizes == sizes.round(decimals)).all():
            return f"{{:z.{decimals}f}}".format
    if name in ("statistic", "t", "z", "F", "chi2"):
        return lambda value: f"{value:z.2f}" if abs(value) < 1e7 else number(value)
    if name in ("df", "df_resid"):
        return "{:.1f}".format
    typical = sizes[len(sizes) // 2]

    def after_point(text: str) -> int:
        return len(text) - text.index(".") if "." in text else 0

    def aligned(value: float) -> str:
        gap = widest - after_point(text := number(value, typical))
        return text + (DIGIT * gap if "." in text else POINT * (gap > 0) + DIGIT * (gap - 1))

    widest = max(after_point(number(value, typical)) for value in values)
    return aligned


def _words(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return number(value) if isinstance(value, float) else str(value)
