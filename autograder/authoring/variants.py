"""A solution's code with one thing changed, in each of the ways that learners slip.

The words for a change say what is in the changed code, and not what was there before.
"""

import ast
import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, groupby
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from regkit.checks.fits import is_fit
from regkit.checks.labels import quoted
from regkit.sources.evaluating import Namespace

# The code to put in a node's place, and the words for that.
Changes = Iterator[tuple[str, str]]

CONSTANT = "where another number is needed"
_OTHER = "{} is used where something else is needed"
_SIBLINGS = [
    group.split()
    for group in (
        "params bse tvalues pvalues",
        "rsquared rsquared_adj",
        "ssr ess centered_tss scale",
        "resid fittedvalues",
        "df_resid df_model nobs",
        "llf aic bic deviance",
        "sum mean median",
        "std var",
        "max min argmax",
        "idxmax idxmin",
        "sf cdf pdf",
        "log log10 log2",
    )
]
_FUNCTIONS = {
    "sqrt": "a square root",
    "exp": "an exponential",
    "log": "a log",
    "abs": "`abs`",
    "inv": "the inverse of a matrix",
}
_OPERATORS: dict[type, tuple[str, str, str]] = {
    # Its sign, its name, and the signs that are written for it.
    ast.Add: ("+", "an addition", "-*"),
    ast.Sub: ("-", "a subtraction", "+/"),
    ast.Mult: ("*", "a multiplication", "/+"),
    ast.Div: ("/", "a division", "*"),
    ast.Pow: ("**", "a power", "*"),
    ast.MatMult: ("@", "a matrix product", "*"),
}
_NAMES = {sign: name for sign, name, _ in _OPERATORS.values()}
# a / (b / c) is also a * c / b, so the learner's code may have either sign.
_OPPOSITES = {
    frozenset("*/"): "one part multiplies where it should divide, or the reverse",
    frozenset("+-"): "one part is added where it should be subtracted, or the reverse",
}
_CENTRING = r" - \w+\.mean\(\)"
_LEVELS = (0.9, 0.95, 0.975, 0.99)


