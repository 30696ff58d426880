"""What a student's process may know about an exercise: nothing here gives the answer away."""

from dataclasses import dataclass

WANTED = {
    "number": "one number",
    "array": "a list, array, Series or dict of numbers",
    "table": "a DataFrame",
    "choice": "one label in quotes, or True or False",
    "set": "a set or list of labels",
    "function": "a function",
    "state": "the object that the question names",
    "model": "a fitted model from `rk` or statsmodels",
    "plot": "the Axes that you drew on",
}

# Common answers of the wrong type, as a report names them, and the way out of each.
MASK = "a collection of True and False"
NUMERAL = "a number in quotes"
SCIKIT = "a scikit-learn model"
UNFITTED = "a model before .fit()"
PANELS = "a figure with several panels"
ADVICE = {
    MASK: "Use them to pick out the labels, as in `set(table.index[mask])`.",
    NUMERAL: "Leave out the quotes.",
    SCIKIT: "It does not keep its data, so it cannot be checked. Fit it with `rk.lm` or `rk.glm`.",
    UNFITTED: "Add `.fit()`.",
    PANELS: "Give the Axes of the one panel that is asked for.",
    "None": "A call such as `print(...)` or `.sort()` gives None: store the value itself.",
}


@dataclass(frozen=True)
class Question:
    name: str
    kind: str
    # Expressions, such as calls of the student's function, whose values stand for the answer.
    probes: tuple[str, ...] = ()
    # The letters on offer in a multiple-choice question.
    options: tuple[str, ...] = ()
