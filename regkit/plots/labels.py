"""Names beside notable cases, kept clear of each other and of the data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation, Text

from regkit import palette
from regkit.errors import InputError
from regkit.plots.canvas import literal

Label = int | Sequence[Any] | str | None

MAX_LABELS = 60
CAPTION = "caption"  # the gid of fixed text in a panel, which names keep clear of
_LONGEST = 24
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_GAPS = np.array([4, 13, 24, 38, 54])  # points between a case and its name


def name_cases(
    ax: Axes, x: Any, y: Any, index: pd.Index, label: Label, score: Any, above: float
) -> None:
    """Name the cases listed in `label`, that many by `score`, or up to three that score `above`."""
    xy, chosen = np.column_stack([x, y]).astype(float), _chosen(index, label, score, above)
    notes = [_note(ax, index[i], xy[i]) for i in chosen if np.isfinite(xy[i]).all()]
    if notes:
        sample = xy[:: max(1, len(xy) // 1000)]
        ax.add_artist(_Placer(notes, np.vstack([sample, xy[chosen]])))


def _chosen(index: pd.Index, label: Label, score: np.ndarray, above: float) -> np.ndarray:
    if label is None or isinstance(label, int | np.integer):
        # In single precision, scores that differ only by rounding tie, and go in row order.
        score = np.where(np.isnan(score), -np.inf, score).astype(np.float32)
        top = np.argsort(-score, kind="stable")[: 3 if label is None else max(int(label), 0)]
        chosen = top[score[top] > above] if label is None else top
    else:
        names = [label] if isinstance(label, str) else list(label)
        if unknown := [name for name in names if name not in index]:
            raise InputError(
                f"label= names {unknown[0]!r}, which is not among the cases used. Cases go by "
                f"the data's index, such as {index[:1].tolist()[0]!r}."
            )
        chosen = np.flatnonzero(index.isin(names))
    if len(chosen) > MAX_LABELS:
        raise InputError(f"At most {MAX_LABELS} labels stay readable, not {len(chosen)}.")
    return chosen


def _note(ax: Axes, name: Any, xy: np.ndarray) -> Annotation:
    text = ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    text = text.removesuffix(" 00:00:00")
    note = ax.annotate(
        literal(text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"),
        (xy[0], xy[1]),
        xytext=(0, 8),
        textcoords="offset points",
        ha="center",
        va="center",
        fontsize=8.5,
        path_effects=[withStroke(linewidth=2, foreground="white")],
        arrowprops={"arrowstyle": "-", "color": palette.GRAY, "lw": 0.6, "shrinkA": 0},
    )
    note.set_in_layout(False)
    return note


class _Placer(Artist):
    """Moves the names just before they are drawn, when the panel's size and limits are final."""

    zorder = -1

    def __init__(self, notes: list[Annotation], cloud: np.ndarray) -> None:
        super().__init__()
        self.notes, self.cloud = notes, cloud
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        point = renderer.points_to_pixels(1.0)
        cloud = ax.transData.transform(self.cloud)
        low, high = ax.bbox.get_points()
        gaps = np.repeat(_GAPS, len(_DIRECTIONS))
        directions = np.tile(_DIRECTIONS, (len(_GAPS), 1))
        steps = directions / np.hypot(*directions.T)[:, None] * gaps[:, None] * point
        boxes = [text.get_window_extent(renderer) for text in ax.texts if text.get_gid() == CAPTION]
        taken = [(box.get_points().mean(axis=0), np.array(box.size) / 2) for box in boxes]
        for note in self.notes:
            anchor = ax.transData.transform(note.xy)
            if not (np.isfinite(anchor).all() and ax.bbox.contains(*anchor)):
                continue
            half = np.array(Text.get_window_extent(note, renderer).size) / 2 + point / 2
            centers = anchor + steps + directions * half
            covered = (np.abs(cloud - centers[:, None]) < half + 2.5 * point).all(axis=2).sum(1)
            cost = gaps / 10 + 3 * np.sqrt(covered)
            cost += 300 * ((centers - half < low) | (centers + half > high)).any(axis=1)
            for center, size in taken:
                cost += 1000 * (np.abs(centers - center) < half + size).all(axis=1)
            best = int(cost.argmin())
            taken.append((centers[best], half))
            note.xyann = tuple((centers[best] - anchor) / point)
            if note.arrow_patch:
                note.arrow_patch.set_visible(gaps[best] > _GAPS[0])
