"""Statuses are put together as Moodle's grading table does, in the words of its language packs."""

import csv
import io
from datetime import datetime, timedelta

import pytest

from autograder.lms.local_words import read_span, read_times
from autograder.results.standing import standings
from regkit.errors import RegkitError
from tests.records.school import rows_of

ENGLISH = {
    "header": "Identifier,Full name,Email address,Status,Grade,Maximum grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments",
    "words": ["Participant ", "10.00", "Yes"],
    "statuses": [
        "Submitted for grading",
        "Draft (not submitted)",
        "Submitted for grading - 3 days 2 hours late",
    ],
    "times": ["Sunday, 20 December 2020, 3:10 PM"] * 2 + ["Wednesday, 23 December 2020, 7:00 PM"],
}
FRENCH = {
    "header": "Identifiant,Nom complet,Adresse de courriel,Statut,Note,Note maximale,La note peut "
    "être modifiée,Dernière modification (travail remis),Dernière modification (note),Feedback",
    "words": ["Participant", "10,00", "Oui"],
    "statuses": [
        "Remis pour évaluation - Noté",
        "Brouillon (non remis)",
        "Remis pour évaluation - En retard de 3 jours 2 heures",
    ],
    "times": ["dimanche 20 décembre 2020, 15:10"] * 2 + ["mercredi 23 décembre 2020, 19:00"],
}
GERMAN = {
    "header": "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Bewertung kann "
    "geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar",
    "words": ["Teilnehmer/in", "10,00", "Ja"],
    "statuses": [
        "Zur Bewertung abgegeben",
        "Entwurf (nicht abgegeben)",
        "Zur Bewertung abgegeben - 3 Tage 2 Stunden später",
    ],
    "times": ["Sonntag, 20. Dezember 2020, 15:10"] * 2 + ["Mittwoch, 23. Dezember 2020, 19:00"],
}
# None of these headers is known to the reader.
RUSSIAN = {
    "header": "Идентификатор,Имя,Почта,Состояние,Оценка,Максимум,Изменяема,Ответ,Дата оценки,Отзыв",
    "words": ["Участник", "10,00", "Да"],
    "statuses": [
        "Опубликовано для оценивания",
        "Черновик (не отправлен)",
        "Опубликовано для оценивания - Срок выполнения закончился 3 дн. 2 час. назад",
    ],
    "times": ["воскресенье, 20 декабря 2020, 15:10"] * 2 + ["среда, 23 декабря 2020, 19:00"],
}
PEOPLE = {"ann": "Ann Lee", "bo": "Bo King", "zoe": "Zoë Müller"}
DOWNLOAD = {
    f"{name}_{number}_assignsubmission_file/hw1-{student}.ipynb": student
    for number, (student, name) in enumerate(PEOPLE.items(), 41)
}


def worksheet(school, language=ENGLISH, blind=False, groups=None, encoding="utf-8-sig", **changes):
    language = language | changes
    (label, maximum, yes), rows = language["words"], [language["header"].split(",")]
    for i, (student, name) in enumerate(PEOPLE.items()):
        who = [f"{label}{41 + i}", name, f"{student}@x.edu", language["statuses"][i]]
        rows.append([*who, "", maximum, yes, language["times"][i], "-", "- see me"])
    for row, group in zip(rows, ["Group", *groups] if groups else [], strict=False):
        row.insert(4, group)
    csv.writer(text := io.StringIO()).writerows([r[0], *r[3:]] if blind else r for r in rows)
    return school.file("worksheet.csv", text.getvalue(), encoding)


def zoe(school, status, time):
    statuses, times = [*ENGLISH["statuses"][:2], status], [*ENGLISH["times"][:2], time]
    return worksheet(school, statuses=statuses, times=times)


def grade(school):
    for student in school.course.folders("submitted", "hw1"):
        school.grade(student, (3, 5, 2), stamp=None)


def scores(school):
    return [s.score for s in standings(school.course, "hw1").students.values()]


def work(school):
    found = (school.root / "submitted").glob("*/hw1/hw1.ipynb")
    return {path.parts[-3]: path.read_text("utf-8") for path in found}


@pytest.fixture(autouse=True)
def term(school, run):
    people = "".join(f"{student},{name},{student}@x.edu\n" for student, name in PEOPLE.items())
    run("roster", school.file("list.csv", f"id,name,email\n{people}"))
    school.policy("percent_per_day = 10")
    run("due", "hw1", "2020-12-20 17:00")


