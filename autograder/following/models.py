"""Fit a student's model again, to their own data, from the checked parts of its report."""

import contextlib
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import regkit as rk
from autograder.following.values import Unusable, require
from regkit.checks.closeness import Tolerance
from regkit.checks.compare import compare
from regkit.checks.fits import describe
from regkit.checks.limits import MALFORMED
from regkit.checks.report import Report
from regkit.errors import RegkitError
from regkit.formula.parsing import NAME, NUMBER
from regkit.sources.evaluating import Namespace

_FUNCTIONS = """I C factor relevel Treatment cbind offset poly bs ns cut c center scale
    log log2 log10 log1p exp sqrt abs sin cos power square""".split()  # noqa: SIM905
_WORDS = """Sum Treatment Helmert True False TRUE FALSE Inf ref reference df degree raw knots
    Boundary.knots breaks right include.lowest""".split()  # noqa: SIM905
# A full stop on its own stands for the other columns. After a value it would be an attribute.
_PIECE = re.compile(
    rf"""(?:np\.)?(?P<function>{NAME})\ *\( | `(?P<ticked>[^`]+)` | (?P<name>{NAME}) | {NUMBER}
    | (?P<quote>["'])(?P<label>[\w .-]*)(?P=quote) | [~+]\ *\.(?![\w.]) | [-+*/^:~|(),=<>\ ]""",
    re.VERBOSE,
)
_CORRELATIONS = ("ar1", "compound", "unstructured")
_FAMILIES = ("binomial", "poisson", "quasibinomial", "quasipoisson", "negative_binomial")
_LINKS = ("logit", "probit", "cloglog", "log")
_FEWEST_CASES_EACH = 2


def refit(reported: Report, key: Report, scope: Namespace) -> Any:
    """The fit that gives this report. A classmate's, made from other data, cannot be had."""
    recipe, cases, size = reported["recipe"], reported["cases"], reported["size"]
    weights = np.array(recipe["weights"] or [1] * len(recipe["rows"]), float)
    # Weights can gut a fit as well as dropping its rows can.
    effective = weights.sum() ** 2 / (weights**2).sum()
    require(2 * cases >= key["cases"] and min(key["size"], 2) <= size <= key["size"] + cases / 2)
    require(effective >= min(cases, _FEWEST_CASES_EACH * size))
    for rows in _rows(recipe["rows"], key, scope):
        # The numbers of trials that cbind gives are reported as weights.
        for given in [None, weights] if recipe["weights"] else [None]:
            with contextlib.suppress(RegkitError, *MALFORMED):
                fit = _fitted(reported, rows, given)
                if compare(reported, describe(fit) | {"form": "model"}, Tolerance()).same:
                    return fit
    raise Unusable


def checked_formula(formula: str, table: pd.DataFrame) -> str:
    """Refuse all but columns, their labels, numbers, operators and the usual functions."""
    pieces = list(_PIECE.finditer(formula))
    require("".join(piece[0] for piece in pieces) == formula)
    labels = set(map(str, table.select_dtypes(exclude="number").to_numpy().ravel()))
    sides: list[set[str]] = [set()]
    for piece in pieces:
        require(piece["function"] in (None, *_FUNCTIONS))
        require(piece["label"] is None or piece["label"] in labels)
        if piece[0].startswith("~"):
            sides.append(set())
        if (name := piece["ticked"] or piece["name"]) and name not in _WORDS:
            require(name in table.columns)
            sides[-1].add(name)
    # A response that predicts itself fits perfectly.
    require(len(sides) == 2 and not sides[0] & sides[1])
    return formula


def _rows(labels: list[str], key: Report, scope: Namespace) -> Iterator[pd.DataFrame]:
    """These rows of each table, by label or by position. First, tables labelled as the key is."""
    wanted = key["recipe"]["rows"]
    tables = [value for value in scope.values() if isinstance(value, pd.DataFrame)]
    for table in sorted(tables, key=lambda t: not t.index.map(str).isin(wanted).any()):
        for names in table.index, range(len(table)):
            place = {str(name): row for row, name in enumerate(names)}
            if set(labels) <= place.keys() and len(set(labels)) == len(labels):
                yield table.iloc[[place[label] for label in labels]]
                break


def _fitted(reported: Report, rows: pd.DataFrame, weights: np.ndarray | None) -> Any:
    formula = checked_formula(reported["formula"], rows)
    if "reml" in reported:
        options = reported["recipe"]["options"]
        mixed = "|" in formula
        fit: Any = rk.lmm if mixed else partial(rk.gls, correlation=None)
        allowed = dict.fromkeys(["time", "variance"] + ["group"] * (not mixed), tuple(rows))
        allowed["correlation"] = _CORRELATIONS
        chosen = {x: known[known.index(options[x])] for x, known in allowed.items() if x in options}
        return fit(formula, rows, reml=reported["reml"] is True, **chosen)
    if reported["family"] == "gaussian":
        return rk.lm(formula, rows, weights=weights)
    family: Any = _FAMILIES[_FAMILIES.index(reported["family"])]
    link: Any = _LINKS[_LINKS.index(reported["link"])]
    return rk.glm(formula, rows, family=family, weights=weights, link=link)
