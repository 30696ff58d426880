import numpy as np
import pandas as pd
import pytest

import regkit as rk
from benchmarks.diagnose import DESIGNS, FAULTS, rate

pytestmark = pytest.mark.filterwarnings("error")


def diagnose(formula, name, fitter=rk.lm, **options):
    return rk.diagnose(fitter(formula, rk.load(name), **options), plot=False)


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_faults_are_found(fault):
    rates = [rate(design, n, fault, 8, seed=5150) for design in DESIGNS for n in (30, 100)]
    assert np.mean(rates) >= 0.9


def test_valid_models_are_seldom_flagged():
    rates = [rate(design, n, None, 60, seed=5150) for design in DESIGNS for n in (25, 200)]
    assert np.mean(rates) <= 0.1


def test_anscombes_four_sets_get_four_answers():
    kinds = [diagnose(f"y{i} ~ x{i}", "anscombe").kinds for i in "1234"]
    assert kinds == [[], ["curvature"], ["outlier"], ["unchecked case"]]


def test_cases_that_mask_each_other_are_named():
    found = diagnose("log(brain) ~ log(body)", "Animals").findings
    assert {c for f in found for c in f.cases} == {"Brachiosaurus", "Dipliodocus", "Triceratops"}
    giants = diagnose("log.light ~ log.Te", "starsCYG").table.set_index("kind").cases
    assert (rk.load("starsCYG").loc[list(giants["bad leverage"]), "log.Te"] < 3.6).sum() == 4


def test_the_remedy_clears_the_finding():
    assert diagnose("dist ~ speed", "cars").kinds == ["spread"]
    assert diagnose("sqrt(dist) ~ speed", "cars").kinds == []
    assert "spread" not in diagnose("dist ~ speed", "cars", weights=1 / rk.load("cars").speed).kinds
    assert "serial correlation" in diagnose("fconvict ~ tfr + partic", "Hartnagel").kinds
    assert diagnose("switch ~ arsenic + distance", "Wells", rk.glm).findings[0].terms == (
        "arsenic",
    )


def test_collinearity_is_among_predictors_and_not_their_powers():
    assert "x4 (VIF 282.5)" in diagnose("y ~ .", "cement").findings[0].message  # R's car::vif
    assert "collinearity" not in diagnose("mpg ~ wt + I(wt^2) + wt * am", "mtcars").kinds


def test_overdispersed_counts_are_named():
    rng = np.random.default_rng(0)
    data = {"x": rng.normal(size=40), "y": rng.binomial(50, rng.beta(3, 3, 40)) / 50}
    assert rk.diagnose(rk.glm("y ~ x", data, weights=50), plot=False).kinds == ["overdispersion"]


def test_the_words_name_a_chapter_never_certify_and_stay_text():
    assert "does not make a model valid" in diagnose("y1 ~ x1", "anscombe")._repr_html_()
    data = rk.load("women").rename(columns={"height": "<i>$h$"})
    report = rk.diagnose(rk.lm("weight ~ .", data), plot=False)
    assert "chapters 5 and 7" in " ".join(repr(report).split())
    assert "&lt;i&gt;<span>$</span>h" in report._repr_html_()


def test_bad_leverage_is_not_taken_for_a_curve(book):
    (finding,) = diagnose("BidPrice ~ CouponRate", "book/bonds").findings
    assert finding.kind == "bad leverage"
    assert set(rk.load("book/bonds").Case[list(finding.cases)]) == {4, 13, 35}  # the flower bonds


def test_a_weight_and_height_typed_in_each_others_place_is_the_only_finding():
    assert diagnose("repwt ~ weight", "Davis").kinds == ["bad leverage"]


@pytest.mark.parametrize("order", [["y"], ["x", "y"], ["g", "y"]])
def test_rows_sorted_by_the_response_are_not_serial_correlation(order):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.integers(5, size=90), "g": rng.choice([*"abc"], 90)})
    data["y"] = 0.3 * data.x + rng.normal(size=90)
    report = rk.diagnose(rk.lm("y ~ x + g", data.sort_values(order)), plot=False)
    assert "serial correlation" not in report.kinds
    assert "rows are sorted by the response" in report.caution


def test_growth_in_time_order_is_still_checked_for_serial_correlation():
    assert "serial correlation" in diagnose("height ~ age + factor(Subject)", "Oxboys").kinds
