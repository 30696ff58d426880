"""One student's keys and model answers, computed from the source in a trusted process."""

import warnings
from dataclasses import replace
from functools import lru_cache
from typing import Any

import matplotlib
import numpy as np

from autograder.authoring.blocks import Text
from autograder.authoring.exercise import Exercise
from autograder.authoring.running import QUOTED
from autograder.authoring.solving import draw_tables, solve
from autograder.authoring.source import Source
from regkit.assignment.tables import pack, unpack
from regkit.checks.grade import BY_CELL, is_settled
from regkit.checks.keys import Key

MODEL_HEADING = "\n\n**Model answer**\n\n"


def keys_for(
    source: Source, packed: bytes, reports: dict[str, Any] | None = None
) -> dict[str, Key]:
    matplotlib.use("Agg")
    with warnings.catch_warnings(action="ignore"), matplotlib.rc_context():
        keys = solve(source, dict(unpack(packed)), reports=reports)
        for name, key in keys.items():
            unsettled = reports is None or not is_settled(reports.get(name), key)
            if source.draw and key.question.kind in BY_CELL and unsettled:
                # Cells that are the same for every student earn no part marks.
                keys[name] = replace(
                    key, unearned=(*key.unearned, _stranger(source)[name].expected)
                )
        return keys


@lru_cache(maxsize=16)
def _stranger(source: Source) -> dict[str, Key]:
    """The keys for data that no student has."""
    tables, _ = draw_tables(source, np.random.default_rng(0))
    return solve(source, dict(unpack(pack(tables))), reports={})


def marking_guides(source: Source, packed: bytes) -> dict[str, str]:
    """For each written answer, its rubric and its model answer for this student's data."""
    guides = {
        exercise.name: Text(
            f"**Rubric**\n\n{exercise.rubric}{MODEL_HEADING}{exercise.solution}",
            exercise.solution.line,
        )
        for exercise in source.exercises
        if exercise.kind == "written"
    }
    if not any(map(QUOTED.search, guides.values())):
        return dict(guides)

    def solvable(exercise: Exercise) -> Exercise:
        if exercise.name not in guides:
            return replace(exercise, mistakes=())
        # As a success message, the guide's {eval} sees the tables and the answers before it.
        stand_in = Text(f"{exercise.name} = True", exercise.line)
        guide = guides[exercise.name]
        return replace(exercise, kind=None, prompt=Text(), solution=stand_in, success=guide)

    cells = tuple(solvable(cell) if isinstance(cell, Exercise) else cell for cell in source.cells)
    keys = keys_for(replace(source, cells=cells), packed, reports={})
    return {name: keys[name].success for name in guides}
