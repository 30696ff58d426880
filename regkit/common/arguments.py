"""Checks of the options that functions are given."""

from collections.abc import Callable, Collection
from math import inf
from numbers import Integral, Real
from typing import Any

from regkit.errors import InputError, InputTypeError


def check_choice(option: str, value: Any, allowed: Collection) -> None:
    rule = f"{option} must be one of {', '.join(map(repr, allowed))}"
    _check(rule, value, str | None, lambda: value in allowed)


def check_count(option: str, value: Any, least: int, most: int) -> None:
    rule = f"{option} must be a whole number from {least} to {most:,}"
    _check(rule, value, Real, lambda: isinstance(value, Integral) and least <= int(value) <= most)


def check_positive(option: str, value: Any) -> None:
    _check(f"{option} must be a positive number", value, Real, lambda: 0 < value < inf)


def check_share(option: str, value: Any, usual: float) -> None:
    _check(
        f"{option} must lie between 0 and 1, such as {usual}", value, Real, lambda: 0 < value < 1
    )


def check_level(level: Any) -> None:
    check_share("level", level, 0.95)


def _check(rule: str, value: Any, kind: Any, holds: Callable[[], bool]) -> None:
    if not (right_kind := isinstance(value, kind)) or not holds():
        raise (InputError if right_kind else InputTypeError)(f"{rule}, not {value!r}.")
