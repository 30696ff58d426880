"""Markdown as HTML that can do nothing: no script, no outside request, mathematics as MathML."""

import html
import re
from collections.abc import Callable
from functools import cache, lru_cache

import jinja2
import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

from autograder.grading.cleaning import FORMATTING, MOST_TAGS, STYLES
from autograder.results.formulas import MATHML_LOOKS, MATHML_TAGS, replace_formulas
from autograder.wording import counted, figure

# A formula waits as its number between these two private characters.
_OPEN, _CLOSE = "\ue000", "\ue001"
_WAITING = re.compile(rf"{_OPEN}(\d+){_CLOSE}")
_LITERAL = re.compile(r"(?s)(<code\b.*?</code>|<[^<>]*>)")
_IMAGE = re.compile(r"""<img\b(?:[^<>"]|"[^"]*")*>""")
_LINK = re.compile("https?://|mailto:|#")


def _product(state: StateInline, silent: bool) -> bool:
    """The stars of `y ~ a*b + c*d` are no emphasis."""
    if not re.fullmatch(r"[\w)]\*[\w(]", state.src[max(0, state.pos - 1) : state.pos + 2]):
        return False
    state.pending += "" if silent else "*"
    state.pos += 1
    return True


def _parser(**options: bool) -> MarkdownIt:
    return MarkdownIt("commonmark", options).enable(["table", "strikethrough"])


_PLAIN = _parser(html=False).disable("image")
# A comment is typed into a plain box, so its lines and its stars are meant as they stand.
_COMMENT = _parser(html=False, breaks=True).disable(["image", "lheading", "reference"])
_COMMENT.inline.ruler.before("emphasis", "product", _product)
_WRITTEN, _TAGLESS = _parser(html=True), _parser(html=False)


@cache
def templates(package: str, folder: str = ".") -> jinja2.Environment:
    """A package's templates. They escape every value."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, folder),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"markdown": rendered, "comment": rendered_comment}
    environment.filters |= {"figure": figure, "counted": counted}
    return environment


@lru_cache(maxsize=512)
def rendered(markdown: str) -> Markup:
    """The course's own words. They may quote a student, so a tag shows as text."""
    return Markup(_render(_PLAIN, markdown))


def rendered_own(markdown: str) -> Markup:
    """An author's words that quote no student, with their tags."""
    return Markup(_render(_WRITTEN, markdown))


def rendered_comment(text: str) -> Markup:
    return Markup(_render(_COMMENT, text))


def rendered_answer(markdown: str, picture: Callable[[str], str | None]) -> Markup:
    """What JupyterLab shows of a cell. `picture` gives an image's address as a data URL."""

    def embed(image: re.Match[str]) -> str:
        attributes = dict(re.findall(r'(\w+)="([^"]*)"', image[0]))
        address = html.unescape(attributes.get("src", ""))
        if found := picture(address):
            kept = "".join(f' {n}="{attributes[n]}"' for n in ("alt", "width") if n in attributes)
            return f'<img src="{found}"{kept}>'
        if address.startswith(("http://", "https://")):
            return str(Markup('<a href="{0}">[A picture on the web: {0}]</a>').format(address))
        return str(Markup("<em>[A picture that is not here: {}]</em>").format(address[:80]))

    parser = _WRITTEN if markdown.count("<") <= MOST_TAGS else _TAGLESS
    return Markup(_IMAGE.sub(embed, _clean(_render(parser, markdown))))


def _clean(page: str) -> str:
    def checked(tag: str, name: str, value: str) -> str | None:
        return None if name == "href" and not _LINK.match(value) else value

    return nh3.clean(
        page,
        tags={*FORMATTING, *MATHML_TAGS},
        attributes=dict.fromkeys(MATHML_TAGS, MATHML_LOOKS) | FORMATTING,
        filter_style_properties=STYLES,
        url_schemes={"http", "https", "mailto", "attachment", "data"},
        attribute_filter=checked,
    )


def _render(parser: MarkdownIt, markdown: str) -> str:
    formulas: dict[str, tuple[str, str]] = {}

    def set_aside(source: str, mathml: str) -> str:
        formulas[number := str(len(formulas))] = html.escape(source), mathml
        return _OPEN + number + _CLOSE

    def put_back(part: str, literal: bool) -> str:
        return _WAITING.sub(lambda m: formulas.get(m[1], ("", ""))[not literal], part)

    page = parser.render(replace_formulas(markdown.replace(_OPEN, ""), set_aside))
    # Inside a tag or indented code, what looked like a formula was none.
    return "".join(put_back(part, bool(i % 2)) for i, part in enumerate(_LITERAL.split(page)))
