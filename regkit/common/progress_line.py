"""A progress line that appears only when a computation turns out to be slow."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 5.0
SECONDS_BETWEEN_UPDATES = 0.5


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each amount of work done; `total` may be an estimate."""
    done, shown, due = 0.0, False, time.monotonic() + QUIET_SECONDS

    def advance(amount: float) -> None:
        nonlocal done, shown, due
        done += amount
        if time.monotonic() >= due:
            shown, due = True, time.monotonic() + SECONDS_BETWEEN_UPDATES
            sys.stdout.write(f"\r{label}: {min(done / total, 0.99):.0%}")
            sys.stdout.flush()

    yield advance
    if shown:
        sys.stdout.write(f"\r{label}: done\n")
