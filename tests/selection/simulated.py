import numpy as np
import pandas as pd


def noise(n, p, seed=0):
    """Independent normal columns: y, then x0, x1 and so on."""
    values = np.random.default_rng(seed).normal(size=(n, p + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(p))])
