"""Marks by cell, with the keys that grading really computes."""

import numpy as np
import pandas as pd

from autograder.assignments.keys import keys_for
from autograder.authoring.solving import draw_tables
from autograder.authoring.source import read_source
from regkit.assignment.tables import pack, unpack
from regkit.checks.grade import grade
from regkit.checks.report import report
from tests.needs import ROOT


def test_the_projects_table_earns_marks_for_cleaning_alone():
    source = read_source(ROOT / "course" / "assignments" / "project.md")
    packed = pack(draw_tables(source, np.random.default_rng(7))[0])
    survey, keys = unpack(packed)["survey"], keys_for(source, packed)
    key = keys["shops"]
    right = pd.DataFrame(key.expected["numbers"] | key.expected["text"], key.expected["labels"])

    def credit(table):
        return grade(report(table, key.question), key).credit

    unknown = survey.drop_duplicates("shop").set_index("shop").drop(right.index)
    assert credit(right) == 1
    assert 0.7 < credit(pd.concat([right, unknown[:4]])) < 1
    assert credit(survey) == credit(survey.set_index("shop")) == credit(right[:80]) == 0
    # Another student's answer is among those that earn nothing.
    (other,) = keys["unknowns"].unearned
    assert other != keys["unknowns"].expected and grade(other, keys["unknowns"]).credit == 0
