"""IPython in this process, behaving as a notebook's kernel does."""

import contextlib
import importlib
import os
import subprocess
import sys
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from regkit.kernel.capture import Capture, Output, Stream

INLINE_BACKEND = "module://matplotlib_inline.backend_inline"
_TRACEBACK_FRAMES = 20
_MESSAGE_LENGTH = 4000


@dataclass
class CellResult:
    outputs: list[Any]
    error: BaseException | None


def preload(libraries: Iterable[str]) -> None:
    """Import the heavy libraries, so that a forked process starts with them."""
    for name in libraries:
        # A library that is missing or broken is for the notebook's own import to report.
        with contextlib.suppress(Exception):
            module = importlib.import_module(name)
            if name == "regkit":
                _load_lazy_names(module)


def _load_lazy_names(regkit: Any) -> None:
    for name in set(regkit.__all__) - {"applets"}:
        with contextlib.suppress(ImportError):
            getattr(regkit, name)
    for name in getattr(regkit.plots, "__all__", ()):
        getattr(regkit.plots, name)


class NotebookShell:
    """Runs cells one after another. A process has one at a time: the newest."""

    def __init__(self) -> None:
        config = Config()
        config.HistoryManager.enabled = False
        config.InteractiveShell.colors = "nocolor"
        # `help?` is shown as output: there is no pager.
        config.InteractiveShell.display_page = True
        main = sys.modules["__main__"]
        if InteractiveShell.initialized():
            type(InteractiveShell.instance()).clear_instance()
        self.ipython: Any = _Shell.instance(
            config=config, displayhook_class=_ResultHook, display_pub_class=_Publisher
        )
        sys.modules["__main__"] = main
        self.capture = self.ipython.capture = Capture()
        self.namespace: dict[str, Any] = self.ipython.user_ns
        self._streams = Stream(self.capture, "stdout"), Stream(self.capture, "stderr")
        self._draw_inline()

    def run(self, source: str) -> CellResult:
        from nbformat import from_dict

        error = self.execute(source)
        return CellResult([from_dict(output) for output in self.capture.finish()], error)

    def execute(self, source: str, output_cap: float = float("inf")) -> BaseException | None:
        """Run a cell, leaving its outputs in `capture`, and return what it raised."""
        with self.capturing(output_cap):
            result = self.ipython.run_cell(source, store_history=True)
        return result.error_before_exec or result.error_in_exec

    @contextlib.contextmanager
    def capturing(self, output_cap: float) -> Iterator[None]:
        self.capture.begin(output_cap)
        saved = sys.stdout, sys.stderr, sys.modules["__main__"]
        sys.stdout, sys.stderr = self._streams
        sys.modules["__main__"] = self.ipython.user_module
        try:
            yield
        finally:
            sys.stdout, sys.stderr, sys.modules["__main__"] = saved

    def _draw_inline(self) -> None:
        if "matplotlib" not in sys.modules:
            os.environ["MPLBACKEND"] = INLINE_BACKEND
            return
        from IPython.core.pylabtools import select_figure_formats
        from matplotlib import pyplot

        self.execute("%matplotlib inline")
        # That hook would draw each figure once more, for a window that is not there.
        pyplot.uninstall_repl_displayhook()
        select_figure_formats(self.ipython, {"png"}, bbox_inches="tight")
        self.ipython.execution_count = 1


def error_output(error: BaseException) -> Output:
    """A plain traceback. IPython's highlighted one takes longer than most cells do."""
    try:
        message = str(error)[:_MESSAGE_LENGTH]
    except Exception:
        message = ""
    if hasattr(error, "_render_traceback_"):
        lines = error._render_traceback_()
    else:
        frames = traceback.extract_tb(error.__traceback__)
        while frames and not frames[0].filename.startswith("<"):
            del frames[0]
        lines = traceback.format_list(frames[-_TRACEBACK_FRAMES:])
        lines += traceback.format_exception_only(error)
    return {
        "output_type": "error",
        "ename": type(error).__name__,
        "evalue": message,
        "traceback": [line.rstrip()[:_MESSAGE_LENGTH] for line in lines],
    }


class _ResultHook(DisplayHook):
    shell: Any

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.capture.show(
            "execute_result", format_dict, md_dict, execution_count=self.prompt_count
        )

    def log_output(self, format_dict: Any) -> None:
        pass

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Publisher(DisplayPublisher):
    shell: Any

    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        name = (options.get("transient") or {}).get("display_id")
        self.shell.capture.display(data, metadata, name, bool(options.get("update")))

    def clear_output(self, wait: bool = False) -> None:
        self.shell.capture.clear(wait)


class _Formatter(DisplayFormatter):
    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> Any:
        """A figure is a PNG, whatever format the notebook chose: the feedback shows those."""
        data, metadata = super().format(obj, include, exclude)
        figures = sys.modules.get("matplotlib.figure")
        if figures and isinstance(obj, figures.Figure) and data and "image/png" not in data:
            from IPython.core.pylabtools import print_figure

            if picture := print_figure(obj, "png", base64=True):
                return {"text/plain": repr(obj), "image/png": picture}, {}
        return data, metadata


class _Shell(InteractiveShell):
    capture: Capture

    def init_display_formatter(self) -> None:
        self.display_formatter = _Formatter(parent=self)
        self.configurables.append(self.display_formatter)

    def init_virtualenv(self) -> None:
        pass

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def ask_exit(self) -> None:
        raise SystemExit("exit() ends this cell only")

    @contextlib.contextmanager
    def _tee(self, channel: Any) -> Iterator[None]:
        # IPython would keep its own copy of all that is printed, with no cap.
        yield

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        if (error := (exc_tuple or sys.exc_info())[1]) is not None:
            self.capture.add(error_output(error))

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def _format_exception_for_storage(self, exception: Any, *_: Any, **__: Any) -> Any:
        return {}

    def system(self, cmd: str) -> None:
        """Run `!command` on pipes: a confined process may not open a terminal."""
        with subprocess.Popen(
            self.var_expand(cmd, depth=1),
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                while process.stdout and (text := process.stdout.read(8192)):
                    sys.stdout.write(text)
            except KeyboardInterrupt:
                process.kill()
                raise
        self.user_ns["_exit_code"] = process.returncode


def refuse_input(prompt: str = "") -> str:
    raise StdinNotImplementedError("input() was called, but nobody is there to answer.")
