"""Use the loaded libraries once, so that no child pays for their first use."""

import sys

from regkit.kernel.shell import NotebookShell

_FIRST_USES = {
    "IPython": "1 / 0",
    "pandas": """
import io, pandas
table = pandas.DataFrame({"x": range(9), "y": [3.0, 1, 4, 1, 5, 9, 2, 6, 5], "g": list("aab") * 3})
table = pandas.read_csv(io.StringIO(table.to_csv(index=False)))
display(table.describe(), table.groupby("g")["y"].mean())
""",
    "matplotlib.pyplot": """
import matplotlib.pyplot as plt
plt.scatter([1, 2], [1, 2], label="a"); plt.plot([1, 2]); plt.legend(); plt.title("b")
""",
    "statsmodels.formula.api": """
import statsmodels.formula.api as smf
smf.ols("y ~ x + g", table).fit().summary()
""",
    "regkit": """
import regkit as rk
fit = rk.lm("y ~ x + g", table)
display(rk.coefficients(fit), rk.influence(fit), rk.anova(fit))
""",
}


def warm_up(shell: NotebookShell) -> None:
    before = dict(shell.namespace)
    for library, code in _FIRST_USES.items():
        if library in sys.modules:
            shell.execute(code)
    shell.namespace.clear()
    shell.namespace.update(before)
    shell.ipython.history_manager.reset(new_session=False)
    shell.ipython.execution_count = 1
