"""One screen of a deck as Markdown, which JupyterLab and the pages show alike."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from regkit.errors import InputError

PICTURE = re.compile(r'<img src="data:image/png;base64,([^"]*)" alt="([^"]*)" width="(\d+)">')
_MOST_WORDS = {"text": 65, "opening": 45, "beside": 50, "wide": 30, "applet": 20, "vote": 130}
_MOST_LINES = 12
# In inches. At the size of a slide, a figure's labels can be read from the back of a room.
_BESIDE, _WIDE = (5.0, 3.7), (8.0, 3.0)
# A vote's options leave less room for the figure.
_BESIDE_VOTE = (3.7, 3.4)
_WIDE_FROM_PIXELS = 660


@dataclass(frozen=True)
class Applet:
    # It runs with no other cell.
    code: str
    still: str
    heading: str


@dataclass(frozen=True)
class Screen:
    title: str
    # The class that slides.css lays out.
    kind: str
    words: str
    picture: str = ""
    applet: Applet | None = None
    minutes: float = 0
    notes: str = ""

    @property
    def heading(self) -> str:
        return f"{'#' if self.kind == 'opening' else '##'} {self.title}"

    def markdown(self, number: int) -> str:
        picture = PICTURE.sub(r'<img src="attachment:figure.png" alt="\2">', self.picture)
        body = f'<div class="rk-words">\n\n{self.words}\n\n</div>\n{picture}'
        body += f'<div class="rk-number">{number}</div>'
        return f'<div class="rk-slide rk-slide-{self.kind}">\n\n{self.heading}\n\n{body}\n</div>'


def resize(figure: Any, vote: bool) -> None:
    """A figure twice as wide as high spans the slide. Any other stands beside the words."""
    width, height = figure.get_size_inches()
    wide = width >= 2 * height
    scale = 1.25 if len(figure.axes) > 2 else 1
    sides = _WIDE if wide else _BESIDE_VOTE if vote else _BESIDE
    figure.set_size_inches([scale * side for side in sides])


def arrange(pieces: Sequence[str]) -> tuple[str, str, str]:
    """The kind of screen, its words, and its picture."""
    pictures = [found for piece in pieces if (found := PICTURE.fullmatch(piece))]
    words = "\n\n".join(piece for piece in pieces if not PICTURE.fullmatch(piece))
    if len(pictures) > 1:
        raise InputError("this slide has two figures, and room for one")
    if not pictures:
        return "text", words, ""
    return "wide" if int(pictures[0][3]) > _WIDE_FROM_PIXELS else "beside", words, pictures[0][0]


def refuse_crowding(words: str, kind: str) -> None:
    exhibits = re.compile(r"(?ms)^```.*?^```|^\|[^\n]*")
    lines = sum(found.count("\n") or 1 for found in exhibits.findall(words)) - 1
    # A formula counts as one word.
    prose = re.sub(r"(?s)\$\$.+?\$\$|\$.+?\$", "x", html.unescape(exhibits.sub("", words)))
    count, most = len(re.findall(r"\S*\w\S*", prose)), _MOST_WORDS[kind]
    if count > most:
        raise InputError(f"this slide has {count} words, and room for {most}. Cut it, or split it")
    if lines > _MOST_LINES:
        raise InputError(
            f"this slide has {lines} lines of table or code; show {_MOST_LINES} at most"
        )
