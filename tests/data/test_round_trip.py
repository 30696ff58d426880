"""A table written by pandas, or in R's styles, comes back whole or is refused.

REGKIT_TABLES=5000 tries that many tables, and new ones on each run.
"""

import csv
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import regkit as rk

MANY = int(os.environ.get("REGKIT_TABLES", 0))
PLAIN = ["low", "high", "Zoë", "b2"]
AWKWARD = [*PLAIN, "Ann Lee", "King, Jr.", "a;b", "u|v", "O'Neil", 'the "best"', "a: b", "plot 7"]


@st.composite
def tables(draw, ordinary):
    """An ordinary table starts with numbers that show their decimal mark, and has no gaps."""
    rows = draw(st.integers(2, 5 if ordinary else 6))  # Of six quarters, one can be the total.
    quarters = st.integers(-9999, 9999).map(lambda n: n + 0.25)
    kinds = [st.integers(-50, 3000), quarters, st.sampled_from(PLAIN if ordinary else AWKWARD)]
    if not ordinary:
        kinds += [kind | st.just(np.nan) for kind in kinds[1:]]
    names = ["x", "dose", "g2", "weight"] + ([] if ordinary else ["body mass", "cost (net)"])
    table = {}
    for name in draw(st.lists(st.sampled_from(names), min_size=1, max_size=4, unique=True)):
        kind = draw(st.sampled_from(kinds)) if table or not ordinary else quarters
        table[name] = draw(st.lists(kind, min_size=rows, max_size=rows))
    table = pd.DataFrame(table).dropna(how="all").reset_index(drop=True)
    return table if len(table) else pd.DataFrame({"x": [1.5]})


def r_cell(value, quote, point, missing="NA"):
    if isinstance(value, str):
        return '"{}"'.format(value.replace('"', quote)) if quote else value
    return missing if pd.isna(value) else str(value).replace(".", point)


def r_write(table, sep, point, quote, corner, row_names):
    lines = [[""] * (corner and row_names) + list(table)]
    lines += [
        [str(i + 1)] * row_names + row for i, row in enumerate(table.astype(object).values.tolist())
    ]
    return "".join(sep.join(r_cell(cell, quote, point) for cell in line) + "\n" for line in lines)


def r_print(table):
    columns = [[str(i or "").ljust(1) for i in range(len(table) + 1)]]
    for name, column in table.items():
        missing = "NA" if column.dtype.kind in "if" else "<NA>"
        cells = [name, *(r_cell(value, "", ".", missing) for value in column)]
        columns.append([cell.rjust(max(map(len, cells))) for cell in cells])
    return "".join(" ".join(line) + "\n" for line in zip(*columns, strict=True))


def text(write):
    return ".txt", lambda table, path, index: path.write_text(write(table, index), encoding="utf-8")


def to_csv(sep, decimal, quoting=csv.QUOTE_MINIMAL):
    options = {"sep": sep, "decimal": decimal, "quoting": quoting, "lineterminator": "\n"}
    return text(lambda table, index: table.to_csv(index=index, **options))


ORDINARY = {
    **{f"to_csv {s!r} {d}": to_csv(s, d) for s, d in [",.", ";,", ";.", "\t.", "\t,", "|.", " ."]},
    "to_csv quoted": to_csv(",", ".", csv.QUOTE_ALL),
    "to_string": text(lambda table, index: table.to_string(index=index)),
    "to_excel": (".xlsx", lambda table, path, index: table.to_excel(path, index=index)),
    "write.table": text(lambda table, index: r_write(table, " ", ".", '\\"', False, index)),
    "write.table tabs": text(lambda table, index: r_write(table, "\t", ".", '\\"', False, index)),
    "write.table bare": text(lambda table, index: r_write(table, " ", ".", "", False, index)),
    "write.csv": text(lambda table, index: r_write(table, ",", ".", '""', True, index)),
    "write.csv2": text(lambda table, index: r_write(table, ";", ",", '""', True, index)),
    "print": text(lambda table, index: r_print(table)),
}
ANY = ORDINARY | {
    f"to_csv {s!r} {d} {q}": to_csv(s, d, q)
    for s in ",;\t|: "
    for d in ".,"
    for q in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC)
}
ANY["to_stata"] = ORDINARY["to_stata"] = (
    ".dta",
    lambda table, path, index: table.to_stata(path, write_index=False, version=118),
)


def cells(table):
    return list(table), table.astype(object).where(table.notna(), None).values.tolist()


def saved(folder, style, table, index):
    suffix, write = ANY[style]
    if style == "to_stata":
        table.columns = table.columns.str.replace(r"\W+", "_", regex=True)
        table[table.columns[table.isna().all()]] = np.nan
    if style == "write.table bare":  # Without quotation marks, spaces could not be told apart.
        table.columns = table.columns.str.replace(" ", "_")
        table.replace(" ", "_", regex=True, inplace=True)
    write(table, path := folder / f"table{suffix}", index)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trip")


@settings(max_examples=MANY or 150, phases=[Phase.generate], derandomize=not MANY, deadline=None)
@given(tables(ordinary=True), st.sampled_from(sorted(ORDINARY)), st.booleans())
def test_an_ordinary_table_comes_back(folder, table, style, index):
    assert cells(rk.read_table(saved(folder, style, table, index))) == cells(table)


@settings(max_examples=MANY or 300, phases=[Phase.generate], derandomize=not MANY, deadline=None)
@given(tables(ordinary=False), st.sampled_from(sorted(ANY)), st.booleans())
def test_any_table_comes_back_whole_or_is_refused(folder, table, style, index):
    try:
        found = rk.read_table(saved(folder, style, table, index))
    except rk.RegkitError:
        return
    assert cells(found) == cells(table)


@pytest.mark.parametrize(
    "written",
    [
        "x weight\n 0\nhigh 1\n 639\n",
        "dose\nAnn Lee\nplot 7\nplot 8\n",
        "body mass\nplot 7\nplot 8\n",
        "cost (net)\nplot 7\nplot 7\nKing, Jr.\n",
        ":g:x\n0:King, Jr.:\n1:Zoë:1,25\n2:low:2,25\n",
        "g;x\nKing, Jr.;\nlow;1,25\n",
        "dose  body mass\na: b          4\na: b          3",
    ],
)
def test_text_that_can_be_read_in_two_ways_are_refused(folder, written):
    (path := folder / "spaced.txt").write_text(written, encoding="utf-8")
    with pytest.raises(rk.InputError, match="separator="):
        rk.read_table(path)
