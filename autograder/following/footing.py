"""Run the solutions on a student's footing: with their own earlier answers in place of the keys."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from autograder.authoring.exercise import Exercise
from autograder.authoring.running import among, unattended
from autograder.authoring.solving import solved, stranger, with_mistake, with_unearned
from autograder.authoring.source import Code, Source
from autograder.following import values
from autograder.following.dependencies import behind, reads
from autograder.following.models import refit
from autograder.following.substance import is_degenerate, is_measured
from autograder.following.tables import table
from regkit.assignment.tables import unpack
from regkit.checks.closeness import LONG
from regkit.checks.grade import Status, form_problem, grade, is_settled
from regkit.checks.keys import Key
from regkit.checks.limits import MALFORMED
from regkit.checks.report import Report
from regkit.sources.blocks import SourceError, Text
from regkit.sources.evaluating import Namespace, close_figures, fill, run

MODEL_HEADING = "\n\n**Model answer**\n\n"
RECOGNISED = (Status.RIGHT, Status.MISTAKE)


@dataclass(frozen=True)
class Reworked:
    name: str
    # The student's answers that it was worked from.
    given: list[str]
    # An exercise's key, or a written answer's guide.
    result: Any
    # Whether the answer, or one behind it, can only have come from this student's data.
    personal: bool = False


@dataclass(frozen=True)
class _Own:
    """What a student has in place of a right answer."""

    value: Any
    given: list[str]
    # It is neither right nor a named mistake.
    unnamed: bool = False
    # It is a round number where the right one has many digits.
    guessed: bool = False
    personal: bool = False


@dataclass
class _Worked:
    key: Key
    scope: Namespace
    mistakes: dict[str | None, Any] = field(default_factory=dict)


def departs(reported: Any, key: Key) -> bool:
    """Whether it is a usable answer from which other results could follow than from the key."""
    if form_problem(reported, key.question):
        return False
    with contextlib.suppress(*MALFORMED):
        # "Gas" passes for "gas", but in a fit they are two levels.
        for name, labels in key.expected.get("text", {}).items():
            if set(reported["text"].get(name, labels)) != set(labels):
                return True
    return not is_settled(reported, key)


def guide(exercise: Exercise) -> Text:
    words = f"**Rubric**\n\n{exercise.rubric}{MODEL_HEADING}{exercise.solution}"
    return Text(words, exercise.solution.line)


def rework(
    source: Source, packed: bytes, reports: dict[str, Any], wanted: Collection[str], prove: bool
) -> Iterator[Reworked]:
    """Each wanted exercise that can be worked on the student's footing. Run this under caps.

    With `prove`, also find out whether a classmate could have given the same answer.
    """
    earlier, namespace = behind(source, wanted), dict(unpack(packed))
    true: Namespace = {}
    own: dict[str, _Own] = {}
    with unattended(), among(source.files):
        for cell in source.cells:
            if isinstance(cell, Code):
                run(cell.text, namespace, source.path)
                close_figures()
            if not (isinstance(cell, Exercise) and cell.name in {*wanted, *earlier}):
                continue
            name, reported = cell.name, reports.get(cell.name)
            used = [own[x] for x in reads(source)[name] if x in own]
            given = list(dict.fromkeys(x for answer in used for x in answer.given))
            footing = {x: answer.value for x, answer in own.items()}
            if cell.kind == "written":
                with contextlib.suppress(SourceError):
                    words = fill(guide(cell), namespace | true | footing, source.path)
                    yield Reworked(name, given, words)
                continue
            # Its mistakes on the true footing matter here only if later work rests on it.
            right = _work(cell, namespace | true, source, reported if name in earlier else None)
            followed = None
            with contextlib.suppress(SourceError):
                if used:
                    followed = _work(cell, namespace | true | footing, source, reported)
            if followed and _is_trivial(followed.key, right.key, used):
                followed = None
            if followed and name in wanted:
                personal = any(answer.personal for answer in used) or (
                    prove and _is_personal(cell, source, reported, followed.key, footing)
                )
                yield Reworked(name, given, followed.key, personal)
            true[name] = right.scope[name]
            if name not in earlier:
                continue
            if departs(reported, right.key) and (found := _own(cell, reported, right, followed)):
                own[name] = found
            elif followed and grade(reported, right.key).status is not Status.RIGHT:
                # With no usable answer here, the student may still have gone on rightly.
                own[name] = _Own(followed.scope[name], given, any(x.unnamed for x in used))


def _work(exercise: Exercise, namespace: Namespace, source: Source, reported: Any) -> _Worked:
    # What these say of the right answer may be untrue of a student's.
    bare = replace(exercise, success=Text(), explanation=Text(), hints=())
    worked = _Worked(*solved(bare, namespace, source.path))
    if not is_settled(reported, worked.key):
        worked.key = with_unearned(worked.key, worked.scope, namespace)
        for route in exercise.mistakes:
            with contextlib.suppress(SourceError):
                worked.key, value = with_mistake(worked.key, route, namespace, source.path)
                worked.mistakes[route.name] = value
    return worked


def _is_trivial(key: Key, right: Key, used: list[_Own]) -> bool:
    if key.question != right.question:
        return True
    if any(answer.guessed for answer in used) and not is_measured(key.expected):
        return True
    return any(answer.unnamed for answer in used) and is_degenerate(key.expected, right.expected)


def _is_personal(
    exercise: Exercise, source: Source, reported: Any, key: Key, footing: Namespace
) -> bool:
    if not (is_measured(key.expected) and grade(reported, key).status in RECOGNISED):
        return False
    try:
        other = _work(exercise, stranger(source)[1] | footing, source, reported)
    except SourceError:
        return False
    return grade(reported, other.key).status not in RECOGNISED


def _own(
    exercise: Exercise, reported: Any, right: _Worked, followed: _Worked | None
) -> _Own | None:
    name, footings = exercise.name, [x for x in (followed, right) if x]
    for worked in footings:
        result = grade(reported, worked.key)
        if result.status not in RECOGNISED:
            continue
        like, key = worked.scope[name], worked.key
        if result.mistake:
            like = worked.mistakes[result.mistake]
            (mistake,) = (m for m in key.mistakes if m.name == result.mistake)
            key = Key(key.question, mistake.expected)
        with contextlib.suppress(*MALFORMED):
            # Later work goes on from the digits that were kept.
            if key.question.kind != "model" and departs(reported, key):
                like = _rebuilt(exercise, reported, key, worked.scope | {name: like})
        return _Own(like, [name])
    for worked in footings:
        with contextlib.suppress(*MALFORMED):
            value = _rebuilt(exercise, reported, worked.key, worked.scope)
            expected = worked.key.expected
            guessed = is_measured(expected) and not is_measured(reported)
            # Each of these was checked against the student's data as it was rebuilt.
            personal = expected["form"] == "model" or expected.get("rows", 0) > LONG
            return _Own(value, [name], True, guessed, personal)
    return None


def _rebuilt(exercise: Exercise, reported: Report, key: Key, scope: Namespace) -> Any:
    like = scope[exercise.name]
    match key.question.kind:
        case "number":
            return values.number(reported, key.expected)
        case "array":
            return values.array(reported, key.expected, like)
        case "choice":
            return values.choice(reported, exercise, scope)
        case "set":
            return values.members(reported, exercise, scope)
        case "table":
            return table(reported, key.expected, like, scope)
        case "model":
            return refit(reported, key.expected, scope)
    raise values.Unusable
