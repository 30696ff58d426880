import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regkit.assignment.tables import pack, unpack
from regkit.errors import RegkitError


def test_a_messy_table_comes_back_as_it_was():
    table = pd.DataFrame(
        {
            "id": ["007", "n/a", None],
            "count": [1, 2, 3],
            "gaps": pd.array([1, None, 3], dtype="Int64"),
            "size": [0.1 + 0.2, np.nan, np.inf],
            "sold": [True, False, True],
            "grade": pd.Categorical(["low", "high", None], ["low", "high"], ordered=True),
            "day": pd.to_datetime(["2024-01-31", None, "2024-03-01"]),
            "mixed": [np.int64(1), "two", 3.5],
        }
    )
    for version in table, table.set_index("id"), table.set_index(["count", "sold"]), table[1:]:
        pd.testing.assert_frame_equal(unpack(pack({"t": version}))["t"], version)


@given(st.lists(st.tuples(st.floats(), st.text()), min_size=1))
def test_numbers_and_text_are_exact(rows):
    table = pd.DataFrame(rows, columns=["x", "words"])
    pd.testing.assert_frame_equal(unpack(pack({"t": table}))["t"], table, check_exact=True)


def test_a_cut_file_names_the_way_out():
    with pytest.raises(RegkitError, match="download it again"):
        unpack(pack({"t": pd.DataFrame({"x": [1]})})[:20])
