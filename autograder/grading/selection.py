"""Choose, among a student's files, the one to grade as each notebook of the master."""

from dataclasses import dataclass, field
from pathlib import Path

from autograder.assignments.master import MasterNotebook
from regkit.assignment.notebook_file import Unreadable, read_cells
from regkit.assignment.rebuilding import Rebuilt, rebuild
from regkit.common.messages import listing

_MOST_CANDIDATES = 20
_ALIKE = 0.4


@dataclass
class Choice:
    rebuilt: Rebuilt | None = None
    damage: str = ""
    repairs: list[str] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)


def choose(masters: list[MasterNotebook], files: dict[str, Path]) -> dict[str, Choice]:
    expected = {f"{master.name}.ipynb": master for master in masters}
    copies: dict[str, dict[str, Rebuilt]] = {master.name: {} for master in masters}
    damage: dict[str, str] = {}
    names = sorted(files, key=lambda name: (name not in expected, name))
    for name in names[: len(masters) + _MOST_CANDIDATES]:
        possible = [expected[name]] if name in expected else masters
        try:
            cells = read_cells(files[name])
        except Unreadable as error:
            for master in [m for m in possible if _named_for(m, name)] or possible:
                damage.setdefault(master.name, f"{name} cannot be read: {error}.")
            continue
        fits = [(master, rebuild(master.cells, cells)) for master in possible]
        master, best = max(fits, key=lambda f: (f[1].likeness, _named_for(f[0], name)))
        if best.likeness >= _ALIKE or _named_for(master, name) or len(files) == 1:
            copies[master.name][name] = best
    return {m.name: _choice(m.name, copies[m.name], damage.get(m.name, "")) for m in masters}


def _named_for(master: MasterNotebook, name: str) -> bool:
    return master.name.casefold() in Path(name).name.casefold()


def _choice(notebook: str, copies: dict[str, Rebuilt], damage: str) -> Choice:
    expected = f"{notebook}.ipynb"
    ranks = {n: (r.likeness >= _ALIKE, len(r.answers), n == expected, n) for n, r in copies.items()}
    name = max(copies, key=lambda name: ranks[name], default="")
    if not (chosen := copies.get(name)) or (damage and not chosen.answers):
        return Choice(damage=damage)
    repairs = [f"{what}: {listing(ids)}." for what, ids in chosen.repairs.items()]
    choice = Choice(chosen, repairs=repairs)
    if name != expected:
        choice.repairs.insert(0, f"{name} was graded as {expected}.")
    if damage:
        choice.concerns.append(f"{damage} {name} was graded.")
    if chosen.likeness < _ALIKE:
        choice.concerns.append(
            f"{name} has little in common with {expected}. Is it the right file?"
        )
    for other, rival in copies.items():
        draft = name == expected and len(rival.answers) < len(chosen.answers)
        if not draft and not rival.answers.items() <= chosen.answers.items():
            choice.concerns.append(f"{name} was graded, but {other} has different answers.")
    return choice
