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
    assert "4 of 10 (40%)" in page and "4 × swapped" in page and "2.3 Least squares" in page
    assert "&lt;script&gt;" in page and "<script" not in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data", "data"]


def test_the_report_leads_with_the_most_failed_question_and_counts_scores_set_by_hand(school, run):
    wrong = {"slope": Mark(0, "mistake", "swapped", "Swapped.")}
    school.grade("ann", (0, 5, 0), marks=wrong)
    school.grade("bo", (3, 5, 1), marks=wrong)  # The marker overruled the mistake.
    school.hand_in("zoe")
    run("accept", "hw1", "zoe", "--score", 1)
    run("report", "hw1")
    page = (school.root / "exports/hw1-report.html").read_text(encoding="utf-8")
    rows = re.findall(r">(\d of \d) \(.*\n<td><strong>(\w+)", page)
    assert rows == [("2 of 2", "why"), ("1 of 2", "slope")]
    assert "1 × swapped" in page and "the whole class from 1 to 9" in page
