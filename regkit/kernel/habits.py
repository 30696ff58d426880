"""What a notebook does to suit its owner's screen and computer, which must cost no marks here."""

import os
import sys
from collections.abc import Callable
from functools import partial, wraps
from importlib.machinery import ModuleSpec, PathFinder
from types import SimpleNamespace
from typing import Any

from IPython.display import display

from regkit.kernel.shell import INLINE_BACKEND

# With these a figure stays open after its cell, and a test may rely on that.
_FILE_BACKENDS = {"agg", "cairo", "pdf", "pgf", "ps", "svg", "template"}
# They speak to JupyterLab, or install what the grader either has or will report as missing.
_IDLE_MAGICS = "autosave clear connect_info qtconsole less more man pip conda mamba micromamba uv"
# Libraries that only change how things look to their user. An empty one serves.
COSMETIC = {"ipympl", "jupyter_black", "lab_black", "nb_black"}
_MOST_CORES = 4


def allow_habits(ipython: Any) -> None:
    for name in _IDLE_MAGICS.split():
        ipython.register_magic_function(_nothing, "line", name)
    ipython.magics_manager.register_lazy("store", "storemagic")
    # IPython's own store is in a folder that a confined process cannot write.
    ipython.db = {}
    ipython.enable_matplotlib = partial(_enable_inline, ipython.enable_matplotlib)
    # A pool has a worker for each core, and must fit the cap on a large machine too.
    cores = min(os.cpu_count() or 1, _MOST_CORES)
    os.cpu_count = vars(os)["process_cpu_count"] = lambda: cores
    sys.meta_path.insert(0, _Importer())
    for name, adapt in _ADAPTERS.items():
        if name in sys.modules:
            adapt(sys.modules[name])


def _nothing(*_: Any, **__: Any) -> None:
    pass


def _inline(backend: Any) -> str:
    """The backend to use in place of the one asked for."""
    if isinstance(backend, str) and backend != INLINE_BACKEND:
        from matplotlib_inline.config import InlineBackend

        settings = InlineBackend.instance()
        if backend.lower() in _FILE_BACKENDS:
            # What the notebook had set comes back with the next backend.
            vars(settings).setdefault("closed_before", settings.close_figures)
            settings.close_figures = False
        else:
            settings.close_figures = vars(settings).pop("closed_before", settings.close_figures)
    return INLINE_BACKEND


def _enable_inline(enable: Callable[[str], Any], gui: str | None = None) -> Any:
    _inline(gui)
    return enable("inline")


def _adapt_matplotlib(matplotlib: Any) -> None:
    checks = matplotlib.rcParams.validate
    checks["backend"] = lambda name: INLINE_BACKEND if isinstance(name, str) else name
    # A mark must not depend on the grading machine's LaTeX.
    checks["text.usetex"] = lambda wanted: False
    matplotlib.use = _choosing_inline(matplotlib.use)


def _adapt_pyplot(pyplot: Any) -> None:
    pyplot.rcParams["backend"] = INLINE_BACKEND
    pyplot.switch_backend = _choosing_inline(pyplot.switch_backend)
    # ipympl's canvas is a widget, which can be sized and displayed.
    pyplot.FigureCanvasBase.layout = SimpleNamespace()
    pyplot.FigureCanvasBase._ipython_display_ = lambda canvas: display(canvas.figure)


def _choosing_inline(choose: Callable[..., None]) -> Callable[..., None]:
    @wraps(choose)
    def instead(backend: Any = None, **options: Any) -> None:
        choose(_inline(options.pop("newbackend", backend)), **options)

    return instead


def _adapt_clipboard(clipboard: Any) -> None:
    clipboard.clipboard_set = _nothing


_ADAPTERS = {
    "matplotlib": _adapt_matplotlib,
    "matplotlib.pyplot": _adapt_pyplot,
    "pandas.io.clipboard": _adapt_clipboard,
}


class _Importer:
    """Adapts a library as it is imported, so that a notebook without it does not wait for it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in COSMETIC:
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        spec: Any = PathFinder.find_spec(name, path) if name in _ADAPTERS else None
        if spec and spec.loader:
            spec.loader.exec_module = partial(_load_and_adapt, spec.loader.exec_module)
        return spec

    create_module = staticmethod(_nothing)

    def exec_module(self, module: Any) -> None:
        module.load = module.load_ipython_extension = _nothing


def _load_and_adapt(load: Callable[[Any], None], module: Any) -> None:
    load(module)
    _ADAPTERS[module.__name__](module)
