"""Decide what a reported answer earns and what to tell its author."""

from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Any

from regkit.checks.cells import blank_like
from regkit.checks.closeness import EXACT, Lenient, Tolerance
from regkit.checks.compare import compare
from regkit.checks.keys import Key
from regkit.checks.labels import canonical, listed, quoted
from regkit.checks.limits import MALFORMED, is_within_limits
from regkit.checks.nearby import numbers, uncertainty
from regkit.checks.question import ADVICE, WANTED, Question
from regkit.checks.verdict import Verdict

# The kinds of answer that earn part marks cell by cell.
BY_CELL = ("table", "array")
_UNREADABLE = "The answer could not be read."
_UNSURE = "Your answer is close to the result of this mistake, but it may have another cause: "
_AS_TYPED = Tolerance(digits=3)
_ALL_DIGITS = 1e-5


class Status(StrEnum):
    BLANK = "blank"
    SHAPE = "shape"
    MISTAKE = "mistake"
    WRONG = "wrong"
    RIGHT = "right"
    FAULT = "fault"


@dataclass(frozen=True)
class Grade:
    status: Status
    # Markdown that does not give the answer away: for practice, and while work is still open.
    message: str
    credit: float = 0.0
    mistake: str | None = None
    # The same with nothing held back, for work that is closed.
    disclosure: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "disclosure", self.disclosure or self.message)


def grade(reported: Any, key: Key) -> Grade:
    if not _is_sound(key):
        return Grade(Status.FAULT, "The key to this exercise is damaged. Your answer may be right.")
    problem = form_problem(reported, key.question)
    if reported == {"form": "blank"}:
        return Grade(Status.BLANK, problem or "")
    if problem:
        return Grade(Status.SHAPE, problem)
    try:
        return _judge(reported, key)
    except MALFORMED:
        return Grade(Status.SHAPE, _UNREADABLE)


def form_problem(reported: Any, question: Question) -> str | None:
    """What is wrong with the form of an answer, as far as can be told without the key."""
    name = quoted(question.name)
    if not is_within_limits(reported):
        return f"{name} is too large to be marked."
    try:
        form = reported["form"]
        if form == "blank":
            if question.kind == "function":
                return f"{name} does not return anything yet."
            return f"Replace the `...` with your answer for {name}."
        if form == "error":
            where = quoted(reported.get("probe", question.name))
            return f"{where} failed with {quoted(reported['error'])}."
        if form == "other":
            wanted = WANTED[question.kind]
            if question.options and question.kind == "choice":
                wanted = 'one letter in quotes, such as "a"'
            got = reported["got"]
            return (
                f"{name} should be {wanted}, but it is {quoted(got)}. {ADVICE.get(got, '')}".strip()
            )
        if form != question.kind:
            return _UNREADABLE
        if question.options:
            chosen = reported["members"] if form == "set" else [reported["value"]]
            if not set(map(canonical, chosen)) <= set(question.options):
                return f"{name} should use only the letters {listed(question.options, 26)}."
    except MALFORMED:
        return _UNREADABLE
    return None


def is_settled(reported: Any, key: Key) -> bool:
    """Whether the grade is the same whatever mistakes the key lists."""
    if form_problem(reported, key.question):
        return True
    try:
        return _is_plain_match(compare(reported, key.expected, EXACT))
    except MALFORMED:
        return True


def _is_sound(key: Key) -> bool:
    try:
        return compare(key.expected, key.expected, key.tolerance).same
    except MALFORMED:
        return False


def _judge(reported: dict[str, Any], key: Key) -> Grade:
    given, wanted = numbers(reported), numbers(key.expected)
    other = key.nearby.whole(given)
    # The closest matches first, so that a mistake whose value lies near the key is still named.
    for tolerance in EXACT, key.tolerance, Lenient(*astuple(key.tolerance)):
        verdict = compare(reported, key.expected, tolerance, key.question.probes)
        if _is_plain_match(verdict):
            break
        named = [
            m for m in key.mistakes if _is_plain_match(compare(reported, m.expected, tolerance))
        ]
        if named and (tolerance is EXACT or not other):
            mistake = named[0]
            # A value that is only near a mistake's, or near two, may have another cause.
            typed = (m for m in key.mistakes if compare(reported, m.expected, _AS_TYPED).same)
            sure = tolerance is EXACT or named == [*typed] == [mistake]
            message = mistake.message if sure else _UNSURE + mistake.message
            return Grade(Status.MISTAKE, message, mistake.credit, mistake.name)
    # A nearby value is wrong however near the key, unless it is also the key when rounded.
    if verdict.same and not (
        other and (isinstance(tolerance, Lenient) or uncertainty(given).max() < _ALL_DIGITS)
    ):
        return Grade(Status.RIGHT, key.success, credit=1.0)
    if verdict.misshapen:
        return Grade(Status.SHAPE, verdict.remark)
    credit = _part_marks(verdict, key, tolerance)
    if verdict.vague and not other:
        known = [(mistake.message, numbers(mistake.expected)) for mistake in key.mistakes]
        other = key.nearby.derived(given, known) or key.nearby.parts(given, wanted, tolerance)
    message = other or _one_letter(reported, key) or verdict.remark
    return Grade(Status.WRONG, message, credit, disclosure=verdict.disclosure)


def _one_letter(reported: dict[str, Any], key: Key) -> str | None:
    """For a set with several wrong letters, the reason that a named mistake gives for one."""
    if key.question.kind != "set" or not key.question.options:
        return None
    given, wanted = (set(map(canonical, x["members"])) for x in (reported, key.expected))
    for letter in *sorted(given - wanted), *sorted(wanted - given):
        for mistake in key.mistakes:
            if set(map(canonical, mistake.expected["members"])) ^ wanted == {letter}:
                take = "" if f"({letter})" in mistake.message else f"Take ({letter}). "
                return f"More than one letter needs to change. {take}{mistake.message}"
    return None


def _is_plain_match(verdict: Verdict) -> bool:
    return verdict.same and not verdict.recoded


def _part_marks(verdict: Verdict, key: Key, tolerance: Tolerance) -> float:
    # Ticking every option must not earn anything.
    if key.question.options or not verdict.partial_credit:
        return 0.0
    if key.question.kind not in BY_CELL:
        return verdict.partial_credit
    idle = [compare(x, key.expected, tolerance) for x in (blank_like(key.expected), *key.unearned)]
    free = max((v.share for v in idle if v.partial_credit), default=0.0)
    if verdict.share <= free:
        return 0.0
    return min(verdict.partial_credit, (verdict.share - free) / (1 - free))