def variants(
    tree: ast.Module, seen: dict[ast.AST, Any], known: Namespace, prompt: str
) -> Iterator[tuple[str, str]]:
    """Each changed solution and its words. `seen` holds the value that each expression had."""
    tables = [x for x in seen.values() if isinstance(x, pd.Series | pd.DataFrame)]
    labels = [list(axis) for table in tables for axis in table.axes if len(axis) <= 16]
    columns = {
        name: x for t in tables if t.ndim == 2 for name, x in t.items() if x.dtype.kind == "O"
    }
    labels += [list(x.unique()) for x in columns.values() if x.nunique() <= 8]
    options = [(id(f), *setting) for f in seen.values() for setting in _settings(f)]
    labels += [[x[2] for x in group] for _, group in groupby(options, lambda x: x[:2])]
    written = re.findall(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?", prompt)
    stated = sorted({x.replace(",", "") for x in written})[:8]
    arguments = [x.arg for x in ast.walk(tree) if isinstance(x, ast.arg)]
    source = ast.unparse(tree)
    for parent in [x for x in ast.walk(tree) if not isinstance(x, ast.JoinedStr)]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(getattr(node, "ctx", None), ast.Store):
                continue
            changes = [*_of_operation(node, seen), *_of_value(node, parent, seen, known, arguments)]
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                changes += _of_text(node.value, labels)
            elif isinstance(node, ast.Constant) and type(node.value) in (int, float):
                changes += _of_number(node, parent, stated)
            elif isinstance(parent, ast.Return):
                steps = (x for x in seen if isinstance(x, ast.BinOp | ast.Call))
                changes += [(ast.unparse(x), "it stops after one of the steps") for x in steps]
            for code, words in changes:
                yield _with(tree, parent, node, code), words
                if not isinstance(node, ast.Name) and source.count(old := ast.unparse(node)) > 1:
                    yield source.replace(old, f"({code})"), f"{words}, in more than one place"
    yield re.sub(_CENTRING, "", source), "no mean is subtracted"
    first_lines = {
        f"{a}, {b} = {b}, {a}": f"{quoted(a)} and {quoted(b)} change places"
        for a, b in combinations(arguments, 2)
    } | {f"{x} = 1": f"1 is used in place of {quoted(x)}" for x in arguments}
    for line, words in first_lines.items():
        yield re.sub(r"(?m)^(def .*:)$", rf"\1\n    {line}", source), words
    used = {node.id for node in seen if isinstance(node, ast.Name)}
    for old in (name for name in known if name in used):
        for new in _alike(known[old], known):
            yield f"{old} = {new}\n{source}", _OTHER.format(quoted(new))
    yield from _of_one_use(tree, seen)


def _of_one_use(tree: ast.Module, seen: dict[ast.AST, Any]) -> Changes:
    """A learner may write out twice a step that the solution names, and slip in only one."""
    uses = [(parent, x) for parent in ast.walk(tree) for x in ast.iter_child_nodes(parent)]
    for _, statement in uses:
        match statement:
            case ast.Assign([ast.Name(name)], ast.BinOp() as step):
                places = [(p, x) for p, x in uses if x in seen and getattr(x, "id", "") == name]
                changes = [x for x in _of_operation(step, seen) if x[1].endswith("left out")]
                changes += [(re.sub(_CENTRING, "", ast.unparse(step)), "a mean is not subtracted")]
                for parent, node in places if len(places) > 1 else ():
                    yield from ((_with(tree, parent, node, x), words) for x, words in changes)


def _with(tree: ast.Module, parent: ast.AST, node: ast.AST, code: str) -> str:
    before, other = dict(ast.iter_fields(parent)), ast.Name(f"({code})")
    for name, held in before.items():
        if held is node:
            setattr(parent, name, other)
        elif isinstance(held, list):
            setattr(parent, name, [other if x is node else x for x in held])
    changed = ast.unparse(tree)
    vars(parent).update(before)
    return changed


def _of_operation(node: ast.AST, seen: dict[ast.AST, Any]) -> Changes:
    match node:
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            sign, name, others = _OPERATORS[type(op)]
            a, b = f"({ast.unparse(left)})", f"({ast.unparse(right)})"
            yield from ((part, f"{name} is left out") for part in (a, b))
            for x in others:
                words = f"it has {_NAMES[x]} where another operation is needed"
                yield f"{a} {x} {b}", _OPPOSITES.get(frozenset((sign, x)), words)
            if sign == "*":
                yield f"-{a} * {b}", "one part has the wrong sign"
            if sign in ("-", "/"):
                yield f"{b} {sign} {a}", f"the two sides of {name} change places"
            yield f"{a[1:-1]} {sign} {b}", "a pair of brackets is left out"
            yield f"{a} {sign} {b[1:-1]}", "a pair of brackets is left out"
            if sign == "/" and isinstance(left, ast.BinOp) and isinstance(left.op, ast.Mult):
                x, y = ast.unparse(left.left), ast.unparse(left.right)
                yield f"({x}) * {b} / ({y})", "the two sides of a division change places"
            if sign == "**":
                yield f"np.exp({b})", _OTHER.format("`exp`")
                yield f"abs({a})", "it has an absolute value where another operation is needed"
        case ast.UnaryOp(ast.USub(), operand):
            yield ast.unparse(operand), "a minus sign is left out"
        case ast.Attribute(owner, name):
            for other in (x for group in _SIBLINGS if name in group for x in group if x != name):
                yield f"({ast.unparse(owner)}).{other}", _OTHER.format(quoted(other))
        case ast.Subscript(owner, ast.Compare() | ast.BinOp() | ast.UnaryOp(ast.Invert())):
            yield ast.unparse(owner), "all the rows are used"
        case ast.Compare(left, [op], [right]) if isinstance(
            op, ast.Lt | ast.Gt | ast.LtE | ast.GtE
        ):
            for sign in "<", "<=", ">", ">=":
                yield (
                    f"{ast.unparse(left)} {sign} {ast.unparse(right)}",
                    _OTHER.format(quoted(sign)),
                )
        case ast.Call(function, arguments, keywords):
            name = getattr(function, "attr", getattr(function, "id", ""))
            if name in _FUNCTIONS and arguments:
                yield ast.unparse(arguments[0]), f"{_FUNCTIONS[name]} is left out"
                if isinstance(inner := arguments[0], ast.BinOp):
                    early = ast.BinOp(ast.Call(function, [inner.left], []), inner.op, inner.right)
                    yield ast.unparse(early), f"the bracket of {quoted(name)} closes too early"
            if name in ("exp", "log") and arguments:
                other = "10.0 ** " if name == "exp" else "np.exp"
                yield f"{other}({ast.unparse(arguments[0])})", _OTHER.format(quoted(other))
            if name in ("drop", "query", "assign") and isinstance(function, ast.Attribute):
                yield ast.unparse(function.value), "the table is used as it was, with no change"
            if ast.unparse(function).endswith(f"stats.t.{name}") and arguments:
                yield f"stats.norm.{name}({ast.unparse(arguments[0])})", _OTHER.format("`norm`")
            settings = [(x.arg, None) for x in keywords if x.arg]
            for option, value in [*settings, *_settings(seen.get(function))]:
                kept = [x for x in keywords if x.arg != option]
                kept += [] if value is None else [ast.keyword(option, ast.Constant(value))]
                given = _OTHER.format(quoted(f"{option}={value!r}"))
                words = f"{quoted(option)} is left out" if value is None else given
                yield ast.unparse(ast.Call(function, arguments, kept)), words


def _settings(function: Any) -> Iterator[tuple[str, Any]]:
    """The other values that the options of one of our own functions can have."""
    if inspect.isfunction(function) and (function.__module__ or "").startswith("regkit"):
        with suppress(NameError):
            for option, hint in get_type_hints(function).items():
                listed = [x for x in (hint, *get_args(hint)) if get_origin(x) is Literal]
                values = {"level": (0.9, 0.99), "reml": (True, False)}.get(option, ())
                yield from ((option, x) for x in (get_args(listed[0]) if listed else values))


def _of_value(
    node: ast.AST, parent: ast.AST, seen: dict[ast.AST, Any], known: Namespace, arguments: list[str]
) -> Changes:
    if node not in seen:
        return
    value, code = seen[node], ast.unparse(node)
    if is_fit(value):
        yield from ((name, _OTHER.format(quoted(name))) for name in _alike(value, known))
        own = {x.id for x, held in seen.items() if isinstance(x, ast.Name) and is_fit(held)}
        yield from ((name, "a value is taken from another fit") for name in sorted(own - {*known}))
    if not isinstance(value, int | float | np.number | np.ndarray | pd.Series):
        return
    is_argument = isinstance(node, ast.Name) and code in arguments
    if is_argument:
        yield from ((x, _OTHER.format(quoted(x))) for x in arguments if x != code)
    if isinstance(parent, ast.BinOp | ast.Return | ast.keyword):
        what = quoted(code) if is_argument else "one part"
        yield f"({code}) ** 2", f"{what} is squared where it should not be"
        yield f"({code}) ** 0.5", f"{what} is under a square root where it should not be"
        if isinstance(parent, ast.Return) or code.startswith("len(") or np.ndim(value) == 0:
            for step in "+ 1", "- 1":
                yield f"({code}) {step}", f"{what} has an extra {quoted(step)}"
    if isinstance(parent, ast.Return):
        for name in [*arguments, *(f"len({x})" for x in arguments)]:
            yield f"({code}) * {name}", f"the result is multiplied by {quoted(name)}"
            yield f"({code}) / {name}", f"the result is divided by {quoted(name)}"


def _alike(value: Any, known: Namespace) -> list[str]:
    """The latest of the notebook's other fits, or its other tables with these columns."""
    others = {name: x for name, x in known.items() if x is not value}
    if isinstance(value, pd.DataFrame):
        tables = {name: x for name, x in others.items() if isinstance(x, pd.DataFrame)}
        return [name for name, x in tables.items() if x.columns.isin(value.columns).sum() > 1][-4:]
    return [name for name, x in others.items() if is_fit(value) and is_fit(x)][-8:]


def _of_number(node: Any, parent: Any, stated: list[str]) -> Changes:
    x, is_power = (
        node.value,
        isinstance(getattr(parent, "op", None), ast.Pow) and node is parent.right,
    )
    if isinstance(parent, ast.Subscript | ast.Slice) or (
        isinstance(parent, ast.UnaryOp) and x == 1
    ):
        yield from ((str(y), "another position or count is used") for y in range(4) if y != x)
        return
    others = [x + 1, x - 1, 2 * x] if isinstance(x, int) else [1 - x, 2 * x, x / 2, x * x]
    others += [x / 100, 100 * x, 1000 * x] if isinstance(parent, ast.List) or 0 < x < 1 else []
    for y in [*(_LEVELS if x in _LEVELS else [f"{y:g}" for y in others]), *stated]:
        yield str(y), f"it has {'the power ' * is_power}{quoted(y)} {CONSTANT}"


def _of_text(text: str, labels: list[list[Any]]) -> Changes:
    others = dict.fromkeys(x for group in labels if text in group for x in group if x != text)
    yield from ((repr(x), _OTHER.format(quoted(x))) for x in others)
    if "~" not in text:
        return
    response, _, right = map(str.strip, text.partition("~"))
    terms = re.split(r" \+ (?![^(]*\))", right)
    sides = [" + ".join(x for x in terms if x != term) or "1" for term in terms] + terms
    sides += [right.replace("*", "+"), right.replace("*", ":"), " * ".join(terms[:3])]
    sides += [right.partition(" - ")[0], f"0 + {right}", ". - " + " - ".join(terms)]
    sides += [" + ".join(f"log({x})" if x == term else x for x in terms) for term in terms]
    used = set(re.findall(r"\w[\w.]*", text))
    spare = [x for group in labels if used & {*group} for x in group if x not in used]
    spare = [x for x in dict.fromkeys(spare) if str(x).isidentifier()][:12]
    sides += [f"{right} + {x}" for x in spare] + (spare if len(terms) == 1 else [])
    formulas = [f"{response} ~ {side}" for side in sides] + [f"{right} ~ {response}"]
    for call in re.finditer(r"\w+\(([\w.]+)\)", text):
        formulas.append(text[: call.start()] + call[1] + text[call.end() :])
    yield from ((repr(x), f"one model is {quoted(x)}") for x in dict.fromkeys(formulas))
