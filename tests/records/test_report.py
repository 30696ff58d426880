import re
import statistics

import pytest

from autograder.assignments.mark import Mark
from autograder.grading.outcome import Condition
from autograder.results.item_analysis import analyze_items
from autograder.results.standing import standings


def test_the_report_gives_item_figures_and_mistakes_as_text(school, run):
    slope, cutoff = [3] * 6 + [0] * 4, [5, 5, 5, 5, 0, 5, 0, 0, 5, 0]
    wrong = {"slope": Mark(0, "mistake", "swapped", "<script>x</script>", "2.3 Least squares")}
    for number, marks in enumerate(zip(slope, cutoff, [2] + [None] * 9, strict=True)):
        school.grade(f"s{number}", marks, marks={} if marks[0] else wrong)
    school.grade("doubted", (0, 0, 0), state=Condition.NEEDS_A_LOOK, marks=wrong)

    items = {item.question.name: item for item in analyze_items(standings(school.course, "hw1"))}
    assert items["slope"].earned == pytest.approx(0.6)
    assert items["slope"].discrimination == pytest.approx(statistics.correlation(slope, cutoff))
    assert (items["why"].marked, items["why"].earned, items["why"].discrimination) == (1, 1, None)

    run("report", "hw1")
    page = (school.root / "exports/hw1-report.html").read_text(encoding="utf-8")
    assert "4 (40%)" in page and "2.3 Least squares" in page
    assert "&lt;script&gt;" in page and "<script" not in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data", "data"]
