"""Read a learner's own table."""

import io
import re
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from regkit.common.arguments import check_count
from regkit.common.messages import listing, warn
from regkit.data.columns import NO_NUMBER, typed
from regkit.data.grid import Grid, is_value, read_bytes, read_grid
from regkit.errors import InputError, InputTypeError

_TOTAL = re.compile(r"(?i)\b(sub)?tota(l[es]?|ux)\b|^(sum(me|a)?|(ge|ins)\w*samt)\b")
_PLAIN = re.compile(r"(?i)sub-?total.*|(grand )?totals?(:| \(.*)?")
_SUMMARY = re.compile(r"(?i)(average|avg|mean|median|overall|all$|std|m(in|ax)imum)\b")


def read_table(
    path: str | Path,
    *,
    decimal: Literal[".", ","] | None = None,
    dayfirst: bool | None = None,
    sheet: str | None = None,
    header_line: int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    keep_na: bool | None = None,
    keep_totals: bool | None = None,
) -> pd.DataFrame:
    """Read your own table from a text, xlsx, Stata or R data file.

    Parameters
    ----------
    decimal : {".", ","}, optional
        The decimal mark, for a file in which 1,234 could mean either.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February.
    sheet : str, optional
        The sheet of a workbook that has several tables.
    header_line : int, optional
        The line that holds the names of the columns, counting from 1.
    encoding, separator : str, optional
        For text that is not UTF-8, such as "cp1252"; the character between columns.
    keep_na, keep_totals : bool, optional
        Whether NA among labels is a label; whether rows that look like totals are cases.

    Returns
    -------
    DataFrame
        Codes with leading zeros stay text. A first column with no name becomes the index.

    Examples
    --------
    >>> import pathlib, tempfile, regkit as rk
    >>> path = pathlib.Path(tempfile.mkdtemp(), "plants.csv")
    >>> _ = path.write_text("My trial\\n\\ndose;height\\n1;2,5\\n2;3,75\\n", encoding="utf-8")
    >>> rk.read_table(path).height.tolist()
    [2.5, 3.75]
    """
    if not (isinstance(path, str | PathLike) and isinstance(sheet, str | None)):
        raise InputTypeError("Give the name of the file, and of any sheet, in quotes.")
    check_count("header_line", 1 if header_line is None else header_line, 1, 10**6)
    if decimal not in (None, ".", ",") or len(separator or ",") != 1:
        raise InputError('decimal is "." or ",", and separator is one character.')
    if (path := Path(path).expanduser()).suffix.lower() in (".dta", ".rda", ".rdata"):
        return _saved_frame(path)
    grid = read_grid(path, encoding, separator=separator, header_line=header_line, sheet=sheet)
    names = pd.Index([" ".join(n.split()) or f"column{i}" for i, n in enumerate(grid.header, 1)])
    for name in names[names.duplicated()]:
        raise InputError(f"{path} has two columns named {name!r}. Rename one.")
    cells = pd.DataFrame(grid.rows, index=grid.lines, columns=names, dtype=object)
    cells = _without(cells, _units(grid, bool(header_line)), "a row of units", path)
    if not keep_totals:
        cells = _without(cells, _totals(cells, path, keep_totals is False), "the totals", path)
    table = typed(cells, grid, decimal, dayfirst, keep_na)
    x = table.loc[:, table.tail(1).notna().any()].select_dtypes("number").replace(0, np.nan)
    if not keep_totals and np.isclose(x.tail(1), x[:-1].sum(min_count=3)).sum() > x.shape[1] / 2:
        fault = "this row is the sum of the others. Delete it or, for a case, give keep_totals=True"
        raise InputError(f"{path}, line {table.index[-1]}: {fault}.")
    if not grid.header[0] and table.iloc[:, 0].is_unique:
        return table.set_index(names[0]).rename_axis(None)
    return table.reset_index(drop=True)


def _saved_frame(path: Path) -> pd.DataFrame:
    import rdata

    content = io.BytesIO(read_bytes(path))
    try:
        if path.suffix.lower() == ".dta":
            # Stata's one-byte integers would overflow when squared.
            table = pd.read_stata(content, preserve_dtypes=False, order_categoricals=False)
            return table.replace("", np.nan)
        (table,) = rdata.read_rda(content, default_encoding="utf-8").values()
        table = table.rename(columns=str)
        return table.reset_index(drop=True) if table.index.dtype.kind == "i" else table
    except Exception as error:  # These readers raise many kinds on a damaged file.
        raise InputError(f"{path} is not one table that can be read. Save it as CSV.") from error


def _without(cells: pd.DataFrame, lines: list[int], what: str, path: Path) -> pd.DataFrame:
    if lines:
        warn(f"{path.name}: left out {what}, on line {listing(lines, 20)}.")
    return cells.drop(lines) if lines else cells


def _units(grid: Grid, stated: bool) -> list[int]:
    """The first row, if it has words and no number where the next rows have numbers."""
    first, *later = grid.rows[:3] or [[]]
    tops = [c for i, c in enumerate(first) if later and all(is_value(r[i]) for r in later)]
    words = [cell for cell in tops if cell not in NO_NUMBER]
    blank = sum(cell not in ("", "-") for cell in first) <= len(words)
    if not (words or (tops and blank)) or any(re.match(r"\W*(\d|[Ii]nf$)", word) for word in words):
        return []
    gap = grid.text and not grid.text.split("\n", grid.lines[0])[grid.lines[0] - 2].strip(",;\t ")
    if not stated and (gap or grid.separator == " "):
        fault = "the names of the columns could be here or above. Say where, with header_line=."
        raise InputError(f"{grid.path}, line {grid.lines[0]}: {fault}")
    return grid.lines[:1] if len(words) > 1 or (blank and len(first) > 1) else []


def _totals(cells: pd.DataFrame, path: Path, sure: bool) -> list[int]:
    """Rows with a label such as Total or Average, if a sum shows that they are no cases."""
    found = pd.Series(False, cells.index)
    for _, column in cells.items():
        if re.search("[g-zG-Z]", "".join(column.tolist())):
            total = column.isin([*filter(_TOTAL.search, column.unique())])
            other = column.isin([*filter(_SUMMARY.match, column.tail(6))])
            # A label that starts the table, or comes twice running, is a group's: "average", say.
            found |= total | (other & (not (other & other.shift(fill_value=True)).any()))
    if found.any() and not sure:
        numbers = cells.apply(lambda c: pd.to_numeric(c.str.replace(",", "."), errors="coerce"))
        cases, sums = numbers[~found], numbers[found].replace(0, np.nan)
        named = cells[found].map(_PLAIN.fullmatch).any(axis=1) | (sums.index > cases.index.max())
        if not (named.all() and np.isclose(sums, cases.sum(min_count=2), rtol=1e-3).any()):
            raise InputError(
                f"{path}, line {found.idxmax()}: this could be a case or a summary of cases. "
                "Give keep_totals=True to keep such rows, or keep_totals=False to leave them out."
            )
    return [*cells.index[found]]
