import pytest

from regkit.assignment.portability import obstacles


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('pd.read_csv("/Users/me/data.csv")', "/Users/me/data.csv is a path"),
        (r'pd.read_csv(r"C:\Users\me\data.csv")', "is a path"),
        ('pd.read_csv("D:/data.csv")', "is a path"),
        ('pd.read_csv("~/data.csv")', "is a path"),
        ('pd.read_csv("../data.csv")', "is a path"),
        ('pd.read_csv(f"/home/{me}/data.csv")', "is a path"),
        ("%%time\nimport seaborn", "the package seaborn"),
        ("%cd /home/me/course", "is a path"),
        ('open(Path.home() / "data.csv")', "home folder"),
        ('pd.read_csv("https://example.invalid/data.csv")', "no network"),
        ("from seaborn.objects import Plot", "the package seaborn"),
    ],
)
def test_what_the_grader_lacks_is_named(code, words):
    (sentence,) = obstacles(code, {"numpy"})
    assert words in sentence


@pytest.mark.parametrize(
    "code",
    [
        'ax.set_ylabel("/ 1000 km"); print(a, "/", b)',
        'pd.read_csv("data/extra.csv")',
        'open(f"{folder}/notes.txt"); open(folder + "/notes.txt")',
        'rk.lm("y ~ x", d)  # as in /home/me/notes.txt',
        "import numpy.linalg as la",
        "%pip install numpy",
        "not Python at all (",
    ],
)
def test_portable_code_passes(code):
    assert list(obstacles(code, {"numpy"})) == []
