"""Our own bank. REGKIT_DRAWS=200 gives the whole check."""

import os

import pytest

from autograder.exams.checking import check_question
from regkit.bank.reading import bank_files, read_bank
from tests.needs import ROOT

DRAWS = int(os.environ.get("REGKIT_DRAWS", 3))


@pytest.mark.parametrize("path", bank_files().values(), ids=bank_files())
def test_each_question_has_one_clear_right_answer(path):
    assert (ROOT / "course" / "chapters" / path.name).is_file()
    questions = read_bank(path)
    assert len(questions) >= 7 and len({question.kind for question in questions}) >= 3
    for question in questions:
        check_question(question, DRAWS)
