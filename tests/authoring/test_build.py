import nbformat
import pytest

from autograder.authoring.build import build
from regkit.checks.keyfile import key_path, read_keys
from tests.authoring.sample import SOURCE, write_course


def built(folder, text=SOURCE):
    write_course(folder, text)
    (result,) = build(folder / "course", folder / "notebooks")
    return result


def test_the_notebook_has_computed_numbers_and_no_solution(tmp_path):
    built(tmp_path)
    path = tmp_path / "notebooks/chapters/01-means.ipynb"
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert [cell.source for cell in notebook.cells[2:]] == [
        "There are 3 values; see [more](02-more.ipynb).",
        "## Work",
        "### Exercise 1.1: The mean\n\nFind the mean.",
        'mean = ...\n\nrk.check("01-means/mean", mean)',
    ]
    first = path.read_bytes()
    built(tmp_path, "\ufeff" + SOURCE.replace("\n", "\r\n"))
    assert path.read_bytes() == first


def test_a_cell_can_hide_its_code(tmp_path):
    built(tmp_path, SOURCE + "\n```{code-cell}\n:tags: [hide-input]\nsecret = 1\n```\n")
    notebook = nbformat.read(tmp_path / "notebooks/chapters/01-means.ipynb", 4)
    nbformat.validate(notebook)
    hidden = [
        cell for cell in notebook.cells if cell.metadata.get("jupyter", {}).get("source_hidden")
    ]
    assert [(cell.source, cell.metadata.tags) for cell in hidden] == [
        ("secret = 1", ["hide-input"])
    ]


def test_the_key_follows_the_solution(tmp_path):
    built(tmp_path, SOURCE.replace("[1, 2, 6]", "[1, 2, 7.5]").replace("`total`", "`total:.1f`"))
    key = read_keys(key_path(tmp_path / "notebooks", "01-means"))["mean"]
    assert key.expected["value"] == 3.5
    assert key.success == "The total is 10.5, and the mean less four is −0.5."


@pytest.mark.parametrize(
    ("old", "new", "at", "problem"),
    [
        ("total / len(values)", "total / 0", "mean = total", "ZeroDivisionError"),
        ("sum(values)", "sum(values))", "total = sum", "not Python"),
        ("`len(values)` values", "`nothing` values", "There are", "NameError"),
        ("`mean - 4:.1f`", "`mean`", "The total is", "a format"),
        ("sorted(values)[1]", "3.0", "mean = 3.0", "same answer as the solution"),
        ("sorted(values)[1]", "'two'", "mean = 'two'", "should be one number"),
        ("```{hint}\nAdd first.\n```\n", "", ":::{exercise}", "two {hint}"),
        ("{success}", "{sucess}", "```{sucess}", "no part of an exercise"),
        (":title:", ":titel:", ":::{exercise}", "unknown option"),
        ("```\n:::\n", "```\n", ":::{exercise}", "never closed"),
        ("---\nThat is the median.\n", "", "```{mistake}", "its message"),
        ("## Work", "```{note}\nx\n```", "```{note}", "cannot show"),
        ("[1, 2, 6]", "[1, 2, 6]\nmean = 0", "mean = 0", "name of an exercise"),
        ("[1, 2, 6]", "[1, 2, 6]\nimport warnings; warnings.warn('hm')", "import warn", "hm"),
        ("[1, 2, 6]", "[1, 2, 6]\nimport pylab; pylab.plot(values)", "```{code-cell}", ":alt:"),
        ("```\n:::\n", "```\n:::\nSo {eval}`total`.", "So {eval}", "NameError"),
    ],
)
def test_a_fault_is_reported_with_its_file_and_line(tmp_path, old, new, at, problem):
    text = SOURCE.replace(old, new)
    line = next(n for n, content in enumerate(text.splitlines(), 1) if content.startswith(at))
    message = str(built(tmp_path, text))
    assert f"01-means.md:{line}: " in message
    assert problem in message
    assert not (tmp_path / "notebooks").exists()
