"""A plain nbgrader course with a simulated class, for timing: a typical regression homework."""

from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.converters import GenerateAssignment

from autograder.course.folder import Course

NAME = "hw1"
_SETUP = """\
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

houses = pd.read_csv("houses.csv")
houses.head()"""
# The solution, a wrong answer, and the test.
_QUESTIONS = [
    (
        "means = houses.groupby('district')['price'].mean()",
        "means = houses.groupby('district')['price'].median()",
        "assert np.isclose(means['a'], houses.price[houses.district == 'a'].mean())",
    ),
    (
        "fit = smf.ols('price ~ area', houses).fit()\nfit.params",
        "fit = smf.ols('price ~ area - 1', houses).fit()",
        "assert np.allclose(fit.params, np.polyfit(houses.area, houses.price, 1)[::-1])",
    ),
    (
        "figure, ax = plt.subplots()\nax.scatter(fit.fittedvalues, fit.resid)\n"
        "ax.set(xlabel='Fitted value', ylabel='Residual');",
        "figure, ax = plt.subplots()\nax.scatter(houses.area, houses.price);",
        "assert np.allclose(ax.collections[0].get_offsets()[:, 1], fit.resid)",
    ),
    (
        "def leverage(x):\n    c = x - x.mean()\n    return 1 / len(x) + c**2 / (c**2).sum()",
        "def leverage(x):\n    return (x - x.mean()) ** 2",
        "assert np.isclose(leverage(houses.area).sum(), 2)",
    ),
    (
        "full = smf.ols('np.log(price) ~ area + age + district', houses).fit()\nfull.summary()",
        "full = smf.ols('price ~ area + age', houses).fit()\nfull.summary()",
        "assert full.df_model == 4",
    ),
    (
        "new = pd.DataFrame({'area': [120]})\n"
        "low, high = fit.get_prediction(new).conf_int(obs=True)[0]",
        "low, high = fit.get_prediction(pd.DataFrame({'area': [120]})).conf_int()[0]",
        "assert high - low > 3 * np.sqrt(fit.scale)",
    ),
]


def make_ordinary_course(root: Path, size: int) -> Course:
    rng = np.random.default_rng(0)
    source = root / "source" / NAME
    source.mkdir(parents=True)
    (root / "nbgrader_config.py").write_text("c = get_config()\n", encoding="utf-8")
    area, age = rng.uniform(50, 250, 300), rng.uniform(0, 80, 300)
    price = 90 + 2 * area - 0.5 * age + rng.normal(0, 20, 300)
    table = {"price": price, "area": area, "age": age, "district": rng.choice(list("abc"), 300)}
    pd.DataFrame(table).round(1).to_csv(source / "houses.csv", index=False)
    nbformat.write(_master(), source / f"{NAME}.ipynb")

    course = Course(root)
    course.gradebook().close()
    course.coursedir.assignment_id = NAME
    GenerateAssignment(coursedir=course.coursedir, config=course.config).start()
    notebook = nbformat.read(course.folder("release", NAME) / f"{NAME}.ipynb", as_version=4)
    for number in range(size):
        for cell, (right, wrong, _) in zip(notebook.cells[2::3], _QUESTIONS, strict=True):
            cell.source = right if rng.random() < 0.8 else wrong
        folder = course.folder("submitted", NAME, f"sim{number:04}")
        folder.mkdir(parents=True)
        nbformat.write(notebook, folder / f"{NAME}.ipynb")
    return Course(root)


def _master() -> nbformat.NotebookNode:
    def cell(grade_id: str, text: str, **facts: object) -> nbformat.NotebookNode:
        flags = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
        return new_code_cell(text, metadata={"nbgrader": {**flags, "grade_id": grade_id, **facts}})

    cells = [cell("setup", _SETUP, locked=True)]
    for number, (solution, _, test) in enumerate(_QUESTIONS, 1):
        cells += [
            new_markdown_cell(f"## Question {number}"),
            cell(f"q{number}", f"### BEGIN SOLUTION\n{solution}\n### END SOLUTION", solution=True),
            cell(f"test{number}", test, grade=True, locked=True, points=2),
        ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})
