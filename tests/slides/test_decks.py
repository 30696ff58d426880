"""Each of our decks builds from today's chapters. Figures' code runs, and they are not drawn."""

import pytest

from autograder.course.folder import Course
from autograder.course.syllabus import Syllabus
from autograder.slides.composing import compose
from tests.needs import ROOT


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("course/slides/*.md")), ids=lambda path: path.stem
)
def test_a_deck_builds_and_has_a_vote_and_says_where_students_stumble(path, tmp_path):
    screens = compose(path, Syllabus(Course(tmp_path)), figures=False)
    assert any(screen.title.startswith("Vote: ") for screen in screens)
    assert any("Where students stumble" in screen.notes for screen in screens)
    assert not [s.title for s in screens if "{eval}" in s.title + s.words + s.notes]
