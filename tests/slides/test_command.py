"""`autograder slides`, on an instructor's own chapter and deck."""

import re

import nbformat
import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from autograder.cli import app
from autograder.course.folder import Course
from autograder.course.syllabus import Syllabus
from autograder.slides.composing import compose
from autograder.slides.making import decks_named
from regkit.errors import RegkitError

CHAPTER = """\
# 30. Rivers

```{code-cell}
import pandas as pd
rivers = pd.read_csv("rivers.csv")
rivers["double"] = 2 * rivers["flow"]
unused = 1 / 0
size = 1
```

:::{exercise} total
What is the total? Store it as `total`, a number.
```{solution}
size = rivers["flow"].sum()
total = size
---
Add the {eval}`len(rivers)` flows.
```
```{mistake} averaged
total = rivers["flow"].mean()
---
This is the mean.
```
```{mistake} doubled
total = rivers["double"].sum()
---
This is twice the total.
```
```{success}
Good.
```
:::

:::{exercise} unit
Which unit? Store a letter as `unit`.

- (a) Litres
  a second.
- (b) Metres.

```{solution}
unit = "a"
```
```{mistake} length-for-flow
unit = "b"
---
That is a length.
```
```{success}
A flow is a rate.
```
:::

```{code-cell}
size += 10
```
"""
NOTES = "\n```{notes} 2 min\nSecret advice.\n---\nA usual slip.\n```\n"
TITLE = f"# Rivers\n{NOTES}\n"


def block(name, body=""):
    return f"\n```{name}\n{body}\n```\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name, text in {
        "course.toml": "format = 1\n",
        "chapters/30-rivers.md": CHAPTER,
        "chapters/rivers.csv": "flow,rain\n1,2\n2,5\n6,7\n",
        "slides/30-rivers.md": TITLE,
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(root, slide):
    path = root / "slides" / "30-rivers.md"
    path.write_text(f"{TITLE}## One\n{slide}", encoding="utf-8")
    return path


def screens(root, slide):
    return compose(write(root, slide), Syllabus(Course(root)))[1:]


def run(*arguments):
    result = CliRunner().invoke(app, ["slides", *arguments])
    assert result.exit_code == 0, result.output
    return result.output


def test_a_slide_quotes_the_chapters_values_and_answers_and_runs_nothing_else(root):
    text = "{eval}`rivers['double'].max()`, {eval}`total`, {eval}`size`"
    assert screens(root, text + NOTES)[0].words == "12, 9, 11"
    earlier = block("{chapter} 30-rivers", ":before: unit") + "## Two\n{eval}`size`"
    assert screens(root, NOTES + earlier + NOTES)[1].words == "1"


def test_a_vote_on_numbers_offers_the_mistakes_in_order_and_then_explains_them(root):
    asked, answer, reasons = screens(root, block("{vote} total", ":format: .0f") + NOTES)
    assert re.findall(r"\*\*(.)\*\* (\d+)", asked.words) == [("A", "3"), ("B", "9"), ("C", "18")]
    assert "What is the total?" in asked.words and "Store" not in asked.words
    assert answer.title == "The answer is B" and "Add the 3 flows." in answer.words
    assert re.search(r"(?s)\*\*A\*\*.*the mean.*\*\*C\*\*.*twice", reasons.words)
    assert "A is `averaged`" in asked.notes


def test_a_vote_on_letters_takes_the_slides_own_question(root):
    asked, answer, reasons = screens(root, "Choose." + block("{vote} unit", "Mine.") + NOTES)
    assert answer.words.endswith("Mine.")
    assert "Which unit" not in asked.words and "**A** Litres a second." in asked.words
    assert answer.title == "The answer is A" and "That is a length." in reasons.words


@pytest.mark.parametrize(
    ("slide", "message"),
    [
        ("Words.", "end this slide with"),
        (block("{notes}", "Say it."), "give the time"),
        (block("{notes} 2 min"), "what to say"),
        ("word " * 66 + NOTES, "66 words"),
        (block("{output}", "pd.DataFrame({'a': range(20)})") + NOTES, "lines of table"),
        (block("{output}", "1") * 2 + NOTES, "room for one"),
        (NOTES + "More words.", "start a slide first"),
        (block("{vote} units") + NOTES, "no exercise units"),
        (block("{vote} total") + NOTES, ":format:"),
        (block("{applet}", "rivers") + NOTES, "end an {applet} with an applet"),
        (block("{applet}", "rk.applets.bands(n=total)") + NOTES, "cannot use the answer total"),
        ("{eval}`lakes`" + NOTES, "'lakes' is not defined"),
        (NOTES + block("{chapter} 31-lakes") + "## Two" + NOTES, "no chapter 31-lakes"),
    ],
)
def test_a_faulty_slide_is_refused_at_its_line(root, slide, message):
    with pytest.raises(RegkitError, match=rf"slides.30-rivers.md:\d+: .*{re.escape(message)}"):
        screens(root, slide)


def test_the_files_stand_alone_and_only_the_notes_page_has_notes(root, monkeypatch):
    plot = block("{plot}", ":alt: Flow and rain\nplt.plot(rivers['flow'])")
    applet = block("{applet}", "rk.applets.leverage('flow ~ rain', rivers)")
    write(root, f"$x^2$ {plot}{NOTES}## Two{applet}{NOTES}")
    assert "3 slides, 6 minutes" in run("30")
    page, notes = ((root / f"slides/30-rivers{x}.html").read_text("utf-8") for x in ("", "-notes"))
    soup = BeautifulSoup(page, "html.parser")
    assert [image["src"][:14] for image in soup("img")] == ["data:image/png", "data:image/svg"]
    assert soup.math.msup and not soup(["script", "link"])
    assert "Secret advice" not in page and "from minute 4" in notes and "A usual slip" in notes

    notebook = nbformat.read(root / "slides/30-rivers.ipynb", 4)
    nbformat.validate(notebook)
    monkeypatch.chdir(root / "slides")
    shown = []
    exec(next(c.source for c in notebook.cells if c.cell_type == "code"), {"display": shown.append})
    assert list(shown[0].data["y"]) == [1, 2, 6]


def test_an_edited_notebook_is_kept(root):
    path = root / "slides/30-rivers.ipynb"
    assert "edited" not in run("30") + run("30")
    path.write_text(path.read_text("utf-8").replace("Secret", "My own"), encoding="utf-8")
    assert "30-rivers-edited-1.ipynb" in run("30")
    assert "My own" in path.with_stem("30-rivers-edited-1").read_text("utf-8")


def test_slides_follow_the_edition(root):
    settings = 'format = 1\n[edition]\nchapters = [4, 30]\nskip = ["30-rivers/total"]\n'
    (root / "course.toml").write_text(settings, encoding="utf-8")
    assert screens(root, block("{vote} total") + NOTES) == []
    assert screens(root, "{exercise}`unit`" + NOTES)[0].words == "Exercise 30.1"
    assert [p.stem for p in decks_named(Syllabus(Course(root)), [])] == ["04-leverage", "30-rivers"]
    run("4", "--copy")
    assert decks_named(Syllabus(Course(root)), ["4"]) == [root / "slides/04-leverage.md"]
