"""A Sphinx extension that lists each section's text for `search.js`.

Sphinx's own search ranks whole pages, and cannot tell one mention of a word from twenty.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

_PASSAGES = (nodes.paragraph, nodes.row, nodes.literal_block, nodes.title, nodes.term)


def setup(app: Sphinx) -> None:
    sections: list[dict[str, Any]] = []

    def note(app: Sphinx, tree: nodes.document, name: str) -> None:
        sections.extend(_sections(tree, name, _text(app.env.titles[name])))

    def write(app: Sphinx, error: Exception | None) -> None:
        if not error:
            script = f"const SECTIONS = {json.dumps(sections)};"
            Path(app.outdir, "sections.js").write_text(script, encoding="utf-8")

    app.connect("builder-inited", lambda app: setattr(app.builder, "search", False))
    app.connect("doctree-resolved", note)
    app.connect("build-finished", write)


def _sections(tree: nodes.document, name: str, page: str) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    folds = 0
    for node in _blocks(tree):
        if isinstance(node, nodes.raw):
            # A search must not show hints, solutions or verdicts.
            folds += len(re.findall("<details|<div aria-live", node.astext()))
            folds -= len(re.findall("</details|</div></form", node.astext()))
        elif anchor := _anchor(node):
            title = _text(node) if isinstance(node, nodes.title) else anchor.replace("regkit", "rk")
            address = f"{name}.html#{anchor}"
            found.append({"address": address, "page": page, "title": title, "text": []})
        elif found and not folds:
            found[-1]["text"].append(_text(node))
    return found


def _blocks(parent: nodes.Element) -> Iterator[nodes.Element]:
    for node in parent.children:
        if isinstance(node, (*_PASSAGES, nodes.raw, addnodes.desc_signature)):
            yield node
        elif isinstance(node, nodes.Element) and "cell_output" not in node["classes"]:
            yield from _blocks(node)


def _anchor(node: nodes.Element) -> str | None:
    """The id of the page, section or function that this node is the heading of."""
    if isinstance(node, addnodes.desc_signature):
        return next(iter(node["ids"]), None)
    section = node.parent
    if isinstance(node, nodes.title) and isinstance(section, nodes.section):
        return None if isinstance(section.parent.parent, nodes.section) else section["ids"][0]
    return None


def _text(node: nodes.Node) -> str:
    """Plain text, with formulas marked for MathJax and bold terms between control characters."""
    if isinstance(node, nodes.Text | nodes.raw):
        return " ".join(node.astext().split("\n")) if isinstance(node, nodes.Text) else ""
    text = (" · " if isinstance(node, nodes.row) else "").join(map(_text, node.children))
    if isinstance(node, nodes.math):
        return rf"\({text}\)"
    return f"\x02{text}\x03" if isinstance(node, nodes.strong) else text
