"""A table of live numbers, drawn as a panel."""

from collections.abc import Collection, Sequence

from . import svg
from .axis import Axis
from .panel import Panel
from .picture import BLANK, Picture

ROW_HEIGHT, LEAST_ROW_HEIGHT = 24, 14


def table(
    picture: Picture,
    header: Sequence[str],
    rows: Sequence[Sequence[str | float]],
    title: str = "",
    *,
    width: int = 390,
    below: bool = False,
    marked: Collection[int] = (),
    length: int = 0,
) -> Panel:
    """Names on the left, numbers on the right. `length` keeps room for that many rows."""
    lines = [list(header)]
    lines += [[c if isinstance(c, str) else svg.figures(c) for c in row] for row in rows]
    count = max(len(rows), length) + 1
    spoken = "; ".join(
        ", ".join(f"{name} {cell}" for name, cell in zip(header, line, strict=True))
        for line in lines[1:]
    )
    panel = picture.panel(
        BLANK,
        Axis(count, 0, ticks=()),
        title,
        width=width,
        below=below,
        height=count * ROW_HEIGHT + (34 if title else 16),
        least=count * LEAST_ROW_HEIGHT + (28 if title else 13),
        description=f"{title} table. {spoken}",
    )
    left, right = panel.frame.left + 6, panel.frame.right - 6
    widths = [max(len(name), 7) * svg.LETTER_WIDTH + 10 for name in header[1:]]
    ends = [right - sum(widths[i + 1 :]) for i in range(len(widths))]
    panel.rule(y=1, tone="faint", dash="solid")
    for row, (name, *cells) in enumerate(lines):
        classes = "rk-axis" if row == 0 else "rk-ink" + " rk-bold" * (row - 1 in marked)
        if row - 1 in marked:
            panel.boxes(0, row + 0.04, 1, row + 0.96, "orange", opacity=0.16)
        v = float(panel.down(row + 0.5)) + 4
        words = [svg.text(left, v, svg.shorten(name, right - left - sum(widths)), classes)]
        words += [svg.text(u, v, c, classes, "end") for u, c in zip(ends, cells, strict=True)]
        panel.add("".join(words), clip=False)
    return panel
