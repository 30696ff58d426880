"""The learner's progress as a page with links: what is passed, what is open, and what is next."""

import html
import os
from pathlib import Path
from urllib.parse import quote

from regkit.assignment.protocol import PROMPT_SUFFIX, saved_cells
from regkit.checks.progress import NotebookProgress, standings
from regkit.common.resources import enclosing_workspace
from regkit.errors import RegkitError
from regkit.workspace.folder import notebooks_in
from regkit.workspace.place import places

_CELL = '<td style="text-align:left">{}</td>'


def progress() -> None:
    """Show the exercises that you have passed, those that are open, and what comes next.

    In JupyterLab the contents page shows the same.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.progress()  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    regkit.errors.RegkitError: This notebook is outside your course folder...
    """
    from IPython.display import HTML, display

    display(HTML(progress_page()))


def progress_page() -> str:
    """With links that start from the current directory, which is a notebook's own."""
    if (workspace := enclosing_workspace()) is None:
        raise RegkitError("This notebook is outside your course folder, which holds your progress.")
    worked = [workspace / name for name in places(workspace)]
    # Of two versions, link to the one in use.
    paths = {path.stem: path for path in notebooks_in(workspace)}
    paths |= {path.stem.rpartition("-new")[0] or path.stem: path for path in worked}
    rows = {paths[row.notebook]: row for row in standings(workspace) if row.notebook in paths}
    passed, total = sum(r.passed for r in rows.values()), sum(r.exercises for r in rows.values())
    lines = [f"<b>{passed} of {total}</b> exercises passed."]
    if worked:
        lines.append(f"You last worked in {_link(worked[-1], _title(worked[-1]))}.")
    if path := _next(rows, worked):
        name = rows[path].remaining[0]
        lines.append(f"Next: {_exercise(path, name)} in {_link(path, _title(path))}.")
    begun = {path: row for path, row in rows.items() if row.passed or row.open}
    rest = {path: row for path, row in rows.items() if path not in begun}
    page = f"<h2>Your progress</h2><p>{'<br>'.join(lines)}</p>{_table(begun)}"
    if rest:
        summary = f"<summary>Notebooks not started: {len(rest)}</summary>"
        page += f"<details>{summary}{_table(rest)}</details>"
    return f'<div class="rk-progress">{page}</div>'


def _next(rows: dict[Path, NotebookProgress], worked: list[Path]) -> Path | None:
    """The notebook in hand until it is finished, and then the chapter after the latest one."""
    order = list(rows)
    recent = [path for path in worked if path in rows]
    chapters = [path for path in recent if path.parent == order[0].parent]
    start = order.index(chapters[-1]) if chapters else 0
    return next((p for p in (*recent[-1:], *order[start:], *order) if rows[p].remaining), None)


def _table(rows: dict[Path, NotebookProgress]) -> str:
    body = ""
    for path, row in rows.items():
        bar = f'<progress value="{row.passed}" max="{row.exercises}" style="width:5em"></progress>'
        count = (
            f"{bar}&nbsp;{row.passed}&nbsp;of&nbsp;{row.exercises}{'' if row.remaining else ' ✓'}"
        )
        still_open = ", ".join(_exercise(path, name) for name in row.open)
        body += (
            f"<tr>{''.join(map(_CELL.format, (_link(path, _title(path)), count, still_open)))}</tr>"
        )
    titles = ("Notebook", "Passed", "Tried, not yet passed")
    head = "".join(f'<th style="text-align:left">{title}</th>' for title in titles)
    return body and f'<table style="margin-left:0"><thead><tr>{head}</tr></thead>{body}</table>'


def _title(path: Path) -> str:
    first = "".join(x for cell in saved_cells(path.read_bytes())[:1] for x in cell["source"])
    return first[2:].partition("\n")[0] if first.startswith("# ") else path.stem


def _exercise(path: Path, name: str) -> str:
    return _link(path, name, f"#cell-id={name}{PROMPT_SUFFIX}")


def _link(path: Path, text: str, fragment: str = "") -> str:
    address = quote(Path(os.path.relpath(path)).as_posix()) + fragment
    return f'<a href="{html.escape(address)}">{html.escape(text)}</a>'
