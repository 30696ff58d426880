import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regkit.checks.grade import Status
from tests.checks.judging import judge, passes

SLOPES = pd.DataFrame(
    {"ols": [0.41273, 0.03127, 0.04418], "wls": [0.39851, 0.01964, 0.02073]},
    index=["estimate", "classical", "sandwich"],
)


@pytest.fixture(scope="module")
def survey():
    """200 shops, of which 20 have a code for an age, and 30 a label in capitals."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 99, (200, 3)), columns=["area", "age", "energy"])
    table.insert(0, "shop", [f"S{i}" for i in range(200)])
    table["heating"] = ["elec."] * 30 + ["gas"] * 170
    table.loc[180:, "age"] = -99
    return table


def cleaned(survey, rows=180):
    return survey[:rows].replace("elec.", "electric").set_index("shop")


def test_each_right_cell_earns_its_share():
    answer = SLOPES.copy()
    answer.loc["sandwich"] *= 0.97
    result = judge(answer, SLOPES)
    assert result.credit == pytest.approx(4 / 6)
    assert "2 of the 6 cells differ, in `ols`, `wls`, at `sandwich`" in result.message
    assert "0.04418" in result.disclosure and "0.044" not in result.message


def test_a_missing_row_or_column_costs_its_cells():
    assert judge(SLOPES.drop("classical"), SLOPES).credit == pytest.approx(4 / 6)
    assert judge(SLOPES[["wls"]], SLOPES).credit == pytest.approx(3 / 6)
    unlabelled = SLOPES.reset_index(drop=True)
    assert judge(unlabelled[1:].reset_index(drop=True), unlabelled).credit == pytest.approx(4 / 6)


@settings(max_examples=25, deadline=None)
@given(st.permutations(range(3)), st.permutations(range(2)), st.booleans(), st.integers(4, 9))
def test_no_layout_of_a_right_table_fails(rows, columns, transposed, places):
    answer = SLOPES.iloc[rows, columns].round(places).rename(index=str.title, columns=str.upper)
    assert passes(answer.T if transposed else answer, SLOPES)


def test_right_values_under_wrong_names_or_in_the_wrong_order_lose_a_quarter():
    assert judge(SLOPES.rename(columns={"ols": "plain"}), SLOPES).credit == 0.75
    unlabelled = SLOPES.reset_index(drop=True)
    result = judge(unlabelled[::-1].reset_index(drop=True), unlabelled)
    assert result.credit == 0.75 and "another order" in result.message
    assert not passes(SLOPES.set_axis(SLOPES.index[::-1]), SLOPES)


def test_a_few_rows_too_many_cost_little(survey):
    for answer in cleaned(survey, 184), cleaned(survey, 184).reset_index(drop=True):
        result = judge(answer, cleaned(survey), unearned=[survey])
        assert result.status is Status.WRONG and 0.8 < result.credit <= 0.9
        assert result.message == "It has 4 rows too many."
    assert "`S183`" in judge(cleaned(survey, 184), cleaned(survey)).disclosure


def test_a_table_that_is_gutted_padded_or_handed_back_earns_nothing(survey):
    key = cleaned(survey)
    for answer in survey, survey.set_index("shop"), key[:90], key[["area"]], pd.concat([key] * 3):
        assert judge(answer, key, unearned=[survey]).credit == 0
    assert judge(key[:5], key).credit == 0


def test_cells_that_anyone_could_fill_in_earn_nothing():
    key = pd.DataFrame({"df": [1.0, 28], "p": [1e-12, 1e-9], "ss": [512.37, 88.214]})
    other = key.assign(ss=[431.11, 97.5])
    assert judge(key.assign(ss=[3.0, 4]), key, unearned=[other]).credit == 0
    assert judge(key.assign(ss=[512.37, 4]), key, unearned=[other]).credit == pytest.approx(0.5)
    assert judge(key * 0, key).credit == 0


def test_arrays_earn_by_value_only_where_the_values_are_separate_results():
    counts = pd.Series({"gas": 71, "electric": 58, "pump": 43})
    assert judge(counts.replace(43, 40), counts).credit == pytest.approx(2 / 3)
    assert judge(counts[1:], counts).credit == pytest.approx(2 / 3)
    assert judge(pd.concat([counts, pd.Series({"hp": 3})]), counts).credit == 0.75
    assert judge([1.234, 9.0], [1.234, 5.678]).credit == 0
    long = np.random.default_rng(0).normal(size=40)
    assert judge(np.r_[long[:-1], 9], long).credit == 0
    assert passes(long.reshape(8, 5).T, long.reshape(8, 5))
