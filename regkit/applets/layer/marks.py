"""The marks that can be drawn in a panel. Positions are in data units, sizes in pixels."""

from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import svg
from .axis import Axis
from .frame import Frame

SWATCH = "M4 3h16v10h-16z"
BEYOND = "Beyond the axis"


class Stroke(TypedDict, total=False):
    """The options of lines."""

    width: float
    dash: str  # solid, dashed or dotted
    opacity: float
    label: str


class Fill(TypedDict, total=False):
    """The options of areas. `outline` is the width of the edge."""

    opacity: float
    outline: float
    label: str


class Marks:
    """Each call adds one path, however many points it holds. `label` adds a legend entry."""

    def __init__(self, x: Axis, y: Axis, frame: Frame, legend: dict[str, str]) -> None:
        self.x, self.y, self.frame = x, y, frame
        self._legend = legend
        self._clipped: list[str] = []
        self._above: list[str] = []

    def across(self, x: ArrayLike) -> np.ndarray:
        return self.frame.left + self.x.share(x) * (self.frame.right - self.frame.left)

    def down(self, y: ArrayLike) -> np.ndarray:
        return self.frame.bottom - self.y.share(y) * (self.frame.bottom - self.frame.top)

    def add(self, drawing: str, label: str = "", swatch: str = "", clip: bool = True) -> None:
        """Add SVG in pixels. A swatch is 24 wide and 16 high."""
        (self._clipped if clip else self._above).append(drawing)
        if label:
            self._legend.setdefault(label, swatch)

    def drawing(self) -> str:
        f = self.frame
        width, height = f.right - f.left, f.bottom - f.top
        return (
            f'<svg x="{f.left:g}" y="{f.top:g}" width="{width:g}" height="{height:g}" '
            f'viewBox="{f.left:g} {f.top:g} {width:g} {height:g}">{"".join(self._clipped)}</svg>'
            + "".join(self._above)
        )

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        tone: str = "blue",
        *,
        size: float = 4,
        shape: str = "circle",
        opacity: float = 0.6,
        label: str = "",
        clip: bool = True,
    ) -> None:
        """Shapes: circle, square, triangle, diamond, cross. Opacity 0 leaves them hollow."""
        u, v = self._within(self.across(x), self.down(y), tone)
        if len(u) > svg.CROWD:
            kept = svg.distinct(u, v, 3)
            dots = svg.repeat("M%.1f %.1fh0", u[kept], v[kept])
            drawing = svg.stroked(dots, f"{tone} rk-crowd", 3, opacity=0.6)
        else:
            outlines = svg.repeat("M%.1f %.1f" + svg.symbol(shape, round(size, 1)), u, v)
            drawing = svg.filled(outlines, tone, opacity, 1.8 if shape == "cross" else 1.1)
        swatch = svg.filled("M12 8" + svg.symbol(shape, 4), tone, opacity, 1.3)
        self.add(drawing, label, swatch, clip)

    def beyond(self, x: ArrayLike, y: ArrayLike, tone: str) -> None:
        """Point out which of these places lie off the axes. Points, bars and handles do so."""
        self._within(self.across(x), self.down(y), tone)

    def _within(self, u: np.ndarray, v: np.ndarray, tone: str) -> tuple[np.ndarray, np.ndarray]:
        """The pixels that lie on the axes. Each of the others gets an arrowhead at the edge."""
        f, u, v = self.frame, u.ravel(), v.ravel()
        if len(u) != len(v):
            u, v = np.broadcast_arrays(u, v)
        off = (u < f.left - 1) | (u > f.right + 1) | (v < f.top - 1) | (v > f.bottom + 1)
        if not off.any():
            return u, v
        a, b = u[off].clip(f.left + 1, f.right - 1), v[off].clip(f.top + 1, f.bottom - 1)
        dx, dy = 4 * np.sign(u[off] - a), 4 * np.sign(v[off] - b)
        ends = a - dx - dy, b - dy + dx, a, b, a - dx + dy, b - dy - dx
        arrows = svg.repeat("M%.1f %.1fL%.1f %.1fL%.1f %.1f", *ends)
        swatch = svg.stroked("M7 11l5 -5l5 5", "muted", 2)
        self.add(svg.stroked(arrows, tone, 2), BEYOND, swatch, clip=False)
        return u[~off], v[~off]

    def _stroke(self, path: str, tone: str, usual_width: float, style: Stroke) -> None:
        width, dash = style.get("width", usual_width), style.get("dash", "solid")
        opacity = style.get("opacity", 1)
        swatch = svg.stroked("M2 8H22", tone, min(width, 3), dash, max(opacity, 0.5))
        self.add(svg.stroked(path, tone, width, dash, opacity), style.get("label", ""), swatch)

    def line(
        self, x: ArrayLike, y: ArrayLike, tone: str = "orange", **style: Unpack[Stroke]
    ) -> None:
        """Join points in order; a 2-D `y` is a curve to a row."""
        u, v = np.broadcast_arrays(self.across(x), self.down(y))
        if v.ndim == 2:
            path = svg.repeat(
                "M%.1f %.1f" + "L%.1f %.1f" * (v.shape[1] - 1),
                *np.stack([u, v], axis=2).reshape(len(v), 2 * v.shape[1]).T,
            )
        else:
            path = svg.polyline(u, v)
        self._stroke(path, tone, 2.5, style)

    def straight(
        self, intercept: ArrayLike, slope: ArrayLike, tone: str = "orange", **style: Unpack[Stroke]
    ) -> None:
        """One straight line, or many, from edge to edge."""
        a, b, low, high = np.asarray(intercept), np.asarray(slope), self.x.low, self.x.high
        style.setdefault("width", 2.5)
        self.segments(low, a + b * low, high, a + b * high, tone, **style)

    def segments(
        self,
        x0: ArrayLike,
        y0: ArrayLike,
        x1: ArrayLike,
        y1: ArrayLike,
        tone: str = "muted",
        **style: Unpack[Stroke],
    ) -> None:
        """Separate strokes: residuals, stacks of intervals, needles."""
        ends = self.across(x0), self.down(y0), self.across(x1), self.down(y1)
        self._stroke(svg.repeat("M%.1f %.1fL%.1f %.1f", *ends), tone, 1.2, style)

    def rule(
        self,
        *,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        tone: str = "muted",
        **style: Unpack[Stroke],
    ) -> None:
        """Upright lines at `x`, level lines at `y`."""
        f, path = self.frame, ""
        if x is not None:
            path += svg.repeat(f"M%.1f {f.top:g}V{f.bottom:g}", self.across(x))
        if y is not None:
            path += svg.repeat(f"M{f.left:g} %.1fH{f.right:g}", self.down(y))
        self._stroke(path, tone, 1.2, {"dash": "dashed", **style})

    def _fill(self, path: str, tone: str, usual_opacity: float, style: Fill) -> None:
        paint = tone, style.get("opacity", usual_opacity), style.get("outline", 0)
        self.add(svg.filled(path, *paint), style.get("label", ""), svg.filled(SWATCH, *paint))

    def polygon(
        self, x: ArrayLike, y: ArrayLike, tone: str = "orange", **style: Unpack[Fill]
    ) -> None:
        corners = svg.repeat("L%.1f %.1f", self.across(x), self.down(y))
        self._fill(corners and f"M{corners[1:]}z", tone, 0.18, style)

    def band(
        self,
        x: ArrayLike,
        lower: ArrayLike,
        upper: ArrayLike,
        tone: str = "orange",
        **style: Unpack[Fill],
    ) -> None:
        along, low, high = np.broadcast_arrays(x, lower, upper)
        there_and_back = np.concatenate([along, along[::-1]]), np.concatenate([low, high[::-1]])
        self.polygon(*there_and_back, tone, **style)

    def ellipse(
        self,
        center: ArrayLike,
        covariance: ArrayLike,
        radius: float,
        tone: str = "orange",
        **style: Unpack[Fill],
    ) -> None:
        """The points at Mahalanobis distance `radius` from the centre."""
        spreads, directions = np.linalg.eigh(np.asarray(covariance, dtype=float))
        angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
        circle = np.array([np.cos(angles), np.sin(angles)])
        x, y = (radius * directions * np.sqrt(spreads.clip(0))) @ circle + np.c_[center]
        self.polygon(x, y, tone, **Fill(opacity=0.1, outline=1.5) | style)

    def boxes(
        self,
        x0: ArrayLike,
        y0: ArrayLike,
        x1: ArrayLike,
        y1: ArrayLike,
        tone: str = "blue",
        **style: Unpack[Fill],
    ) -> None:
        """Rectangles between opposite corners: bars either way, shaded zones, cells."""
        u0, v0, u1, v1 = self.across(x0), self.down(y0), self.across(x1), self.down(y1)
        left, right = np.minimum(u0, u1), np.maximum(u0, u1)
        top, bottom = np.minimum(v0, v1), np.maximum(v0, v1)
        path = svg.repeat("M%.1f %.1fH%.1fV%.1fH%.1fz", left, top, right, bottom, left)
        self._fill(path, tone, 0.6, style)

    def zone(self, x0: ArrayLike, x1: ArrayLike, tone: str, **style: Unpack[Fill]) -> None:
        """Shade the panel from top to bottom, between two values of x."""
        self.boxes(x0, self.y.low, x1, self.y.high, tone, **style)

    def histogram(
        self, edges: np.ndarray, heights: ArrayLike, tone: str, opacity: float = 0.5
    ) -> None:
        gap = np.diff(edges) * 0.05
        self.boxes(edges[:-1] + gap, 0, edges[1:] - gap, heights, tone, opacity=opacity)
        self.beyond((edges[:-1] + edges[1:]) / 2, heights, tone)

    def squares(self, x: ArrayLike, y: ArrayLike, fitted: ArrayLike, label: str = "") -> None:
        """A square on each residual, reaching towards the middle of the panel."""
        u, v, w = np.broadcast_arrays(self.across(x), self.down(y), self.down(fitted))
        far = u + np.abs(v - w) * np.where(self.x.share(x) < 0.5, 1, -1)
        # Separate paths, so that the overlaps show.
        paths = svg.repeat("M%.1f %.1fH%.1fV%.1fH%.1fz|", u, v, far, w, u).split("|")[:-1]
        drawing = "".join(svg.filled(path, "orange", 0.16, 0.7) for path in paths)
        self.add(drawing, label, svg.filled("M6 2h12v12h-12z", "orange", 0.16, 0.7))

    def text(
        self,
        x: float,
        y: float,
        words: str,
        tone: str = "ink",
        *,
        anchor: str = "",
        dx: float = 0,
        dy: float = 0,
        bold: bool = False,
    ) -> None:
        """Words centred in height on a point, moved by (dx, dy) pixels and kept in the panel.

        Without an `anchor`, they run away from the point: to the left if dx is negative.
        """
        f, anchor = self.frame, anchor or ("end" if dx < 0 else "start")
        u, v = float(self.across(x)) + dx, float(self.down(y)) + dy + 4
        if not np.isfinite(u + v):
            return
        words = svg.shorten(words, f.width - 4)
        length = len(words) * svg.LETTER_WIDTH * (1.1 if bold else 1)
        before = length * {"start": 0, "middle": 0.5, "end": 1}[anchor]
        u = max(min(u, f.width - 2 - length + before), 2 + before)
        classes = f"rk-word rk-{tone}" + " rk-bold" * bold
        v = min(max(v, f.top + 4), f.height - 3)
        self._above.append(svg.text(u, v, words, classes, anchor))

    def tag(self, x: float, y: float, words: str) -> None:
        """Name a point, on whichever side has more room."""
        dx, dy = 10 if self.x.share(x) < 0.6 else -10, -10 if self.y.share(y) < 0.9 else 10
        self.text(x, y, svg.shorten(words, 150), dx=dx, dy=dy)

    def corner(self, where: str, words: str, tone: str = "muted", bold: bool = False) -> None:
        """Words in a corner: "top left", "top right", "bottom left" or "bottom right"."""
        y, dy = (self.y.high, 11) if "top" in where else (self.y.low, -11)
        x, dx = (self.x.low, 6) if "left" in where else (self.x.high, -6)
        self.text(x, y, words, tone, dx=dx, dy=dy, bold=bold)
