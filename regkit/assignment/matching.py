"""Tell which of a student's cells is which of the master's."""

import re
from dataclasses import dataclass, field, replace

from regkit.assignment.cell import MasterCell, SubmittedCell
from regkit.assignment.protocol import PROMPT_SUFFIX, QUESTION_SUFFIX

_DEFINED = re.compile(r"^(?:(?:def|class) +(\w+)|(\w+) *=(?!=))", re.MULTILINE)


@dataclass
class Matching:
    # From positions in the master to positions in the submission.
    found: dict[int, int] = field(default_factory=dict)
    # Positions in the submission that only repeat one of the master's cells, or an earlier one's.
    copies: set[int] = field(default_factory=set)
    # Positions of the prompts of questions that the master no longer has.
    dropped: set[int] = field(default_factory=set)
    repeated: list[str] = field(default_factory=list)
    unlabeled: list[str] = field(default_factory=list)
    # How many cells were known by more than their place.
    recognized: int = 0


def match(master: list[MasterCell], cells: list[SubmittedCell]) -> Matching:
    matching, cells = Matching(), _relabeled(master, cells)
    position: int | None
    _find_dropped(master, cells, matching)
    _by_label(master, cells, matching)
    labeled = set(matching.found)
    free = dict(enumerate(cells))
    for position in *matching.found.values(), *matching.copies, *matching.dropped:
        del free[position]
    for same in _same_id, _same_text:
        for index, wanted in enumerate(master):
            if index not in matching.found:
                position = next((p for p, cell in free.items() if same(wanted, cell)), None)
                if position is not None:
                    matching.found[index] = position
                    del free[position]
    matching.recognized = len(matching.found)
    for index, wanted in enumerate(master):
        if wanted.is_answer and index not in matching.found:
            position = _by_place(index, master, free, matching.found)
            if position is not None:
                matching.found[index] = position
                del free[position]
    late = sorted(matching.found.keys() - labeled)
    matching.unlabeled = [name for index in late if (name := master[index].grade_id)]
    return matching


def _relabeled(master: list[MasterCell], cells: list[SubmittedCell]) -> list[SubmittedCell]:
    """Given cells are labelled by their place, which a later release can change. Text tells."""
    given = {(ours.grade_id, ours.released): ours for ours in master if ours.is_locked}
    held = [(cell.grade_id, cell.source) for cell in cells]
    stale = {p: cell for p, cell in enumerate(cells) if cell.as_released and held[p] not in given}
    cells = list(cells)
    for ours in (ours for key, ours in given.items() if key not in held):
        if (found := next((p for p in stale if stale[p].source == ours.released), None)) is None:
            continue
        cells[found] = replace(stale.pop(found), grade_id=ours.grade_id, id=ours.id)
        for position in (p for p in stale if stale[p].grade_id == ours.grade_id):
            cells[position] = replace(stale[position], grade_id=None, id=None)
    return cells


def _find_dropped(master: list[MasterCell], cells: list[SubmittedCell], matching: Matching) -> None:
    known = {None, *(ours.grade_id for ours in master)}
    gone = {
        p: c.grade_id or ""
        for p, c in enumerate(cells)
        if c.as_released and c.grade_id not in known
    }
    for position, label in gone.items():
        if label.endswith(PROMPT_SUFFIX) and cells[position].kind == "markdown":
            matching.dropped.add(position)
        elif label.removesuffix(QUESTION_SUFFIX) + PROMPT_SUFFIX in gone.values():
            matching.copies.add(position)


def _by_label(master: list[MasterCell], cells: list[SubmittedCell], matching: Matching) -> None:
    bearers: dict[str | None, list[int]] = {}
    for position, cell in enumerate(cells):
        bearers.setdefault(cell.grade_id, []).append(position)
    for index, wanted in enumerate(master):
        if wanted.grade_id is None or not (positions := bearers.get(wanted.grade_id)):
            continue
        untouched = {p for p in positions if wanted.is_blank(cells[p].source)}
        # Of answers, the last that was worked, as nbgrader would; otherwise the original.
        ranks = [
            (wanted.is_answer != (p in untouched), wanted.is_locked and cells[p].id == wanted.id, p)
            for p in positions
        ]
        matching.found[index] = chosen = max(ranks)[-1]
        matching.copies |= untouched - {chosen}
        if len(positions) > 1:
            matching.repeated.append(wanted.grade_id)


def _same_id(wanted: MasterCell, cell: SubmittedCell) -> bool:
    return cell.id == wanted.id


def _same_text(wanted: MasterCell, cell: SubmittedCell) -> bool:
    # Blank answers all look alike, so they are left to be found by their place.
    text = cell.source.strip()
    return not wanted.is_answer and bool(text) and text == wanted.released.strip()


def _by_place(
    index: int, master: list[MasterCell], free: dict[int, SubmittedCell], found: dict[int, int]
) -> int | None:
    """The likeliest cell between this answer's neighbours, or any that defines its names."""
    wanted = master[index]
    after = next((found[i] for i in range(index - 1, -1, -1) if i in found), -1)
    before = min((p for p in found.values() if p > after), default=float("inf"))
    names = _defined(wanted.released)
    ranks = []
    for position, cell in free.items():
        if cell.kind == wanted.kind and cell.source.strip():
            defines, between = bool(names & _defined(cell.source)), after < position < before
            if defines or between:
                ranks.append((defines, between, -position))
    return -max(ranks)[-1] if ranks else None


def _defined(source: str) -> set[str]:
    return {function or variable for function, variable in _DEFINED.findall(source)}
