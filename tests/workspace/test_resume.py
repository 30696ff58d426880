"""Resuming in a real kernel, with only the saved notebook to go by, as in VS Code."""

import random
import sqlite3
import tarfile
from contextlib import closing

import nbformat
import pytest

from regkit.checks.progress import standings
from regkit.workspace.lab import first_page
from tests.needs import ROOT
from tests.workspace.editor import editor


@pytest.fixture(scope="module")
def kernel():
    with editor() as started:
        assert "Session._before" in started.hooks()
        yield started


@pytest.fixture
def reopened(kernel, tmp_path):
    def reopen(*sources, folder=tmp_path, metadata=("regkit",)):
        cells = [nbformat.v4.new_code_cell(x, id=f"c{i}") for i, x in enumerate(sources)]
        marks = {name: {"format": 1} for name in metadata}
        folder.mkdir(parents=True, exist_ok=True)
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=marks), folder / "a b.ipynb")
        kernel.reopen(folder / "a b.ipynb")
        return kernel

    return reopen


def last(text):
    return text.splitlines()[-1]


@pytest.mark.parametrize(
    "sources",
    [
        ["x = 1", "x = x + 1", "x += 1", "x"],
        ["d = {}", "d['a'] = 1", "for k in 'bc':\n    d.setdefault(k)", "d"],
        ["def f(v):\n    return v * k", "k = 3", "f(2)"],
        ["rows = []\ndef add():\n    rows.append(1)", "add()", "add()", "rows"],
        ["def grow(v):\n    v.append(1)", "rows = []", "grow(rows)", "rows"],
        ["n = 0\ndef up():\n    global n\n    n += 1", "up()", "n"],
        ["x = 1", "if False:\n    x = 2", "x"],
        ["x = 1\ny = 5", "z = x", "x = 2", "y + z + x"],
        ["import random\nrng = random.Random(1)", "a = rng.random()", "rng.random()"],
        ["import random\nrandom.seed(1)", "a = random.random()", "random.random()"],
        ["%%time\nx = 4", "x"],
    ],
)
def test_the_last_cell_gives_what_a_run_from_the_top_gives(reopened, sources):
    namespace = {}
    exec("\n".join(sources[:-1]).replace("%%time", ""), namespace)
    text = reopened(*sources).run(f"c{len(sources) - 1}")
    assert last(text) == repr(eval(sources[-1], namespace))


@pytest.mark.parametrize("seed", range(6))
def test_any_notebook_resumes_as_it_runs_from_the_top(reopened, seed):
    draw = random.Random(seed)
    forms = ["{} = [{}[-1] + 1, {}[0]]", "{}.append({}[0] - {}[-1])", "{}[0] += {}[-1] * 2"]
    lines = [draw.choice(forms).format(*draw.choices("abcd", k=3)) for _ in range(16)]
    cells = [
        "a, b, c, d = [1], [2], [3], [4]",
        *map("\n".join, zip(lines[:8], lines[8:], strict=True)),
    ]
    exec("\n".join(cells), namespace := {})
    assert last(reopened(*cells, "a").run("c9")) == repr(namespace["a"])


def test_only_what_is_needed_runs_and_only_once(reopened):
    kernel = reopened("a = [1]\nprint('noise')", "b = 1 / 0", "a.append(2)", "len(a)", "sum(a)")
    assert kernel.run("c3").splitlines()[1:] == ["Ran 2 cells above to bring back a.", "2"]
    assert kernel.run("c4") == "3"


def test_jumping_about_gives_each_cell_its_own_values(reopened):
    kernel = reopened("x = 1\ny = 7", "x", "x = 2", "x", "y")
    assert [last(kernel.run(cell)) for cell in ("c3", "c1", "c3", "c1")] == ["2", "1", "2", "1"]


def test_a_value_that_the_learner_made_is_kept(reopened):
    kernel = reopened("x = 1\ny = 7", "y")
    kernel.run("unsaved", "x = 'mine, and typed just now'")
    assert last(kernel.run("c1")) == "7"
    assert "mine" in kernel.run("another", "print(x)")


def test_an_error_above_is_shown_and_no_older_value_stands_in(reopened, tmp_path):
    kernel = reopened("x = 1", "x = open('later.txt').read()", "x", "y = (", "y")
    kernel.run("c0")
    text = kernel.run("c2")
    assert "FileNotFoundError" in text and "That cell begins with x = open(" in text
    assert last(text).startswith("NameError")
    (tmp_path / "later.txt").write_text("here")
    assert last(kernel.run("c2")) == "'here'"
    assert "SyntaxError" in kernel.run("c4")


def test_nothing_is_written_asked_or_handed_in(reopened, tmp_path):
    kernel = reopened(
        "from pathlib import Path\ndef save():\n    Path('a.txt').write_text('')",
        "x = 1\nsave()\nwith open('b.txt', 'w') as f:\n    print(file=f)\n!echo > c.txt",
        "for _ in 'a':\n    x += 1\n    rk.hand_in()\n    Path('d.txt').touch()",
        "x += 1\nname = input()",
        "x",
    )
    assert last(kernel.run("c4")) == "3"
    assert list(tmp_path.glob("*.txt")) == []


