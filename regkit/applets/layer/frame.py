"""What stays still in a panel: its title, grid, ticks and axis labels."""

from dataclasses import dataclass
from functools import lru_cache

from . import svg
from .axis import Axis


@dataclass(frozen=True)
class Frame:
    width: int
    height: int
    left: float
    top: float
    right: float
    bottom: float
    drawing: str


@lru_cache(maxsize=256)
def frame_for(x: Axis, y: Axis, title: str, width: int, height: int) -> Frame:
    top = 23 if title else 8
    bottom = height - 5 - 14 * (x.ticks != ()) - 15 * bool(x.label)
    y_ticks = y.marks((bottom - top) // 30)
    longest = max((len(words) for _, words in y_ticks), default=0)
    tick_room = (
        min(max(longest, y.letters) * svg.LETTER_WIDTH + 6, 0.4 * width) if y.ticks != () else 0
    )
    left, right = 6 + tick_room + 17 * bool(y.label), width - 12
    x_ticks = x.marks(int(right - left) // 58)

    across = [(left + float(x.share(v)) * (right - left), words) for v, words in x_ticks]
    down = [(bottom - float(y.share(v)) * (bottom - top), words) for v, words in y_ticks]
    grid = "".join(f"M{u:.1f} {top}V{bottom}" for u, _ in across)
    grid += "".join(f"M{left:.1f} {v:.1f}H{right}" for v, _ in down)
    parts = [svg.stroked(grid, "grid", 1)]
    if x.ticks != () or x.label:
        parts.append(svg.stroked(f"M{left:.1f} {bottom}H{right}", "faint", 1))
    for u, words in across:
        half = len(words) * svg.LETTER_WIDTH / 2
        inside = max(min(u, width - half), half)
        parts.append(svg.text(inside, bottom + 14, words, "rk-tick", "middle"))
    for v, words in down:
        parts.append(svg.text(left - 6, v + 4, svg.shorten(words, tick_room), "rk-tick", "end"))
    if title:
        start = left if len(title) * 7.6 < width - left else 6
        parts.append(svg.text(start, 15, svg.shorten(title, (width - start) * 0.92), "rk-title"))
    if x.label:
        words = svg.shorten(x.label, right - left + 24)
        parts.append(svg.text((left + right) / 2, height - 4, words, "rk-axis", "middle"))
    if y.label:
        words = svg.shorten(y.label, bottom - top + 2 * min(top, height - bottom))
        parts.append(svg.text(13, (top + bottom) / 2, words, "rk-axis", "middle", turn=-90))
    return Frame(width, height, left, top, right, bottom, "".join(parts))
