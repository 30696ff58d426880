"""A second opinion on a fit: the panels, and what stands out in them in plain words."""

from dataclasses import asdict, dataclass, fields
from html import escape
from textwrap import fill
from typing import Any

import pandas as pd

from regkit.common.display import without_mathematics
from regkit.diagnostics.findings import Finding, findings_of, looked_for
from regkit.models.fit import Results, as_fit
from regkit.models.threads import limit_threads


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What `diagnose` found.

    Attributes
    ----------
    findings : list of Finding
        Each has `kind`, `message`, `remedy`, `chapters`, `terms`, `cases` and `p`.
    kinds : list of str
    table : DataFrame
        A row for each finding.
    caution : str
        What was looked for, and what a lack of findings does not mean.
    axes : 2 by 2 array of Axes, or None
    """

    findings: list[Finding]
    caution: str
    axes: Any = None

    @property
    def kinds(self) -> list[str]:
        return [finding.kind for finding in self.findings]

    @property
    def table(self) -> pd.DataFrame:
        columns = [field.name for field in fields(Finding)]
        return pd.DataFrame([asdict(finding) for finding in self.findings], columns=columns)

    def _headline(self) -> str:
        count = len(self.findings)
        if count < 2:
            return "One thing stands out." if count else "Nothing stands out to these checks."
        return f"{count} things stand out. One fault can cause another: mend the first, then refit."

    def __repr__(self) -> str:
        items = [
            fill(f"{f.kind.capitalize()}. {f.message} {_advice(f)}", 88, **_BULLET)
            for f in self.findings
        ]
        return "\n\n".join([self._headline(), *items, fill(self.caution, 88)])

    def _repr_html_(self) -> str:
        items = "".join(
            f"<li><b>{f.kind.capitalize()}.</b> {escape(f.message)}<br>{escape(_advice(f))}</li>"
            for f in self.findings
        )
        return without_mathematics(
            f'<div style="max-width: 48em"><p><b>{self._headline()}</b></p>'
            f"{items and f'<ol>{items}</ol>'}<p><i>{escape(self.caution)}</i></p></div>"
        )


_BULLET: dict[str, Any] = {"initial_indent": "- ", "subsequent_indent": "  "}


def _advice(finding: Finding) -> str:
    chapters = " and ".join(map(str, finding.chapters))
    return f"{finding.remedy} See chapter{'s' * (len(finding.chapters) > 1)} {chapters}."


@limit_threads
def diagnose(fit: Results, *, plot: bool = True, ax: Any = None) -> Diagnosis:
    """Draw the diagnostic panels, say what stands out, and name the remedy and its chapter.

    It can raise a doubt, and never certifies a model.

    Parameters
    ----------
    fit : a fitted model
    plot : bool
        Whether to draw the panels.
    ax : four Axes, optional

    See Also
    --------
    influence, vif, autocorrelation

    References
    ----------
    R's ``?plot.lm``, for the panels.

    Examples
    --------
    >>> import regkit as rk
    >>> "curvature" in rk.diagnose(rk.lm("weight ~ height", rk.load("women"))).kinds
    True
    """
    model = as_fit(fit)
    model.require_scatter()
    findings, axes = findings_of(model), None
    if plot:
        from regkit.plots.residual import diagnostics  # matplotlib is slow to load.

        # The panels name the cases that the words do.
        named = [case for finding in findings for case in finding.cases][:6]
        label = named if named and model.design.index.is_unique else None
        axes = diagnostics(fit, label=label, ax=ax)
    caution = (
        f"Looked for {looked_for(model)}. Passing these checks does not make a model valid: they "
        "can miss a fault, above all in a small sample, and cannot see an omitted variable or "
        "how the data were collected. Read the plots yourself."
    )
    return Diagnosis(findings, caution, axes)
