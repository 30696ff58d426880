"""List the wrong values that lie near a practice exercise's answer, with words for each."""

import ast
import cProfile
import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from typing import Any

import numpy as np
import pandas as pd

import regkit as rk
from autograder.authoring.exercise import Exercise
from autograder.authoring.running import unattended
from autograder.authoring.solving import copies
from autograder.authoring.variants import CONSTANT, variants
from regkit.checks.closeness import EXACT, LONG, close
from regkit.checks.fits import is_fit
from regkit.checks.keys import Key
from regkit.checks.labels import quoted
from regkit.checks.nearby import DIGITS, EQUAL, ROW, Nearby, numbers, uncertainty
from regkit.checks.report import report
from regkit.checks.slips import relation
from regkit.sources.evaluating import Namespace, close_figures

# Words, a row label, and a value.
Quantities = Iterator[tuple[str, str, Any]]

_MOST_VALUES, _MOST_RUNS, _LONGEST_CODE = 150, 500, 100
# For all the variants of one solution, in function calls. Unlike time, it gives the same key twice.
_WORK = 2**22
_COLUMNS = {
    "estimate": "the coefficient",
    "se": "the standard error",
    "statistic": "the test statistic",
    "p": "the p-value",
    "lower": "the lower end of the 95% interval",
    "upper": "the upper end of the 95% interval",
}
_STATISTICS = {
    "sigma": "the residual standard deviation",
    "r2": "the R²",
    "adj_r2": "the adjusted R²",
    "F": "the overall F statistic",
    "p": "the p-value of the overall test",
    "deviance": "the deviance (for a linear model, the RSS)",
    "loglik": "the log-likelihood",
}


