"""What course.toml chooses, what the build refuses, and what a learner's folder does with it."""

import io
import json
import zipfile

import pytest

import regkit as rk
from autograder.assignments.release import release
from autograder.assignments.source import source_of
from autograder.authoring.skipping import without
from autograder.authoring.source import read_source
from autograder.course.folder import Course
from autograder.course.zips import zipped
from autograder.editions import handout
from regkit.checks.progress import standings
from regkit.common.class_edition import ClassEdition
from regkit.errors import RegkitError
from regkit.workspace.in_class import update_course
from tests.needs import ROOT
from tests.term.classroom import autograder, new_course

EXERCISE = """
:::{{exercise}} {0}
Store it.
```{{solution}}
{0} = {1}
```
```{{hint}}
Look.
```
```{{hint}}
Look again.
```
```{{success}}
Good.
```
:::
"""
OWN = """\
# 30. Rivers

See [chapter 4](04-leverage.md) and [chapter 6](06-weighted-least-squares.md).

## 30.1 Flow

```{code-cell}
import pandas as pd
rivers = pd.read_csv("../data/rivers.csv")
```
""" + "".join(
    EXERCISE.format(*pair)
    for pair in [("total", "rivers.flow.sum()"), ("half", "total / 2"), ("n", "len(rivers)")]
)


@pytest.fixture
def course(tmp_path, monkeypatch):
    # Packing regkit itself is the slow part, and test_installing covers it.
    monkeypatch.setattr(handout, "_project", dict)
    course = new_course(tmp_path / "stats", released=False)
    write(course, "chapters/30-rivers.md", OWN)
    write(course, "data/rivers.csv", "flow\n3\n4\n")
    choose(course, 'chapters = "4, 30"')
    return course


def write(course, name, text):
    (course.root / name).parent.mkdir(exist_ok=True)
    (course.root / name).write_text(text, encoding="utf-8")


def choose(course, lines):
    before = (course.root / "course.toml").read_text().partition("[edition]")[0]
    write(course, "course.toml", f"{before}[edition]\n{lines}\n")
    return Course(course.root)


def taken(course, folder):
    autograder(course, "edition")
    return update_course(folder, course.root / "handouts/edition.zip")[0]


def test_an_own_chapter_comes_with_its_data_and_nothing_private(course, tmp_path):
    write(course, "chapters/30-rivers.md", f"{OWN}\nNot ../secret.txt or ../gradebook.db.\n")
    write(course, "data/marks.csv", "id\n")
    write(course, "bank/30-rivers.md", "private")
    taken(course, work := tmp_path / "work")
    files = {p.relative_to(work).as_posix() for p in work.rglob("*") if p.is_file()}
    assert {name for name in files if not name.endswith((".ipynb", ".json", ".zip"))} == {
        "data/rivers.csv"
    }
    text = (work / "chapters/30-rivers.ipynb").read_text(encoding="utf-8")
    assert "[chapter 4](04-leverage.ipynb) and chapter 6 (not in this edition)" in text
    assert "(30-rivers.ipynb)" in (work / "chapters/04-leverage.ipynb").read_text(encoding="utf-8")
    assert "(chapters/30-rivers.ipynb)" in (work / "contents.ipynb").read_text(encoding="utf-8")

    (work / "data/rivers.csv").write_text("mine")
    write(course, "data/rivers.csv", "flow\n3\n5\n")
    assert taken(course, work).offered == [work / "data/rivers-new.csv"]
    assert (work / "data/rivers.csv").read_text() == "mine"


def test_a_skipped_exercise_leaves_the_notebook_and_the_count(course, tmp_path):
    taken(course, work := tmp_path / "work")
    taken(choose(course, 'chapters = 30\nskip = ["30/half", "more-problems"]'), work)
    assert [(row.notebook, row.remaining) for row in standings(work)] == [
        ("30-rivers", ["total", "n"])
    ]
    text = (work / "chapters/30-rivers.ipynb").read_text(encoding="utf-8")
    assert "Exercise 30.2" in text and "Exercise 30.3" not in text


