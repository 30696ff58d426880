"""Tables and arrays as answers: pair their rows with the key's, then mark cell by cell."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regkit.checks import slips
from regkit.checks.closeness import LONG, Tolerance, matches
from regkit.checks.labels import canonical, counted, listed, quoted
from regkit.checks.verdict import SAME, Verdict, misshapen

Report = dict[str, Any]
# For each row of the key, its place in the answer, or -1.
Pairing = np.ndarray

# The most that an answer earns with a wrong cell, and with wrong names or order.
_WRONG_CELL, _WRONG_LAYOUT = 0.9, 0.75
_MAX_SPARE_COLUMNS = 30


def compare_arrays(answer: Report, key: Report, tolerance: Tolerance) -> Verdict:
    values, labels, shape = _floats(answer["values"]), answer["labels"], answer["shape"]
    wanted = _floats(key["values"])
    if key["shape"] == [2] and len(values) > 2 and {"lower", "upper"} <= set(labels or ()):
        # A whole row of rk.predict or rk.coefficients stands for its interval.
        values, labels, shape = values[[labels.index("lower"), labels.index("upper")]], None, [2]
    if len(key["shape"]) == 2 and shape != key["shape"] == shape[::-1]:
        values, shape = values.reshape(shape).T.ravel(), key["shape"]
    pairings = _pairings([labels], key["labels"], len(values), len(wanted))
    by_name = key["labels"] and labels and (_pair(labels, key["labels"]) >= 0).any()
    if shape != key["shape"]:
        if not by_name:
            sizes = [" by ".join(str(int(n)) for n in s[:4]) or "1" for s in (key["shape"], shape)]
            noun = "value" if sizes[0] == "1" else "values"
            return misshapen(f"It should hold {sizes[0]} {noun}, and it holds {sizes[1]}.")
        pairings = pairings[:1]
    right, pairing = _best(pairings, [values], [wanted], tolerance, None)
    if right.all() and len(values) == len(wanted):
        return SAME
    remarks = _row_remarks(pairing, len(values), labels, key["labels"], "value")
    rows = np.flatnonzero(pairing >= 0)
    if (wrong := rows[~right[0, rows]]).size:
        # Values that are wrong in one way need no list.
        slip = slips.explain(values[pairing[rows]], wanted[rows], tolerance)
        if not slip and len(wanted) > 1:
            where = _rows_named(wrong, key["labels"], "position")
            some = f"{len(wrong)} of the {len(wanted)} values {_differ(len(wrong))}: {where}."
            remarks.append(Verdict(False, some))
        remarks.append(slip or _how(values[pairing[wrong]], wanted[wrong], tolerance))
    # An interval, or a long array such as residuals, is one result and not several.
    separate = len(wanted) <= LONG and (len(wanted) > 2 or bool(key["labels"]))
    return _marked(remarks, right, pairing, len(values), _WRONG_CELL if separate else 0.0)


def compare_tables(answer: Report, key: Report, tolerance: Tolerance) -> Verdict:
    wanted = _columns(key)
    table, labels = _upright(_columns(answer), answer["labels"], wanted)
    (count,) = {len(column) for column in table.values()} or {0}
    known = set(map(canonical, wanted))
    spare = [name for name in table if canonical(name) not in known][:_MAX_SPARE_COLUMNS]
    given = {canonical(name): column for name, column in table.items()}
    absent = [name for name in wanted if canonical(name) not in given]
    if labels and len(absent) == 1 and absent[0] in key["text"]:
        given[canonical(absent.pop())] = labels
    renamed = len(spare) == len(absent)
    if renamed:
        given |= {canonical(a): table[b] for a, b in zip(absent, spare, strict=True)}
    lacks = f"It lacks these columns: {listed(absent)}."
    mine = [given.get(canonical(name)) for name in wanted]
    theirs = list(wanted.values())

    # After reset_index() the row labels are a column.
    labelings = [labels, *(table[name] for name in spare if key["labels"])]
    pairings = _pairings(labelings, key["labels"], count, key["rows"])
    sizes = np.abs(np.array(list(key["numbers"].values()), float))
    scale = float(sizes[np.isfinite(sizes)].max(initial=0))
    right, pairing = _best(pairings, mine, theirs, tolerance, scale)
    if right.all() and count == key["rows"] and not absent:
        return SAME
    remarks = [Verdict(False, lacks)] if absent else []
    ceiling = _WRONG_LAYOUT if absent and renamed else _WRONG_CELL

    # Rows that have lost their labels are known by their values in the most varied column.
    anchor = max(range(len(theirs)), key=lambda j: len(set(theirs[j])))
    if (column := mine[anchor]) is not None:
        found = _pair(_as_labels(column), _as_labels(theirs[anchor]))
        other, _ = _best([found], mine, theirs, tolerance, scale)
        if other.sum() > right.sum():
            right, pairing = other, found
            if (np.diff(found[found >= 0]) < 0).any():
                words = "The rows are in another order, or have other labels."
                remarks, ceiling = [*remarks, Verdict(False, words)], _WRONG_LAYOUT
    if absent and not right.any():
        return misshapen(lacks)
    remarks += _row_remarks(pairing, count, labels, key["labels"], "row")
    wrong = ~right & (pairing >= 0) & np.array([[column is not None] for column in mine])
    if wrong.any():
        names = [name for name, cells in zip(wanted, wrong, strict=True) if cells.any()]
        where = _rows_named(np.flatnonzero(wrong.any(axis=0)), key["labels"], "row")
        some = f"{wrong.sum()} of the {wrong.size} cells {_differ(wrong.sum())}"
        remarks.append(Verdict(False, f"{some}, in {listed(names)}, at {where}."))
        j = list(wanted).index(names[0])
        rows, column = np.flatnonzero(wrong[j]), mine[j]
        if isinstance(column, np.ndarray) and isinstance(theirs[j], np.ndarray):
            how = _how(column[pairing[rows]], theirs[j][rows], tolerance)
            remarks.append(how.after(f"In {quoted(names[0])}:" if len(names) > 1 else ""))
        elif names[0] in key["numbers"]:
            remarks.append(Verdict(False, f"{quoted(names[0])} should hold numbers, not text."))
    return _marked(remarks, right, pairing, count, ceiling)


def blank_like(key: Report) -> Report:
    """What can be written without any work: the key's labels and text, and zeros."""
    if key["form"] == "array":
        return key | {"values": [0.0] * len(key["values"])}
    return key | {"numbers": {name: [0.0] * key["rows"] for name in key["numbers"]}}


