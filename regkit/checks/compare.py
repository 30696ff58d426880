"""Hold one reported answer against one expected answer of the same form."""

import re
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from difflib import SequenceMatcher

import numpy as np

from regkit.checks import cells, figures, models, slips
from regkit.checks.closeness import EXACT, LONG, Tolerance, close, matches
from regkit.checks.labels import canonical, listed, quoted
from regkit.checks.nearby import numbers
from regkit.checks.report import Report
from regkit.checks.showing import as_text
from regkit.checks.verdict import SAME, Verdict, misshapen

_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def compare(
    answer: Report, key: Report, tolerance: Tolerance, probes: Sequence[str] = ()
) -> Verdict:
    """`probes` are the expressions behind a function's or a state's results, to name them by."""
    if answer["form"] != key["form"]:
        return misshapen("It gives another type of result from the one asked for.")
    if key["form"] in ("function", "state"):
        return _results(answer, key, tolerance, probes)
    with np.errstate(all="ignore"):
        return _COMPARE[key["form"]](answer, key, tolerance)


def _number(answer: Report, key: Report, tolerance: Tolerance) -> Verdict:
    given, wanted = float(answer["value"]), float(key["value"])
    is_count = key["whole"] and astuple(tolerance) == astuple(Tolerance())
    if close(given, wanted, EXACT if is_count else tolerance):
        return SAME
    if is_count and np.isfinite(given) and given != -wanted:
        # Small whole numbers are one another's doubles and squares by chance.
        words = f"It is too {'high' if given > wanted else 'low'}"
        whole = "" if given.is_integer() else ", and the answer is a whole number"
        return Verdict(False, f"{words}{whole}.", f"{words}: the answer is {wanted:.0f}.")
    slip = slips.explain(np.array([given]), np.array([wanted]), tolerance)
    return slip or slips.distance(given, wanted)


def _choice(answer: Report, key: Report, tolerance: Tolerance) -> Verdict:
    mine, theirs = (set(map(canonical, [x["value"], *x.get("others", ())])) for x in (answer, key))
    if mine <= theirs:
        return SAME
    if len(mine) > 1:
        return misshapen("Give one label, not several.")
    given, wanted = canonical(answer["value"]), canonical(key["value"])
    words = f"{quoted(answer['value'])} is not the answer."
    if given.isdigit() and not wanted.isdigit():
        words = "This is a number. Give the name or label."
    elif (
        len(wanted) > 4 and wanted.isalpha() and SequenceMatcher(None, given, wanted).ratio() > 0.8
    ):
        words += " The right answer has almost the same spelling."
    elif wanted not in ("true", "false") and len(wanted) > 1:
        words += " Check that it is a label of the kind asked for, spelt as the data spell it."
    return Verdict(False, words, f"{words} The answer is {quoted(key['value'])}.")


def _set(answer: Report, key: Report, tolerance: Tolerance) -> Verdict:
    by_name = not any(map(_NUMBER.fullmatch, key["members"]))
    members = answer["names"] if by_name and "names" in answer else answer["members"]
    given, wanted = (
        {name: label for label in labels if (name := canonical(label)) != "intercept"}
        for labels in (members, key["members"])
    )
    if given.keys() == wanted.keys():
        return SAME
    if by_name and given and wanted and all(map(_NUMBER.fullmatch, given)):
        return misshapen("These are numbers. Give the names.")
    if len(members) == 1 and set(map(canonical, members[0].split())) == wanted.keys():
        return SAME
    if len(given) > 1 and all(map(str.isdecimal, [*given, *wanted])):
        for step, word in (1, "more"), (-1, "less"):
            if {str(int(name) - step) for name in given} == wanted.keys():
                return Verdict(False, f"Each is 1 {word} than a right one. Give the row labels.")
    extra = [label for name, label in given.items() if name not in wanted]
    missing = [label for name, label in wanted.items() if name not in given]
    remarks = [] if given else [Verdict(False, "Your set is empty.")]
    for labels, one, many in (
        (extra, "of yours does not belong", "of yours do not belong"),
        (missing, "that belongs is missing", "that belong are missing"),
    ):
        if labels:
            words = f"One {one}" if len(labels) == 1 else f"{len(labels)} {many}"
            remarks.append(Verdict(False, f"{words}.", f"{words}: {listed(labels)}."))
    if given and bool(extra) != bool(missing):
        rest = "Every right one is there."
        remarks.append(Verdict(False, rest if extra else "All of yours belong."))
    nearly = len(extra + missing) == 1 and len(given) - len(extra) >= 2
    return replace(Verdict.joined(remarks), partial_credit=0.5 if nearly else 0.0)


def _results(answer: Report, key: Report, tolerance: Tolerance, probes: Sequence[str]) -> Verdict:
    pairs = list(zip(answer["results"], key["results"], strict=True))
    verdicts = [compare(given, wanted, tolerance) for given, wanted in pairs]
    place = next((place for place, verdict in enumerate(verdicts) if not verdict.same), None)
    if place is None:
        return SAME
    (given, wanted), verdict = pairs[place], verdicts[place]
    probe = quoted(probes[place]) if probes else "one test"
    if verdict.misshapen:
        return verdict.after(f"For {probe}:")
    if wanted.get("value") in ("True", "False"):
        return Verdict(False, f"A condition is not met: {probe} should be {wanted['value']}.")
    if key["form"] == "function" and len({other.remark for other in verdicts}) > 1:
        # A slip that shows in only one call is chance, and one that shows in all of them is not.
        mine, theirs = numbers(answer), numbers(key)
        with np.errstate(all="ignore"):
            if mine.size == theirs.size > 1 and (slip := slips.relation(mine, theirs, EXACT)):
                return Verdict(False, slip).after("Over all the calls that were tried:")
        words = f"{probe} gives {quoted(as_text(given))}, which is wrong."
        full = f"{words} It should give {quoted(as_text(wanted))}."
        return Verdict(False, f"{words} {_right_parts(pairs, tolerance)}", full, vague=True)
    return replace(verdict.after(f"For {probe}:"), partial_credit=0.0)


def _right_parts(pairs: list[tuple[Report, Report]], tolerance: Tolerance) -> str:
    """Which of a function's results need no change."""
    sides = [(numbers(given), numbers(wanted)) for given, wanted in pairs]
    right = [matches(a, b, tolerance) for a, b in sides if a.size == b.size > 0]
    if len(right) == len(pairs) and len({len(x) for x in right}) == 1:
        if always := ", ".join(str(n + 1) for n in np.flatnonzero(np.all(right, axis=0))[:LONG]):
            return f"In every call, its result is right at position {always}. Check the rest."
        if np.all(right, axis=1).any():
            return "Another call gives the right result, so check what is special about this one."
    return "Work through that call by hand."


_COMPARE: dict[str, Callable[[Report, Report, Tolerance], Verdict]] = {
    "number": _number,
    "array": cells.compare_arrays,
    "table": cells.compare_tables,
    "choice": _choice,
    "set": _set,
    "model": models.compare,
    "plot": figures.compare,
}
