"""Imported once by the process from which the notebook runs are forked."""

import autograder.authoring.build  # noqa: F401
from regkit.kernel.shell import preload

preload(
    ["matplotlib.pyplot", "scipy.stats", "statsmodels.api", "statsmodels.formula.api", "regkit"]
)
