"""Brent's (1973) root finder, step for step.

R's bw.SJ stops after a few of these steps, up to 1% from the root. scipy's variant takes other
steps, and so would not give the bandwidth that R prints.
"""

from collections.abc import Callable
from math import copysign


def brent_root(f: Callable[[float], float], low: float, high: float, tolerance: float) -> float:
    previous, best = (low, f(low)), (high, f(high))
    opposite, least = previous, tolerance / 2
    while True:
        last_step = best[0] - previous[0]
        if abs(opposite[1]) < abs(best[1]):
            previous, best, opposite = best, opposite, best
        (a, fa), (b, fb), (c, fc) = previous, best, opposite
        step = (c - b) / 2
        if abs(step) <= least or fb == 0:
            return b
        if abs(last_step) >= least and abs(fa) > abs(fb):
            # Interpolate x as a function of f: a line through two points, or a parabola.
            guess = (a - b) * fb / (fb - fa)
            if a != c:
                guess = guess * fc / (fc - fa) + (c - b) * fa * fb / ((fc - fa) * (fc - fb))
            if abs(guess) < min(1.5 * abs(step) - least / 2, abs(last_step) / 2):
                step = guess
        b += copysign(max(abs(step), least), step)
        previous, best = best, (b, f(b))
        if best[1] * fc > 0:
            opposite = previous
