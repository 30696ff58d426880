"""How often the 95% intervals for groups cover, and how often the 5% tests reject.

Run `python benchmarks/groups.py [REPEATS]`.
"""

import sys

import numpy as np
import pandas as pd

import regkit as rk


def trial(rng):
    """Whether each interval, or family of them, covered. The groups are small and unbalanced."""

    def covers(table, truth=0.0):
        return bool(((table["lower"] <= truth) & (truth <= table["upper"])).all())

    a = np.repeat(list("pqrst"), [4, 6, 9, 14, 27])
    d = pd.DataFrame({"a": a, "b": np.tile(["u", "u", "v"], 20), "g": np.arange(60) // 5})
    d["x"] = np.linspace(0, 2, 60) + np.sin(np.arange(60))
    d["h"] = np.where(d["g"] < 4, "treated", "control")
    noise = rng.normal(size=60)
    d["y"], d["fan"] = d["x"] + noise, noise * np.exp(-d["x"] / 2)
    d["shared"] = noise + rng.normal(size=12)[d["g"]]
    fit, mixed = rk.lm("y ~ a * b + x", d), rk.lmm("shared ~ h * b + a + (1 | g)", d)
    own = {"first": [4, -1, -1, -1, -1], "trend": [-2, -1, 0, 1, 2], "ends": [1, 0, 0, 0, -1]}
    plain = rk.lm("shared ~ h + x", d)
    many = pd.concat([d] * 5, ignore_index=True)
    chance = 1 / (1 + np.exp(1 - many["x"]))
    logistic = rk.glm("won ~ a + b * x", many.assign(won=rng.random(300) < chance))
    return {
        "a mean": covers(rk.means(fit, "a").iloc[:1], d["x"].mean()),
        "Tukey, all 10": covers(rk.contrasts(fit, "a")),
        "Dunnett, all 4": covers(rk.contrasts(fit, "a", control="p")),
        "own, all 3": covers(rk.contrasts(fit, "a", weights=own)),
        "type III": rk.anova(fit, kind="marginal").loc["b", "p"] > 0.05,
        "type II, HC3": rk.anova(rk.lm("fan ~ a + x", d), kind="partial", errors="HC3")["p"]["a"]
        > 0.05,
        "12 clusters, HC3": covers(rk.contrasts(rk.robust(plain, cluster="g"), "h")),
        "12 clusters, HC1": covers(rk.contrasts(rk.robust(plain, "HC1", cluster="g"), "h")),
        "mixed, a mean": covers(rk.means(mixed, "h").iloc[1:]),
        "mixed, Tukey": covers(rk.contrasts(mixed, "a")),
        "mixed, type III": rk.anova(mixed, kind="marginal").loc["h", "p"] > 0.05,
        "logistic, Tukey": covers(rk.contrasts(logistic, "a"), 1),
        "logistic, effect": covers(
            rk.marginal_effects(logistic).loc[["x"]], (chance * (1 - chance)).mean()
        ),
    }


def coverage(repeats):
    rng, rows = np.random.default_rng(1), []
    while len(rows) < repeats:
        try:
            rows.append(trial(rng))
        except rk.SeparationError:
            continue
    print((100 * pd.DataFrame(rows).mean()).round(1).to_string())
    print(f"Each should be 95, with a standard error of {100 * (0.0475 / repeats) ** 0.5:.1f}.")


if __name__ == "__main__":
    coverage(int(sys.argv[1]) if sys.argv[1:] else 400)
