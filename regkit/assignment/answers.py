"""What an assignment's notebook calls: load the student's data, and report their answers."""

import getpass
import os
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display

from regkit.assignment.manifest import CLASS_DATA_FILE, OWN_DATA_FILE, Manifest, data_label
from regkit.assignment.protocol import ANSWER_TYPE, EVERYONE, IDENTITY_TYPE, PROBLEM_TYPE
from regkit.assignment.tables import prompts_in, unpack
from regkit.checks.grade import form_problem
from regkit.checks.question import Question
from regkit.checks.report import report
from regkit.errors import RegkitError

# From the data that were loaded last.
_prompts: dict[str, str] = {}


def my_data(
    student_id: str = "", *, folder: str | Path = ".", personal: bool = True
) -> dict[str, pd.DataFrame]:
    """Load your own tables for an assignment, and show its deadline.

    Parameters
    ----------
    student_id
        Your id on the class list. Leave it empty on the class's own server, which knows you.
    folder
        The assignment's folder.
    personal
        False in an assignment that is the same for the whole class, and so needs no id.

    Returns
    -------
    dict
        The tables, by name.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.my_data("s0123", folder="no-such-assignment")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    regkit.errors.RegkitError: There is no assignment.json in ...
    """
    folder = Path(folder)
    _prompts.clear()
    manifest = Manifest.read(folder).latest()
    student = "" if student_id in (None, ...) else str(student_id).strip()
    if (folder / OWN_DATA_FILE).is_file():
        packed, whose = (folder / OWN_DATA_FILE).read_bytes(), "Your data"
        label = ""
    elif not personal:
        label, whose = "", ""
        packed = _look_up(data_label(manifest.salt, EVERYONE), EVERYONE, manifest, folder)
    else:
        student = student or (login() if manifest.exchange else "")
        label = data_label(manifest.salt, student)
        packed = _look_up(label, student, manifest, folder)
        whose = f"Data set {label}, for {student}"
    tables = unpack(packed)
    _prompts.update(prompts_in(packed))
    sizes = ", ".join(f"{name} ({len(table)} rows)" for name, table in tables.items())
    lines = [f"{whose}: {sizes or 'no tables'}." if personal else "This assignment needs no id."]
    if manifest.due:
        lines.append(f"Due {manifest.deadline()}, unless you have an extension.")
    identity = {"id": student, "label": label}
    display({IDENTITY_TYPE: identity, "text/plain": "\n".join(lines)}, raw=True)
    return tables


def my_question(name: str) -> None:
    """Show the part of a question that has your own numbers or figures.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.my_question("slope")  # doctest: +ELLIPSIS
    {'text/plain': 'First run the cells at the top...}
    """
    if name in _prompts:
        display({"text/markdown": _prompts[name], "text/plain": "(Your question.)"}, raw=True)
    else:
        display({"text/plain": "First run the cells at the top, which load your data."}, raw=True)


def login() -> str:
    return os.environ.get("JUPYTERHUB_USER") or getpass.getuser()


def _look_up(label: str, student: str, manifest: Manifest, folder: Path) -> bytes:
    if not student:
        raise RegkitError('Type your id between the quotes of student_id = "", and run that cell.')
    store = manifest.shelf if manifest.exchange else folder / CLASS_DATA_FILE
    if not os.path.exists(store):
        raise RegkitError(
            f"The data should be in {store}, which cannot be reached. Work on the class's "
            "server, or unpack the whole of the zip from your instructor."
        )
    try:
        if manifest.exchange:
            return (store / label).read_bytes()
        with zipfile.ZipFile(store) as archive:
            return archive.read(label)
    except zipfile.BadZipFile as error:
        raise RegkitError(f"{store} is damaged. Download the assignment again.") from error
    except (KeyError, FileNotFoundError):
        again = "" if manifest.exchange else ", then download it again"
        raise RegkitError(
            f"There are no data for the id {student!r}. Check it, with any leading zeros. If you "
            f"joined late, ask your instructor to add you to the class list{again}."
        ) from None


def record(
    name: str, kind: str, *, probes: Sequence[str] = (), options: Sequence[str] = ()
) -> None:
    """Report an answer to the grader, and say whether it has the form that was asked for.

    It has no key, so it cannot tell whether the answer is right.

    Parameters
    ----------
    name
        The variable that holds the answer.
    kind, probes, options
        What the question asks for. The assignment fills these in.

    Examples
    --------
    >>> import regkit as rk
    >>> slope = 3.9
    >>> rk.record("slope", "number")  # doctest: +ELLIPSIS
    {...'text/plain': 'slope is recorded. It is marked after you hand in.'}
    """
    question = Question(name, kind, tuple(probes), tuple(options))
    variables = sys._getframe(1).f_globals
    reported: dict[str, Any] = {"form": "error", "error": f"NameError: {name} is not defined"}
    if name in variables:
        reported = report(variables[name], question)
    problem = form_problem(reported, question)
    if problem and os.environ.get("NBGRADER_VALIDATING"):
        # nbgrader's Validate button would otherwise call a blank notebook a success.
        raise RegkitError(problem)
    problem = (problem or "").replace("`", "")
    words = problem or f"{name} is recorded. It is marked after you hand in."
    values = {ANSWER_TYPE: reported, PROBLEM_TYPE: {"message": problem} if problem else {}}
    display(values | {"text/plain": words}, raw=True)