def find_nearby(exercise: Exercise, key: Key, known: Namespace) -> Nearby:
    """`known` holds the notebook's variables and the earlier answers."""
    wanted, found = numbers(key.expected), Nearby()
    if key.question.kind == "state" or not 0 < wanted.size <= 2 * LONG:
        return found
    taken = [wanted, *(numbers(mistake.expected) for mistake in key.mistakes)]

    def new(values: np.ndarray) -> list[float]:
        """The values, unless they are right, listed already, or explained by a general slip."""
        rivals = np.array([x for x in taken if x.size == values.size]).reshape(-1, values.size)
        if not values.any() or np.isclose(values, rivals, 2 * EQUAL, 0).all(axis=1).any():
            return []
        if values.size == wanted.size and (
            close(values, wanted, key.tolerance) or relation(values, wanted, EXACT)
        ):
            return []
        taken.append(values)
        return [float(f"{x:.{DIGITS}g}") for x in values]

    with unattended(), redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        tree, seen = _traced(exercise.solution, key, known)
        if key.question.kind != "function":
            taken += list(wanted[:, None])
            routes = [(tree, seen), *(_traced(x.code, key, known) for x in exercise.mistakes)]
            for words, row, x in _quantities(routes, known):
                usable = isinstance(x, float | np.floating) and 1e-150 < abs(float(x)) < np.inf
                if usable and len(taken) < _MOST_VALUES and (kept := new(np.array([x]))):
                    while row in found.quantities.get(words, ()):
                        # Two fits, or two steps, may have the same words.
                        words += " "
                    found.quantities.setdefault(words, {})[row] = kept[0]
        with cProfile.Profile() as profile:
            _run(exercise.solution, key, known)
        calls = sum(entry.callcount for entry in profile.getstats())
        # A changed condition might never end a loop.
        loops = any(isinstance(node, ast.While) for node in ast.walk(tree))
        changed: dict[str, str] = {}
        # Where two changes give one result, another constant is the less likely.
        every = variants(tree, seen, known, exercise.prompt)
        for code, words in sorted(every, key=lambda pair: CONSTANT in pair[1]):
            changed.setdefault(code, words)
        codes = list(changed)[: 0 if loops else _MOST_RUNS]
        for code in codes[:: 1 + (len(codes) << calls.bit_length()) // _WORK]:
            values = _run(code, key, known)
            # Some constant or other gives any round number.
            by_chance = CONSTANT in changed[code] and (uncertainty(values) > 1e-3).all()
            if values.size == wanted.size and not by_chance and (kept := new(values)):
                found.variants.setdefault(changed[code], []).append(kept)
    return found


def _run(code: Any, key: Key, known: Namespace) -> np.ndarray:
    scope = copies(known)
    try:
        exec(code, scope)
        return numbers(report(scope[key.question.name], key.question))
    except Exception:
        return np.array([])
    finally:
        close_figures()


def _traced(code: str, key: Key, known: Namespace) -> tuple[ast.Module, dict[ast.AST, Any]]:
    """The code's tree, and the last value of each expression in it."""
    tree, marked, seen = ast.parse(code), ast.parse(code), dict[ast.AST, Any]()
    nodes, places = list(ast.walk(tree)), {node: n for n, node in enumerate(ast.walk(marked))}

    class Marker(ast.NodeTransformer):
        def visit(self, node: Any) -> Any:
            self.generic_visit(node)
            kinds = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp | ast.Compare
            if not isinstance(node, kinds) or isinstance(getattr(node, "ctx", 0), ast.Store):
                return node
            return ast.Call(ast.Name("_note", ast.Load()), [ast.Constant(places[node]), node], [])

    def note(place: int, value: Any) -> Any:
        seen[nodes[place]] = value
        return value

    _run(ast.unparse(Marker().visit(marked)), key, known | {"_note": note})
    return tree, seen


def _quantities(
    routes: list[tuple[ast.Module, dict[ast.AST, Any]]], known: Namespace
) -> Quantities:
    """The most useful first: a value keeps the first words that it gets, and the list is cut."""
    for name, value in known.items():
        yield from _cells(value, quoted(name)) if isinstance(value, float | list) else ()
    names = {id(value): name for name, value in known.items()}
    latest = [x for x in known.values() if is_fit(x)][:-4:-1]
    for number, (tree, seen) in enumerate(routes):
        for fit in {id(x): x for x in seen.values() if is_fit(x)}.values():
            yield from _of_fit(fit, names.get(id(fit)))
        for value, code in _steps(tree, seen):
            if code or not number:
                yield from _cells(
                    value, quoted(code) if code else "one step of the right calculation"
                )
    for fit in latest:
        yield from _of_fit(fit, names[id(fit)])


def _of_fit(fit: Any, name: str | None) -> Quantities:
    with suppress(rk.RegkitError):
        table, whole = rk.coefficients(fit)[:LONG], rk.model_table(fit)
        which = quoted(name) if name else f"a fit of {quoted(whole.index[0])}"
        for column, words in _COLUMNS.items():
            for row, x in table[column].items():
                yield f"{words} for `{ROW}` in {which}", str(row), x
        for column, x in whole.iloc[0].items():
            yield f"{ROW} of {which}", _STATISTICS.get(column, f"the {quoted(column)}"), x
        yield f"{ROW} of {which}", "the residual variance", whole.iloc[0].get("sigma", 0) ** 2


def _steps(tree: ast.Module, seen: dict[ast.AST, Any]) -> Iterator[tuple[Any, str | None]]:
    """Each expression's value, and its code in the notebook's own names, if that is short."""
    own = {x.id for x in ast.walk(tree) if isinstance(x, ast.Name) and x not in seen}
    own |= {x.arg for x in ast.walk(tree) if isinstance(x, ast.arg)}
    meanings: dict[str, ast.expr] = {}

    class Expander(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return meanings.get(node.id, node)

    def expanded(node: ast.AST) -> ast.expr:
        return Expander().visit(ast.parse(f"({ast.unparse(node)})", mode="eval").body)

    for statement in tree.body:
        for node in (node for node in reversed(list(ast.walk(statement))) if node in seen):
            code = ast.unparse(expanded(node))
            unclear = own & set(re.findall(r"(?<![\w.'])\w+", code)) or len(code) > _LONGEST_CODE
            yield seen[node], None if unclear else code
        match statement:
            case ast.Assign([ast.Name(name)], value):
                meanings[name] = expanded(value)
            case _:
                # It may have changed any of them.
                meanings.clear()


def _cells(value: Any, what: str) -> Quantities:
    is_flat = isinstance(value, list | tuple) and all(map(np.isscalar, value))
    if is_flat or (isinstance(value, np.ndarray) and value.ndim == 1):
        value = pd.Series(value)
    if isinstance(value, pd.DataFrame):
        for name, column in value.items() if len(value) <= LONG else ():
            yield from _cells(column, f"column {quoted(name)} of {what}")
    elif not isinstance(value, pd.Series):
        yield what, "", value
    elif len(value) <= LONG:
        unlabelled = isinstance(value.index, pd.RangeIndex)
        for row, x in value.items():
            place = f"value {row + 1}" if unlabelled else f"the value for {quoted(row)}"
            yield f"{ROW} in {what}", place, x
    elif value.dtype.kind in "fb":
        summaries = {
            "mean": "mean",
            "sum": "sum",
            "max": "largest value",
            "std": "standard deviation",
        }
        yield from ((f"the {ROW} of {what}", x, value.agg(f)) for f, x in summaries.items())
        yield f"the {ROW} of {what}", "mean absolute value", value.abs().mean()
