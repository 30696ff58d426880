"""A page of feedback as a notebook with no code in it, for an LMS that will call it .ipynb."""

import re
from urllib.parse import unquote

import nbformat
from bs4 import BeautifulSoup, Tag
from nbformat.v4 import new_markdown_cell, new_notebook

from autograder.feedback.answers import EMBEDDED
from autograder.grading.cleaning import inert_markdown

# Without a kernel's name, JupyterLab covers the page with a dialog.
_METADATA = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
# As entities, these start no formula or code, and a blank line cannot end the block of HTML.
_ENTITIES = {ord(mark): f"&#{ord(mark)};" for mark in "\n\r$\\`@"}
# Within a formula, these could start a tag or code, or confuse JupyterLab's search for formulas.
_SYMBOLS = str.maketrans({"<": "< ", "`": "'", "@": "@ "})


def as_notebook(page: str) -> bytes:
    main = BeautifulSoup(page, "html.parser").select("main")[0]
    sections = [section.extract() for section in main.find_all("section", recursive=False)]
    notebook = new_notebook(cells=[*map(_cell, [main, *sections])], metadata=_METADATA)
    return nbformat.writes(notebook).encode(errors="replace")


def _cell(part: Tag) -> nbformat.NotebookNode:
    """One line of HTML, so that nothing in a student's answer is read as Markdown again."""
    attachments: dict[str, dict[str, str]] = {}
    for image in part.select("img"):
        if found := EMBEDDED.fullmatch(str(image["src"])):
            name = f"picture-{len(attachments) + 1}"
            attachments[name], image["src"] = {found[1]: found[2]}, f"attachment:{name}"
    for link in part.select('a[href^="#"]'):
        link.unwrap()
    for points in part.select("h2 > .points"):
        points.insert_before(": ")
    for score in part.select("p.score"):
        score.name = "h2"
    for words in part.select("div.words"):
        words.name = "blockquote"
    formulas = []
    while math := part.select_one("math"):
        fence = "$$" if math.get("display") == "block" else "$"
        formulas.append(fence + _latex(math) + fence)
        math.replace_with(BeautifulSoup("", "html.parser").new_tag("formula"))
    # A dollar sign in an element of its own starts no formula.
    html = re.sub(r"(<[^<>]*>)|\$", lambda m: m[1] or "<span>$</span>", part.decode_contents())
    pieces = html.strip().translate(_ENTITIES).split("<formula></formula>")
    source = "".join(a + b for a, b in zip(pieces, [*formulas, ""], strict=True))
    cell = new_markdown_cell(f"<div>{source}</div>")
    if attachments:
        cell["attachments"] = attachments
    return cell


def _latex(math: Tag) -> str:
    """JupyterLab shows no MathML. A student can write anything in this attribute."""
    written = unquote(str(math.get("data-latex", "{}"))).translate(_SYMBOLS)
    written = re.sub(r"(\\.)|\$", r"\1", written)
    return inert_markdown(" ".join(written.split())) + " "