@pytest.mark.parametrize(
    ("settings", "old", "new", "said"),
    [
        ('skip = ["30/total"]', "", "", 'also skip "30-rivers/half"'),
        ('skip = ["30/totl"]', "", "", "Did you mean 'total'?"),
        ('skip = ["30"]', "", "", "leave it out of `chapters`"),
        ('skip = ["quiz/slope"]', "", "", 'also skip "quiz/meaning"'),
        ('skip = ["30/half"]', "See", "After Exercise 30.3, see", "which one is Exercise 30.3"),
        ("skips = []", "", "", "chapters and skip"),
        ("", "04-leverage.md", "04-levrage.md", "30-rivers.md:3: the link to 04-levrage.md"),
        ("", "## 30.1", "## 30.2", "30-rivers.md:5: number this 30.1"),
        ("", "# 30. ", "# 3. ", "begin the title '# 30. '"),
        ("", "See", "After section 4.30, see", "there is no section 4.30"),
        ("", "{code-cell}", "{code-cell}\n:tags: [draw]", "Move it to assignments/"),
    ],
)
def test_a_fault_is_named_and_no_edition_is_made(course, settings, old, new, said):
    choose(course, f'chapters = "4, 30"\n{settings}')
    write(course, "chapters/30-rivers.md", OWN.replace(old, new))
    assert said in autograder(course, "edition", fails=True)
    assert not (course.root / "handouts/edition.zip").exists()


def test_two_chapters_cannot_share_a_number(course):
    write(course, "chapters/04-mine.md", "# 4. Mine\n")
    assert "04-leverage is chapter 4 too" in autograder(course, "edition", fails=True)
    said = autograder(choose(course, 'chapters = ["04-mine", 5]'), "edition")
    assert "2 chapters" in said and "30-rivers.md is not among the chapters" in said


def test_the_last_exercise_of_each_of_our_sources_can_be_skipped():
    for folder in "chapters", "cases", "assignments":
        for source in map(read_source, (ROOT / "course" / folder).glob("*.md")):
            assert without(source, [source.exercises[-1].name]).exercises == source.exercises[:-1]


def test_a_skipped_question_is_neither_asked_nor_marked(course):
    release(course, "quiz")
    course = choose(course, 'skip = ["quiz/spread"]')
    assert "autograder release quiz" in autograder(course, "grade", "quiz", fails=True)
    release(course, "quiz")
    assert [x.name for x in source_of(course, "quiz").exercises] == ["slope", "top", "meaning"]
    text = (course.root / "release/quiz/quiz.ipynb").read_text(encoding="utf-8")
    assert "spread" not in text and "**8 points.**" in text


def test_exams_and_drills_keep_to_the_chapters(course, tmp_path, monkeypatch):
    questions = (ROOT / "course/bank/04-leverage.md").read_text(encoding="utf-8")
    write(course, "drills/30-rivers.md", questions)
    taken(choose(course, "chapters = 30"), tmp_path / "work")
    assert "left out" in autograder(course, "exam", "test", "--chapters", "4", fails=True)
    monkeypatch.chdir(tmp_path / "work")
    assert "Question 1" in repr(rk.drill(30))
    with pytest.raises(RegkitError, match="no chapter '4'"):
        rk.drill(4)


def test_a_posted_edition_is_followed_and_a_bad_one_changes_nothing(course, tmp_path):
    taken(course, work := tmp_path / "work")
    worked, opened = work / "chapters/04-leverage.ipynb", work / "contents.ipynb"
    worked.write_bytes(worked.read_bytes().replace(b"cutoff = ...", b"cutoff = 4"))
    opened.write_bytes(opened.read_bytes().replace(b'"kernelspec"', b'"seen": 1, "kernelspec"'))
    autograder(choose(course, 'chapters = "4, 5"'), "edition")
    changes = update_course(work)[0]
    assert work / "chapters/05-transformations.ipynb" in changes.added
    # Only the links of chapter 4 differ.
    assert changes.offered == [] and changes.updated.count(opened) == 1
    assert b"cutoff = 4" in worked.read_bytes()

    good, bad = (work / ".regkit/class-edition.zip").read_bytes(), tmp_path / "bad.zip"
    described = json.loads(zipfile.ZipFile(io.BytesIO(good)).read("edition.json"))
    changes = {"format": 2}, {"regkit": "99"}, {"course": "other"}
    contents = [zipped({"edition.json": json.dumps(described | x).encode()}) for x in changes]
    messages = "newer regkit", "pip install", "belongs to stats", "not a whole edition"
    for content, message in zip([*contents, good[:5000]], messages, strict=True):
        bad.write_bytes(content)
        with pytest.raises(RegkitError, match=message):
            update_course(work, bad)
    (tmp_path / "exchange/stats/edition.zip").write_bytes(b"")
    assert "not a whole edition" in update_course(work)[1][1]
    assert ClassEdition.of_folder(work).content == good
