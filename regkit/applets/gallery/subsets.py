"""Pick a model by hand, and see where it stands among all the subsets."""

from functools import cache
from typing import Any

import numpy as np

from regkit.errors import InputError
from regkit.selection.subsets import best_subsets, every_model, score

from ..layer import Axis, Choice, Panel, Picture, button, whole_ticks
from ..layer.checklist import CRITERIA, EXAMPLE, TermPicker, checklist, row_height, written

BANDS, SHADES = 48, (1, 4, 16, 64, 256)
Corners = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def _losses(values: Any, criterion: str) -> np.ndarray:
    """Scores turned so that smaller is better."""
    return np.where(np.isnan(values), np.inf, -values if criterion == "adj_r2" else values)


class subsets(TermPicker):
    """Tick terms, and see your model among all the subsets, by each criterion.

    Parameters
    ----------
    formula, data : optional
        Your own largest model. Without them: the 15 predictors of crime rates, in UScrime.
    **state
        ``terms``, and ``criterion`` ("rss", "adj_r2", "cp", "aic", "aicc" or "bic").

    Examples
    --------
    >>> applet = rk.applets.subsets(criterion="bic")
    >>> applet.solve()
    >>> applet.formula
    'y ~ M + Ed + Po1 + U2 + Ineq + Prob'
    """

    example = EXAMPLE
    heading = "All the subsets"
    instruction = (
        "Tick terms to improve the criterion. Or drag the diamond to the best model of a size."
    )

    criterion = Choice("Criterion", CRITERIA, "bic")

    def prepare(self) -> None:
        design = self.design
        super().prepare()
        table = best_subsets(design.formula, design.data).drop(0, errors="ignore")
        if table.empty:
            raise InputError("There are too few cases to compare models. Use more rows.")
        self.best = {0: (), **table["terms"].to_dict()}
        self.most = self._size(self.candidates.everything)
        narrow = all(len(group) == 1 for group in self.candidates.groups)
        self.size_name = (
            "Number of terms" if narrow else "Number of coefficients, without the intercept"
        )
        self.sizes, null = np.array(list(self.best)), self._scores(0)
        self.frontier = {key: np.append(null[key], table[key]) for key in CRITERIA}
        self.winners = {key: int(_losses(v, key).argmin()) for key, v in self.frontier.items()}
        self.cells = np.array(
            [(size, self.names.index(name)) for size, own in self.best.items() for name in own]
        )
        self.perfect = table["rss"].min() <= 100 * self.candidates.least_rss
        self.everything, self.backdrop = every_model(self.candidates), cache(self._backdrop)
        self.terms = self.names[:3]

    def _scores(self, model: int) -> dict[str, float]:
        rss, k = self.candidates.solve(model)
        scores = score(self.candidates, np.asarray(rss), np.asarray(k))
        return {name: float(value) for name, value in scores.items()}

    def _size(self, model: int) -> int:
        return self.candidates.solve(model)[1] - self.candidates.intercept

    def choose_size(self, size: float) -> None:
        """Tick the best subset of the nearest size."""
        self.terms = self.best[self.sizes[np.abs(self.sizes - size).argmin()]]

    @button("Find the best")
    def solve(self) -> None:
        """Tick the subset that the criterion prefers to all others."""
        self.choose_size(self.sizes[self.winners[self.criterion]])

    def _backdrop(self, criterion: str) -> tuple[Axis, list[Corners], np.ndarray]:
        """The criterion's axis, the cells that hold many models, and every model's loss."""
        if not self.everything:
            return Axis.around(self.frontier[criterion], CRITERIA[criterion], 0.1), [], np.empty(0)
        sizes, values = self.everything[0], self.everything[1][criterion]
        up = Axis.around(values, CRITERIA[criterion], 0.07)
        edges, known = up.grid(BANDS + 1), np.isfinite(values)
        counts = np.zeros((self.most + 1, BANDS + 2), int)
        np.add.at(counts, (sizes[known], np.searchsorted(edges, values[known])), 1)
        shades = []
        for least in SHADES:
            steps = np.diff((counts >= least).astype(int), axis=1, prepend=0, append=0)
            (size, start), (_, end) = np.nonzero(steps > 0), np.nonzero(steps < 0)
            low, high = (edges[(band - 1).clip(0, BANDS)] for band in (start, end))
            shades.append((size - 0.36, low, size + 0.36, high))
        return up, shades, np.sort(_losses(values, criterion))

    def draw(self, picture: Picture) -> None:
        key, name, most = self.criterion, CRITERIA[self.criterion], self.most
        (up, shades, losses), scores = self.backdrop(key), self._scores(self.model)
        self._draw_terms(picture)
        across = Axis(-0.7, most + 0.7, self.size_name, whole_ticks(0, most))
        title = f"{name}: {'higher' if key == 'adj_r2' else 'lower'} is better"
        chart = picture.panel(across, up, title, width=420, height=row_height(self.names))
        for corners in shades:
            chart.boxes(*corners, "muted", opacity=0.11, label="All subsets (darker: more of them)")
        self._draw_frontier(chart, scores[key])

        picture.numbers["size"] = len(self.terms)
        for other, words in CRITERIA.items():
            tone = "orange" if other == key else "ink"
            text = written(other, scores[other])
            picture.number(other, scores[other], words, text=text, tone=tone)
        if self.perfect:
            raise InputError("Some subsets fit perfectly, so the criteria cannot rank them.")
        if not np.isfinite(scores[key]):
            raise InputError(f"There are too few cases to work out {name} for this model.")
        standing = ""
        if len(losses):
            loss = _losses(scores[key], key) - 1e-9 * abs(scores[key])
            picture.numbers["rank"] = rank = 1 + int(np.searchsorted(losses, loss))
            standing = f"Your model is number {rank:,} of {len(losses):,} by {name}. "
        picture.say(self._verdict(standing))

    def _verdict(self, standing: str) -> str:
        key, name, size = self.criterion, CRITERIA[self.criterion], len(self.terms)
        chosen = {other: self.best[self.sizes[winner]] for other, winner in self.winners.items()}
        kept = {other: len(terms) for other, terms in chosen.items()}
        if key == "rss":
            return (
                "RSS never rises when a term is added, so it can only compare models of one size."
            )
        if self.terms == chosen[key]:
            others = ", ".join(
                f"{CRITERIA[c]} {kept[c]}" for c in CRITERIA if c not in (key, "rss")
            )
            return (
                f"No subset has a better {name}. This one has {size} of the terms. "
                f"Number of terms chosen by other criteria: {others}."
            )
        own = "It is the best of its size. " * (self.terms == self.best.get(self._size(self.model)))
        top = written(key, self.frontier[key][self.winners[key]])
        return f"{standing}{own}The best model has {kept[key]} of the terms, and {name} {top}."

    def _draw_terms(self, picture: Picture) -> None:
        most, size = self.most, self._size(self.model)
        across = Axis(
            0.5 - 0.1 * most, most + 0.5, "Best subset of each size", whole_ticks(1, most)
        )
        ticked = [name in self.terms for name in self.names]
        title = "Your terms, and the best"
        panel = checklist(picture, across, self.names, ticked, title, width=360, on_click=self.flip)
        if size:
            panel.zone(size - 0.5, size + 0.5, "orange", opacity=0.16)
        (x, y), radius = self.cells.T, min(4, 55 / most)
        won = x == self.sizes[self.winners[self.criterion]]
        panel.points(x[~won], y[~won], size=radius, opacity=0.5)
        panel.points(x[won], y[won], "green", size=1.3 * radius, shape="square", opacity=1)

    def _draw_frontier(self, chart: Panel, value: float) -> None:
        frontier, winner = self.frontier[self.criterion], self.winners[self.criterion]
        chart.rule(y=frontier[winner], tone="green", width=1)
        chart.line(self.sizes, frontier, "blue", width=2)
        chart.points(self.sizes, frontier, size=3.2, opacity=1, label="Best of its size")
        best, size = (self.sizes[winner], frontier[winner]), self._size(self.model)
        chart.points(*best, "green", size=6, shape="square", opacity=1, label="Best of all")
        y = float(np.clip(np.nan_to_num(value, nan=np.inf), chart.y.low, chart.y.high))
        chart.points(size, y, "orange", size=14, opacity=0.15, clip=False)
        chart.points(
            size, y, "orange", size=6, shape="diamond", opacity=1, label="Yours", clip=False
        )
        chart.surface("sizes", lambda x, y: self.choose_size(x))

        def move(x: float, y: float) -> None:
            # Some sizes have no model, so a step goes on to the next that has one.
            beyond = self.sizes[np.sign(self.sizes - size) == np.sign(round(x) - size)]
            if round(x) != size and len(beyond):
                self.choose_size(beyond[np.abs(beyond - x).argmin()])

        chart.handle("size", size, y, move, label=self.size_name, along="x", tone=None, step=1)