def _floats(values: Any) -> np.ndarray:
    return np.array(values, float).reshape(len(values))


def _columns(table: Report) -> dict[str, Any]:
    """Numbers as arrays, and text as lists."""
    text = {name: list(map(str, column)) for name, column in table["text"].items()}
    return {name: _floats(column) for name, column in table["numbers"].items()} | text


def _upright(
    table: dict[str, Any], labels: Any, wanted: Iterable[str]
) -> tuple[dict[str, Any], Any]:
    """The table and its row labels, transposed if the labels are the columns that are wanted."""
    names = set(map(canonical, wanted))
    across, down = (len(names & set(map(canonical, side))) for side in (table, labels or ()))
    if down <= across or not all(isinstance(column, np.ndarray) for column in table.values()):
        return table, labels
    return dict(zip(labels, np.array(list(table.values())).T, strict=True)), list(table)


def _as_labels(column: Any) -> list[str]:
    return [f"{x:.9g}" for x in column] if isinstance(column, np.ndarray) else column


def _pair(labels: Sequence[str], wanted: Sequence[str]) -> Pairing:
    def numbered(names: Sequence[str]) -> Iterable[tuple[str, int]]:
        seen = Counter[str]()
        for name in map(canonical, names):
            seen[name] += 1
            yield name, seen[name]

    place = {name: row for row, name in enumerate(numbered(labels))}
    return np.array([place.get(name, -1) for name in numbered(wanted)], int)


def _pairings(labelings: list[Any], wanted: Any, count: int, rows: int) -> list[Pairing]:
    """The ways to pair rows: by label and, unless the labels settle it, by position."""
    names = wanted or [str(row) for row in range(rows)]
    by_label = [_pair(_as_labels(x)[:count], names) for x in labelings if x is not None]
    if wanted and (whole := [pairing for pairing in by_label if (pairing >= 0).all()]):
        return whole[:1]
    in_order = np.where(np.arange(rows) < count, np.arange(rows), -1)
    best = sorted(by_label, key=lambda pairing: (pairing < 0).sum())[:1]
    # With other labels and as many rows, the order is what its author meant.
    usable = [pairing for pairing in best if pairing.max(initial=-1) >= 0]
    return [in_order, *best] if count == rows else [*usable, in_order]


def _best(
    pairings: list[Pairing], mine: list[Any], theirs: list[Any], tolerance: Tolerance, scale: Any
) -> tuple[np.ndarray, Pairing]:
    """Which cells are right, a row for each column, under the pairing that makes most so."""
    marked = []
    for pairing in pairings:
        right, rows = np.zeros((len(theirs), len(pairing)), bool), np.flatnonzero(pairing >= 0)
        for cells, given, wanted in zip(right, mine, theirs, strict=True):
            if isinstance(given, np.ndarray) and isinstance(wanted, np.ndarray):
                cells[rows] = matches(given[pairing[rows]], wanted[rows], tolerance, scale)
            elif given is not None and isinstance(wanted, list):
                text = _as_labels(given)
                cells[rows] = [canonical(text[pairing[i]]) == canonical(wanted[i]) for i in rows]
        marked.append((right, pairing))
    return max(marked, key=lambda pair: pair[0].sum())


def _differ(count: int) -> str:
    return "differs" if count == 1 else "differ"


def _rows_named(rows: np.ndarray, labels: Any, noun: str) -> str:
    if labels:
        return listed([labels[row] for row in rows])
    numbers = ", ".join(str(row + 1) for row in rows[:5]) + ", …" * (len(rows) > 5)
    return f"{noun}{'s' * (len(rows) > 1)} {numbers}"


def _row_remarks(
    pairing: Pairing, count: int, labels: Any, wanted: Any, noun: str
) -> list[Verdict]:
    missing, extra = np.flatnonzero(pairing < 0), np.setdiff1d(np.arange(count), pairing)
    remarks = []
    for rows, names, words in (
        (missing, wanted, "It lacks {}"),
        (extra, labels, "It has {} too many"),
    ):
        if rows.size:
            said = words.format(counted(len(rows), noun))
            remarks.append(Verdict(False, f"{said}.", f"{said}: {_rows_named(rows, names, noun)}."))
    return remarks


def _how(given: np.ndarray, wanted: np.ndarray, tolerance: Tolerance) -> Verdict:
    """The slip that all the wrong values share, or else how the first is wrong."""
    if slip := slips.explain(given, wanted, tolerance):
        return slip
    return slips.distance(given[0], wanted[0]).after("Take the first." if len(given) > 1 else "")


def _marked(
    remarks: list[Verdict], right: np.ndarray, pairing: Pairing, count: int, ceiling: float
) -> Verdict:
    # A row too many costs as much as a row that is missing.
    rows = len(pairing) + count - (pairing >= 0).sum()
    share = float(right.sum() / max(rows * len(right), 1))
    return replace(Verdict.joined(remarks), partial_credit=ceiling, share=share)
