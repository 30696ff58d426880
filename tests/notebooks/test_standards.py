import re
from fractions import Fraction

import jupytext
import numpy as np
import pandas as pd
import pytest

import regkit as rk
from autograder.authoring.build import notebook_path, source_paths
from autograder.authoring.source import read_source
from regkit.checks.grade import Status, grade
from regkit.checks.keyfile import key_path, read_keys
from regkit.checks.nearby import numbers
from regkit.checks.report import report
from tests.notebooks.course import CASES, CHAPTERS, COURSE, NOTEBOOKS, committed, each_page


def text_of(paths):
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


@pytest.mark.parametrize("path", CHAPTERS[1:], ids=lambda path: path.stem)
def test_a_chapter_has_ten_exercises_of_mixed_kinds_that_name_mistakes(path):
    keys = read_keys(key_path(NOTEBOOKS, path.stem)).values()
    assert len(keys) >= 10
    assert len({key.question.kind for key in keys}) >= 4
    assert sum(len(key.mistakes) >= 2 for key in keys) >= 0.8 * len(keys)
    assert any(exercise.kind == "written" for exercise in read_source(path).exercises)


@pytest.mark.parametrize("path", [*CHAPTERS, *CASES], ids=lambda path: path.stem)
def test_every_wrong_option_is_a_named_mistake(path):
    for name, key in read_keys(key_path(NOTEBOOKS, path.stem)).items():
        for letter in key.question.options:
            answer = set(key.expected["members"]) ^ {letter} if key.question.kind == "set" else letter
            result = grade(report(answer, key.question), key)
            assert result.mistake or result.status is Status.RIGHT, (name, answer)


def test_the_chapters_use_every_applet_and_link_every_case():
    text = text_of(CHAPTERS)
    cases = {path.stem for path in CASES} - {"more-problems"}
    assert (len(CHAPTERS), len(cases)) == (18, 20)
    assert set(re.findall(r"rk\.applets\.(\w+)\(", text)) == set(rk.applets.__all__)
    assert set(re.findall(r"\.\./cases/([\w-]+)\.md", text)) == cases


def test_more_problems_use_twelve_files_that_no_case_uses():
    page = COURSE / "cases" / "more-problems.md"
    own, others = (set(re.findall(r'"book/(\w+)"', text_of(paths))) for paths in ([page], set(CASES) - {page}))
    assert len(own - others) >= 12
    assert "(cases/more-problems.md)" in text_of([COURSE / "contents.md"])


@each_page
def test_links_lead_somewhere_and_no_directive_shows(path):
    folder = notebook_path(path, COURSE, NOTEBOOKS).parent
    for cell in committed(path).cells:
        assert not cell.get("outputs")
        assert not re.search(r"\{(eval|solution|mistake|hint|exercise)\}", cell.source)
        for target in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", cell.source) if cell.cell_type == "markdown" else ():
            assert (folder / target).exists(), target


def test_jupytext_reads_every_source():
    for path in source_paths(COURSE):
        cells = jupytext.read(path, fmt="md:myst").cells
        assert sum(cell.cell_type == "code" for cell in cells) == text_of([path]).count("```{code-cell}")


def test_assignments_send_students_to_sections_that_exist():
    sections = set(re.findall(r"^## (\d+\.\d+ .+)", text_of(CHAPTERS), re.MULTILINE))
    for path in (COURSE / "assignments").glob("*.md"):
        assert {exercise.section for exercise in read_source(path).exercises} <= sections, path.stem


@pytest.mark.parametrize("path", [*CHAPTERS, *CASES], ids=lambda path: path.stem)
def test_a_rounded_answer_passes_in_any_form_and_a_rounded_mistake_does_not(path):
    for name, key in read_keys(key_path(NOTEBOOKS, path.stem)).items():
        if not key.tolerance.digits or key.question.kind == "table":
            continue
        fewest, wanted = key.tolerance.digits, numbers(key.expected)
        for digits in fewest, 5:
            typed = [float(f"{x:.{digits}g}") for x in wanted]
            forms = [tuple(map(Fraction, typed)), np.float32(typed)[:, None], pd.Series(typed)]
            assert all(grade(report(x, key.question), key).credit == 1 for x in forms), (name, typed)
            for mistake in key.mistakes if digits == fewest else ():
                typed = [float(f"{x:.{digits}g}") for x in numbers(mistake.expected)]
                result = grade(report(typed, key.question), key)
                assert result.status is not Status.RIGHT, (name, mistake.name)
                assert result.mistake in (mistake.name, None) or "may have" in result.message, name
