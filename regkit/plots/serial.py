"""The autocorrelation plot."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from regkit import palette
from regkit.diagnostics.autocorrelation import Autocorrelation
from regkit.diagnostics.autocorrelation import autocorrelation as correlate
from regkit.models.fit import Results
from regkit.plots import canvas
from regkit.plots.theme import styled


@styled()
def autocorrelation(
    fit: Results | ArrayLike | Autocorrelation, lags: int | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot the correlation of residuals with those 1, 2, ... rows earlier.

    Independent errors stay inside the band at about 19 lags in 20.

    Parameters
    ----------
    fit : a fitted model, a series of numbers, or the result of `rk.autocorrelation`
    lags : int, optional
    ax : Axes, optional

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.autocorrelation(rk.lm("fconvict ~ tfr", rk.load("Hartnagel"))).get_xlabel()
    'Lag'
    """
    found = fit if isinstance(fit, Autocorrelation) else correlate(fit, lags)
    values = found.values.loc[1:lags]
    ax = canvas.one_panel(ax)
    name = "95% band for independent errors"
    edges, reach = np.arange(len(values) + 1) + 0.5, found.bounds[values.index].to_numpy()
    reach = np.append(reach, reach[-1])
    band = ax.fill_between(edges, -reach, reach, step="post", label=name, **canvas.BAND)
    ax.axhline(0, color=palette.GRAY, linewidth=0.7)
    ax.vlines(values.index, 0, values, color=palette.BLUE, linewidth=1.4)
    ax.plot(values.index, values, "o", color=palette.BLUE, markersize=4.5)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Lag", ylabel="Autocorrelation", xlim=edges[[0, -1]], ylim=(-1, 1))
    canvas.legend(ax, [band])
    return ax
