"""Read a learner's own table."""

import io
import re
import warnings
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice, check_count
from regkit.data.columns import NO_NUMBER, decimal_marks, typed
from regkit.data.grid import MAX_BYTES, Grid, is_value, read_bytes, read_grid
from regkit.errors import InputError, InputTypeError, RegkitWarning

LARGE_BYTES = 50_000
HEAD_LINES = 201  # All that read_grid looks at to find the separator and the names.
# From 3.1 on, pandas reads every digit of a number unasked.
_EXACT: dict = {"float_precision": "round_trip"} if pd.__version__.startswith("3.0.") else {}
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
    path : str or Path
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
    >>> import pathlib, tempfile
    >>> import regkit as rk
    >>> path = pathlib.Path(tempfile.mkdtemp(), "plants.csv")
    >>> _ = path.write_text("My trial\\n\\ndose;height\\n1;2,5\\n2;3,75\\n", encoding="utf-8")
    >>> rk.read_table(path).height.tolist()
    [2.5, 3.75]
    """
    if not isinstance(path, str | PathLike):
        raise InputTypeError(f"Give the file's name in quotes, not a {type(path).__name__}.")
    check_choice("decimal", decimal, (None, ".", ","))
    if header_line is not None:
        check_count("header_line", header_line, 1, MAX_BYTES)
    if not all(isinstance(text, str | None) for text in (sheet, encoding, separator)):
        raise InputTypeError("Give sheet, encoding and separator as text, in quotes.")
    if len(separator or ",") != 1:
        raise InputError(f"separator is one character, not {separator!r}.")
    if (path := Path(path).expanduser()).suffix.lower() in (".dta", ".rda", ".rdata"):
        return _saved_frame(path)
    read = partial(read_grid, path, encoding, separator=separator, header_line=header_line)
    if path.suffix.lower() != ".xlsx" and path.is_file() and path.stat().st_size > LARGE_BYTES:
        # At any error or warning, the careful reading below takes over and has the last word.
        with suppress(ValueError, Warning), warnings.catch_warnings(action="error"):
            return _tidy(read(most_lines=HEAD_LINES), decimal, dayfirst, keep_na)
    grid = read(sheet=sheet)
    cells = pd.DataFrame(grid.rows, index=grid.lines, columns=_names(grid), dtype=object)
    cells = _without(cells, _units(grid, bool(header_line)), "a row of units", path)
    if not keep_totals:
        cells = _without(cells, _totals(cells, path, keep_totals is False), "the totals", path)
    return _indexed(typed(cells, grid, decimal, dayfirst, keep_na), grid)


def _tidy(
    head: Grid, decimal: str | None, dayfirst: bool | None, keep_na: bool | None
) -> pd.DataFrame:
    """Let pandas parse a file, or raise ValueError if the careful reading could differ."""
    names, sep = _names(head), head.separator
    values = {n: set(c) - NO_NUMBER for n, *c in zip(names, *head.rows, strict=True)}
    numeric = [name for name in names if values[name] and decimal_marks(values[name])]
    marks = decimal_marks(set().union(*map(values.__getitem__, numeric)))
    point = "." if marks == ".," and sep != ";" else marks
    if sep not in ",;\t" or head.lines != [*range(2, HEAD_LINES + 1)] or _units(head, True):
        raise ValueError("not a row of names with a case on each line below")
    if point not in (".", ",") or decimal not in (None, point):
        raise ValueError("the decimal mark is in doubt")
    content = head.text.encode()
    table = pd.read_csv(
        io.BytesIO(content),
        sep=sep,
        decimal=point,
        header=None,
        skiprows=1,
        dtype={i: object for i, name in enumerate(names) if name not in numeric},
        na_values={names.get_loc(name): NO_NUMBER for name in numeric},
        keep_default_na=False,
        **_EXACT,
    ).set_axis(names, axis=1)
    numbers, cells = table[numeric], table.drop(columns=numeric)
    unquoted = re.sub(f'"(?<![^{sep}\n]")[^"\n]*"(?![^{sep}\n])'.encode(), b"", content)
    if (
        b'"' in unquoted  # pandas passes over a stray quotation mark, and fills a short row.
        or unquoted.count(ord(sep), unquoted.index(b"\n")) != len(table) * (len(names) - 1)
        or any(dtype.kind not in "if" for dtype in numbers.dtypes)
        or numbers.isna().all(axis=1).any()  # An empty row, or a note.
        or not (numbers.min().gt(-1e15) & numbers.max().lt(1e15)).all()  # Long codes, infinity.
        or _has_codes(content, sep)
        or any(v != v.strip() or v == n for n in cells for v in cells[n].unique())
        or _totals(cells, head.path, sure=True)
    ):
        raise ValueError("not tidy")
    labels = typed(cells, head, decimal, dayfirst, keep_na)
    if any(c.dtype.kind in "if" or c.isin(["NA"]).any() for _, c in labels.items()):
        raise ValueError("what these cells mean depends on the columns of numbers")
    return _indexed(numbers.join(labels)[names], head)


def _has_codes(content: bytes, sep: str) -> bool:
    """Whether a cell is like 007. numpy, on blocks that fit the cache, spares most searches."""
    for at in range(0, len(content), 2**16):
        byte = np.frombuffer(content[at : at + 2**16 + 2], np.uint8)
        starts = (byte[:-2] <= ord('"')) | (byte[:-2] == ord(sep))
        if (starts & (byte[1:-1] == ord("0")) & (byte[2:] - ord("0") < 10)).any():
            return bool(re.search(rf'0(?<![^\s"{sep}]0)\d+(?![^\s"{sep}])'.encode(), content))
    return False


def _names(grid: Grid) -> pd.Index:
    names = pd.Index([" ".join(n.split()) or f"column{i}" for i, n in enumerate(grid.header, 1)])
    for name in names[names.duplicated()]:
        raise InputError(f"{grid.path} has two columns named {name!r}. Rename one.")
    return names


def _indexed(table: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    if not grid.header[0] and table.iloc[:, 0].is_unique:
        return table.set_index(table.columns[0]).rename_axis(None)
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
        message = f"{path.name}: left out {what}, on line {', '.join(map(str, lines[:20]))}."
        warnings.warn(message, RegkitWarning, stacklevel=3)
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
    return grid.lines[:1] if len(words) > 1 or blank else []


def _totals(cells: pd.DataFrame, path: Path, sure: bool) -> list[int]:
    """Rows with a label such as Total or Average, if a sum shows that they are no cases."""
    found = pd.Series(False, cells.index)
    for _, column in cells.items():
        labels = column.unique()
        worded = re.search("[g-zG-Z]", "".join(labels))
        totals = [*filter(_TOTAL.search, labels)] if worded else []
        others = [*filter(_SUMMARY.match, column.tail(6))]
        if not (totals or others):
            continue
        total, other = column.isin(totals), column.isin(others)
        # A label that starts the table, or comes twice running, is a group's: "average", say.
        found |= total | (other & (not any(other & other.shift(fill_value=True))))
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
