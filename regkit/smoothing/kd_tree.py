"""Loess's cells: boxes that hold few cases each, and a smooth surface through their corners.

The method is Cleveland, Grosse and Shyu's. Ties and limits are treated as in R.
Points are columns here, so that each predictor's values lie together in memory.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from math import prod

import numpy as np
from numpy.polynomial.polynomial import polyval, polyvander

from regkit.models.blocks import row_blocks


def padded_range(x: np.ndarray) -> tuple[float, float]:
    low, high = float(x.min()), float(x.max())
    margin = 0.005 * max(high - low, max(abs(low), abs(high)) * 1e-10 + 1e-30)
    return low - margin, high + margin


def lower_half(x: np.ndarray) -> int:
    """How many of the sorted x go below the cut: half, or up to the nearer end of a tie."""
    count = (len(x) + 1) // 2
    if len(x) == 1 or x[count - 1] != x[count]:
        return count
    up = int(x.searchsorted(x[count], "right")) - count
    down = count - int(x.searchsorted(x[count]))
    shift = up if up <= down else -down
    stays_inside = count + abs(shift) < len(x) and count + min(shift, 1 - shift) > 0
    return count + shift if stays_inside else count


def cut_points(x: np.ndarray, capacity: int) -> np.ndarray:
    """The ends of the cells of one sorted predictor."""
    vertices = list(padded_range(x))
    cells = [(x, vertices[0], vertices[1])]
    for cases, left, right in cells:
        if len(cases) > capacity:
            count = lower_half(cases)
            if left < (cut := cases[count - 1]) < right:
                vertices.append(cut)
                cells += [(cases[:count], left, cut), (cases[count:], cut, right)]
    return np.unique(vertices)


class KdTree:
    """A k-d tree: each box with more than `capacity` cases is halved where they spread most."""

    def __init__(self, points: np.ndarray, capacity: int) -> None:
        p, n = points.shape
        most = max(200, n)  # R's limit on boxes and on vertices
        boxes = [[padded_range(x) for x in points]]
        numbers = {corner: i for i, corner in enumerate(product(*boxes[0]))}
        held, splits = [points], []
        for index, box in enumerate(boxes):
            cases = held.pop(0)
            splits.append((0, np.inf, index))  # a leaf leads to itself
            room = len(boxes) + 2 <= most and len(numbers) + 2 ** (p - 1) <= most
            if cases.shape[1] <= capacity or not room:
                continue
            axis = int(np.ptp(cases, axis=1).argmax())
            cases = cases.take(cases[axis].argsort(), axis=1)
            count = lower_half(cases[axis])
            (low, high), cut = box[axis], cases[axis, count - 1]
            if low < cut < high:
                splits[-1] = (axis, cut, len(boxes))
                boxes += [
                    [*box[:axis], side, *box[axis + 1 :]] for side in [(low, cut), (cut, high)]
                ]
                held += [cases[:, :count], cases[:, count:]]
                for corner in product(*boxes[-1]):
                    numbers.setdefault(corner, len(numbers))
        self.vertices = np.array(list(numbers)).T
        self._cuts = [np.unique(places) for places in self.vertices]
        self._axis, self._cut, self._lower = map(np.array, zip(*splits, strict=True))
        self._corners = np.array([[numbers[c] for c in product(*box)] for box in boxes]).T

    def blend(self, fits: np.ndarray, at: np.ndarray) -> np.ndarray:
        """The surface at points, given the value and the slopes (rows) at each vertex."""
        many = at.shape[1] > 2 * prod(4 * len(cuts) for cuts in self._cuts)
        surface = self._tabulated(fits) if many else partial(self._blend, fits)
        return np.concatenate([surface(at[:, rows]) for rows in row_blocks(at.shape[1])])

    def _tabulated(self, fits: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Between cuts the surface is cubic in each predictor, so four points each way fix it."""
        nodes, widths = np.arange(4) / 4, [np.diff(cuts) for cuts in self._cuts]
        axes = [c[1:] - nodes[:, None] * w for c, w in zip(self._cuts, widths, strict=True)]
        mesh = np.reshape(np.meshgrid(*axes, indexing="ij"), (len(axes), -1))
        coef = self.blend(fits, mesh).reshape([size for axis in axes for size in axis.shape])
        to_powers = np.linalg.inv(polyvander(nodes, 3))
        for axis in reversed(range(len(axes))):  # The powers move to the front, in order.
            coef = np.tensordot(to_powers, coef, (1, len(axes) - 1 + axis))
        shape, table = coef.shape[len(axes) :], coef.reshape(*coef.shape[: len(axes)], -1)

        def surface(at: np.ndarray) -> np.ndarray:
            cells = [cuts[1:-1].searchsorted(x) for cuts, x in zip(self._cuts, at, strict=True)]
            own = table.take(np.ravel_multi_index(cells, shape), axis=-1)
            for cuts, width, cell, x in zip(self._cuts, widths, cells, at, strict=True):
                own = polyval((cuts[cell + 1] - x) / width[cell], own, tensor=False)
            return own

        return surface

    def rows(self, at: np.ndarray) -> np.ndarray:
        """Each point's weights on the value and the slopes of each vertex in turn."""
        (p, count), corners = self.vertices.shape, self._corners_around(at)
        # A cell depends only on the vertices that lie on it.
        low, high = self.vertices.take(corners[0], 1), self.vertices.take(corners[-1], 1)
        rows = np.zeros((at.shape[1], count, p + 1))
        for vertex, place in enumerate(self.vertices.T[:, :, None]):
            near = np.flatnonzero(((low <= place) & (place <= high)).all(axis=0))
            for part in range(p + 1):
                unit = np.zeros((p + 1, count))
                unit[part, vertex] = 1
                rows[near, vertex, part] = self.blend(unit, at[:, near])
        return rows.reshape(len(rows), count * (p + 1))

    def _blend(self, fits: np.ndarray, at: np.ndarray) -> np.ndarray:
        corners = self._corners_around(at)
        low, high = self.vertices.take(corners[0], 1), self.vertices.take(corners[-1], 1)
        inner = fits.take(corners, 1)
        for axis, x in enumerate(at):
            half = inner.shape[1] // 2
            inner = _hermite(inner[:, :half], inner[:, half:], axis, x, low[axis], high[axis])
        if len(at) != 2:
            return inner[0, 0]
        # With two predictors, cells of unequal size are made to agree along their shared edges.
        surface = -inner[0, 0]
        for axis, sides in enumerate([([0, 1], [2, 3]), ([0, 2], [1, 3])]):
            edges = []
            for side, wall in enumerate([low[axis], np.nextafter(high[axis], np.inf)]):
                beyond = at.copy()
                beyond[axis] = wall
                ours, theirs = corners[sides[side]], self._corners_around(beyond)[sides[1 - side]]
                edges.append(self._edge(fits, ours, theirs, 1 - axis, at[1 - axis]))
            surface += _hermite(edges[0], edges[1], axis, at[axis], low[axis], high[axis])[0]
        return surface

    def _edge(
        self, fits: np.ndarray, ours: np.ndarray, theirs: np.ndarray, axis: int, x: np.ndarray
    ) -> np.ndarray:
        """Blend along the stretch of an edge that two cells share."""
        place = self.vertices[axis]
        start = np.where(place[theirs[0]] > place[ours[0]], theirs[0], ours[0])
        end = np.where(place[theirs[1]] < place[ours[1]], theirs[1], ours[1])
        return _hermite(fits.take(start, 1), fits.take(end, 1), axis, x, place[start], place[end])

    def _corners_around(self, at: np.ndarray) -> np.ndarray:
        m = at.shape[1]
        flat, columns, box = at.ravel(), np.arange(m), np.zeros(m, int)
        while np.isfinite(cut := self._cut[box]).any():
            box = self._lower[box] + (flat[self._axis[box] * m + columns] > cut)
        return self._corners.take(box, 1)


def _hermite(
    start: np.ndarray, end: np.ndarray, axis: int, x: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """Cubic blending of a value and its slopes (rows), from `low` to `high` along one axis."""
    u = (x - low) / (high - low)
    blend = start + u * u * (3 - 2 * u) * (end - start)
    blend[0] += (x - low) * (1 - u) * ((1 - u) * start[1 + axis] - u * end[1 + axis])
    return blend