@pytest.mark.parametrize(
    "act",
    [
        "table.to_json('mine.txt')",
        "table.to_html(buf='mine.txt')",
        "table.to_numpy().tofile('mine.txt')",
        "Path('old.txt').rename('mine.txt')",
        "from os import remove\nremove('mine.txt')",
        "import shutil as files\nfiles.copy('old.txt', 'mine.txt')",
        "import zipfile\nzipfile.ZipFile('mine.txt', 'w').close()",
        "import logging\nlog = logging.FileHandler('mine.txt', 'w')",
        "mode = 'a'\nprint(1, file=open('mine.txt', mode))",
        "moved = Path('mine.txt').replace('new.txt')",
    ],
)
def test_a_file_that_the_learner_has_since_changed_is_kept(reopened, tmp_path, act):
    (tmp_path / "old.txt").write_text("old")
    (tmp_path / "mine.txt").write_text("mine")
    start = "from pathlib import Path\nimport pandas as pd\ntable = pd.DataFrame({'a': [1]})"
    kernel = reopened(start, f"{act}\ntext = table.to_csv(index=False)", "text.split()")
    assert last(kernel.run("c2")) == "['a', '1']"
    assert (tmp_path / "mine.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "act",
    [
        "db.execute('insert into t values (1)')",
        "query = 'delete from t'\ndb.cursor().execute(query)",
        "db.executemany('update t set a = ?', [[1]])",
        "db.executescript('select 1; drop table t')",
    ],
)
def test_a_database_is_read_again_and_not_changed(reopened, tmp_path, act):
    with closing(sqlite3.connect(tmp_path / "mine.db")) as db:
        db.executescript("create table t (a); insert into t values (7)")
    start = "import sqlite3\ndb = sqlite3.connect('mine.db')"
    read = "rows = db.execute(f'''\n SELECT {0} + a from t''').fetchall()"
    kernel = reopened(start, f"{act}\ndb.commit()\n{read}", "rows")
    assert last(kernel.run("c2")) == "[(7,)]"


def test_a_loop_goes_on_after_a_refused_write_and_temporary_files_work(reopened, tmp_path):
    (tmp_path / "mine.xlsx").write_text("mine")
    kernel = reopened(
        "import tempfile, pandas as pd\nn = 0\nfor _ in 'ab':\n"
        "    with pd.ExcelWriter('mine.xlsx') as book:\n        pd.DataFrame([1]).to_excel(book)\n"
        "    with tempfile.TemporaryDirectory() as folder, open(folder + '/a', 'w') as file:\n"
        "        n += 1\nopen('mine.xlsx', 'w')",
        "open('new.txt', 'w').close()\nn",
    )
    text = kernel.run("c1")
    assert last(text) == "2" and "with pd.ExcelWriter('mine.xlsx') as book:" in text
    assert (tmp_path / "mine.xlsx").read_text() == "mine"
    assert (tmp_path / "new.txt").exists(), "the cell that the learner runs may write"


def test_an_old_answer_is_not_given_to_a_new_drill(reopened, tmp_path):
    (tmp_path / ".regkit/keys").mkdir(parents=True)
    kernel = reopened("import regkit as rk\nd = rk.drill(1)", "d.answer('b')", "d.answered")
    assert last(kernel.run("c2")) == "0"
    assert not (tmp_path / ".regkit/progress.jsonl").exists()


def test_an_editor_with_ids_of_its_own_is_placed_by_the_text(reopened):
    kernel = reopened("total = 1", "print(total + 10)", "total = 2")
    assert last(kernel.run("vscode-notebook-cell:W1", "print(total + 20)")) == "21"


def test_other_notebooks_and_handed_in_work_are_left_alone(reopened, tmp_path):
    assert reopened("x = 1", "x", metadata=()).run("c1").startswith("NameError")
    kernel = reopened("x = 1", "x", folder=tmp_path / "submitted/s1/hw1")
    assert kernel.run("c1").startswith("NameError")


def test_the_lab_opens_where_a_cell_last_ran(reopened, tmp_path):
    (tmp_path / ".regkit/keys").mkdir(parents=True)
    reopened("1", folder=tmp_path / "cases").run("c0")
    assert first_page(tmp_path) == "/lab/tree/cases/a%20b.ipynb"
    (tmp_path / "cases/a b.ipynb").unlink()
    assert first_page(tmp_path) == "/lab"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(ROOT / "tests/stored/format-1.tar.xz") as archive:
        archive.extractall(folder, filter="tar")
    return folder


def test_a_chapter_of_the_first_release_resumes_and_grades_nothing_again(kernel, stored):
    kernel.reopen(path := stored / "learner/chapters/04-leverage.ipynb")
    notebook, log = nbformat.read(path, 4), stored / "learner/.regkit/progress.jsonl"
    cutoff = next(cell for cell in notebook.cells if cell.id == "cutoff-answer")
    cutoff.source = 'cutoff = 0.3\nrk.check("04-leverage/cutoff", cutoff)'
    nbformat.write(notebook, path)
    before = log.read_bytes(), standings(stored / "learner")
    # Only Lairig Ghru, at 28 miles, has a leverage above 0.3.
    text = kernel.run("long_races-answer", "list(cases.index[cases.leverage > cutoff])")
    assert last(text) == "['Lairig Ghru']"
    assert (log.read_bytes(), standings(stored / "learner")) == before


def test_an_assignment_of_the_first_release_resumes_at_its_record_cell(kernel, stored):
    kernel.reopen(stored / "study/quiz/quiz.ipynb")
    assert last(kernel.run("spread")).startswith("spread is recorded.")
    assert kernel.send("'slope' in globals()") == "False"
