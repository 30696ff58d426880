import json

import pytest

from autograder.collection.download import collect_archive, return_names
from autograder.course import zips
from autograder.lms.roster import import_roster
from autograder.results.standing import standings
from regkit.errors import RegkitError
from tests.records.school import CANVAS, zipped


@pytest.fixture
def collect(school):
    import_roster(school.course, school.file("canvas.csv", CANVAS))
    return lambda files: collect_archive(school.course, "hw1", school.zip(files))


def notebooks(school, folder="submitted"):
    found = (school.root / folder).rglob("*.ipynb")
    return {p.relative_to(school.root / folder).as_posix(): p.read_text("utf-8") for p in found}


@pytest.mark.parametrize(
    "name",
    [
        "mullerzoe_503_9001_hw1-1.ipynb",
        "submissions/newnamezoe_LATE_503_9001_hw1-ann.ipynb",
        "Zoë Müller_4417_assignsubmission_file/hw1-zoe.ipynb",
        "Zoe\u0308 Mu\u0308ller_4417_assignsubmission_file_/work/hw1 (1).ipynb",
        "Zoë Müller_4417_assignsubmission_file_hw1.ipynb",
        "class/ZOE/hw1/hw1.ipynb",
        "zoe/notes_1_2_final.ipynb",
        "hw1-00789.ipynb",
        "anon_k3Xp9_7001_hw1-zoe.ipynb",
        "LATE_anon_k3Xp9_7001_hw1-zoe-2.ipynb",
        "anon_00501_7001_hw1-00789 (1).ipynb",
        "Participant_41_assignsubmission_file/hw1-zoe.ipynb",
        "Teilnehmerin_41_assignsubmission_file_hw1-zoe.ipynb",
    ],
)
def test_each_kind_of_name_reaches_its_student(school, collect, name):
    result = collect({name: "work", "__MACOSX/._hw1.ipynb": ""})
    assert (result.new, result.notes) == (["zoe"], [])
    assert notebooks(school) == {"zoe/hw1/hw1.ipynb": "work"}
    folder = school.course.folder("submitted", "hw1", "zoe")
    assert school.course.coursedir.get_existing_timestamp(folder)
    assert (folder / "submission_secret.txt").is_file()


def test_strangers_and_namesakes_are_listed_and_never_guessed(school, collect):
    files = [
        "leeann_888_1_hw1-ann.ipynb",
        "Zoë Müller_1_assignsubmission_file/hw1.ipynb",
        "Zoë Müller_2_assignsubmission_file/hw1.ipynb",
    ]
    result = collect(dict.fromkeys(files, "work"))
    assert not notebooks(school)
    assert all(file in " ".join(result.notes) for file in files)
    worksheet = "Identifier,Full name,Username\nParticipant 2,Zoë Müller,zoe\n"
    import_roster(school.course, school.file("worksheet.csv", worksheet))
    assert collect({files[1]: "other", files[2]: "work"}).new == ["zoe"]
    assert notebooks(school) == {"zoe/hw1/hw1.ipynb": "work"}


def test_a_students_zip_is_opened_and_a_bad_one_stops_nobody_else(school, collect):
    own = zipped({"hw1/hw1.ipynb": "work", "hw1/timestamp.txt": "1999-01-01"})
    result = collect({"leeann_501_1_hw1.zip": own, "kingbo_502_2_x.zip": zipped({"../x": ""})})
    assert notebooks(school) == {"ann/hw1/hw1.ipynb": "work"}
    assert "1999" not in (school.root / "submitted/ann/hw1/timestamp.txt").read_text("utf-8")
    assert "work of bo" in result.notes[0]


@pytest.mark.parametrize("name", ["../ann.ipynb", "/ann.ipynb", "a\\..\\..\\x", "C:/ann.ipynb"])
def test_a_zip_that_escapes_is_refused_whole(school, collect, name):
    with pytest.raises(RegkitError, match="outside its folder"):
        collect({"bo.ipynb": "work", name: ""})
    assert not notebooks(school)


def test_a_zip_past_the_limit_is_refused(collect, monkeypatch):
    monkeypatch.setattr(zips, "MAX_BYTES", 1000)
    with pytest.raises(RegkitError, match="smaller groups"):
        collect({"bo.ipynb": "0" * 1001})


def test_earlier_work_is_kept_and_an_old_download_undoes_nothing(school, collect):
    collect({"ann.ipynb": "first"})
    assert collect({"ann.ipynb": "first"}).unchanged == ["ann"]
    assert collect({"ann.ipynb": "second"}).updated == ["ann"]
    assert collect({"ann.ipynb": "first"}).unchanged == ["ann"]
    assert "no notebook" in collect({"ann/hw1.pdf": "print"}).notes[0]
    assert [*notebooks(school).values(), *notebooks(school, "earlier").values()] == [
        "second",
        "first",
    ]


