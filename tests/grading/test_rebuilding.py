from hypothesis import given
from hypothesis import strategies as st

from regkit.assignment.cell import MasterCell, SubmittedCell
from regkit.assignment.rebuilding import added_code, rebuild


def labeled(name, source, **flags):
    return MasterCell("code", source, source, name, {"nbgrader": {"grade_id": name, **flags}})


MASTER = [labeled("setup", "import math", locked=True)]
for name in "abc":
    MASTER += [labeled(name, f"{name} = ...", solution=True)]
    MASTER += [labeled(f"test-{name}", f"assert {name}", grade=True, points=1)]
WORKED = [SubmittedCell("code", c.source.replace("...", "1"), c.id, c.id) for c in MASTER]
SCRATCH = [SubmittedCell("code", f"print({number})") for number in range(3)]


def sources(submitted):
    return [cell.source for cell in rebuild(MASTER, submitted).cells]


@given(st.lists(st.sampled_from(WORKED + SCRATCH), max_size=14))
def test_however_cells_are_shuffled_dropped_or_repeated_no_work_is_lost(submitted):
    cells = rebuild(MASTER, submitted).cells
    names = [cell.master.id for cell in cells if cell.master]
    assert sorted(names) == sorted(cell.id for cell in MASTER)
    assert {cell.source for cell in submitted} <= {cell.source for cell in cells}
    for name in "abc":
        if any(cell.grade_id == name for cell in submitted):
            assert names.index(name) < names.index(f"test-{name}")


def test_questions_that_the_student_reordered_stay_so():
    submitted = [WORKED[0], *WORKED[3:5], SCRATCH[0], *WORKED[1:3], *WORKED[5:]]
    assert sources(submitted) == [cell.source for cell in submitted]
    assert rebuild(MASTER, submitted).repairs == {}


def test_answers_typed_into_a_new_notebook_are_known_by_their_names():
    typed = [SubmittedCell("code", f"{name} = 1") for name in "abc"]
    assert sources(typed) == [cell.source for cell in WORKED]


def test_setting_up_that_slipped_to_the_bottom_goes_back():
    assert sources([*WORKED[1:], WORKED[0]]) == [cell.source for cell in WORKED]


def test_work_in_or_below_the_test_of_a_blank_answer_runs_before_it():
    blank = SubmittedCell("code", "a = ...", "a", "a")
    below = [WORKED[0], blank, WORKED[2], SubmittedCell("code", "a = 1"), *WORKED[3:]]
    within = [WORKED[0], blank, SubmittedCell("code", "a = 1\nassert a", "test-a"), *WORKED[3:]]
    for submitted in below, within:
        assert [text.strip() for text in sources(submitted)[1:4]] == [
            "a = ...",
            "a = 1",
            "assert a",
        ]
        assert rebuild(MASTER, submitted).repairs["Work in or below a test was run before it"] == [
            "test-a"
        ]


def test_additions_to_a_given_cell_are_kept_and_edits_are_not():
    given = "import numpy as np\nx = load('data.csv')\nx.sort()"
    theirs = "import math, numpy as np\nx = load('C:/data.csv')\nx.sort()\nx[0] = 1\nn = len(x)"
    assert added_code(theirs, given) == "import math, numpy as np\nx[0] = 1\nn = len(x)"
    assert added_code("x = (", given) == added_code(given + "  # mine", given) == ""
