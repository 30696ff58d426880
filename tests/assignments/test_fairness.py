"""Our own assignments, on a few of the students of benchmarks/fairness.py."""

import pytest

from autograder.authoring.source import read_source
from benchmarks import fairness
from benchmarks.fairness import ASSIGNMENTS, graded, keys_of

SOURCES = {path.stem: read_source(path) for path in sorted(ASSIGNMENTS.glob("*.md"))}


@pytest.mark.parametrize("name", SOURCES)
def test_a_named_mistake_costs_nothing_in_another_question(name):
    chains = dict(fairness.after_mistakes(SOURCES[name], 0))
    assert chains and not any(chains.values()), chains


@pytest.mark.parametrize("slip", fairness.CLEANING_SLIPS)
def test_a_cleaning_slip_costs_the_project_little(slip):
    losses = fairness.after_cleaning_slip(SOURCES["project"], 0, slip)
    assert sum(losses.values()) <= fairness.MOST_FOR_A_CLEANING_SLIP
    assert losses.keys() <= {"unknowns", "kinds", "shops"}


@pytest.mark.parametrize("name", SOURCES)
def test_following_adds_nothing_to_what_a_copied_chain_earns_by_chance(name):
    source = SOURCES[name]
    reports = {x: key.expected for x, key in keys_of(source, 1).items()}
    assert not graded(source, 0, reports).given


@pytest.mark.parametrize("student", range(4))
def test_the_lessons_of_selection_show_in_every_draw(student):
    hw6, drivers = keys_of(SOURCES["hw6"], student), keys_of(SOURCES["project"], student)["drivers"]
    assert "lighter-penalty" in [mistake.name for mistake in drivers.mistakes]
    for name, mistake in (
        ("honest_mse", "screened-outside-the-folds"),
        ("boot_se", "classical-error"),
    ):
        (flattering,) = (m.expected["value"] for m in hw6[name].mistakes if m.name == mistake)
        assert hw6[name].expected["value"] > 1.12 * flattering
