"""Follow a forward, backward or stepwise search, one move at a time."""

from functools import cache

import numpy as np

from regkit.errors import InputError
from regkit.selection.candidates import CRITERION_NAMES, candidates_of, formula_of, names_of
from regkit.selection.step_search import Step, walk
from regkit.selection.subsets import every_model

from ..layer import Axis, Choice, Count, DataApplet, Panel, Picture, button, figures, whole_ticks
from ..layer.checklist import EXAMPLE, checklist, require_few, row_height, written
from ..layer.svg import fixed, shorten

RULES = {**CRITERION_NAMES, "p": "p-value"}
LEVEL = 0.05
# Both axes squeeze large values, so that the close calls at the end of a search can be seen.
CHANGES = tuple((float(np.arcsinh(v)), fixed(v, 0)) for v in (-100, -10, -2, 0, 2, 10, 100))
P_VALUES = tuple((float(np.sqrt(-np.log10(p))), f"{p:g}") for p in (1, 0.5, LEVEL, 0.001))


class stepwise(DataApplet):
    """Take a search one step at a time, seeing every move that it weighs.

    Parameters
    ----------
    formula, data : optional
        Your own largest model. Without them: the 15 predictors of crime rates, in UScrime.
    **state
        ``direction`` and ``criterion``, as for ``rk.stepwise``, and ``step``. The applet also has
        ``terms`` and ``formula``.

    Examples
    --------
    >>> rk.applets.stepwise(step=2).terms
    ['Po1', 'Ineq']
    """

    example = EXAMPLE
    heading = "Step through a search"
    instruction = (
        "Press Next step to make the best move. Do all the searches end with the same model?"
    )

    direction = Choice(
        "Search", {"forward": "Forward", "backward": "Backward", "both": "Both ways"}
    )
    criterion = Choice("Criterion", RULES)
    step = Count("The step")

    def prepare(self) -> None:
        design = self.design
        self.names = design.written_terms
        require_few(self.names, "terms")
        self.candidates, self.search = candidates_of(design), cache(self._search)
        listed = every_model(self.candidates)
        self.lowest = {k: v.min(initial=np.inf) for k, v in listed[1].items()} if listed else {}

    def _search(self, direction: str, criterion: str) -> tuple[list[Step], np.ndarray]:
        """The steps, and the score of each: under p-values, its RSS."""
        start = 0 if direction == "forward" else self.candidates.everything
        if self.candidates.solve(start)[1] >= self.candidates.n:
            return [], np.empty(0)
        path = list(walk(self.candidates, start, direction, criterion, 0, LEVEL, LEVEL))
        rss, k = np.array([(step.rss, step.k) for step in path]).T
        return path, rss if criterion == "p" else self.candidates.information(rss, k)[criterion]

    @property
    def _path(self) -> list[Step]:
        if path := self.search(self.direction, self.criterion)[0]:
            return path
        raise InputError("The starting model has a coefficient for every case. Search forward.")

    @property
    def _last(self) -> int:
        return max(len(self.search(self.direction, self.criterion)[0]) - 1, 0)

    @property
    def _here(self) -> int:
        return min(self.step, self._last)

    @property
    def terms(self) -> list[str]:
        """The terms in the model at this step."""
        return names_of(self.design, self._path[self._here].model)

    @property
    def formula(self) -> str:
        """The model at this step."""
        return formula_of(self.design, self._path[self._here].model)

    @button("Back")
    def back(self) -> None:
        """Undo the last move."""
        self.step = max(self._here - 1, 0)

    @button("Next step")
    def advance(self) -> None:
        """Take the best move."""
        self.step = min(self._here + 1, self._last)

    @button("To the end")
    def finish(self) -> None:
        """Go to where the search stops, and stay at the end if the search is changed."""
        self.step = max(self._last, 10 * len(self.names))

    def draw(self, picture: Picture) -> None:
        here, key, inside = self._path[self._here], self.criterion, self.terms
        scores, by_test = self.search(self.direction, key)[1], key == "p"
        name, now, moves = "RSS" if by_test else RULES[key], scores[self._here], here.moves
        if by_test:
            axis = Axis(-0.3, 2.6, "p-value of the partial F test", P_VALUES)
            values, lengths = moves.p, np.sqrt(-np.log10(moves.p.clip(1e-6)))
            helps = np.where(moves.adds, values < LEVEL, values > LEVEL)
        else:
            axis = Axis(-7.2, 6, f"Change in {name}: below 0 is better", CHANGES)
            values = self.candidates.information(moves.rss, moves.k)[key] - now
            lengths, helps = np.arcsinh(values).clip(-6, 6), values < 0
        ticked = [term in inside for term in self.names]
        bars = checklist(picture, axis, self.names, ticked, "The possible moves", width=400)
        self._draw_moves(bars, here, lengths, helps)
        self._draw_trail(picture, scores, name)

        picture.number("step", self._here, "Step")
        picture.number("size", len(inside), "Terms in the model")
        text = written("rss" if by_test else key, now)
        picture.number("score", now, name, text=text, tone="orange")
        tried = sum(len(step.moves.term) for step in self._path[: self._here + 1])
        picture.number("tried", tried, "Moves compared so far")
        if here.rss <= 100 * self.candidates.least_rss:
            raise InputError("This model fits perfectly, so no criterion can rank what follows.")
        if here.taken is None:
            picture.say(self._verdict(now))
            return
        term, value = self.names[moves.term[here.taken]], values[here.taken]
        p = "p < 0.001" if value < 0.001 else f"p = {fixed(value, 3)}"
        effect = f"has {p}" if by_test else f"changes {name} by {fixed(value, 1)}"
        verb = "add" if moves.adds[here.taken] else "drop"
        picture.say(f"Next, {verb} {term}, which {effect}. Then all moves are compared again.")

    def _verdict(self, score: float) -> str:
        words = "None of these moves helps, so the search stops."
        if not np.isfinite(shortfall := score - self.lowest.get(self.criterion, np.nan)):
            return words
        if shortfall < 1e-6:
            return f"{words} It found the best of all the subsets."
        name = RULES[self.criterion]
        return f"{words} It missed the best subset, whose {name} is {figures(shortfall, 2)} lower."

    def _draw_moves(self, bars: Panel, here: Step, lengths: np.ndarray, helps: np.ndarray) -> None:
        rows, by_test = here.moves.term, self.criterion == "p"
        taken = np.arange(len(rows)) == here.taken
        half = min(0.32, len(self.names) / 25)
        start = P_VALUES[2][0] * by_test
        for own, tone, opacity, label in (
            (~helps & ~taken, "muted", 0.25, "Does not help"),
            (helps & ~taken, "green", 0.5, "Helps"),
            (taken, "orange", 0.95, "The next move"),
        ):
            corners = start, rows[own] - half, lengths[own], rows[own] + half
            bars.boxes(*corners, tone, opacity=opacity, label=label)
        bars.rule(x=start, tone="ink", dash="solid")
        if (move := here.taken) is not None:
            verb = "add" if here.moves.adds[move] else "drop"
            words = shorten(f"{verb} {self.names[rows[move]]}", 110)
            dx = -7 if lengths[move] > start else 7
            bars.text(start, rows[move], words, "orange", dx=dx, bold=True)

    def _draw_trail(self, picture: Picture, scores: np.ndarray, name: str) -> None:
        lowest = self.lowest.get(self.criterion, np.nan)
        last, done = max(self._last, 1), self._here + 1
        across = Axis(-0.06 * last, 1.22 * last, "Step", whole_ticks(0, last))
        up = Axis.around(np.append(scores, lowest), name, 0.12)
        tall = row_height(self.names)
        trail = picture.panel(across, up, "The steps so far", width=380, height=tall)
        if np.isfinite(lowest):
            trail.rule(y=lowest, tone="purple", label="Best of all the subsets")
        steps = np.arange(done)
        trail.line(steps, scores[:done], "blue")
        trail.points(steps, scores[:done], opacity=1)
        trail.points(self._here, scores[self._here], "orange", size=7, shape="diamond", opacity=1)
        placed = np.inf
        for count in range(self._here, 0, -1):
            before, height = self._path[count - 1], float(trail.down(scores[count]))
            if abs(height - placed) > 12:  # the newest labels get the room
                term, adds = before.moves.term[before.taken], before.moves.adds[before.taken]
                words = shorten(f"{'+' if adds else '−'} {self.names[term]}", 90)
                dy = 10 if scores[count] > scores[count - 1] else -10
                trail.text(count, scores[count], words, dx=9, dy=dy)
                placed = height
        trail.surface("steps", lambda x, y: self.set(step=int(np.clip(round(x), 0, self._last))))