@pytest.fixture
def graded(school, run):
    run("collect", "hw1", school.zip(DOWNLOAD))
    grade(school)


@pytest.mark.parametrize("language", [ENGLISH, FRENCH, GERMAN, RUSSIAN])
def test_late_work_is_penalised_and_a_draft_is_held(school, run, graded, language):
    assert scores(school) == [None] * 3
    run("export", "hw1", "--into", file := worksheet(school, language), "--to", "up.csv")
    # Three days and two hours make four days begun, at one point each.
    expected = file.read_bytes()
    for status, score in (0, b"10"), (2, b"6"):
        before = f"{language['statuses'][status]},".encode()
        expected = expected.replace(before, before + score, 1)
    assert (school.root / "up.csv").read_bytes() == expected
    assert run("accept", "hw1", "bo") == "hw1, bo: 10.\n"
    larger = worksheet(school, language, words=[language["words"][0], "100,00", "Yes"])
    with pytest.raises(RegkitError, match="out of 10, but .* out of 100"):
        run("export", "hw1", "--into", larger)


@pytest.mark.parametrize("blind", [False, True])
@pytest.mark.parametrize("step", ["roster first", "with the zip", "alone", "roster last", "export"])
def test_a_worksheet_counts_at_any_step(school, run, step, blind):
    file, files = worksheet(school, blind=blind, encoding="cp1252"), DOWNLOAD
    given = [file, "--encoding", "cp1252"]
    if blind:
        files = {"Participant_" + name.split("_", 1)[1]: text for name, text in files.items()}
    if step == "roster first":
        run("roster", *given)
    run("collect", "hw1", school.zip(files), *["--worksheet", *given] * (step == "with the zip"))
    grade(school)
    last = {"alone": ["collect", "hw1"], "roster last": ["roster"], "export": ["export", "--into"]}
    if step in last:
        run(*last[step], *given)
    assert scores(school) == [10, None, 6]


def test_without_a_policy_a_draft_is_still_held_and_lateness_is_named(school, run, graded):
    school.policy("")
    assert "takes nothing off: zoe" in run("export", "hw1", "--into", worksheet(school))
    assert [row["Grade"] for row in rows_of("exports/worksheet-filled.csv")] == ["10", "", "10"]


def test_a_worksheet_with_columns_deleted_still_counts(school, run, graded):
    rows = [f"Participant {i},{status}," for i, status in enumerate(ENGLISH["statuses"], 41)]
    file = school.file("cut.csv", "\n".join(["Identifier,Status,Grade", *rows]))
    run("accept", "hw1", "--all", "--days-late", 0)
    run("export", "hw1", "--into", file, "--to", "up.csv")
    assert [row["Grade"] for row in rows_of("up.csv")] == ["10", "", "6"]


EXTENDED = "Extension granted until: Wednesday, 23 December 2020, {}:00 PM"


@pytest.mark.parametrize(
    ("remarks", "time", "score"),
    [
        (EXTENDED.format(8), "23 December 2020, 7:00 PM", 10),
        ("2 hours late - Graded - " + EXTENDED.format(5), "23 December 2020, 7:00 PM", 9),
        ("30 secs late", "20 December 2020, 5:00 PM", 9),
        ("3 days late", "23 December 2020, 5:20 PM", 6),
        ("3 days late", "23 December 2020, 5:00 PM", 6),
        ("3 days 2 hours late", "in no known calendar 2020 12 19:00 1 2", 6),
        ("3 xx 2 yy late", "23 December 2020, 7:00 PM", 6),
        # Moodle's deadline, or its zone, is not ours.
        ("2 hours late", "20 December 2020, 11:00 AM", None),
        ("Graded", "20 December 2020, 11:00 PM", None),
    ],
)
def test_moodles_verdict_and_its_clock_check_each_other(school, run, graded, remarks, time, score):
    run("collect", "hw1", zoe(school, f"Submitted for grading - {remarks}", time))
    assert scores(school)[2] == score


def test_our_own_extensions_and_deadlines(school, run, graded):
    run("collect", "hw1", worksheet(school))
    run("extend", "hw1", "zoe", "2 days")
    assert scores(school) == [10, None, 8]
    run("extend", "hw1", "zoe", "none")
    run("due", "hw1", "none")
    assert scores(school) == [10, None, 6]
    run("due", "hw1", "2020-12-19 17:00")
    run("accept", "hw1", "--all", "--days-late", 0)
    assert scores(school) == [None] * 3
    run("accept", "hw1", "--all")
    assert scores(school) == [9, None, 5]


