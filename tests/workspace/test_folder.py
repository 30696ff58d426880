import contextlib
import json
import re
import shutil

import pytest

import regkit as rk
from autograder.authoring.build import build
from regkit.checks.progress import NotebookProgress, standings
from regkit.workspace.folder import Changes, update_folder
from tests.authoring.sample import SOURCE, write_course


@pytest.fixture
def install(tmp_path):
    def install(text=SOURCE):
        write_course(tmp_path, text)
        list(build(tmp_path / "course", tmp_path / "notebooks"))
        return update_folder(tmp_path / "mine", tmp_path / "notebooks")

    return install


def test_an_untouched_notebook_is_renewed(install):
    (notebook,) = install().added
    assert install(SOURCE.replace("Find the", "Work out the")).updated == [notebook]
    assert "Work out" in notebook.read_text(encoding="utf-8")


def test_an_edited_notebook_is_kept_and_each_new_edition_offered_once(install):
    (notebook,) = install().added
    notebook.write_text("my work")
    assert install().offered == []
    (second,) = install(SOURCE.replace("Find", "Get")).offered
    second.write_text("more of my work")
    assert install(SOURCE.replace("Find", "Get")).offered == []
    (third,) = install(SOURCE.replace("Find", "Give")).offered
    assert (notebook.read_text(), second.read_text()) == ("my work", "more of my work")
    assert "Give the mean" in third.read_text(encoding="utf-8")


def test_work_survives_a_lost_record(install, tmp_path):
    (notebook,) = install().added
    notebook.write_text("my work")
    (tmp_path / "mine/.regkit/copied.json").write_text("{")
    assert len(install().offered) == 1
    assert notebook.read_text() == "my work"


def test_checks_speak_count_and_outlive_an_upgrade(install, tmp_path, monkeypatch, capsys):
    (notebook,) = install().added
    monkeypatch.chdir(notebook.parent)

    def said(call, *arguments):
        call(*arguments)
        return capsys.readouterr().out

    assert "Not attempted" in said(rk.check, "01-means/mean", ...)
    assert "That is the median." in said(rk.check, "01-means/mean", 2)
    assert standings(tmp_path / "mine") == [NotebookProgress("01-means", 1, 0, ["mean"], ["mean"])]
    assert "The total is 9" in said(rk.check, "01-means/mean", 3)
    assert "Not yet" in said(rk.check, "01-means/mean", 4)
    assert standings(tmp_path / "mine") == [NotebookProgress("01-means", 1, 1, [], [])]
    assert "Did you mean '01-means/mean'" in said(rk.check, "01-means/maen", 3)
    assert "Add first." in said(rk.hint, "01-means/mean")
    assert "sum(values)" in said(rk.solution, "01-means/mean")

    install(SOURCE.replace("mean", "average"))
    assert "Right" in said(rk.check, "01-means/mean", 3)


def verdict(capsys, notebook, answer):
    """What the check that this very notebook holds says to an answer."""
    (exercise,) = re.findall(r'rk.check\(\\"(.+?)\\"', notebook.read_text(encoding="utf-8"))
    with contextlib.chdir(notebook.parent):
        rk.check(exercise, answer)
    return capsys.readouterr().out.split(".")[0]


def work_in(notebook):
    text = notebook.read_text(encoding="utf-8")
    notebook.write_text(text.replace("mean = ...", "mean = 3"), encoding="utf-8")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


OTHER_VALUES = SOURCE.replace("[1, 2, 6]", "[1, 2, 9]")


@pytest.mark.parametrize("over_ours", [False, True])
def test_a_course_that_an_instructor_built_is_left_alone(install, tmp_path, capsys, over_ours):
    (tmp_path / "course").mkdir()
    (tmp_path / "course/dropped.md").write_text("# Dropped")
    install()
    write_course(tmp_path / "teacher", SOURCE.replace("total / len(values)", "total / 2"))
    list(build(tmp_path / "teacher/course", tmp_path / "teacher/notebooks"))
    handed = tmp_path / ("mine" if over_ours else "handed")
    shutil.copytree(tmp_path / "teacher/notebooks", handed, dirs_exist_ok=True)
    install(OTHER_VALUES)
    before = files_in(handed)
    assert update_folder(handed, tmp_path / "notebooks").foreign is not over_ours
    assert files_in(handed) == before
    assert verdict(capsys, handed / "chapters/01-means.ipynb", 4.5) == "Right"


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize("format_1", [False, True])
def test_each_edition_is_checked_by_its_own_keys(install, tmp_path, capsys, renamed, format_1):
    (kept,) = install().added
    work_in(kept)
    if renamed:
        kept = kept.rename(kept.with_name("my first try.ipynb"))
    if format_1:
        record = tmp_path / "mine/.regkit/copied.json"
        copied = json.loads(record.read_text())["notebooks"]
        record.write_text(json.dumps({"format": 1, "notebooks": copied}))
    changes = install(OTHER_VALUES)
    (new,) = changes.added + changes.offered
    assert [verdict(capsys, new, mean) for mean in (3, 4)] == ["Not yet", "Right"]
    assert standings(tmp_path / "mine") == [NotebookProgress("01-means", 1, 1, [], [])]
    assert install(OTHER_VALUES) == Changes()

    work_in(new)
    (newest,) = install(SOURCE.replace("[1, 2, 6]", "[1, 2, 12]")).offered
    editions = {kept: 3, new: 4, newest: 5}
    assert {verdict(capsys, notebook, mean) for notebook, mean in editions.items()} == {"Right"}


def test_a_corrected_key_reaches_a_notebook_that_it_fits(install, capsys):
    (kept,) = install(SOURCE.replace("total / len(values)", "total / 2")).added
    work_in(kept)
    assert install() == Changes()
    assert verdict(capsys, kept, 3) == "Right"


def test_damaged_keys_are_renewed(install, tmp_path, capsys):
    (kept,) = install().added
    work_in(kept)
    (tmp_path / "mine/.regkit/keys/01-means.json").write_text("{\n{")
    install()
    assert verdict(capsys, kept, 3) == "Right"


def test_a_chapter_is_built_on_the_data_that_go_with_it(tmp_path, monkeypatch, capsys):
    reading = 'from pathlib import Path\nvalues = list(map(int, Path("d.txt").read_text()))'
    source = write_course(tmp_path, SOURCE.replace("values = [1, 2, 6]", reading))
    source.with_name("d.txt").write_text("129")
    source.with_name("unused.txt").write_text("private")
    (tmp_path / "d.txt").write_text("126")
    monkeypatch.chdir(tmp_path)
    assert list(build(tmp_path / "course", tmp_path / "notebooks")) == [source]
    chapters = tmp_path / "notebooks/chapters"
    assert sorted(path.name for path in chapters.iterdir()) == ["01-means.ipynb", "d.txt"]
    assert verdict(capsys, chapters / "01-means.ipynb", 4) == "Right"
