"""Spot the real residual plot among plots simulated from a valid model."""

from functools import lru_cache, partial

import numpy as np
from traitlets import observe

from ..layer import Axis, Choice, Count, Picture, Simulation, Slider
from ..layer.line_fit import fit_line
from ..layer.sampling import FAULTS, departures

PLOTS, CASES, PACK = 12, 30, 48
ACROSS, UP = Axis(-0.05, 1.05, ticks=()), Axis(-4.6, 4.6, ticks=())


@lru_cache(maxsize=8)
def _valid_residuals(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The x values, and a pack of residuals simulated from a valid model."""
    rng = np.random.default_rng(seed)
    x = (np.arange(CASES) + rng.uniform(size=CASES)) / CASES
    return x, np.array([fit_line(x, e).standardized for e in rng.normal(size=(PACK, CASES))])


class lineup(Simulation):
    """Pick out the one faulty residual plot among twelve.

    Examples
    --------
    >>> rk.applets.lineup(guess=3).numbers["real"] in range(1, 13)
    True
    """

    heading = "The line-up"
    instruction = (
        "Click the residual plot that looks different. The other 11 come from a valid model."
    )

    strength = Slider("Size of the fault", 0.5, 0, 1, 0.02, text="{:.0%}".format)
    fault = Choice("Fault", FAULTS, "curve")
    guess = Count("The plot chosen, or 0 for none", PLOTS)

    def prepare(self) -> None:
        self.first_guesses: dict[tuple[int, float, str], int] = {}

    @observe("seed", "strength", "fault")
    def _forget_guess(self, change: object) -> None:
        self.guess = 0

    def draw(self, picture: Picture) -> None:
        # Each setting deals afresh, or the one plot that moved would give itself away.
        rng = np.random.default_rng([self.seed, round(100 * self.strength), *self.fault.encode()])
        x, pack = _valid_residuals(self.seed)
        plots, real = rng.permutation(pack)[:PLOTS], int(rng.integers(PLOTS)) + 1
        noise = rng.normal(size=CASES)
        plots[real - 1] = fit_line(x, departures(self.fault, x, noise, self.strength)).standardized
        thirds = plots.reshape(PLOTS, 3, -1)
        means, spreads = thirds.mean(axis=2).tolist(), thirds.std(axis=2).tolist()
        area = ACROSS.low, UP.low, ACROSS.high, UP.high
        for k, residuals in enumerate(plots, start=1):
            parts = map("mean {:.1f}, SD {:.1f}".format, means[k - 1], spreads[k - 1])
            spoken = f"Plot {k}, by thirds: {'; '.join(parts)}"
            panel = picture.panel(ACROSS, UP, width=195, height=135, description=spoken)
            revealed, chosen = bool(self.guess) and k == real, k == self.guess
            tone = "green" if revealed else "red" if chosen else "faint"
            panel.boxes(*area, tone, opacity=0.07, outline=4 if revealed or chosen else 1)
            panel.rule(y=0, tone="faint", dash="solid")
            panel.points(x, residuals, size=2.5)
            words = "the data" if revealed else "valid model" if chosen else ""
            caption = f"{k}: {words}" if words else str(k)
            panel.corner("top left", caption, "ink" if words else "muted", bold=bool(words))
            choose = partial(self.set, guess=k)
            panel.target(f"plot {k}", *area, choose, label=f"Choose plot {k}", pressed=chosen)

        picture.number("guess", self.guess, "Your choice", text=None if self.guess else "?")
        picture.number("real", real if self.guess else "?", "The data")
        picture.number("chance", 1 / PLOTS, "Chance of a lucky guess", decimals=3)
        picture.say(self._reading(real))

    def _reading(self, real: int) -> str:
        if not self.guess:
            return "Each plot shows standardized residuals against x. All twelve are simulated."
        if self.fault == "none" or self.strength == 0:
            return f"The data are in plot {real}, and have no fault. Every pattern here is chance."
        # A guess shows the answer, so only the first one at these plots counts.
        first = self.first_guesses.setdefault((self.seed, self.strength, self.fault), self.guess)
        if first == self.guess == real:
            return "Correct. A random guess is correct 1 time in 12. Now try a smaller fault."
        if self.guess == real:
            return f"Plot {real} has the fault, as you were shown. Press New sample to try again."
        return f"Plot {real} has the fault. Any pattern in plot {self.guess} is chance."
