"""One student's keys and model answers, computed from the source in a trusted process."""

from dataclasses import replace
from typing import Any

from autograder.authoring.exercise import Exercise
from autograder.authoring.running import among, unattended
from autograder.authoring.solving import solve, stranger, walk
from autograder.authoring.source import Source
from autograder.following.footing import guide
from autograder.following.grades import Answers
from regkit.assignment.tables import unpack
from regkit.checks.grade import BY_CELL, is_settled
from regkit.checks.keys import Key
from regkit.kernel.limits import Limits
from regkit.sources.evaluating import QUOTED, Namespace, fill


def keys_for(
    source: Source, packed: bytes, reports: dict[str, Any] | None = None
) -> dict[str, Key]:
    with unattended():
        keys = solve(source, dict(unpack(packed)), reports=reports)
    for name, key in keys.items():
        unsettled = reports is None or not is_settled(reports.get(name), key)
        if source.draw and key.question.kind in BY_CELL and unsettled:
            # Cells that are the same for every student earn no part marks.
            keys[name] = replace(key, unearned=(*key.unearned, stranger(source)[0][name].expected))
    return keys


def marking_guides(
    source: Source,
    packed: bytes,
    reports: dict[str, Any] | None = None,
    limits: Limits | None = None,
) -> dict[str, str]:
    """For each written answer, its rubric and its model answer for this student's data.

    Given their `reports`, it follows their own answers.
    """
    guides: dict[str, str] = {x.name: guide(x) for x in source.exercises if x.kind == "written"}
    if not any(map(QUOTED.search, guides.values())):
        return guides
    namespace, keys = dict(unpack(packed)), {}
    answers: Namespace = {}
    with unattended(), among(source.files):
        for cell, key in walk(source, namespace, reports={}, answers=answers):
            if key:
                keys[key.question.name] = key
            elif isinstance(cell, Exercise):
                guides[cell.name] = fill(guide(cell), namespace | answers, source.path)
    if reports is None:
        return guides
    return Answers(source, packed, reports, keys, limits or Limits()).guides(guides)
