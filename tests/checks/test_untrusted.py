import copy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import regkit as rk
from regkit.checks.grade import Status, grade, is_settled
from regkit.checks.keys import Key
from regkit.checks.question import Question
from regkit.checks.report import natural_kind, report
from regkit.checks.showing import as_text

pytestmark = pytest.mark.filterwarnings("error")
MARKUP = "`<b>\n\n# x"
junk = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from([0, -1, 2, 10**400, "", "²", MARKUP]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just(MARKUP), inner),
    max_leaves=4,
)


@cache
def keys():
    cars, ax = rk.load("cars"), Figure().subplots()
    ax.plot(cars["speed"], cars["dist"], "o-")
    solutions = {
        "number": 3.932408759,
        "choice": "Jura",
        "set": {3, 14},
        "array": pd.Series({"a": 1.5, "b": 2.25}),
        "table": pd.DataFrame({"se": [0.5, 0.25], "kind": ["u", "v"]}, ["a", "b"]),
        "function": abs,
        "model": rk.lm("dist ~ speed", cars, weights="speed"),
        "logistic": rk.glm("am ~ wt", rk.load("mtcars")),
        "mixed": rk.gls("dist ~ speed", cars),
        "plot": ax,
    }
    made = {}
    for name, value in solutions.items():
        question = Question("x", natural_kind(value), ("x(-2.5)",) * (name == "function"))
        made[name] = Key(question, report(value, question))
    return made


@settings(max_examples=600, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_no_damage_to_a_report_raises_or_escapes_its_quotes(data):
    key = keys()[data.draw(st.sampled_from(list(keys())))]
    holder = forged = copy.deepcopy(key.expected)
    while True:
        place = data.draw(
            st.sampled_from(list(holder if isinstance(holder, dict) else range(len(holder))))
        )
        if not (
            isinstance(holder[place], list | dict) and holder[place] and data.draw(st.booleans())
        ):
            break
        holder = holder[place]
    holder[place] = data.draw(junk)
    if data.draw(st.integers(0, 4)) == 0:
        del holder[place]
    result = grade(forged, key)
    is_settled(forged, key)
    assert 0 <= result.credit <= 1 and (result.message or result.status is Status.RIGHT)
    assert "<" not in "".join(result.disclosure.split("`")[::2])
    assert len(as_text(forged)) <= 200


def test_a_report_past_the_limits_is_refused_unread():
    deep = []
    for _ in range(5000):
        deep = [deep]
    for members in ["a"] * 10**6, ["a" * 10**6], deep:
        result = grade({"form": "set", "members": members}, keys()["set"])
        assert (result.status, result.message) == (Status.SHAPE, "`x` is too large to be marked.")


def test_the_largest_honest_answer_is_within_the_limits():
    rows = [f"{i:0300}"[::-1] for i in range(10_000)]
    table, question = (
        pd.DataFrame({"a": np.arange(10_000.0), "b": rows}, rows),
        Question("x", "table"),
    )
    sent = report(table, question)
    assert grade(sent, Key(question, sent)).status is Status.RIGHT


def test_any_key_is_shown_in_a_line():
    shown = {name: as_text(key) for name, key in keys().items()}
    assert shown["number"] == "3.93241" and shown["array"] == "[a: 1.5, b: 2.25]"
    assert shown["table"] == "rows a, b; se: 0.5, 0.25; kind: u, v"
    assert shown["model"] == "dist ~ speed (50 cases, 2 coefficients, weighted)"
    assert "x from 4 to 25" in shown["plot"] and shown["function"] == "2.5"
    assert not any("could not be read" in text for text in shown.values())
