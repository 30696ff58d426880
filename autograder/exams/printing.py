"""Papers and keys as HTML pages to print. A page is one file, and asks for nothing outside it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from autograder.results.markup import rendered_answer, templates
from regkit.bank.drawing import Choice, Drawn


@dataclass(frozen=True)
class Item:
    """One question as it is printed. Its texts are Markdown."""

    prompt: str
    # By letter. With none, the paper has lines to write on.
    choices: dict[str, Choice]
    # The rest is for the key alone.
    label: str
    key: str
    solution: str

    @classmethod
    def of(cls, drawn: Drawn) -> "Item":
        question = drawn.question
        label = f"{question.title} ({question.label})"
        return cls(drawn.prompt(), drawn.choices, label, drawn.key, drawn.solution)


@dataclass(frozen=True)
class Paper:
    title: str
    # Which paper this is: a version, or a student.
    version: str
    items: Sequence[Item]
    instructions: str = (
        "Each question has one right answer and is worth one point. Write its letter in the box. "
        "You may use a calculator."
    )
    personal: bool = False

    @property
    def code(self) -> str:
        """Printed on a paper and on its key, to show that they belong together."""
        texts = [(item.prompt, [c.text for c in item.choices.values()]) for item in self.items]
        return hashlib.sha256(ascii(texts).encode()).hexdigest()[:4].upper()


def page(papers: Sequence[Paper], keys: bool = False) -> bytes:
    """Each paper, or its key, starts a new sheet."""
    template = templates(__package__).get_template("paper.html.j2")
    return template.render(papers=papers, keys=keys, html=_html).encode(errors="replace")


def _html(markdown: str) -> Markup:
    return rendered_answer(markdown, lambda at: at if at.startswith("data:image/") else None)
