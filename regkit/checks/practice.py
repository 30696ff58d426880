"""The learner's three calls: check an answer, ask for a hint, open the solution."""

import difflib
from dataclasses import dataclass

from IPython.display import display

from regkit.checks import progress
from regkit.checks.grade import Grade, Status, grade
from regkit.checks.keyfile import key_path, read_keys, stored_keys
from regkit.checks.keys import Key
from regkit.checks.labels import quoted
from regkit.checks.report import report
from regkit.common.resources import bundled, enclosing_workspace
from regkit.errors import InputError, RegkitError

# Each outcome has its own sign and words as well as its colour.
LOOK = {
    Status.BLANK: ("○ Not attempted.", "#8a8a8a"),
    Status.SHAPE: ("△ Wrong type or shape.", "#e69f00"),
    Status.MISTAKE: ("✗ A known mistake.", "#d55e00"),
    Status.WRONG: ("✗ Not yet.", "#d55e00"),
    Status.RIGHT: ("✓ Right.", "#009e73"),
    Status.FAULT: ("! A fault of ours, not yours.", "#cc79a7"),
}


class UnknownExercise(InputError):
    """No key has that name."""


@dataclass(frozen=True)
class Note:
    heading: str
    text: str
    color: str = "#0072b2"
    # What opens with a click in a notebook, and what a console says in its place.
    folded: str = ""
    unfolded: str = ""

    def _repr_markdown_(self) -> str:
        style = f"border-left:5px solid {self.color};background:{self.color}1a;padding:8px 12px 1px"
        return f'<div style="{style}">\n\n**{self.heading}** {self.text}\n\n{self.folded}</div>'

    def __repr__(self) -> str:
        # Without the sign, which not every console can print.
        return f"{self.heading.lstrip('○△✗✓!? ')} {self.text} {self.unfolded}".rstrip()


def _fold(title: str, text: str) -> str:
    """Plain HTML, so it opens with no kernel and in a notebook that is not trusted."""
    return f'<details class="rk-fold"><summary>{title}</summary>\n\n{text}\n\n</details>\n\n'


def _second_hint(key: Key) -> str:
    return _fold("Another hint", f"{key.hints[1]}\n\n{_fold('Solution', key.solution)}")


def folded_help(key: Key) -> str:
    """The first hint, with the second inside it and the solution inside that."""
    return _fold("Hint", f"{key.hints[0]}\n\n{_second_hint(key)}")


def announce(result: Grade, folded: str = "", unfolded: str = "") -> Note:
    heading, color = LOOK[result.status]
    return Note(heading, result.message, color, folded, unfolded)


def check(exercise: str, answer: object) -> None:
    """Say whether an answer is right and, if it is a known mistake, which one.

    In a notebook, the hints and the solution open from the message.

    Parameters
    ----------
    exercise
        The notebook and the exercise, as the notebook gives them.
    answer
        Your answer. Only its value is checked, and sensible rounding passes.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.check("04-leverage/cutoff", ...)  # doctest: +ELLIPSIS
    Not attempted. Replace the `...` with your answer for `cutoff`...
    """
    try:
        key = find_key(exercise)
    except UnknownExercise as error:
        display(Note("? Check the name.", str(error), "#8a8a8a"))
        return
    except RegkitError as error:
        result = Grade(Status.FAULT, str(error))
    else:
        result = grade(report(answer, key.question), key)
    if result.status not in (Status.BLANK, Status.FAULT):
        progress.note_attempt(exercise, result.status is Status.RIGHT, result.mistake)
    if result.status is Status.FAULT:
        display(announce(result))
    elif result.status is Status.RIGHT:
        display(announce(result, _fold("Compare with our solution", key.solution)))
    else:
        display(announce(result, folded_help(key), f'For help, run `rk.hint("{exercise}")`.'))


def hint(exercise: str) -> None:
    """Show the first hint to an exercise, with the second and the solution folded below it.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.hint("04-leverage/cutoff")  # doctest: +ELLIPSIS
    Hint. ...
    """
    key = find_key(exercise)
    more = f'{key.hints[1]} Still stuck? `rk.solution("{exercise}")` opens the worked solution.'
    display(Note("Hint.", key.hints[0], folded=_second_hint(key), unfolded=more))


def solution(exercise: str) -> None:
    """Show the worked solution of a practice exercise.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.solution("04-leverage/cutoff")  # doctest: +ELLIPSIS
    Solution. ...
    """
    display(Note("Solution.", "\n\n" + find_key(exercise).solution))


def find_key(exercise: str) -> Key:
    """The key from the learner's folder or, for a notebook that is on its own, the package."""
    slug, _, name = str(exercise).partition("/")
    folders = list(filter(None, [enclosing_workspace(), bundled("notebooks")]))
    path = next(filter(lambda p: p.is_file(), (key_path(f, slug) for f in folders)), None)
    keys = read_keys(path) if path else {}
    if name in keys:
        return keys[name]
    paths = [path] if path else [p for f in folders for p in key_path(f, "*").parent.glob("*.json")]
    known = {f"{p.stem}/{x}": x for p in sorted(paths) for x in stored_keys(p)}
    # The notebook's name may be right, misspelt or left out.
    alike = difflib.get_close_matches(name or slug, set(known.values()), n=1)
    nearest = [full for full, x in known.items() if x in alike]
    nearest = difflib.get_close_matches(str(exercise), nearest, n=3, cutoff=0)
    advice = "Copy the name from the exercise's `rk.check` line."
    if nearest:
        advice = "Did you mean " + " or ".join(map(repr, nearest)) + "?"
    raise UnknownExercise(f"There is no exercise named {quoted(exercise)}. {advice}")
