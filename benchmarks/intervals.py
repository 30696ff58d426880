"""How often the 95% intervals of gls and lmm cover the truth, beside those of nlme's rules.

Run: python benchmarks/intervals.py [SAMPLES]. Every true coefficient is 0.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd

import regkit as rk
from regkit.models.mixed.simulation import ar1_errors


def main(samples: int) -> None:
    normal = np.random.default_rng(0).standard_normal
    unstructured = {"correlation": "unstructured", "group": "g", "variance": "x"}
    # Each gives the errors, with a row for each group, and the fit whose last term is checked.
    settings = {
        "Random slopes, 5 groups of 10": (
            lambda: normal((5, 1)) + normal((5, 1)) * np.arange(10) / 2 + normal((5, 10)),
            partial(rk.lmm, "y ~ x + (x | g)"),
        ),
        "Compound symmetry, a treatment given to 3 of 6 groups of 8": (
            lambda: normal((6, 1)) + normal((6, 8)),
            partial(rk.gls, "y ~ x + treated", correlation="compound", group="g"),
        ),
        "Unstructured, a trend in 8 groups of 4": (
            lambda: normal((8, 1)) + normal((8, 4)),
            partial(rk.gls, "y ~ x", **unstructured),
        ),
        "A variance for each of 5 levels of 5 rows": (
            lambda: normal((5, 5)) * np.sqrt(np.arange(1, 6))[:, None],
            partial(rk.gls, "y ~ x", correlation=None, variance="g"),
        ),
        "A trend in one AR(1) series of 40, with `rho` 0.8": (
            lambda: ar1_errors(normal((1, 40)), 0.8),
            partial(rk.gls, "y ~ x"),
        ),
    }
    print('| Setting | Default | `inference="nlme"` |\n|---|--:|--:|')
    for name, (draw, fit) in settings.items():
        covered = np.zeros(2)
        for _ in range(samples):
            errors = draw()
            g, x = np.indices(errors.shape).reshape(2, -1)
            data = pd.DataFrame({"y": errors.ravel(), "g": g, "x": x, "treated": g % 2})
            rules = "satterthwaite", "nlme"
            covered += [fit(data, inference=rule).pvalues.iloc[-1] > 0.05 for rule in rules]
        print(f"| {name} | {covered[0] / samples:.0%} | {covered[1] / samples:.0%} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
