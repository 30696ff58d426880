"""A deck as its author wrote it: slides, in parts that each draw on one chapter."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from regkit.sources.blocks import (
    Directive,
    SourceError,
    Text,
    halves,
    prompt_in,
    read_text,
    split_blocks,
)

FORMAT = 1
# Each block, with its options.
_BLOCKS = {
    "plot": {"alt"},
    "output": set(),
    "applet": set(),
    "vote": {"format", "seed"},
    "notes": set(),
    "code-cell": set(),
    "chapter": {"before"},
}
_LONGEST_TITLE = 56


@dataclass
class Slide:
    title: str
    line: int
    # It opens the deck or a session.
    opening: bool
    blocks: list[Text | Directive] = field(default_factory=list)
    minutes: float = 0
    notes: Text = Text()
    stumble: Text = Text()

    def named(self, *names: str) -> list[Directive]:
        return [x for x in self.blocks if isinstance(x, Directive) and x.name in names]


@dataclass
class Part:
    chapter: str
    line: int
    # An exercise. The part sees the variables as they are there, not at the chapter's end.
    before: str = ""
    slides: list[Slide] = field(default_factory=list)


def read_deck(path: Path) -> list[Part]:
    parts = [Part(path.stem, 0)]
    for block in split_blocks(read_text(path, FORMAT), 1, path):
        slides = parts[-1].slides
        if isinstance(block, Directive):
            _check_block(block, path)
        if isinstance(block, Text) and (heading := re.match(r"(##?) (.+)", block)):
            slides.append(Slide(heading[2].strip(), block.line, heading[1] == "#"))
            slides[-1].blocks += filter(None, [Text(block[heading.end() :], block.line)])
        elif isinstance(block, Directive) and block.name == "chapter":
            parts.append(Part(block.argument, block.line, str(block.options.get("before", ""))))
        elif not slides or slides[-1].notes:
            problem = "start a slide first, with '## Its title'. A slide ends with its {notes}"
            raise SourceError(path, block.line, problem)
        elif isinstance(block, Directive) and block.name == "notes":
            _take_notes(slides[-1], block, path)
        else:
            slides[-1].blocks.append(block)
    parts = [part for part in parts if part.slides]
    if not (parts and parts[0].slides[0].opening):
        raise SourceError(path, 1, "begin with a title, such as '# Leverage'")
    for slide in (slide for part in parts for slide in part.slides):
        _check_slide(slide, path)
    return parts


def _check_block(block: Directive, path: Path) -> None:
    if block.name not in _BLOCKS:
        problem = f"{{{block.name}}} is no part of a slide; use {', '.join(_BLOCKS)}"
        raise SourceError(path, block.line, problem)
    if unknown := block.options.keys() - _BLOCKS[block.name]:
        raise SourceError(path, block.line, f"{{{block.name}}} takes no :{min(unknown)}:")
    if block.name in ("vote", "chapter") and not block.argument:
        raise SourceError(path, block.line, f"write a name after {{{block.name}}}")
    if block.name == "chapter" and block.body:
        raise SourceError(path, block.line, "a {chapter} block holds no text")
    prompt_in([block], path)


def _take_notes(slide: Slide, block: Directive, path: Path) -> None:
    timing = re.fullmatch(r"(\d*\.?\d+) *min\w*", block.argument)
    slide.notes, slide.stumble = halves(block.body)
    if not (timing and float(timing[1]) and slide.notes):
        problem = "give the time, as in {notes} 2 min, and inside the block what to say"
        raise SourceError(path, block.line, problem)
    slide.minutes = float(timing[1])


def _check_slide(slide: Slide, path: Path) -> None:
    if not slide.notes:
        problem = "end this slide with a block such as {notes} 2 min, which holds what to say"
    elif len(re.sub(r"\\[a-z]+|[${}_^`]", "", slide.title)) > _LONGEST_TITLE:
        problem = f"shorten this title to {_LONGEST_TITLE} characters, so that it fits on a line"
    elif len(slide.named("plot", "output", "applet")) > 1 or len(slide.named("vote", "applet")) > 1:
        problem = "a slide has room for one plot, output or applet, and a vote has no applet"
    else:
        return
    raise SourceError(path, slide.line, problem)
