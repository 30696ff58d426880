"""Cut MyST text into prose and directives, keeping line numbers for error messages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from regkit.errors import RegkitError

# With HTML off, a directive is found even straight after a closing </details>.
_PARSER = MarkdownIt("commonmark", {"html": False}).use(colon_fence_plugin).use(front_matter_plugin)
_PARSER.disable("lheading")
_DIRECTIVE = re.compile(r"\{([\w-]+)\}\s*(.*)")
_OPTION = re.compile(r":([\w-]+):(?:\s+(.*))?$")


class SourceError(RegkitError):
    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(path, line, problem)

    def __str__(self) -> str:
        return "{}:{}: {}".format(*self.args)


class Text(str):
    """A string that knows the line of the source on which it starts."""

    line: int

    def __new__(cls, text: str = "", line: int = 0) -> "Text":
        self = super().__new__(cls, text.strip("\n").rstrip())
        self.line = line + len(text) - len(text.lstrip("\n"))
        return self


@dataclass(frozen=True)
class Directive:
    name: str
    argument: str
    options: dict[str, Any]
    body: Text
    line: int


# The blocks of a prompt that show what their code gives.
EXHIBITS = ("output", "plot")
Prompt = tuple[Text | Directive, ...]


def prompt_in(items: Iterable[Text | Directive], path: Path) -> Prompt:
    prompt = tuple(item for item in items if isinstance(item, Text) or item.name in EXHIBITS)
    for part in (part for part in prompt if isinstance(part, Directive)):
        if part.options.keys() != ({"alt"} if part.name == "plot" else set()) or not part.body:
            problem = "an {output} holds code alone; a {plot} holds :alt: text, then code"
            raise SourceError(path, part.line, problem)
    return prompt


def read_text(path: Path, newest: int | None = None) -> str:
    """A source's text, unless its front matter states a format above `newest`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SourceError(path, 1, "save this file as UTF-8") from None
    stated = re.match(r"---\n(?:.+\n)*?format: *(\d+)", text)
    if stated and newest and int(stated[1]) > newest:
        raise SourceError(path, 1, "this is from a newer regkit. Upgrade regkit to use it")
    return text


def split_blocks(text: str, first_line: int, path: Path) -> Iterator[Text | Directive]:
    """Yield the directives and the prose between them, starting new prose at each section."""
    lines, start = text.split("\n"), 0

    def prose(end: int) -> Iterator[Text]:
        if chunk := Text("\n".join(lines[start:end]), first_line + start):
            yield chunk

    for token in _PARSER.parse(text):
        if token.map is None:
            continue
        top, bottom = token.map
        fenced = token.type in ("fence", "colon_fence")
        if fenced and (
            bottom - top < 2 or not lines[bottom - 1].lstrip(" >").startswith(token.markup)
        ):
            raise SourceError(
                path, first_line + top, f"this block is never closed by {token.markup}"
            )
        if fenced and (found := _DIRECTIVE.fullmatch(token.info.strip())):
            if token.level:
                raise SourceError(
                    path, first_line + top, "a directive cannot be indented or quoted"
                )
            yield from prose(top)
            yield _directive(found[1], found[2], token.content, first_line + top, path)
            start = bottom
        elif token.type == "front_matter" or (token.level == 0 and lines[top].strip() == "+++"):
            yield from prose(top)
            start = bottom if token.type == "front_matter" else top + 1
        elif token.type == "heading_open" and token.tag == "h2" and token.level == 0:
            yield from prose(top)
            start = top
    yield from prose(len(lines))


def halves(body: Text) -> tuple[Text, Text]:
    """What stands before a line of ---, and what stands after it."""
    code, _, words = body.partition("\n---\n")
    return Text(code, body.line), Text(words, body.line + code.count("\n") + 2)


def _directive(name: str, argument: str, content: str, line: int, path: Path) -> Directive:
    lines, options = content.split("\n"), dict[str, Any]()
    taken = 0
    while taken < len(lines) and (option := _OPTION.match(lines[taken])):
        taken += 1
        try:
            options[option[1]] = yaml.safe_load(option[2] or "")
        except yaml.YAMLError:
            options[option[1]] = None
        if isinstance(options[option[1]], dict | None):
            raise SourceError(
                path, line + taken, f"put the value of :{option[1]}: in double quotes"
            )
    return Directive(
        name, argument, options, Text("\n".join(lines[taken:]), line + 1 + taken), line
    )
