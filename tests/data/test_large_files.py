"""pandas parses a large, tidy file. The result must be that of the careful reading."""

import warnings
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regkit as rk
from regkit.data import reading

ROWS = reading.HEAD_LINES + 9
RANDOM = np.random.default_rng(0)
COLUMNS = {
    "count": [str(n) for n in RANDOM.integers(-50, 3000, ROWS)],
    "size": [str(x) for x in RANDOM.normal(size=ROWS)],
    "dose": ["1.234", "2.500"] * (ROWS // 2),
    "gaps": ["1.5", "NA", ""] * (ROWS // 3),
    "group": ["low", "Zoë", '"King, Jr."'] * (ROWS // 3),
    "region": ["EU", "AS"] * (ROWS // 2),
    "day": ["2024-01-05", "2024-02-13"] * (ROWS // 2),
    "passed": ["TRUE", "FALSE"] * (ROWS // 2),
    "price": ["$1.50", "$20"] * (ROWS // 2),
    "": [f'"{n + 1}"' for n in range(ROWS)],
}
CELLS = [
    *("", " ", "NA", '"NA"', " NA", "NAN", "-nan", "-", "?", "Infinity", "INF", "-inf", "1e400"),
    *("007", '"007"', " 007", "-007", "+5", "- 5", "5 ", "1e3", "1e 3", "1e", "1d3", "0x1F", "1_0"),
    *("1.5", "1,5", '"1,234"', "1 234", ".5", "5.", "1" * 19, "12%", "True", "\uff15", "\u0665"),
    *('"a"b', 'a"b', '"a""b"', '"open', '"a\nb"', "Low", " low", "Total", "Mean", "Source: us"),
]


def outcome(path, large, **options):
    with (
        patch.object(reading, "LARGE_BYTES", 0 if large else 10**9),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        try:
            return rk.read_table(path, **options), [str(one.message) for one in caught]
        except rk.RegkitError as error:
            return pd.DataFrame(), [str(error)]


def rows_of(names, point):
    rows = zip(*(COLUMNS[name] for name in names), strict=True)
    return [list(names), *([cell.replace(".", point) for cell in row] for row in rows)]


def write(path, rows, sep, end="\n"):
    path.write_bytes("".join(sep.join(row) + end for row in rows).encode())
    return path


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.data())
def test_both_readings_give_one_result(tmp_path_factory, data):
    def pick(options):
        return data.draw(st.sampled_from(options))

    names = data.draw(st.lists(st.sampled_from([*COLUMNS]), min_size=2, max_size=4, unique=True))
    sep, point = pick([",.", ";,", ";.", "\t.", "\t,"])
    rows = rows_of(names, point)
    for _ in range(pick([1, 0, 2])):
        at = pick([-1, -4, 1, 100])
        cell, column = pick(CELLS), pick(range(len(names)))
        changed = [*rows[at][:column], cell, *rows[at][column + 1 :]]
        wrong = [[], [""] * len(names), rows[0], rows[at][:-1], [*rows[at], cell]]
        rows[at] = pick([changed] * 10 + wrong)
    path = write(tmp_path_factory.getbasetemp() / "large.csv", rows, sep, pick(["\n", "\r\n"]))
    options = pick([{}, {}, {"decimal": ","}, {"keep_na": True}, {"keep_totals": False}])
    quick, careful = outcome(path, True, **options), outcome(path, False, **options)
    pd.testing.assert_frame_equal(quick[0], careful[0], check_exact=True)
    assert quick[1] == careful[1]


@pytest.mark.parametrize(("sep", "point"), [",.", ";,", "\t."])
def test_a_tidy_file_is_not_cut_into_cells(tmp_path, sep, point):
    names = ["", "count", "size", "gaps", "group", "day", "passed"]
    path = write(tmp_path / "tidy.csv", rows_of(names, point), sep)
    with patch.object(reading, "read_grid", wraps=reading.read_grid) as read:
        table, said = outcome(path, True)
    assert (table.shape, said) == ((ROWS, 6), [])
    assert [call.kwargs["most_lines"] for call in read.call_args_list] == [reading.HEAD_LINES]
