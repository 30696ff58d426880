import numpy as np
import pandas as pd
import pytest

import regkit as rk
from regkit.formula.design import build_design
from regkit.selection.candidates import formula_of

NAMES = ["Price ($)", "Area (sq ft)", "a:b", "Solar.R"]
DATA = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (30, 4)), columns=NAMES)
FORMULA = "`Price ($)` ~ `Area (sq ft)` * `a:b` + log(`Area (sq ft)`) + Solar.R"


def test_written_terms_join_into_the_same_model():
    design = build_design(FORMULA, DATA)
    assert design.written_terms == [
        "`Area (sq ft)`",
        "`a:b`",
        "log(`Area (sq ft)`)",
        "Solar.R",
        "`Area (sq ft)`:`a:b`",
    ]
    assert build_design(formula_of(design, 0b11111), DATA).columns == design.columns
    assert formula_of(design, 0) == "`Price ($)` ~ 1"
    assert design.names_in("Area (sq ft):a:b") == {"Area (sq ft)", "a:b"}


@pytest.mark.parametrize(
    ("term", "position"),
    [("Area (sq ft)", 0), ("`a:b`", 1), ("`a:b` : `Area (sq ft)`", 4), ("Area", None)],
)
def test_a_term_is_found_however_it_is_spelt(term, position):
    assert build_design(FORMULA, DATA).position_of(term) == position


def test_positions_count_rows_whatever_their_labels():
    data = pd.DataFrame({"y": [1, None, 3, 4, 5], "x": [1, 2, 3, 5, 8]}, index=list("aabbc"))
    assert build_design("y ~ x", data, [1, 1, 1, 0, 1]).positions.tolist() == [0, 2, 4]


@pytest.mark.parametrize(
    "call",
    [
        lambda: rk.lm(DATA, FORMULA),
        lambda: rk.lm(FORMULA, "houses.csv"),
        lambda: rk.load(DATA),
        lambda: rk.read_table(DATA),
        lambda: rk.read_table("houses.csv", header_line="2"),
        lambda: rk.read_table("houses.csv", sheet=1),
    ],
)
def test_the_wrong_kind_of_argument_is_a_type_error(call):
    with pytest.raises(rk.InputTypeError):
        call()


@pytest.mark.parametrize(
    "chosen",
    [
        lambda formula, data: rk.stepwise(formula, data).terms,
        lambda formula, data: rk.lasso(formula, data).terms,
        lambda formula, data: rk.best_subsets(formula, data).loc[1, "terms"],
        lambda formula, data: rk.applets.terms(formula, data, terms=["Area (sq ft)"]).terms,
        lambda formula, data: rk.applets.subsets(formula, data).terms,
    ],
)
def test_chosen_terms_join_into_a_formula(chosen):
    data = DATA.assign(y=9 * DATA["Area (sq ft)"] + DATA["Price ($)"])
    terms = chosen("y ~ `Area (sq ft)` + Solar.R", data)
    assert "Area (sq ft)" in rk.lm("y ~ " + " + ".join(terms), data).params
