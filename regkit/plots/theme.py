"""The look that every figure of the course shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from cycler import cycler

from regkit import palette

MARKERS = ("o", "^", "s", "D", "v", "P", "X", "<")
DASHES = ("-", (0, (5, 2)), (0, (6, 2, 1.5, 2)), (0, (1.5, 1.5)))

_SETTINGS: dict[Any, Any] = {
    "figure.figsize": (6.4, 4.0),
    "figure.dpi": 100,
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "text.color": palette.INK,
    "axes.prop_cycle": cycler(color=palette.CYCLE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": palette.GRAY,
    "axes.labelcolor": palette.INK,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "xtick.color": palette.GRAY,
    "ytick.color": palette.GRAY,
    "xtick.labelcolor": palette.INK,
    "ytick.labelcolor": palette.INK,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "grid.color": palette.LIGHT_GRAY,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.title_fontsize": 9,
    "image.cmap": "cividis",
}


def style() -> None:
    """Make plain matplotlib figures look like regkit's, from now on.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.plots.style()
    """
    from regkit.plots.alt_text import enable_alt_text  # IPython is slow to load.

    mpl.rcParams.update(_SETTINGS)
    enable_alt_text()


@contextmanager
def styled() -> Iterator[None]:
    """Apply the style for one plot. If the plot fails, leave no half-drawn figure."""
    import matplotlib.pyplot as plt

    figures = set(plt.get_fignums())
    # Not rc_context: it would also undo the set-up of a notebook's backend by the first figure.
    before = {name: mpl.rcParams[name] for name in _SETTINGS}
    mpl.rcParams.update(_SETTINGS)
    try:
        yield
    except Exception:
        for number in set(plt.get_fignums()) - figures:
            plt.close(number)
        raise
    finally:
        mpl.rcParams.update(before)


def group_look(position: int) -> tuple[str, str, Any]:
    """A group's colour, marker and dashes, so that colour never stands alone."""
    lap, place = divmod(position, len(palette.CYCLE))
    marker = MARKERS[(place + lap) % len(MARKERS)]
    return palette.CYCLE[place], marker, DASHES[(place + lap) % len(DASHES)]
