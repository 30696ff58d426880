import re

import pytest

import regkit as rk
from regkit.checks.progress import attempts

QUESTION = """
:::{question} NAME
:title: Add
:kind: compute
:apart: 1
```{draw}
n = rng.integers(10, 10**6)
```
NAME: what is {eval}`n` + 1?
```{right}
{eval}`n + 1`
```
MISTAKES
```{solution}
Count on.
```
:::
"""


def question(name, mistakes):
    blocks = [
        f"```{{mistake}} {mistake}\n{{eval}}`n + {i}`\n---\nThat is {mistake}.\n```"
        for i, mistake in enumerate(mistakes, 2)
    ]
    return QUESTION.replace("NAME", name).replace("MISTAKES", "\n".join(blocks))


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    for folder in "keys", "bank":
        (tmp_path / ".regkit" / folder).mkdir(parents=True)
    questions = [question(x, [f"{x}-{i}" for i in range(3)]) for x in "pqrstuv"]
    questions.append(question("w", ["average-leverage", *(f"w-{i}" for i in range(8))]))
    (tmp_path / ".regkit/bank/99-sums.md").write_text("".join(questions))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def asked(drill):
    """The question's name, and its letters by how much their options add."""
    name, n = re.search(r"(\w): what is (\d+)", repr(drill)).groups()
    options = re.findall(r"\((\w)\) (\d+)", repr(drill))
    return name, {int(value) - int(n): letter for letter, value in options}


def answer_rightly(drill, count):
    names = []
    for _ in range(count):
        name, letters = asked(drill)
        drill.answer(letters[1])
        names.append(name)
        drill.next()
    return names


def test_without_mistakes_every_question_comes_before_any_comes_again():
    drill = rk.drill("99-sums")
    names = answer_rightly(drill, 5) + answer_rightly(rk.drill(99), 3)
    assert sorted(names) == list("pqrstuvw") and (drill.right, drill.answered) == (5, 5)


def test_a_mistake_is_explained_and_comes_back_until_it_is_avoided_twice(workspace, capsys):
    drill = rk.drill("99/p")
    _, letters = asked(drill)
    drill.answer(f"({letters[3].upper()})")
    assert f"That is p-1.\n\n**The right answer is ({letters[1]}).**" in capsys.readouterr().out
    drill.answer(letters[1])
    assert [entry.get("mistake") for entry in attempts(workspace)] == ["p-1"]
    names = answer_rightly(rk.drill(99), 8)
    assert [turn for turn, name in enumerate(names) if name == "p"] == [1, 3]


def test_an_answer_to_a_question_that_was_never_shown_is_not_counted(workspace, capsys):
    drill = rk.drill(99)
    drill.answer("b")
    assert "what is" in capsys.readouterr().out and not list(attempts(workspace))
    drill.answer("b")
    assert len(list(attempts(workspace))) == 1


def test_a_mistake_in_a_chapter_is_offered_first():
    # The cut-off is 4/n for 35 races; this is the average leverage.
    rk.check("04-leverage/cutoff", 2 / 35)
    for _ in range(5):
        drill = rk.drill(99)
        name, letters = asked(drill)
        assert name == "w" and 2 in letters and "returns to a mistake" in repr(drill)


def test_the_buttons_answer_and_go_on(workspace):
    drill = rk.drill(99)
    prompt, *rows, verdict, footer = drill._view.box.children
    first = prompt.outputs
    rows["abcd".index(asked(drill)[1][1])].children[0].click()
    assert "Right." in verdict.outputs[0]["data"]["text/markdown"]
    assert [entry["passed"] for entry in attempts(workspace)] == [True]
    footer.children[0].click()
    assert prompt.outputs != first and not verdict.outputs


def test_bad_input_names_the_way_out():
    with pytest.raises(rk.InputError, match="Did you mean '04-leverage'"):
        rk.drill("leverage")
    with pytest.raises(rk.InputError, match="one letter"):
        rk.drill(99).answer("ab")