def test_feedback_goes_back_under_the_names_that_came(school, collect):
    moodle = "Zoë Müller_7_assignsubmission_file_/"
    collect(
        {
            "leeann_501_1_a.ipynb": "",
            "leeann_501_2_a.pdf": "",
            f"{moodle}z.ipynb": "",
            "bo.ipynb": "",
        }
    )
    assert return_names(school.course, "hw1") == {
        "ann": "leeann_501_1_a.ipynb",
        "zoe": f"{moodle}hw1-feedback.html",
    }


def test_a_plain_folder(school, collect, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "hw1-bo.ipynb").write_bytes(b"work")
    collect_archive(school.course, "hw1", tmp_path / "in")
    assert notebooks(school) == {"bo/hw1/hw1.ipynb": "work"}


def test_collecting_late_is_not_handing_in_late(school, collect, run):
    school.policy("percent_per_day = 10")
    run("due", "hw1", "2020-01-10")
    collect({"leeann_501_1_hw1.ipynb": "work", "kingbo_LATE_502_2_hw1.ipynb": "work"})
    for student in "ann", "bo":
        school.grade(student, (3, 5, 2), stamp=None)
    students = standings(school.course, "hw1").students
    assert (students["ann"].score, students["bo"].score) == (10, None)
    assert run("accept", "hw1", "bo", "--days-late", 2) == "hw1, bo: 8.\n"
    run("extend", "hw1", "bo", "1 day")
    assert standings(school.course, "hw1").students["bo"].score is None
    run("extend", "hw1", "bo", "2099-01-01")
    assert standings(school.course, "hw1").students["bo"].score == 10


def scores(school):
    return [s.score for s in standings(school.course, "hw1").students.values()]


@pytest.fixture
def overdue(school, collect, run):
    """Ann's is from Moodle, Bo's from Canvas and late, and Zoë's from Canvas and on time."""
    school.policy("percent_per_day = 10")
    run("due", "hw1", "2020-01-10")
    files = ["Ann Lee_1_assignsubmission_file/a.ipynb", "k_LATE_502_2_a.ipynb", "m_503_3_a.ipynb"]
    notes = collect(dict.fromkeys(files, "work")).notes
    for student in "ann", "bo", "zoe":
        school.grade(student, (3, 5, 2), stamp=None)
    return " ".join(notes)


def test_work_of_unknown_time_is_held_until_the_class_is_settled(school, overdue, run):
    assert "--worksheet" in overdue and "--all --days-late 0" in overdue
    assert scores(school) == [None, None, 10]
    assert "Still in doubt: bo" in run("accept", "hw1", "--all", "--days-late", 0)
    assert scores(school) == [10, None, 10]
    run("accept", "hw1", "--all", "--days-late", 2)
    assert scores(school) == [10, 8, 10]
    run("extend", "hw1", "bo", "2099-01-01")
    assert scores(school) == [10, 10, 10]


def test_canvas_does_not_vouch_for_work_that_came_another_way(school, overdue, collect):
    collect({"zoe.ipynb": "sent by mail"})
    school.grade("zoe", (3, 5, 2), stamp=None)
    assert scores(school)[2] is None


def test_downloads_in_format_1_keep_their_standing(school, overdue, collect, run):
    path = school.root / "records.json"
    stored = json.loads(path.read_bytes())
    kept = "aliases", "extensions", "rulings", "downloads", "prefixes", "changed"
    path.write_text(json.dumps({"format": 1} | {key: stored[key] for key in kept}), "utf-8")
    assert scores(school) == [10, None, 10]
    assert return_names(school.course, "hw1")["zoe"] == "m_503_3_hw1-feedback.ipynb"
    collect({"bo.ipynb": "again"})
    school.grade("bo", (3, 5, 2), stamp=None)
    assert json.loads(path.read_bytes())["format"] == 2
    assert scores(school) == [10, None, 10]


def test_an_older_canvas_download_never_replaces_a_newer(school, collect):
    collect({"leeann_501_20_hw1-1.ipynb": "second"})
    assert "older" in collect({"leeann_501_9_hw1.ipynb": "first"}).notes[0]
    assert notebooks(school) == {"ann/hw1/hw1.ipynb": "second"}
    assert return_names(school.course, "hw1") == {"ann": "leeann_501_20_hw1-1.ipynb"}


def test_anonymous_work_goes_by_the_id_typed_in_it_with_its_other_files(school, collect):
    typed = 'student_id = \\"zoe\\"'
    assert collect({"anon_aaaaa_1_hw1.ipynb": typed, "anon_aaaaa_2_d.csv": ""}).new == ["zoe"]
    assert (school.root / "submitted/zoe/hw1/d.csv").is_file()


def test_an_anonymous_claim_never_takes_a_classmates_place(school, collect):
    collect({"anon_aaaaa_1_hw1-ann.ipynb": "mine"})
    claims = {
        "anon_bbbbb_2_hw1-ann.ipynb": "forged",
        "anon_ccccc_3_hw1-bo.ipynb": "one",
        "anon_ddddd_4_hw1-bo.ipynb": "other",
        "anon_eeeee_5_hw1-zoe.ipynb": 'student_id = "ann"',
    }
    notes = " ".join(collect(claims).notes)
    assert notebooks(school) == {"ann/hw1/hw1.ipynb": "mine"}
    assert all(file in notes for file in claims)
