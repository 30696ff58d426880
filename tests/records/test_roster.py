import pytest

from autograder.course.people import Directory
from autograder.lms.roster import import_roster
from regkit.errors import RegkitError
from tests.records.school import CANVAS


def people(school):
    found = Directory.of(school.course).people.values()
    return {p.id: (p.first_name, p.last_name) for p in found}


def test_canvas_gives_logins_and_keeps_its_other_ids(school, run):
    assert "Added 3 students" in run("roster", school.file("canvas.csv", CANVAS))
    assert people(school) == {
        "ann": ("Ann", "Lee"),
        "bo": ("Bo", "King, Jr."),
        "zoe": ("Zoë", "Müller"),
    }
    directory = Directory.of(school.course)
    assert [directory.find(key) for key in ("canvas:502", "00456", "502")] == ["bo", "bo", None]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Spring class\n\nStudent ID;First name;Surname\n007;Zoë;Müller\n;;\n", "cp1252"),
        ('"Last Name"\t"First Name"\t"Username"\n"Müller"\t"Zoë"\t"007"\n', "utf-16"),
        ("OrgDefinedId,Last Name,First Name,End-of-Line Indicator\n#007,Müller,Zoë,#\n", "utf-8"),
        ("First name,Last name,ID number,Email address\nZoë,Müller,007,z@x.edu\n", "utf-8-sig"),
    ],
)
def test_ids_keep_their_zeros_however_the_list_was_saved(school, text, encoding):
    import_roster(school.course, school.file("list.csv", text, encoding), encoding=encoding)
    assert people(school) == {"007": ("Zoë", "Müller")}


@pytest.mark.parametrize("bad", ["../x", "a b", "CON", ".git", "a+b", "1.23457E+11", "", "ANN"])
def test_one_bad_id_refuses_the_whole_list(school, bad):
    with pytest.raises(RegkitError, match="line 3"):
        import_roster(school.course, school.file("list.csv", f"id,name\nann,Ann Lee\n{bad},B C\n"))
    assert not people(school)


def test_a_second_list_adds_and_never_duplicates_or_removes(school):
    first = "id,name,email\n007,Ann Lee,a@x.edu\n008,Bo Chen,b@x.edu\n009,Cy Fox,\n"
    import_roster(school.course, school.file("one.csv", first))
    second = "username,name,email\nalee,Ann Li,A@x.edu\n9,Cy Fox,\ndee,Dee Ray,d@x.edu\n"
    result = import_roster(school.course, school.file("two.csv", second))
    assert (result.added, result.known, result.absent) == (["dee"], ["007", "009"], ["008"])
    assert people(school)["007"] == ("Ann", "Li")


def test_an_encoding_is_named_and_never_guessed(school, run):
    file = school.file("list.csv", "id,name\nld,Łukasz Dvořák\n", "cp1250")
    with pytest.raises(RegkitError, match="encoding"):
        run("roster", file)
    run("roster", file, "--encoding", "cp1250")
    assert people(school) == {"ld": ("Łukasz", "Dvořák")}


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("tester", ["Student,Test,599,,0f3a", "Testperson,,599,," + "a3f1" * 10])
def test_canvas_with_names_in_two_columns(school, run, separator, tester):
    text = (
        "LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,hw1 (77)\n"
        ",,,,,,Manual Posting\n    Points Possible,,,,,,10.00\n"
        f"Lee,Ann,501,00123,ann,A,\n{tester},A,\n"
    )
    run("roster", file := school.file("canvas.csv", text.replace(",", separator)))
    assert people(school) == {"ann": ("Ann", "Lee")}
    assert Directory.of(school.course).find("canvas:501") == "ann"
    school.grade("ann", (3, 2.5, 1))
    run("export", "--into", file, "--to", "up.csv")
    filled = text.replace("ann,A,", "ann,A,6.5").replace(",", separator)
    assert (school.root / "up.csv").read_text("utf-8") == filled
