from dataclasses import replace

from autograder.authoring.build import build_source, navigation, notebook_path
from autograder.authoring.source import read_source
from regkit.checks.grade import Status, grade
from regkit.checks.keyfile import key_path, read_keys
from tests.notebooks.course import COURSE, NOTEBOOKS, PAGES, apart, each_page

STALE = "stale: run `autograder build`"


def without_values(key):
    # The last digits of a value may differ between machines, so values are compared by grading.
    mistakes = [replace(m, expected={}) for m in key.mistakes]
    # The nearby values are slow to list. They decide whether two digits are enough.
    tolerance = replace(key.tolerance, digits=3 if key.tolerance.digits == 2 else key.tolerance.digits)
    return replace(key, expected={}, mistakes=mistakes, tolerance=tolerance, nearby=None)


def build_page(path):
    return build_source(read_source(path), navigation(path, COURSE), nearby=False)


@each_page
def test_notebook_and_keys_are_what_the_source_gives(path):
    built = apart(build_page, path)
    assert notebook_path(path, COURSE, NOTEBOOKS).read_text(encoding="utf-8") == built.notebook, STALE
    keys = read_keys(key_path(NOTEBOOKS, path.stem)) if built.keys else {}
    assert list(keys) == list(built.keys), STALE
    for name, fresh in built.keys.items():
        assert without_values(keys[name]) == without_values(fresh), STALE
        assert grade(fresh.expected, keys[name]).status is Status.RIGHT, name
        for mistake in fresh.mistakes:
            result = grade(mistake.expected, keys[name])
            assert (result.mistake, result.message) == (mistake.name, mistake.message), name


def test_nothing_is_left_from_a_source_that_is_gone():
    made = [*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("[!.]*/*.ipynb"), *NOTEBOOKS.glob(".regkit/keys/*")]
    assert {path.stem for path in made} == {path.stem for path in PAGES}
