"""Tell a table's numbers and dates from its labels. Columns come as text, indexed by line."""

import re
from typing import Any

import pandas as pd

from regkit.common.messages import warn
from regkit.data.grid import Grid
from regkit.errors import InputError

_MISSING = ["", "N/A", "n/a", "#N/A", "<NA>", "NaN", "NaT", "NULL", "#VALUE!"]
NO_NUMBER = {*_MISSING, *"-–—.?", "--", "NA", "na", "nan", "null", "None", "none", "#DIV/0!"}
_NUMBER = {
    point: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{point}]\d*)?|[{point}]\d+|[Ii]nf)"
        r"([eE][-+]?\d+)?"
    ).fullmatch
    for point, group in (".,", ",.")
}
_MONEY = r"[$€£¥₹]|USD|EUR|GBP|CHF"
_KNOWN = rf"{_MONEY}|%|°[CF]?|[kmcµ]?[gmlL]|lbs?|oz|ft|in|mi|s|min|h|(day|week|month|year)s?"
_UNIT = re.compile(rf"(?<![^-+(])({_MONEY}) ?|(?<=\d)( ?(?:{_KNOWN})| [^\d )-]+)(?=\)?$)")
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9}\.? \d\d?,? \d{4})([ T]\d\d?:\d\d.*)?"
)
# Every digit becomes 1, but for a leading zero, which _shapes has marked.
_SHAPE = str.maketrans("0123456789\0", "11111111110")


def typed(cells: pd.DataFrame, grid: Grid, decimal: Any, dayfirst: Any, keep: Any) -> pd.DataFrame:
    figures = {name: found for name in cells if (found := _figures(cells[name], grid))}
    shown = {marks for _, marks in figures.values() if len(marks) == 1}
    numbers = {name: _numbers(*found, decimal, shown, grid) for name, found in figures.items()}
    na_missing = any("NA" in cells[n].values for n, x in numbers.items() if len(x) < len(cells))
    others = {n: _labels(cells[n], grid, keep, na_missing) for n in cells if n not in numbers}
    columns = numbers | {name: _dates(labels, grid, dayfirst) for name, labels in others.items()}
    return pd.DataFrame(columns, index=cells.index, columns=cells.columns)


def _shapes(values: list[str]) -> set[str]:
    """The ways in which a column's values are written: few, so far quicker to match than all."""
    marked = "\x1f".join(["", *values]).replace("\x1f0", "\x1f\0").replace("-0", "-\0")
    return set(marked.translate(_SHAPE).split("\x1f")[1:])


def _at(grid: Grid, column: pd.Series) -> str:
    return f"{grid.path}, line {column.index[0]}: {column.iloc[0]!r}"


def _marks(forms: set[str]) -> str:
    """The decimal marks with which all these are numbers."""
    return "".join(mark for mark, fits in _NUMBER.items() if all(map(fits, forms)))


def _figures(column: pd.Series, grid: Grid) -> tuple[pd.Series, str] | None:
    """A column's numbers without their unit, and the decimal marks that they could have."""
    if (forms := _shapes(column.tolist())) & _shapes([*NO_NUMBER]):
        forms = _shapes((column := column[~column.isin(NO_NUMBER)]).tolist())
    if forms and not any(_marks({_bare(form)}) for form in forms):
        return None
    if marks := _marks(forms):
        is_code = any(re.fullmatch(r"0\d+|\d{19,}", form) for form in forms)
        return None if is_code or not forms else (column, marks)
    bare = column.map(_bare)
    odd = column[[not _marks({value}) for value in bare]]
    if len(odd) >= max(len(column) / 2, 2):
        return None
    units = column.map(lambda v: (m := _UNIT.search(v)) and m[0].strip()).fillna("")
    units = units.str.replace(r"(?<=..)s$", "", regex=True).drop_duplicates()
    # Accountants put the currency on the first row alone.
    units = units[units != ""] if units.str.fullmatch(_MONEY).any() else units
    known = units.str.fullmatch(_KNOWN).any()
    if odd.empty and len(units) > 1 and known:
        fault = f"has another unit than {column[units.index[0]]!r}. Write them all in one unit."
        raise InputError(f"{_at(grid, column[units.index[1:]])} {fault}")
    if odd.empty and (known or not any(units)):
        return bare, _marks(_shapes(bare.tolist()))
    odd = odd if len(odd) else column[units.index[units != ""]]
    warn(f"{_at(grid, odd)} is not a number, so the column {column.name!r} was read as text.")
    return None


