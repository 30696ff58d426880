"""How regkit's own results show themselves."""

from html import escape

import pandas as pd


class Summarized:
    """Shows sentences and tables as text in a terminal, and as HTML in a notebook."""

    def _summary(self) -> list[str | pd.DataFrame]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(
            part if isinstance(part, str) else part.to_string(float_format=_number, na_rep="")
            for part in self._summary()
        )

    def _repr_html_(self) -> str:
        return without_mathematics(
            "".join(
                f"<p>{escape(part)}</p>"
                if isinstance(part, str)
                else part.to_html(float_format=_number, na_rep="", border=0)
                for part in self._summary()
            )
        )


def without_mathematics(html: str) -> str:
    """Stop a notebook from typesetting what lies between the $ signs of columns' names."""
    html = html.replace("$", "<span>$</span>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def _number(value: float) -> str:
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:.5g}"
