import re
import shutil

import numpy as np
import openpyxl
import pytest
from bs4 import BeautifulSoup

from autograder.course.records import read_records
from autograder.exams.versions import choose, versions
from regkit.bank.reading import bank_files, read_bank, select
from tests.bank.test_drill import question
from tests.term.classroom import autograder, new_course

MAKE = "exam", "mid term", "--chapters", "91-92,93/p", "--without", "91/q", "--questions", 5


@pytest.fixture
def course(tmp_path):
    course = new_course(tmp_path / "course", ["007", "ben02"], released=False)
    (course.root / "bank").mkdir()
    for chapter in 91, 92, 93:
        text = "".join(question(x, [f"{x}-{i}" for i in range(6)]) for x in "pqr")
        (course.root / "bank" / f"{chapter}-sums.md").write_text(text)
    return course


def files_of(course):
    return {path.name: path.read_bytes() for path in (course.root / "exams/mid term").iterdir()}


def test_solving_each_paper_gives_its_key_and_the_sheet_feeds_the_grades(course):
    said = autograder(course, *MAKE)
    files, numbers, traps = files_of(course), [], set()
    for version in "ABC":
        paper, key = (
            BeautifulSoup(files[f"{x}-{version}.html"], "html.parser") for x in ("paper", "key")
        )
        solved = []
        for section in paper.select("section"):
            numbers.append(n := int(re.search(r"what is (\d+)", section.text)[1]))
            solved.append(re.search(rf"\((\w)\)\s*{n + 1}\b", section.text)[1])
        assert solved == [cell.text for cell in key.select(".letters b")]
        assert paper.header.span.text == key.header.span.text
        assert "That is" not in paper.text and "91-sums/q" not in key.text
        traps.add(tuple(sorted(name.text for name in key.select(".why em"))))
    assert len(set(numbers)) == 15 and len(traps) == 1

    path = course.root / "exams/mid term/scores.xlsx"
    book = openpyxl.load_workbook(path)
    book.active["D2"] = 4
    book.save(path)
    assert 'scores "mid term" "exams/mid term/scores.xlsx" --out-of 5' in said
    autograder(course, "scores", "mid term", path, "--out-of", 5)
    assert read_records(course).rulings["mid term"]["007"]["score"] == 4


def test_what_was_printed_never_changes(course):
    autograder(course, *MAKE)
    before, folder = files_of(course), course.root / "exams/mid term"
    assert "paper-D.html, key-D.html in" in autograder(course, "exam", "mid term", "--versions", 4)
    assert all(files_of(course)[x] == before[x] for x in before if x != "exam.json")

    (folder / "scores.xlsx").write_bytes(b"filled in")
    before = files_of(course)
    (folder / "key-B.html").unlink()
    bank = course.root / "bank/92-sums.md"
    bank.write_text(bank.read_text().replace("10**6", "99"))
    autograder(course, *MAKE)
    assert "bank has changed" in autograder(course, *MAKE, "--versions", 5, fails=True)
    assert "another --questions" in autograder(course, *MAKE[:-1], 4, fails=True)
    assert "another --about" in autograder(course, *MAKE[:2], "--about", "quiz", fails=True)
    assert "Use that spelling" in autograder(course, "exam", "Midterm", fails=True)
    assert files_of(course) == before
    (folder / "exam.json").unlink()
    assert "no exam.json" in autograder(course, *MAKE, fails=True)


def test_the_secret_decides_the_papers(course):
    def made():
        shutil.rmtree(course.root / "exams", ignore_errors=True)
        autograder(course, *MAKE)
        return re.findall(rb"what is (\d+)", files_of(course)["paper-A.html"])

    first = made()
    assert made() == first
    (course.root / "secret.txt").write_text("ab" * 32)
    assert not set(made()) & set(first)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x"], "Say what the exam covers"),
        (["../x", "--chapters", 91], "Name the exam with"),
        (["quiz", "--chapters", 91], "already has quiz"),
        (["x", "--chapters", "80-85"], "no chapter"),
        (["x", "--chapters", 91, "--questions", 4], "leaves 3 questions"),
    ],
)
def test_bad_input_writes_nothing(course, arguments, message):
    assert message in autograder(course, "exam", *arguments, fails=True)
    assert not (course.root / "exams").exists()


def test_questions_are_spread_over_the_chapters_and_the_kinds(course):
    bank = select(bank_files(course.root / "bank"), ["91-93"])
    ours = {q.label: q for q in read_bank(bank_files()["04-leverage"])}
    for rng in map(np.random.default_rng, range(20)):
        assert [label[:2] for label in choose(bank, 6, rng)] == ["91", "91", "92", "92", "93", "93"]
        assert len({ours[label].kind for label in choose([*ours.values()], 4, rng)}) == 4


def test_every_version_poses_the_same_situation(course):
    papers = versions(course, "final", select(bank_files(), ["4/remedy"]), "ABCDEF")
    items = [paper.items[0] for paper in papers]
    assert len({item.choices[item.key].text for item in items}) == 1
    assert len({item.prompt for item in items}) == 6