def _bare(value: str) -> str:
    value = _UNIT.sub("", value.replace("\u2212", "-").replace("\u2019", "'"))
    return re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", value)


def _numbers(column: pd.Series, marks: str, stated: Any, shown: set[str], grid: Grid) -> pd.Series:
    """A column that could have either decimal mark follows the rest of the file."""
    text = "\n".join(column.tolist())
    if not grid.separator and "." in marks and "," not in text:
        marks = "."  # A workbook stores numbers, whatever it shows.
    elif not marks or (stated and stated not in marks):
        odd = column[[not _NUMBER[stated or "."](value) for value in column]]
        fault = "has another decimal mark than its column or decimal=. Write them all in one way."
        raise InputError(f"{_at(grid, odd)} {fault}")
    elif len(marks) == 2:
        settled = shown == {"."} or (shown == {","} and (grid.separator == ";" or "." not in text))
        doubtful = "[.,]" if grid.separator == ";" or "," in shown else ","
        if not (stated or settled) and re.search(doubtful, text):
            fault = 'could be a decimal or thousands. Give decimal="." or decimal=",".'
            raise InputError(f"{_at(grid, column[column.str.contains(doubtful)])} {fault}")
        marks = stated or (min(shown) if settled else ".")
    text = text.translate(str.maketrans(marks, ".", " '" + ".,".replace(marks, "")))
    kind = float if any(sign in text for sign in ".eEf") else "int64"
    return pd.Series(text.split(), column.index, dtype=object).astype(kind)


def _labels(column: pd.Series, grid: Grid, keep_na: bool | None, na_missing: bool) -> pd.Series:
    column = column[~column.isin(_MISSING)]
    levels, nas = column.drop_duplicates(), column[column.to_numpy() == "NA"]
    levels = levels[levels != "NA"]
    plain = levels.str.casefold().str.rstrip(".") if len(levels) <= 50 else levels
    if all(label.lower() in ("true", "false") for label in levels):
        return column.drop(nas.index).str.lower().eq("true").astype(bool if len(levels) else float)
    # R quotes its labels, and not the NA that means missing.
    by_r = grid.text[:1] == '"' and '"NA"' not in grid.text and f'"{levels.iloc[0]}"' in grid.text
    if len(nas) and keep_na is None and not by_r and not all(map(_DATE.fullmatch, levels)):
        # Beside EU and AS it is a code, and where numbers have it too it is missing.
        keep_na = all(re.fullmatch("[A-Z]{2,5}", label) for label in levels)
        if keep_na == na_missing or grid.text.count('"NA"') not in (0, len(nas) * keep_na):
            raise InputError(
                f"{_at(grid, nas)} in the column {column.name!r} could be a label or a missing "
                "value. Give keep_na=True for a label, or keep_na=False for missing."
            )
    if (again := plain.duplicated()).any():
        first = levels[plain == plain[again].iloc[0]].iloc[0]
        warn(f"{_at(grid, levels[again])} as well as {first!r}. If one group, spell them alike.")
    column = column if keep_na else column.drop(nas.index)
    return pd.Series(column.tolist(), column.index, name=column.name)


def _dates(column: pd.Series, grid: Grid, dayfirst: bool | None) -> pd.Series:
    if column.dtype.kind != "O" or not all(map(_DATE.fullmatch, column)):
        return column
    leading = column.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").dropna().astype(int)
    readings = []
    for first in [False] if leading.empty else [False, True] if dayfirst is None else [dayfirst]:
        reading = pd.to_datetime(column, format="mixed", dayfirst=first, errors="coerce")
        # pandas swaps day and month, value by value, where the order that it is given fails.
        if reading.notna().all() and not (leading[1 if first else 0] > 12).any():
            readings.append(reading)
    if len(readings) == 2 and (differ := readings[0] != readings[1]).any():
        fault = "could have its day or its month first. Give dayfirst=True or dayfirst=False."
        raise InputError(f"{_at(grid, column[differ])} {fault}")
    return readings[0] if readings else column
