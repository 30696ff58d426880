"""Fits side by side: the table for a paper, in a notebook and as text, LaTeX or HTML."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice, check_count
from regkit.common.display import p_value, without_mathematics
from regkit.common.messages import suggestion
from regkit.errors import InputError, InputTypeError
from regkit.inference.coefficients import antilogs, coefficients
from regkit.models.comparability import why_not_comparable
from regkit.models.covariance import Errors
from regkit.models.fit import Results, as_fit
from regkit.models.summary import MEASURES, errors_named, kind_of, measures

Show = Literal["se", "interval", "p"]
STARS = (0.05, 0.01, 0.001)
LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "²": "$^2$", "\N{MINUS SIGN}": "$-$", "\n": " "}
    | {"\N{MULTIPLICATION SIGN}": r"$\times$"}
)


@dataclass(repr=False)
class Comparison:
    """A table of fits. `table` holds the coefficients, with all their digits."""

    table: pd.DataFrame
    _blocks: list[list[list[str]]]  # The rows of the heading, the coefficients and the measures.
    _note: str

    def __repr__(self) -> str:
        head, body, foot = self._blocks
        columns = [
            [cell.replace("\N{MINUS SIGN}", "-") for cell in c]
            for c in zip(*head, *body, *foot, strict=True)
        ]
        widths = [max(map(len, column)) for column in columns]
        lines = [
            "   ".join([name.ljust(widths[0]), *map(str.center, cells, widths[1:])]).rstrip()
            for name, *cells in zip(*columns, strict=True)
        ]
        for place in (len(lines), len(head) + len(body), len(head), 0):
            lines.insert(place, "-" * (sum(widths) + 3 * len(widths) - 3))
        return "\n".join([*lines, self._note])

    def _repr_html_(self) -> str:
        return without_mathematics(self._html())

    def to_html(self, path: str | Path | None = None) -> str | None:
        """A page that Word opens as a table. It is saved at `path`, or else returned."""
        start = '<!DOCTYPE html>\n<html><head><meta charset="utf-8"><title>Models</title></head>'
        return _saved(f"{start}\n<body>{self._html()}</body></html>\n", path)

    def to_latex(self, path: str | Path | None = None) -> str | None:
        """A tabular that needs no package. It is saved at `path`, or else returned."""
        lines = [rf"\begin{{tabular}}{{l{'c' * (len(self._blocks[0][0]) - 1)}}}", r"\hline"]
        for block in self._blocks:
            for row in block:
                guard = "{}" * row[0].lstrip().startswith(("[", "*"))  # Else an option of \\.
                lines.append(guard + " & ".join(cell.translate(LATEX) for cell in row) + r" \\")
            lines.append(r"\hline")
        note = rf"\par\smallskip{{\footnotesize {self._note.translate(LATEX)}\par}}"
        return _saved("\n".join([*lines, r"\end{tabular}", note, ""]), path)

    def _html(self) -> str:
        rows = []
        for block in self._blocks:
            for row in block:
                # Word reads only the styles that stand on the cells themselves.
                style = "padding: 1pt 8pt; white-space: nowrap; "
                style += "border-top: 1px solid; " * (row is block[0])
                style += "border-bottom: 1px solid; " * (row is block[-1])
                cells = (
                    f'<t{(tag := "h" if block is self._blocks[0] else "d")} style="{style}'
                    f'text-align: {"center" if place else "left"}">{escape(cell)}</t{tag}>'
                    for place, cell in enumerate(row)
                )
                rows.append(f'<tr style="background: none">{"".join(cells)}</tr>\n')
        return (
            f'<table style="border-collapse: collapse; margin: 0.4em 0">\n{"".join(rows)}</table>'
            f'<p style="font-size: 90%; max-width: 48em">{escape(self._note)}</p>'
        )


def compare(
    *fits: Results,
    names: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    show: Show | None = None,
    ratios: bool = False,
    stars: bool = False,
    digits: int = 3,
    level: float = 0.95,
    errors: Errors | None = None,
) -> Comparison:
    """Put the coefficients of one or more fits side by side, as a table for a paper.

    Each cell is an estimate b from `coefficients`, or the ratio exp(b). AIC and BIC are shown only
    if the fits have the same rows, response and family, as they cannot be compared otherwise.

    Parameters
    ----------
    *fits : linear, generalized, GLS or mixed fits
    names : list of str, optional
        A heading for each fit.
    labels : dict, optional
        Your own words for variables, coefficients and responses, such as ``{"wt": "Weight"}``.
        A variable's label is also used for its levels and its interactions.
    show : {"se", "interval", "p"}, optional
        What stands under each estimate. By default the standard error; for ratios, the interval.
    ratios : bool
        Show exp(b): ratios of odds, rates or means. The intercept is no ratio, and is left out.
    stars : bool
        Mark p-values below 0.05, 0.01 and 0.001.
    digits : int
        Decimals. A row gets more if a standard error would have under two significant digits.
    level, errors
        As for `coefficients`.

    Returns
    -------
    Comparison
        With ``to_latex(path)``, ``to_html(path)`` for Word, and `table`, a DataFrame.

    See Also
    --------
    coefficients, model_table, anova

    References
    ----------
    R's ``?summary.lm`` and ``?AIC``.

    Examples
    --------
    >>> fits = [rk.lm(formula, rk.load("mtcars")) for formula in ("mpg ~ wt", "mpg ~ wt + hp")]
    >>> rk.compare(*fits).to_latex().splitlines()[9].split()[:4]
    ['hp', '&', '&', '$-$0.0318']
    """
    show = show or ("interval" if ratios else "se")
    check_choice("show", show, get_args(Show)[ratios:])
    check_count("digits", digits, 0, 12)
    if not fits:
        raise InputTypeError("Give compare at least one fit.")
    models, labels = [as_fit(fit) for fit in fits], dict(labels or {})
    names = [f"({n + 1})" for n in range(len(fits))] if names is None else names
    names = [names] if isinstance(names, str) else list(map(str, names))
    if not len(names) == len(set(names)) == len(fits):
        raise InputError(f"names must give each of the {len(fits)} fits a different heading.")
    if ratios and (odd := [model for model in models if not model.ratio_of]):
        raise InputError(
            f"ratios=True needs a logit or a log link, and {odd[0].formula!r} has none."
        )
    tables = [coefficients(fit, level, errors) for fit in fits]
    for model, own in zip(models, tables, strict=True):
        if model.design.has_intercept:  # statsmodels may call it const.
            own.index = pd.Index(["Intercept", *own.index[1:]])
    table = pd.concat(tables, keys=names, names=["model", "term"])
    terms, responses = table.index.unique("term"), [model.design.response for model in models]
    known = dict.fromkeys([*terms, *(name for term in terms for name, _ in _parts(term))])
    for name in labels.keys() - {*known, *responses}:
        raise InputError(f"No fit has a coefficient {name!r}. {suggestion(name, list(known))}")
    if ratios:
        table = antilogs(table.drop("Intercept", level="term", errors="ignore"))

    body = []
    for term in table.index.unique("term"):
        rows = table.xs(term, level="term")
        decimals = _decimals(rows["se"].min(), digits)
        cells = {name: _cells(row, show, stars, decimals, ratios) for name, row in rows.iterrows()}
        upper, lower = zip(*(cells.get(name, ("", "")) for name in names), strict=True)
        body += [[_labelled(term, labels), *upper], ["", *lower]]

    under = {"se": "Standard errors", "interval": f"{100 * level:g}% intervals", "p": "p-values"}
    notes = [f"{under[show]} are in brackets."]
    if ratios:
        kinds = {str(model.ratio_of) for model in models}
        notes.insert(0, f"Estimates are {' and '.join(sorted(kinds))} ratios.")
    if stars:
        notes.append(", ".join(f"{'*' * n}p<{p}" for n, p in enumerate(STARS, 1)) + ".")
    about, hidden = [_about(fit, errors, digits) for fit in fits], set()
    for key, usual in {"Standard errors": "classical", "Model": "Linear model"}.items():
        if len({row[key] for row in about}) == 1:
            hidden.add(key)
            notes[:0] = [f"{key}: {about[0][key]}."] * (about[0][key] != usual)
    with_aic = [model for model, row in zip(models, about, strict=True) if "AIC" in row]
    if any(why_not_comparable(with_aic[0], other, any_order=True) for other in with_aic[1:]):
        hidden |= {"AIC", "BIC"}
        notes.append("AIC and BIC are left out, as they cannot compare these fits.")
    keys = dict.fromkeys(key for row in about for key in row if key not in hidden)
    foot = [[key, *(row.get(key, "") for row in about)] for key in keys]
    head = [["", *names], ["", *(str(labels.get(name, name)) for name in responses)]]
    return Comparison(table, [head, body, foot], " ".join(notes))


def _parts(term: str) -> list[tuple[str, str]]:
    """The variables in a coefficient's name, each with its level or else ""."""
    parts = re.split(r":(?![^\[(]*[\])])", str(term))
    return [re.findall(r"(?s)(.*?)(?:\[(?:T\.)?(.*)\])?$", part)[0] for part in parts]


