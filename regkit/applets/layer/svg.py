"""Numbers and words as pieces of SVG."""

import math
from functools import lru_cache
from html import escape

import numpy as np

# Beyond this many marks, whole pixels are fine and marks that coincide are drawn once.
CROWD = 400
FAR = 30_000  # pixels; browsers are slow to dash a longer line
LETTER_WIDTH = 6.8
DASHES = {"solid": "", "dashed": "7 5", "dotted": "1 5"}


def figures(value: float, digits: int = 3) -> str:
    """Write a number to so many significant figures, with a true minus sign."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    size = math.floor(math.log10(abs(float(f"{value:.{digits - 1}e}"))))
    if -5 < size < 7:
        return fixed(value, max(digits - 1 - size, 0))
    return f"{value:.{digits - 1}e}".replace("-", "−")


def fixed(value: float, decimals: int) -> str:
    if not math.isfinite(value):
        return figures(value)
    return f"{value:z,.{decimals}f}".replace("-", "−")


def shorten(words: str, width: float) -> str:
    room = max(int(width / LETTER_WIDTH), 3)
    return words if len(words) <= room else words[: room - 1] + "…"


def plain(words: str) -> str:
    """Words that stay words: markup is escaped, and characters that XML forbids become spaces."""
    if not words.isprintable():
        words = "".join(letter if letter.isprintable() else " " for letter in words)
    return escape(words)


def text(
    x: float, y: float, words: str, classes: str = "", anchor: str = "start", turn: int = 0
) -> str:
    turned = f' transform="rotate({turn} {x:.1f} {y:.1f})"' if turn else ""
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" class="{classes}" text-anchor="{anchor}"{turned}>'
        f"{plain(words)}</text>"
    )


def repeat(template: str, *columns: np.ndarray) -> str:
    """Fill in a path template once for each row, leaving out rows that are not finite."""
    if all(isinstance(column, float) and abs(column) < FAR for column in columns):
        return template % columns
    rows = np.empty((np.broadcast(*columns[:32]).size, len(columns)))
    for position, column in enumerate(columns):
        rows[:, position] = column
    if not np.abs(rows).max(initial=0) < FAR:
        rows = rows[np.isfinite(rows).all(axis=1)].clip(-FAR, FAR)
    if len(rows) > CROWD:
        rows, template = rows.round().astype(int), template.replace("%.1f", "%d")
    return (template * len(rows)) % tuple(rows.ravel().tolist())


def polyline(x: np.ndarray, y: np.ndarray) -> str:
    """Join points in order, lifting the pen where one is not finite."""
    finite = np.isfinite(x + y)
    gaps = np.flatnonzero(finite[:-1] > finite[1:]) + 1
    pieces = zip(np.split(x, gaps), np.split(y, gaps), strict=True) if len(gaps) else [(x, y)]
    return "".join(f"M{run[1:]}" for u, v in pieces if (run := repeat("L%.1f %.1f", u, v)))


def distinct(x: np.ndarray, y: np.ndarray, cell: float) -> np.ndarray:
    """The positions of one point for each occupied square of a grid. Pixels lie in the panel."""
    finite = np.flatnonzero(np.isfinite(x + y))
    columns, rows = (np.abs(pixels[finite] / cell).astype(np.intp) for pixels in (x, y))
    squares = columns * (rows.max(initial=0) + 1) + rows
    taken = np.empty(squares.max(initial=0) + 1, dtype=np.intp)
    taken[squares] = finite  # one writer is left in each square, with no sorting
    return finite[taken[squares] == finite]


def stroked(path: str, tone: str, width: float, dash: str = "solid", opacity: float = 1) -> str:
    dashes = f' stroke-dasharray="{DASHES[dash]}"' if DASHES[dash] else ""
    return (
        f'<path class="rk-line rk-{tone}" stroke-width="{width:g}" '
        f'stroke-opacity="{opacity:.2f}"{dashes} d="{path}"/>'
    )


def filled(path: str, tone: str, opacity: float, outline: float = 0) -> str:
    edge = f' stroke="currentColor" stroke-width="{outline:g}"' if outline else ""
    return f'<path class="rk-fill rk-{tone}" fill-opacity="{opacity:.2f}"{edge} d="{path}"/>'


@lru_cache(maxsize=256)
def symbol(shape: str, r: float) -> str:
    """The outline of a plotting symbol, relative to its centre."""
    side, tip, arm = 0.9 * r, 1.25 * r, 0.85 * r
    return {
        "circle": f"m{-r:g} 0a{r:g} {r:g} 0 1 0 {2 * r:g} 0a{r:g} {r:g} 0 1 0 {-2 * r:g} 0",
        "square": f"m{-side:g} {-side:g}h{2 * side:g}v{2 * side:g}h{-2 * side:g}z",
        "triangle": f"m0 {-tip:g}l{1.1 * r:g} {2 * r:g}h{-2.2 * r:g}z",
        "diamond": f"m0 {-tip:g}l{tip:g} {tip:g} {-tip:g} {tip:g} {-tip:g} {-tip:g}z",
        "cross": f"m{-arm:g} {-arm:g}l{2 * arm:g} {2 * arm:g}m0 {-2 * arm:g}"
        f"l{-2 * arm:g} {2 * arm:g}",
    }[shape]
