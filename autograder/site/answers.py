"""What the site has in place of an answer's cell: options to click, a box to type in, and help."""

import re
from collections import defaultdict
from itertools import combinations

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from regkit.checks.grade import grade
from regkit.checks.keys import Key
from regkit.checks.practice import announce, folded_help
from regkit.checks.report import report

_OPTION = re.compile(r"^- (\(([a-z])\) .*(?:\n(?!- ).+)*)", re.MULTILINE)


def answer_cells(prompt: NotebookNode, answer: NotebookNode, key: Key | None) -> list[NotebookNode]:
    """The cells that stand for an answer and the cell before it."""
    marks = answer.metadata.get("regkit", {})
    if key is None:
        label = "Your prediction" if "predicts" in marks else "Your answer"
        box = f'<textarea name="{answer.id}" rows="3"></textarea>'
        return [
            prompt,
            new_markdown_cell(f'<div class="written"><label>{label}{box}</label></div>'),
        ]
    if "options" in marks:
        cells = [new_markdown_cell(_choice(prompt.source, key, marks["several"]))]
    else:
        starter = answer.source.rpartition("rk.check(")[0].strip()
        cells = [prompt, new_markdown_cell(f"```python\n{starter}\n```")]
    return [*cells, new_markdown_cell(folded_help(key))]


def _choice(prompt: str, key: Key, several: bool) -> str:
    """A form that holds, hidden, the notebook's own verdict on each possible answer."""
    name, letters = key.question.name, key.question.options
    sizes = range(len(letters) + 1) if several else [1]
    verdicts = defaultdict(list)
    for chosen in (each for size in sizes for each in combinations(letters, size)):
        result = grade(report(set(chosen) if several else chosen[0], key.question), key)
        verdicts[announce(result)._repr_markdown_()].append("".join(chosen) or "none")
    control = f'<input type="{"checkbox" if several else "radio"}" name="{name}" value="\\2">'
    heading, _, question = _OPTION.sub(rf"- <label>{control} \1</label>", prompt).partition("\n")
    hidden = "\n".join(
        f'<div class="verdict" data-for="{" ".join(answers)}" hidden>\n{text}\n</div>'
        for text, answers in verdicts.items()
    )
    return (
        f'{heading}\n\n<form class="choice">\n{question}\n\n<p><button>Check</button></p>\n'
        f'<div aria-live="polite">\n{hidden}\n</div></form>'
    )
