"""Checks of the options that functions are given."""

from collections.abc import Collection
from math import inf
from numbers import Integral, Real
from typing import Any

from regkit.errors import InputError


def check_choice(option: str, value: Any, allowed: Collection) -> None:
    if not isinstance(value, str | None) or value not in allowed:
        raise InputError(f"{option} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def check_count(option: str, value: Any, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(
            f"{option} must be a whole number from {least} to {most:,}, not {value!r}."
        )


def check_positive(option: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < inf:
        raise InputError(f"{option} must be a positive number, not {value!r}.")


def check_share(option: str, value: Any, usual: float) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{option} must lie between 0 and 1, such as {usual}, not {value!r}.")


def check_level(level: Any) -> None:
    check_share("level", level, 0.95)