def test_a_worksheet_overrules_a_guess_for_the_class(school, run, graded):
    run("accept", "hw1", "--all", "--days-late", 0)
    assert scores(school) == [10, 10, 10]
    run("export", "hw1", "--into", worksheet(school))
    assert scores(school) == [10, None, 6]


def test_an_old_worksheet_does_not_vouch_for_new_work(school, run, graded):
    run("collect", "hw1", worksheet(school))
    again = dict.fromkeys([*DOWNLOAD][:1], "better")
    assert "older than the work" in run(
        "collect", "hw1", school.zip(again), "--worksheet", worksheet(school)
    )
    grade(school)
    assert scores(school)[0] is None


def test_work_that_changed_in_moodle_since_it_was_collected_is_held(school, run, graded):
    school.policy("")
    # As if it had been collected on the day of the deadline.
    stamp = standings(school.course, "hw1").students["zoe"].stamp
    records = school.root / "records.json"
    records.write_text(records.read_text("utf-8").replace(stamp, "2020-12-21T02:00:00"), "utf-8")
    school.grade("zoe", (3, 5, 2), "2020-12-21 02:00:00 UTC")
    run("export", "hw1", "--into", worksheet(school))
    assert "collect a new download" in standings(school.course, "hw1").students["zoe"].note
    run("collect", "hw1", school.zip(DOWNLOAD))
    assert scores(school)[2] == 10


def test_another_assignments_worksheet_is_refused(school, run, graded):
    with school.course.gradebook() as gradebook:
        gradebook.add_assignment("hw2")
    with pytest.raises(RegkitError, match="worksheet for hw1"):
        run("export", "hw2", "--into", worksheet(school))


def test_the_worksheets_maximum_guards_the_gradebook_too(school, run, graded):
    run("collect", "hw1", worksheet(school, words=["Participant ", "100.00", "Yes"]))
    gradebook = school.file("grades.csv", "Email address,Assignment: hw1 (Real)\nann@x.edu,-\n")
    with pytest.raises(RegkitError, match="out of 100"):
        run("export", "--into", gradebook)


@pytest.mark.parametrize("folder", ["Team Red_42", "King_42", "Default group"])
def test_a_groups_number_is_not_a_participants(school, run, graded, folder):
    run("roster", worksheet(school))
    said = run("collect", "hw1", school.zip({f"{folder}_assignsubmission_file/a.ipynb": "team"}))
    assert "Matched nobody" in said
    assert work(school) == {student: student for student in PEOPLE}


@pytest.mark.parametrize("first", [True, False])
def test_a_groups_work_goes_to_its_members(school, run, first):
    file = worksheet(school, groups=["Team Red", "Team Blue", "Team Red"])
    download = school.zip({"Team Red_42_assignsubmission_file/a.ipynb": "team"})
    if first:
        run("roster", file)
    run("collect", "hw1", download, *([] if first else ["--worksheet", file]))
    assert work(school) == {"ann": "team", "zoe": "team"}
    grade(school)
    assert scores(school) == [10, None, 6]


@pytest.mark.parametrize(
    "text",
    [
        "Tuesday, 3 November 2020, 7:05 PM",
        "Tuesday, November 3, 2020, 7:05 pm",
        "mardi 3 novembre 2020 à 19h05",
        "martes, 3 de noviembre de 2020, 19:05",
        "terça-feira, 3 nov. 2020, 19:05",
        "úterý, 3. listopadu 2020, 19.05",
        "wtorek, 3 listopada 2020, 19:05",
        "2020年 11月 3日(火曜日) 19:05",
        "2020-11-03T19:05:00",
        "03.11.2020 19:05",
        "3.11.20 19:05",
    ],
)
def test_spellings_of_a_time(text):
    assert read_times([text]) == [datetime(2020, 11, 3, 19, 5)]


def test_day_and_month_are_never_guessed():
    assert read_times(["03/11/2020 19:05", "-"]) == [None, None]
    assert read_times(["03/11/2020 19:05", "25/10/2020 12:05 AM"]) == [
        datetime(2020, 11, 3, 19, 5),
        datetime(2020, 10, 25, 0, 5),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "5 mins 3 secs late",
        "En retard de 5 min 3 s",
        "5 Minuten 3 Sekunden später",
        "5 minutos 3 segundos",
    ],
)
def test_spellings_of_a_span(text):
    assert read_span(text) == timedelta(minutes=5, seconds=3)
