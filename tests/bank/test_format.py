import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from autograder.exams.checking import check_question
from autograder.exams.printing import Item, Paper, page
from regkit.bank.drawing import draw
from regkit.bank.reading import read_bank
from regkit.sources.blocks import SourceError
from regkit.sources.quoting import table
from tests.needs import ROOT

EXAMPLE = re.search(r"`````markdown\n(.*?)`````", (ROOT / "docs/exams.md").read_text(), re.S)[1]
RIGHT = "```{right}\n{eval}`slope / se:.2f`"
PLOT = "```{plot}\n:alt: Up to {eval}`n`.\nimport matplotlib.pyplot as plt\nplt.plot([0, n])\n```\n"


@pytest.fixture
def written(tmp_path):
    def write(old="", new=""):
        assert old in EXAMPLE
        (tmp_path / "02-line.md").write_text(EXAMPLE.replace(old, new, 1))
        return read_bank(tmp_path / "02-line.md")[0]

    return write


def test_the_key_follows_from_the_printed_table_and_the_mistakes_lie_apart(written):
    question, rng, keys = written(), np.random.default_rng(1), set()
    for _ in range(60):
        drawn = draw(question, rng)
        slope, se = map(float, re.search(r"\| x \| (.+) \| (.+) \|", drawn.prompt()).groups())
        values = {choice.mistake: float(choice.text) for choice in drawn.choices.values()}
        assert values["upside-down"] == pytest.approx(se / slope, abs=0.0051)
        right = values.pop("")
        assert right == pytest.approx(slope / se, abs=0.0051) and right <= 12
        assert all(abs(value - right) > 0.099 * right for value in values.values())
        keys.add(drawn.key)
    assert keys == set("abcd")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("require(slope / se < 12)", "assert slope < 3.9", r"line\.md:14: AssertionError"),
        ("slope / se < 12", "False", "in a row were rejected"),
        ("slope / se < 12", "slope < 1.2", "over 90% of draws are rejected"),
        ("(slope - 1) / se", "1.05 * slope / se", "null-of-one .* too like another option"),
        ("se / slope:", "slope / se**2:", "too like another option"),
        ("se / slope:", "float('nan'):", "prints nan"),
        ("{mistake} null-of-one", "{option} null-of-one\n:right: n > 50", "2 right options"),
        ("{mistake} null-of-one", "{option} null-of-one", "say when this option is right"),
        ("{mistake} null-of-one", "{mistake} null-of-one\n:when: n > 50", "2 wrong ones"),
        (RIGHT, "```{right}\nIt is large.", "learnt by heart"),
        (RIGHT, "```{mistake} x\n:when: n < 0\n1\n---\nNo.\n```\n" + RIGHT, "x is never offered"),
        ("{eval}`n`", "{eval}`rng.integers(9)`", "rng"),
        (":kind: compute", ":kind: sums", "a :kind: out of"),
        ("{solution}", "{success}", "no part of a question"),
        ("```{output}", "```{plot}", "holds :alt: text"),
        ("# 2.", "---\nformat: 2\n---\n# 2.", "newer regkit"),
    ],
)
def test_an_unclear_question_is_refused(written, old, new, message):
    with pytest.raises(SourceError, match=message):
        check_question(written(old, new), 100)


def test_an_option_that_gives_itself_away_is_pointed_out(written):
    assert check_question(written(), 100) == [
        "the right option is number 3 in order of size in 100% of draws"
    ]


def test_a_figure_is_drawn_only_to_be_shown_and_leaves_the_users_alone(written):
    own = plt.figure()
    drawn = draw(written(RIGHT, PLOT + RIGHT), np.random.default_rng(0))
    assert "<img" not in drawn.prompt(plots=False)
    paper = page([Paper("Test", "A", [Item.of(drawn)])]).decode()
    assert re.search(r'<img src="data:image/png;base64,[^"]{999,}" alt="Up to \d\d."', paper)
    assert "upside-down" not in paper and "Divide the estimate" not in paper
    assert plt.gcf() is own and not own.axes
    plt.close(own)


def test_a_table_keeps_its_decimals_and_its_text():
    frame = pd.DataFrame({"a|b": [1.5, -2.25], "p": [1 / 3, np.nan]}, index=["<i>", "$x$"])
    assert table(frame).splitlines() == [
        "|  | a&#124;b | p |",
        "| :-- | --: | --: |",
        "| &#60;i&#62; | 1.50 | 0.3333 |",
        "| &#36;x&#36; | −2.25 |  |",
    ]
