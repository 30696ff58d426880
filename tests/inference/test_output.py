"""How fits, tables and comparisons show themselves. The printed numbers are R's, for mtcars."""

import pickle
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.regression.linear_model import RegressionResultsWrapper

import regkit as rk
from regkit.checks.report import natural_kind
from regkit.common.display import Table

CARS = rk.load("mtcars")
SMALL, LARGE = (rk.lm(formula, CARS) for formula in ("mpg ~ wt", "mpg ~ wt + hp"))
ODD = "<b>a&b</b> $5_{%} #^~\\"


def words(shown):
    return [line.split() for line in repr(shown).splitlines()]


def text_of(html):
    pieces, parser = [], HTMLParser()
    parser.handle_data = pieces.append
    parser.feed(html)
    return "".join(pieces)


def test_a_fit_shows_its_formula_rows_and_coefficients():
    assert isinstance(LARGE, RegressionResultsWrapper)
    assert ["wt", "-3.878", "0.6327", "-6.13", "<", "0.001"] in words(LARGE)
    for part in ("mpg ~ wt + hp", "32 rows used", "R² 0.8268", "AIC 156.65", "F = 69.21"):
        assert part in str(LARGE) and part in text_of(LARGE._repr_html_())
    assert "111 rows used; 42 dropped" in repr(rk.lm("Ozone ~ .", rk.load("airquality")))
    assert ["wt", "-4.024", "1.437", "-2.80", "0.005"] in words(rk.glm("am ~ wt", CARS))


@pytest.mark.filterwarnings("ignore::regkit.RegkitWarning")
@pytest.mark.parametrize("formula", ["mpg ~ 1", "mpg ~ wt + I(2 * wt)", "I(2 * wt) ~ wt"])
def test_degenerate_fits_show_no_nan(formula):
    fit = rk.lm(formula, CARS)
    for shown in (fit, rk.coefficients(fit), rk.anova(fit), rk.influence(fit), rk.compare(fit)):
        assert "nan" not in (repr(shown) + shown._repr_html_()).lower()


def test_tables_keep_their_digits_and_leave_pandas_alone():
    table = pickle.loads(pickle.dumps(rk.coefficients(LARGE)))
    assert table.loc["wt", "p"] == pytest.approx(1.119647e-06, rel=1e-6)
    assert natural_kind(table) == "table"
    assert "< 0.001" in repr(table.sort_values("p")[["p"]])
    assert "<" not in repr(table.round(2))  # 0.0015 has become 0.00.
    assert "1.119647e-06" in repr(pd.DataFrame(table)) and "1.119647e-06" in table.to_string()
    with pd.option_context("display.precision", 10):
        assert "-3.8778307424" in repr(table)


def test_each_number_shown_is_right_to_four_digits_and_the_points_line_up():
    rng = np.random.default_rng(0)
    for _ in range(20):
        values = rng.normal(size=12) * 10.0 ** rng.integers(-7, 14, 12)
        lines = repr(Table({"x": values})).splitlines()[1:]
        assert [float(line.split()[1]) for line in lines] == pytest.approx(values, 5e-4, 0)
        assert len({line.index(".") for line in lines if "." in line}) == 1


def test_a_long_table_shows_its_ends():
    assert len(repr(Table({"x": np.arange(10**5) / 7})).splitlines()) == 14


def test_compare_sets_fits_side_by_side(tmp_path):
    theirs = sm.OLS(CARS["mpg"], sm.add_constant(CARS[["wt", "hp"]])).fit()
    both = rk.compare(SMALL, theirs, names=["A", "B"], labels={"wt": "Weight"}, stars=True)
    rows = words(both)
    assert rows[rows.index(["Weight", "-5.344***", "-3.878***"]) + 1] == ["(0.559)", "(0.633)"]
    assert ["Intercept", "37.285***", "37.227***"] in rows and ["AIC", "166.0", "156.7"] in rows
    assert ["(0.0090)"] in rows
    assert both.table.loc[("B", "hp"), "estimate"] == pytest.approx(-0.03177295)
    both.to_html(tmp_path / "table.html")
    assert (tmp_path / "table.html").read_text(encoding="utf-8") == both.to_html()
    assert r"Weight & $-$5.344*** & $-$3.878*** \\" in both.to_latex()


def test_compare_gives_odds_ratios_and_no_aic_for_different_responses():
    shown = rk.compare(rk.glm("am ~ wt", CARS), rk.glm("vs ~ wt", CARS), ratios=True)
    assert ["wt", "0.018", "0.148"] in words(shown)
    assert "Intercept" not in rk.compare(rk.glm("am ~ 1", CARS), ratios=True).to_html()
    assert not any(row[:1] in (["AIC"], ["Intercept"]) for row in words(shown))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"names": ["A", "A"]}, "different heading"),
        ({"labels": {"wtt": "Weight"}}, "Did you mean 'wt'"),
        ({"ratios": True}, "logit or a log link"),
    ],
)
def test_compare_names_the_cause(options, cause):
    with pytest.raises(rk.InputError, match=cause):
        rk.compare(SMALL, LARGE, **options)


def test_names_stay_text():
    data = CARS.assign(kind=np.where(CARS["am"], "0", ODD))
    fit = rk.lm("mpg ~ kind", data)
    paper = rk.compare(fit, names=[ODD], labels={"Intercept": "[1]"})
    for html in (fit._repr_html_(), rk.coefficients(fit)._repr_html_(), paper.to_html()):
        assert ODD in text_of(html) and "<b>" not in html
    escaped = r"$<$b$>$a\&b$<$/b$>$ \$5\_\{\%\} \#\textasciicircum{}\textasciitilde{}"
    assert paper.to_latex().count(escaped + r"\textbackslash{}") == 2
    assert not re.search(r"\n\s*\[", paper.to_latex())


@pytest.mark.parametrize(
    "name", ["coefficients", "model_table", "anova", "influence", "vif", "predict", "best_subsets"]
)
@pytest.mark.parametrize("plain", [pd.DataFrame, np.asarray])
def test_every_table_takes_a_fit_to_arrays(name, plain):
    theirs = sm.OLS(CARS["mpg"], plain(sm.add_constant(CARS[["wt", "hp"]]))).fit()
    before = set(vars(theirs.model))
    got, wanted = (getattr(rk, name)(fit) for fit in (theirs, LARGE))
    assert isinstance(got, Table) and set(vars(theirs.model)) == before
    np.testing.assert_allclose(got.select_dtypes("number"), wanted.select_dtypes("number"))


def test_tables_set_side_by_side_keep_their_short_p_values():
    table = rk.anova(rk.lm("dist ~ speed", rk.load("cars")))
    assert repr(pd.concat({"a": table, "b": table}, axis=1)).count("< 0.001") == 2
