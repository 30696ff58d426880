"""Read a model formula: formulaic parses it, after R's spellings are made into Python's.

This is the only reader of terms. Other modules ask a `Variable` what it is made of.
"""

import ast
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from formulaic import Formula
from formulaic.errors import FormulaicError

from regkit.common.messages import no_such_column
from regkit.errors import InputError

ALIAS = re.compile(r"_column(\d+)_")
PIECES = r"""Q\(['"](?P<q>[^'"]+)['"]\)|`(?P<ticked>[^`]+)`|"[^"]*"|'[^']*'"""
NAME = r"[^\W\d][\w.]*"
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# Outside a call, formula algebra would silently discard a power of one term, or a number.
LOST_POWER = re.compile(r"([\w.]+(?:\(#*\))?|\(\w+\))\s*\*\*\s*(-?[\w.]+|\([^()]*\))")
LOST_NUMBER = re.compile(rf"\*\*\s*\d+|(?<![\w.])({NUMBER})")
R_SPELLINGS = {
    "as.factor": "factor",
    "TRUE": "True",
    "FALSE": "False",
    "Boundary.knots": "Boundary_knots",
    "include.lowest": "include_lowest",
}
LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}


class RandomEffectsError(InputError):
    """The formula has a term such as ``(1 | group)``."""


@dataclass(frozen=True)
class Variable:
    """One thing to evaluate, such as ``x`` or ``log(x)``."""

    name: str
    code: str
    columns: dict[str, str]  # The names in `code` that stand for columns of the data.

    @property
    def is_column(self) -> bool:
        return self.code in self.columns

    @property
    def written(self) -> str:
        """The name as a formula needs it: an unusual column's name has its backticks."""
        return _ticked(self.name) if self.is_column else self.name

    @property
    def function(self) -> str | None:
        """The function applied last, such as "log" in ``np.log(x + 1)``."""
        return function_of(self._expression)

    @property
    def borrowed(self) -> set[str]:
        """The names in it that are not columns: functions, modules and constants."""
        return _names_in(self.code) - self.columns.keys()

    @property
    def compares(self) -> bool:
        """Whether it holds a comparison, such as ``x > 3``."""
        return any(isinstance(node, ast.Compare) for node in ast.walk(self._expression))

    @property
    def logarithm(self) -> tuple[str, float] | None:
        """If it is a logarithm: of what, and to which base."""
        call = self._expression
        if not (isinstance(call, ast.Call) and call.args and self.function in LOG_BASES):
            return None
        match [*call.args[1:], *(keyword.value for keyword in call.keywords)]:
            case []:
                base = LOG_BASES[self.function]
            case [ast.Constant(value=int() | float() as base)]:
                pass
            case _:
                return None
        return _restore(ast.get_source_segment(self.code, call.args[0]) or "", self.columns), base

    @property
    def _expression(self) -> ast.expr:
        node = ast.parse(self.code, mode="eval").body
        while isinstance(node, ast.Call) and function_of(node) == "I" and node.args:
            node = node.args[0]
        return node


@dataclass(frozen=True)
class ParsedFormula:
    """The response, and the terms with main effects first and otherwise as written."""

    response: Variable
    terms: tuple[tuple[Variable, ...], ...]
    has_intercept: bool
    offsets: tuple[Variable, ...] = ()  # Added to the linear predictor, with no coefficient.

    @property
    def predictors(self) -> list[Variable]:
        return list({part.name: part for term in self.terms for part in term}.values())


def columns_behind(variables: Iterable[Variable]) -> list[str]:
    """The data's columns that these are computed from, each once."""
    return list(dict.fromkeys(name for part in variables for name in part.columns.values()))


@lru_cache(maxsize=512)
def parse_formula(formula: str, columns: tuple[str, ...]) -> ParsedFormula:
    """Parse ``formula`` for a table with these columns."""
    text = _with_aliases(formula, columns)
    left, tilde, right = text.partition("~")
    if not (tilde and left.strip() and right.strip()) or "~" in right:
        raise InputError(f"A formula has the form 'response ~ predictors', not {formula!r}.")
    if "|" in _mask_calls(right):
        raise RandomEffectsError(
            f"{formula!r} has a | outside I(...). Random effects such as (1 | group) need rk.lmm."
        )
    in_response = {int(position) for position in ALIAS.findall(left)}
    others = " + ".join(f"_column{i}_" for i in range(len(columns)) if i not in in_response)
    right = right.replace("_others_", f"({others or 1})")
    _refuse_lost_arithmetic(right, columns)
    try:
        terms = _terms(right)
        for code in (left.strip(), *(code for term in terms for code in term)):
            ast.parse(code, mode="eval")
    except (FormulaicError, SyntaxError, AttributeError) as error:
        raise InputError(
            f"The formula {formula!r} cannot be read. Check its brackets and operators, put "
            "arithmetic inside I(...), and put unusual column names in `backticks`."
        ) from error
    response = _variable(left.strip(), columns)
    if [response.code] in terms:
        raise InputError(f"{response.name} is on both sides of {formula!r}. Remove it from one.")
    read = [tuple(_variable(code, columns) for code in term) for term in terms if term != ["1"]]
    offsets = [term for term in read if any(part.function == "offset" for part in term)]
    if any(len(term) > 1 for term in offsets) or re.search(r"-\s*offset\(", _mask_calls(right)):
        raise InputError("An offset is added on its own, as in 'y ~ a * b + offset(log(t))'.")
    return ParsedFormula(
        response,
        tuple(term for term in read if term not in offsets),
        has_intercept=["1"] in terms,
        offsets=tuple(term[0] for term in offsets),
    )


