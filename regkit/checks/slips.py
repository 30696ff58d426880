"""Say how wrong numbers stand to the right ones. Each sentence states a fact, never a guess."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from regkit.checks.closeness import Tolerance, close, first_digit, is_rounded
from regkit.checks.verdict import Verdict

_Change = Callable[[np.ndarray], np.ndarray]


def _times(factor: float) -> _Change:
    return lambda x: factor * x


def _of_shares(change: _Change) -> _Change:
    return lambda x: np.where((x >= 0) & (x <= 1), change(x), np.nan)


# What was done to the right answer, and what to say. The first that fits is used.
_RELATIONS: list[tuple[_Change, str]] = [
    (np.negative, "The size is right, but the sign is not."),
    (np.abs, "The sizes are right, but the minus signs are missing."),
    (_of_shares(_times(100)), "Yours is 100 times the answer: give a fraction, not a per cent."),
    (_times(0.01), "The answer is 100 times yours, as a per cent is 100 times a fraction."),
    *[
        (_times(10**k), f"Yours is {10**k:,} times the answer. Check the units.")
        for k in (1, 2, 3, 6)
    ],
    *[
        (_times(0.1**k), f"The answer is {10**k:,} times yours. Check the units.")
        for k in (1, 3, 6)
    ],
    (np.square, "Yours is the square of the answer, as a variance is of a standard deviation."),
    (np.sqrt, "Yours is the square root of the answer."),
    (np.log, "Yours is the log of the answer. Transform it back."),
    (np.exp, "Yours is the exponential of the answer. The answer is on the log scale."),
    (np.log10, "Yours is the log of the answer, to base 10. Transform it back."),
    (lambda x: 1 / x, "Yours is 1 divided by the answer."),
    (_times(2), "Yours is twice the answer."),
    (_times(0.5), "Yours is half of the answer."),
    (_times(np.log(10)), "Yours is the answer times log(10). Check the base of your logs."),
    (
        _times(1 / np.log(10)),
        "Yours is the answer divided by log(10). Check the base of your logs.",
    ),
    (lambda x: x ** np.log(10), "Yours is 10 to the power of the answer's log. Use `np.exp`."),
    (lambda x: 1 - x, "Yours is 1 minus the answer."),
    (lambda x: x - 1, "Yours is the answer minus 1."),
    (lambda x: x + 1, "Yours is the answer plus 1."),
    (_of_shares(lambda x: 100 * (1 - x)), "Yours is 1 minus the answer, in per cent."),
    (lambda x: 1 - x / 100, "Yours is the share that is left, where the answer is a per cent."),
    (lambda x: np.log1p(x / 100), "Yours is a change in logs, where the answer is in per cent."),
    (lambda x: x / (1 + x), "Yours is a probability, where the answer is the odds."),
    (lambda x: 1 / (1 + np.exp(-x)), "Yours is a probability, where the answer is the log-odds."),
    (lambda x: 10**x, "Yours is 10 to the power of the answer."),
    (_of_shares(lambda x: x / (1 - x)), "Yours is the odds, p / (1 − p), where the answer is p."),
    (_of_shares(lambda x: np.log(x / (1 - x))), "Yours is the log-odds of the answer."),
    (lambda x: np.where((x > 0) & (x < 100), 100 - x, np.nan), "Yours is 100 minus the answer."),
    (lambda x: 100 * (x - 1), "Yours is a change in per cent, where the answer is the multiplier."),
    (lambda x: 1 + x / 100, "Yours is a multiplier, where the answer is the change in per cent."),
]
# How many of them, those of sign and per cent, mean something even between round numbers.
_ALWAYS = 4
_APART = Tolerance(relative=0.02, absolute=0, rounding=False)


def explain(given: np.ndarray, wanted: np.ndarray, tolerance: Tolerance) -> Verdict | None:
    """Too few digits, or else a general slip."""
    places = next(
        (p for p in range(-6, 7) if (given.round(p) == given).all() and given.any()), None
    )
    if (
        places is not None
        # 2 for 1.6 is more likely a guess than a rounding.
        and np.abs(given - wanted).max() < 0.15 * np.abs(wanted).max()
        and is_rounded(given, wanted, places).all()
    ):
        digits = {4: "four", 5: "five"}.get(tolerance.digits or 3, "three")
        words = f"It has too few digits to be checked. Give at least {digits} significant digits"
        return Verdict(False, f"{words}{' for each value' * (given.size > 1)}.")
    return general_slip(given, wanted, tolerance)


def general_slip(given: np.ndarray, wanted: np.ndarray, tolerance: Tolerance) -> Verdict | None:
    """The one relation that holds between all the values and the key's, if there is one."""
    if not (np.isfinite(given).all() and np.isfinite(wanted).all() and wanted.any()):
        return None
    # A wide tolerance would find relations that are not there.
    tight = Tolerance(min(tolerance.relative, 0.005), absolute=0)
    if words := relation(given, wanted, tight):
        return Verdict(False, words)
    return _exact_factor(given, wanted) or (
        _pattern(given, wanted, tight) if given.size > 1 else None
    )


