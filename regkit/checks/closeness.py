"""When two numbers count as the same answer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

# An array longer than this holds like values, such as residuals, and is judged on one scale.
LONG = 12


@dataclass(frozen=True)
class Tolerance:
    relative: float = 5e-4
    absolute: float = 1e-9
    rounding: bool = True
    # The fewest significant digits that pass. The build works it out for a practice exercise.
    digits: int | None = None


class Lenient(Tolerance):
    """Also passes a value that would pass if its author had rounded it."""


EXACT = Tolerance(relative=1e-7, absolute=1e-12, rounding=False)


def close(answer: ArrayLike, key: ArrayLike, tolerance: Tolerance) -> bool:
    return np.size(answer) == np.size(key) and bool(matches(answer, key, tolerance).all())


def matches(
    answer: ArrayLike, key: ArrayLike, tolerance: Tolerance, scale: float | None = None
) -> np.ndarray:
    """Which values are within tolerance of the key's, or are the key's sensibly rounded.

    Sensible is the tolerance's digits. If it states none: three, or two that reach the second
    decimal place or lose no more than three can (0.5%). Several values may also be rounded
    together, as by `.round(3)`; `scale` is then the largest of them.
    """
    given, wanted = np.asarray(answer, float).ravel(), np.asarray(key, float).ravel()
    right = (given == wanted) | (np.isnan(given) & np.isnan(wanted))
    finite = np.isfinite(given) & np.isfinite(wanted)
    if not right.all() and finite.any():
        with np.errstate(all="ignore"):
            right[finite] = _near(given[finite], wanted[finite], tolerance, scale)
    return right


def _near(
    given: np.ndarray, wanted: np.ndarray, tolerance: Tolerance, scale: float | None
) -> np.ndarray:
    size, long = np.abs(wanted), wanted.size > LONG
    floor = 0.1 * np.median(size) if long else 0.0
    near = np.abs(given - wanted) <= tolerance.relative * (size + floor) + tolerance.absolute
    if near.all() or not tolerance.rounding:
        return near
    first, digits = first_digit(size), tolerance.digits or 3
    loss, usual = np.abs(given - wanted) / size, max(digits, 3)
    for kept in range(digits, usual + 2):
        near |= is_rounded(given, wanted, first + kept - 1)
    if tolerance.digits is None:
        near |= is_rounded(given, wanted, first + 1) & ((first >= 1) | (loss <= 0.005))
    elif digits == 2:
        # 0.09 for 0.0907 is closer than two digits often are.
        near |= is_rounded(given, wanted, first) & (loss <= 0.01)
    if isinstance(tolerance, Lenient):
        unit = 10.0 ** -(first_digit(np.abs(given)) + usual - 1)
        near |= is_rounded(np.round(given / unit) * unit, wanted, first + usual - 1)
    if near.all() or (wanted.size == 1 and scale is None):
        return near
    first = first_digit(scale or size.max())
    fewest = int(min(first + 2, max(first + 1, 2)) if long else max(first + 1, 3))
    fewest = max(fewest, int(first) + (tolerance.digits or 0) - 1)
    for places in range(fewest, 11):
        if is_rounded(given, given, places).all():
            return near | is_rounded(given, wanted, places)
    return near


def first_digit(size: np.ndarray | float) -> np.ndarray:
    """The decimal place of the first significant digit: 2 for 0.03, -1 for 30."""
    return -np.floor(np.log10(np.maximum(size, 1e-300)))


def is_rounded(given: np.ndarray, wanted: np.ndarray, places: np.ndarray | int) -> np.ndarray:
    # The slack is for a float32, whose 0.72 is 0.72000003.
    steps = given * 10.0**places
    return (np.abs(steps - np.round(steps)) < 1e-4) & (
        np.abs(steps - wanted * 10.0**places) < 0.5001
    )
