"""Checks of the options that functions are given."""

from collections.abc import Callable, Collection
from functools import wraps
from math import inf
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar

from regkit.errors import InputError, InputTypeError

P = ParamSpec("P")
T = TypeVar("T")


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


def in_place_of(**ways_out: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For options that users bring from R or statsmodels: say what to write here."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def checked(*args: P.args, **kwargs: P.kwargs) -> T:
            for name in kwargs.keys() & ways_out:
                raise InputTypeError(f"rk.{function.__name__} has no {name}=. {ways_out[name]}")
            return function(*args, **kwargs)

        return checked

    return decorate


def _check(rule: str, value: Any, kind: Any, holds: Callable[[], bool]) -> None:
    if not (right_kind := isinstance(value, kind)) or not holds():
        raise (InputError if right_kind else InputTypeError)(f"{rule}, not {value!r}.")