def relation(given: np.ndarray, wanted: np.ndarray, tolerance: Tolerance) -> str | None:
    """The words for the function that turns the key's values into these."""
    several = given.size > 1
    if several and close(np.sort(given), np.sort(wanted), tolerance):
        return "The values are right, but their order is not."
    # One round number is the double, square or log of another by chance.
    by_chance = not several and _is_round(wanted, 2)
    for place, (change, words) in enumerate(_RELATIONS[:_ALWAYS] if by_chance else _RELATIONS):
        if place == _ALWAYS:
            # Among so many relations, one would often fit two digits by chance.
            tolerance = replace(tolerance, relative=min(tolerance.relative, 1e-4), digits=3)
        changed = change(wanted)
        # Most relations are far out, and the sums show that quickly.
        near = abs(changed.sum() - given.sum()) < 0.1 * np.abs(changed).sum()
        if not near or close(changed, wanted, _APART):
            continue
        if close(given, changed, tolerance):
            return words
        if several and close(given, changed[::-1], tolerance):
            return f"{words} The order is reversed too."
    return None


def _is_round(values: np.ndarray, digits: int) -> bool:
    return bool(is_rounded(values, values, first_digit(np.abs(values)) + digits - 1).all())


def _is_simple_fraction(values: np.ndarray) -> bool:
    return any(np.allclose(values * n, np.round(values * n), 0, 1e-9) for n in range(1, 13))


def _exact_factor(given: np.ndarray, wanted: np.ndarray) -> Verdict | None:
    """A ratio of counts. It takes nine digits to establish one, so round numbers never do."""
    ratios = given / wanted
    ratio = float(ratios[0])
    if _is_round(wanted, 5) or not 1e-4 < ratio < 1e4 or not np.allclose(ratios, ratio, 1e-8, 0):
        return None
    if _is_simple_fraction(wanted):
        # 3/4 for 2/3 is 9/8 of it by chance.
        return None
    for power, root in (1, ""), (2, "the square root of "):
        size = max(ratio, 1 / ratio) ** power
        near = Fraction(size).limit_denominator(1000)
        top, bottom = near.numerator, near.denominator
        if abs(near / size - 1) > 3e-9 or top == bottom or top > 20_000:
            continue
        if bottom == 1:
            advice = (
                "Check whether you need a sum or a mean, and check each factor in your formula."
            )
            kind = f"{root}a whole number"
        elif top < 6:
            # 3/2 is more often a wrong constant than a wrong count of cases.
            advice = "Check each constant and divisor in your formula."
            kind = f"{root}a ratio of two small whole numbers"
        elif top - bottom <= 3:
            advice = "Check the divisor, or the degrees of freedom."
            kind = f"{root}a ratio such as n / (n − 1)"
        else:
            continue
        how = f"Yours is the answer {'multiplied' if ratio > 1 else 'divided'} by"
        return Verdict(False, f"{how} {kind}. {advice}", f"{how} {root}{near}. {advice}")
    return None


def _pattern(given: np.ndarray, wanted: np.ndarray, tolerance: Tolerance) -> Verdict | None:
    width, right_width = np.ptp(given), np.ptp(wanted)
    if not right_width:
        # Copies of one value would fit any pattern.
        return None
    slack = tolerance.relative * right_width
    if given.size == 2:
        gap = f"they are too {'far apart' if width > right_width else 'close together'}"
        if abs(given.mean() - wanted.mean()) < slack:
            return Verdict(False, f"The midpoint of the two values is right, but {gap}.")
        # An interval that was transformed back from logs is symmetric only on that scale.
        logs, right_logs = np.log(given), np.log(wanted)
        if abs(logs.mean() - right_logs.mean()) < tolerance.relative * np.ptp(right_logs):
            return Verdict(False, f"The midpoint is right on the log scale, but {gap}.")
    if np.ptp(given - wanted) < slack:
        side = _side(given[0], wanted[0])
        return Verdict(False, f"Every wrong value is too {side} by the same amount.")
    if (ratios := given / wanted).min() > 0 and np.ptp(ratios) < 1e-6 * ratios.min():
        words = "Every wrong value is the right one times"
        return Verdict(False, f"{words} the same factor.", f"{words} {ratios[0]:.4g}.")
    return None


def _side(given: float, wanted: float) -> str:
    return "high" if given > wanted else "low"


def distance(given: float, wanted: float) -> Verdict:
    """All that is known of a number with no general slip: on which side it is, and how far."""
    if not np.isfinite(given):
        return Verdict(False, f"It is {given}. Look for a missing value, or a division by zero.")
    if not np.isfinite(wanted):
        return Verdict(False, "The answer is not a finite number.")
    side, off = _side(given, wanted), abs(given - wanted) / max(abs(wanted), 1e-300)
    if given * wanted < 0:
        words = "It has the wrong sign, and the wrong size."
    elif off < 0.05:
        within = 1 if off < 0.01 else 5
        words = (
            f"It is too {side}, by less than {within}%. Compare each step with the question, and "
            "round only at the end."
        )
    elif given and wanted and not 0.1 < given / wanted < 10:
        words = f"It is too {side}, by a factor of ten or more. Check the quantity and its units."
    else:
        words = (
            f"It is too {side}. Print each step, and check that it is what the question asks for."
        )
    full = f"It is too {side} by {abs(given - wanted):.3g}: the answer is {wanted:.6g}."
    return Verdict(False, words, full, vague=True)
