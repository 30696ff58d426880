import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.authoring.source import read_source
from autograder.course.rubrics import Decision, Line, Rubric
from autograder.marking.likeness import like_order, near_copies
from autograder.marking.questions import Question
from tests.needs import ROOT


def question(scheme, points):
    return Question("", "", "", "", "", "", points, "", scheme=scheme)


@pytest.mark.parametrize("path", sorted(ROOT.glob("course/assignments/*.md")), ids=lambda p: p.stem)
def test_our_own_rubrics_are_read_whole(path):
    written = [x for x in read_source(path).exercises if x.kind == "written"]
    assert written
    for exercise in written:
        lines = question(exercise.rubric, exercise.points).merged(Rubric()).lines
        assert len(lines) == f"\n{exercise.rubric}".count("\n- ")
        assert sum(line.share for line in lines) == pytest.approx(1)


@given(st.permutations(["- 1: units", "- 2: interval", "- 1: units", "- -1: claims a cause"]))
def test_lines_keep_their_ids_in_any_order(items):
    first = question("- 2: interval\n- -1: claims a cause\n- 1: units", 4).merged(Rubric())
    second = question("\n".join(items), 4).merged(first)
    assert set(first.lines) < set(second.lines) and len({x.id for x in second.lines}) == 4


@given(
    st.lists(st.tuples(st.floats(-1, 1), st.floats(0, 1))), st.floats(0.1, 100), st.floats(0.1, 9)
)
def test_a_mark_is_in_range_and_survives_rescaling(lines, points, factor):
    rubric = Rubric(tuple(Line(str(i), "", share) for i, (share, _) in enumerate(lines)))
    decision = Decision("", "", {str(i): tick for i, (_, tick) in enumerate(lines)})
    score = rubric.score(decision, points)
    assert 0 <= score <= round(points, 6)
    assert rubric.explains(decision, score * factor, points * factor)
    assert not rubric.explains(decision, score + 0.01, points)


@given(st.lists(st.text(max_size=30), max_size=8))
def test_every_answer_has_one_place(texts):
    assert sorted(like_order(texts)) == list(range(len(texts)))


def test_like_answers_come_in_runs():
    topics = ["the residuals fan out", "r squared is high", "no idea sorry"]
    order = like_order([f"{topics[i % 3]} word{'abcdefghi'[i]}" for i in range(9)])
    assert [len({i % 3 for i in order[start : start + 3]}) for start in (0, 3, 6)] == [1, 1, 1]


def test_repeating_the_question_is_not_copying():
    prompt = " ".join(f"{a}{b}" for a in "abcdef" for b in "uvwxyz")
    answers = [f"{prompt} yes", f"{prompt} no"]
    assert near_copies(answers, "").keys() == {0, 1} and near_copies(answers, prompt) == {}