def _labelled(term: str, labels: Mapping[str, str]) -> str:
    parts = _parts(term)
    if term in labels or not any(name in labels for name, _ in parts):
        return str(labels.get(term, term))
    words = (f"{labels.get(name, name)}{': ' * bool(level)}{level}" for name, level in parts)
    return " \N{MULTIPLICATION SIGN} ".join(words)


def _cells(row: pd.Series, show: Show, stars: bool, digits: int, ratios: bool) -> tuple[str, str]:
    if np.isnan(row["estimate"]):
        return "aliased", ""
    estimate, se, lower, upper = (
        (_fixed(value, _decimals(value, digits)) if 1e-5 < value < 1e6 else f"{value:.2e}")
        if ratios
        else _fixed(value, digits)
        for value in row[["estimate", "se", "lower", "upper"]]
    )
    under = {"se": f"({se})", "interval": f"[{lower}, {upper}]", "p": f"({p_value(row['p'])})"}
    marks = "*" * sum(stars and row["p"] < limit for limit in STARS)
    return estimate + marks, "" if "nan" in under[show] else under[show]


def _about(results: Any, errors: str | None, digits: int) -> dict[str, str]:
    fit = as_fit(results)
    values = {MEASURES[name]: value for name, value in measures(fit).items()}
    values |= {f"SD of random {k}": sd for k, sd in getattr(results, "random_sd", {}).items()}
    if getattr(results, "rho", None) is not None:
        values["error correlation"] = results.rho
    kind = re.sub(r" model, log link| model(?=,)| link$", "", kind_of(results))  # To fit a page.
    rows = {"Model": kind, "Standard errors": errors_named(fit, errors)}
    if fit.design.event is not None:
        rows["Event"] = str(fit.design.event)
    rows["Observations"] = f"{len(fit.design.y):,}"
    if fit.series is not None and (groups := len(set(fit.series))) > 1:
        rows["Groups"] = f"{groups:,}"
    for name, value in values.items():
        decimals = _decimals(value, digits) if "SD" in name else digits
        coarse = name.endswith(("IC", "deviance"))
        rows[name[0].upper() + name[1:]] = _fixed(value, 1 if coarse else decimals)
    return rows


def _decimals(smallest: float, digits: int) -> int:
    """Enough to give this value two significant digits."""
    return max(digits, 1 - int(np.floor(np.log10(smallest)))) if 1e-12 < smallest < 1 else digits


def _fixed(value: float, decimals: int) -> str:
    return f"{value:z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _saved(text: str, path: str | Path | None) -> str | None:
    if path is None:
        return text
    Path(path).expanduser().write_text(text, encoding="utf-8")
    return None
