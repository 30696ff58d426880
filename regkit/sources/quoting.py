"""A prompt that quotes values, printed output, tables and figures, written out as Markdown."""

import ast
import base64
import contextlib
import html
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regkit.sources.blocks import Prompt, SourceError, Text
from regkit.sources.evaluating import Namespace, blamed_on, fill, parse_code, run

# Twice the size at which a figure is shown, so that it prints sharply.
_DPI, _SHOWN_DPI = 170, 85
_MOST_DECIMALS = 6
_Adjust = Callable[[Any], None] | None


def quote(
    prompt: Prompt, namespace: Namespace, path: Path, plots: bool = True, adjust: _Adjust = None
) -> str:
    """Without `plots`, a figure's code is not run, and its alt text stands for it.

    `adjust` is given each figure before it is drawn.
    """
    pieces = []
    for part in prompt:
        if isinstance(part, Text):
            pieces.append(fill(part, namespace, path))
        elif part.name == "output":
            pieces.append(_output(part.body, dict(namespace), path))
        else:
            alt = fill(Text(str(part.options["alt"]), part.line + 1), namespace, path)
            pieces.append(_plot(part.body, alt, dict(namespace), path, adjust) if plots else alt)
    return "\n\n".join(pieces)


def image(png: bytes, alt: str, width: int) -> str:
    address = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    words = html.escape(" ".join(alt.split())).replace("$", "&#36;")
    return f'<img src="{address}" alt="{words}" width="{width}">'


def literal(text: object) -> str:
    """Markdown that shows this text as it stands, on one line."""
    return re.sub(r"[][\\`*_<>&|$~!#]", lambda m: f"&#{ord(m[0])};", " ".join(str(text).split()))


def preformatted(text: str) -> str:
    fence = "`" * max(3, *(len(ticks) + 1 for ticks in re.findall("`*", text)))
    return f"{fence}text\n{text.rstrip()}\n{fence}"


def table(frame: pd.DataFrame | pd.Series) -> str:
    """A rounded column shows all its decimals. Any other shows four significant digits."""
    frame = frame.to_frame(frame.name or "") if isinstance(frame, pd.Series) else frame
    columns = [[literal(name), "--:", *_column(values)] for name, values in frame.items()]
    if frame.index.name or not frame.index.equals(pd.RangeIndex(len(frame))):
        columns.insert(0, [literal(frame.index.name or ""), ":--", *map(literal, frame.index)])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def _column(values: pd.Series) -> list[str]:
    if not pd.api.types.is_float_dtype(values):
        return ["" if pd.isna(value) is True else literal(value) for value in values]
    known = values.dropna().to_numpy(float)
    exact = (d for d in range(_MOST_DECIMALS + 1) if np.allclose(known.round(d), known, 1e-12, 0))
    spec = next((f"z.{decimals}f" for decimals in exact), "z#.4g")
    return ["" if pd.isna(v) else format(v, spec).rstrip(".").replace("-", "−") for v in values]


def _output(code: Text, namespace: Namespace, path: Path) -> str:
    """What the code prints and then, as in a notebook, the value of its last line."""
    tree, printed = parse_code(code, path), io.StringIO()
    last, value = tree.body[-1] if tree.body else None, None
    with blamed_on(path, code.line), contextlib.redirect_stdout(printed):
        if isinstance(last, ast.Expr):
            tree.body.pop()
        exec(compile(tree, str(path), "exec"), namespace)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), str(path), "eval"), namespace)
        tables = [table(value)] if isinstance(value, pd.DataFrame | pd.Series) else []
        if value is not None and not tables:
            print(value)
    shown = [preformatted(text)] if (text := printed.getvalue()).strip() else []
    if not (shown or tables):
        raise SourceError(path, code.line, "print something here, or end with a table")
    return "\n\n".join(shown + tables)


def _plot(code: Text, alt: str, namespace: Namespace, path: Path, adjust: _Adjust) -> str:
    import matplotlib.pyplot as plt

    from regkit.plots.theme import styled

    # A learner's own figures stay open, and are not drawn on.
    before = set(plt.get_fignums())
    with styled():
        plt.figure(figsize=(5, 3))
        try:
            run(code, namespace, path)
            made: list[Any] = [plt.figure(n) for n in plt.get_fignums() if n not in before]
            drawn = [figure for figure in made if figure.axes]
            if len(drawn) != 1:
                raise SourceError(path, code.line, f"draw one figure here, not {len(drawn)}")
            with blamed_on(path, code.line):
                if adjust:
                    adjust(drawn[0])
                drawn[0].savefig(png := io.BytesIO(), format="png", dpi=_DPI, facecolor="white")
            return image(png.getvalue(), alt, round(drawn[0].get_figwidth() * _SHOWN_DPI))
        finally:
            for number in set(plt.get_fignums()) - before:
                plt.close(number)
