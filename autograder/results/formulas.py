"""Find the mathematics in Markdown as JupyterLab does, and turn it into MathML."""

import html
import re
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import quote

import nh3
from latex2mathml.converter import convert

MATHML_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mfrac", "msqrt", "mroot"),
    *("msub", "msup", "msubsup", "mover", "munder", "munderover", "mtable", "mtr", "mtd"),
    *("menclose", "mphantom", "mpadded"),
}
MATHML_LOOKS = {
    *("display", "displaystyle", "mathvariant", "mathcolor", "stretchy", "accent", "form", "width"),
    *("linethickness", "columnalign", "notation", "minsize", "maxsize", "movablelimits"),
    *("lspace", "rspace", "data-latex"),
}
# Far above any formula, and below what would keep the search or the converter busy.
_LONGEST = 5000
_BODY = rf"(?:[^\\`]|\\.){{1,{_LONGEST}}}?"
# A bracket that is never closed ends the search at the next one.
_BRACKETED = rf"(?:(?!\\\\\(|\\\\\[\D)(?:[^\\`]|\\[^(\[])){{1,{_LONGEST}}}?"
_PIECES = re.compile(
    rf"""
      ^[ ]*(?P<fence>```|~~~)[^`\n]*\n.*?(?:^[ ]*(?P=fence)|\Z)
    | (?<!`)(?P<ticks>`++)(?:(?!\n\n).){{1,{_LONGEST}}}?(?<!`)(?P=ticks)(?!`)
    | \]\([^\s()$]*+\$[^\s()]*+\)
    | \$\$(?P<shown>{_BODY})\$\$
    | (?P<environment>\\begin\{{(?P<name>[a-zA-Z]+\*?)\}}{_BODY}\\end\{{(?P=name)\}})
    | \\\\\[(?P<shown2>{_BRACKETED})\\\\\]
    | \\\\\((?P<inline2>{_BRACKETED})\\\\\)
    # Escaped brackets round plain words, as in a citation, are no formula.
    | \\\[(?![\w\s,.-]*+\\\])(?P<shown3>{_BRACKETED})\\\]
    | \\\((?P<inline3>{_BRACKETED})\\\)
    # Nor are two prices.
    | \$(?!\d[^$\\]*+(?:\$\d|(?<=\s)\$[^\s.,;:)]))
      (?P<inline>(?:(?!\n\n)[^\\$`]|\\.){{1,{_LONGEST}}}+)\$
    | \\.
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# The converter knows few of the environments that stack lines. These are the nearest that it does.
_REWRITES = [
    (
        r"\\label\{[^{}]*\}|\\(?:nonumber|notag)\b|\\(?:begin|end)\{(?:equation|displaymath)\*?\}",
        "",
    ),
    (r"(\\\\)\s*\[-?[\d.]+\s*[a-z]{2}\]", r"\1"),
    (r"\\tag\*?\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
    (r"\\begin\{align(?:ed)?at\*?\}\{\d+\}", r"\\begin{align*}"),
    (r"\\(begin|end)\{(?:(?:fl)?align(?:ed)?(?:at)?|eqnarray)\*?\}", r"\\\1{align*}"),
    (r"\\(begin|end)\{(?:gather(?:ed)?|multline)\*?\}", r"\\\1{matrix}"),
    (r"\\(begin|end)\{dcases\}", r"\\\1{cases}"),
    (r"\\bm\b", r"\\boldsymbol"),
]
# The converter takes ± and ~ for letters, and leaves a browser to space | as a relation.
_SIGNS = {
    "<mi>&#x000B1;</mi>": "<mo>&#x000B1;</mo>",
    "<mi>&#x0007E;</mi>": "<mo>&#x0223C;</mo>",
    '<mo stretchy="false">&#x0007C;</mo>': "<mi>&#x0007C;</mi>",
}
_FUNCTION = re.compile(r"<m[io]>([A-Za-z]{2,})</m[io]>")
_OPERAND_ENDS = re.compile(r"(?:</m(?:i|n|sub|sup|subsup|frac|over)>|29;</mo>)(?:<msu[bp]+>)?$")
_BRACKET_OPENS = re.compile(r"(?:<mrow>)?<mo[^>]*>&#x000(?:28|5B|7B);")


def replace_formulas(markdown: str, replacement: Callable[[str, str], str]) -> str:
    """Put `replacement(source, html)` for each formula. Markdown's rules would break it up."""

    def replace(piece: re.Match[str]) -> str:
        kind = piece.lastgroup or ""
        if not kind.startswith(("shown", "environment", "inline")):
            return piece[0]
        return replacement(piece[0], _formula(piece[kind], not kind.startswith("inline")))

    return _PIECES.sub(replace, markdown)


@lru_cache(maxsize=512)
def _formula(source: str, shown: bool) -> str:
    latex = re.sub(r"(?m)(?<=\n)(?: *>)+ ", "", source) if source.endswith("> ") else source
    for pattern, replacement in _REWRITES:
        latex = re.sub(pattern, replacement, latex)
    if "\\\\" in latex and "\\begin" not in latex and "\\substack" not in latex:
        latex = rf"\begin{{matrix}}{latex}\end{{matrix}}"
    try:
        mathml = convert(latex, display="block" if shown else "inline")
    except Exception:  # The converter has no common class of error.
        return f"<code>{html.escape(source)}</code>"
    # It leaves the words of a \text as they are, and a < among them is no tag.
    mathml = re.sub(r"(?s)(?<=<mtext>).*?(?=</mtext>)", lambda m: m[0].replace("<", "&lt;"), mathml)
    for sign, spaced in _SIGNS.items():
        mathml = mathml.replace(sign, spaced)
    mathml = _FUNCTION.sub(_spaced, mathml)
    # For a reader that shows no MathML.
    mathml = mathml.replace("<math", f'<math data-latex="{quote(latex)}"', 1)
    return nh3.clean(mathml, tags=MATHML_TAGS, attributes={"*": MATHML_LOOKS})


def _spaced(name: re.Match[str]) -> str:
    """A function's name, with the thin spaces that TeX gives it and the converter does not."""
    before = _OPERAND_ENDS.search(name.string, max(name.start() - 20, 0), name.start())
    after = not _BRACKET_OPENS.match(name.string, name.end())
    left, right = ("0.167em" if gap else "0em" for gap in (before, after))
    return f'<mo lspace="{left}" rspace="{right}">{name[1]}</mo>'