def read_fitted_terms(
    formula: str, terms: dict[str, list[str]], columns: tuple[str, ...]
) -> tuple[Variable, dict[str, tuple[Variable, ...]]]:
    """The response and the terms of a formula that statsmodels has fitted, in our order.

    ``terms`` gives the code of each term's variables. Nothing is refused: the fit exists.
    """
    quoted = (match["q"] or match["ticked"] for match in re.finditer(PIECES, formula))
    columns = tuple(dict.fromkeys([*columns, *filter(None, quoted)]))

    def read(text: str, known: tuple[str, ...] = columns) -> Variable:
        code = _with_aliases(f"`{text}`" if text in known else text, known)
        code = ast.unparse(ast.parse(code.strip().strip("{}"), mode="eval"))
        used = {name: column for name, column in _aliases(known).items() if name in code}
        if not used and known is columns:  # statsmodels also takes arrays from the caller.
            called = {function_of(node) for node in ast.walk(ast.parse(code))}
            return read(text, (*known, *sorted(_names_in(code) - called - {"np", "numpy"})))
        return Variable(_restore(code, used), code, used)

    left, _, right = formula.partition("~")
    parts = {term: tuple(map(read, codes)) for term, codes in terms.items()}
    try:
        written = [
            {_restore(code, _aliases(columns)) for code in term}
            for term in _terms(_with_aliases(right, columns))
        ]
    except (FormulaicError, SyntaxError):  # patsy reads a few spellings that formulaic does not.
        written = []

    def place(term: str) -> tuple[int, int]:
        own = {variable.name for variable in parts[term]}
        return len(own), written.index(own) if own in written else len(written)

    return read(left.strip()), {term: parts[term] for term in sorted(parts, key=place)}


def loosely(term: str) -> frozenset[str]:
    """What is left of a term when the ways of spelling it are set aside."""
    return frozenset(term.replace("`", "").replace(" ", "").replace("^", "**").split(":"))


def function_of(node: ast.AST) -> str | None:
    """The name of the function that a node calls, without ``np.`` or another owner."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return None


def _terms(right: str) -> list[list[str]]:
    return [[factor.expr for factor in term.factors] for term in Formula(right)]


def _names_in(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def _aliases(columns: tuple[str, ...]) -> dict[str, str]:
    return {f"_column{i}_": name for i, name in enumerate(columns)}


def _with_aliases(formula: str, columns: tuple[str, ...]) -> str:
    """Give each column a plain name, so that ``Solar.R``, ``yield`` and ``C`` are all usable."""
    position = {name: i for i, name in enumerate(columns)}
    spaced = sorted((c for c in columns if re.fullmatch(rf"{NAME}( [\w.]+)+", c)), key=len)
    names = "".join(rf"{re.escape(name)}(?![\w.])|" for name in reversed(spaced)) + NAME

    def replace(match: re.Match) -> str:
        if quoted := match["q"] or match["ticked"]:
            if quoted not in position:
                raise no_such_column(quoted, columns)
            return f"_column{position[quoted]}_"
        name = match["name"]
        if name is None:
            return {"^": "**", ".": "_others_"}.get(match[0], match[0])
        if name in position and not re.match(r"\s*(\(|=(?!=))", formula[match.end() :]):
            return f"_column{position[name]}_"
        owner, dot, method = name.partition(".")
        if dot and owner in position:
            return f"_column{position[owner]}_.{method}"
        return R_SPELLINGS.get(name, name)

    return re.sub(rf"{PIECES}|(?P<name>{names})|{NUMBER}|\^|(?<!\))\.", replace, formula)


def _restore(code: str, aliases: dict[str, str]) -> str:
    return aliases.get(code) or ALIAS.sub(lambda match: _ticked(aliases[match[0]]), code)


def _ticked(column: str) -> str:
    return column if re.fullmatch(NAME, column) else f"`{column}`"


def _variable(code: str, columns: tuple[str, ...]) -> Variable:
    used = {match[0]: columns[int(match[1])] for match in ALIAS.finditer(code)}
    name = _restore(code, used)
    variable = Variable(name, code, used)
    if code in ("0", "1"):
        raise InputError("Put arithmetic in a formula inside I(...), as in I(1 / x).")
    if any(map(_compares_a_logical, ast.walk(ast.parse(code)))):
        raise InputError(
            f"In {name}, & and | would act before the comparison. Put each comparison in "
            "brackets, as in I((x > 3) & (z < 5))."
        )
    if code not in used and re.fullmatch(NAME, code):
        raise no_such_column(name, columns)
    return variable


def _compares_a_logical(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare) and any(
        isinstance(side, ast.BinOp) and isinstance(side.op, ast.BitAnd | ast.BitOr)
        for side in (node.left, *node.comparators)
    )


def _refuse_lost_arithmetic(right: str, columns: tuple[str, ...]) -> None:
    masked = _mask_calls(right)
    if "%in%" in masked:  # formulaic reads a %in% b as b / a, and R as a:b.
        raise InputError("In place of a %in% b, write a:b, or b / a to include b itself.")
    if match := LOST_POWER.search(masked):
        power = _restore("^".join(right[slice(*match.span(i))] for i in (1, 2)), _aliases(columns))
        raise InputError(
            f"In a formula, {power} means interactions, not a power. Write I({power})."
        )
    for number in LOST_NUMBER.findall(masked):
        if number not in ("", "0", "1"):
            raise InputError(
                f"Put arithmetic with the number {number} inside I(...), as in I(x - {number})."
            )


def _mask_calls(text: str) -> str:
    """The text with # for each character inside a call, so that only formula algebra is left."""
    masked, depth, previous = "", 0, ""
    for character in text:
        if depth and character in ")}":
            depth -= 1
        masked += "#" if depth else character
        if character == "{" or (character == "(" and (depth or re.match(r"\w", previous))):
            depth += 1
        previous = character.strip() or previous
    return masked
