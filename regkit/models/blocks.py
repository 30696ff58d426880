"""Tall data, a few rows at a time.

A block stays in the processor's cache, and each one reuses the memory of the last. Fresh memory
costs more than most arithmetic does.
"""

ROWS = 4096


def row_blocks(n: int) -> list[slice]:
    """At least one, so that results can always be joined."""
    return [slice(start, start + ROWS) for start in range(0, n or 1, ROWS)]
