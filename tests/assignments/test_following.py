"""Follow-through in an instructor's own assignment: what it gives, and what it refuses."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.assignments.keys import keys_for, marking_guides
from autograder.authoring.source import read_source
from autograder.following import capping
from autograder.following.dependencies import behind, reads
from autograder.following.grades import Answers
from autograder.following.models import checked_formula
from autograder.following.values import Unusable
from benchmarks.fairness import ASSIGNMENTS, drawn, graded, handed_in, keys_of, lost
from regkit.checks.grade import Status
from regkit.kernel.limits import Limits

PATH = Path(__file__).with_name("chain.md")
CHAIN = read_source(PATH)


def grades(source=CHAIN, **changes):
    return graded(source, 0, handed_in(source, 0, changes))


def wrong(source=CHAIN, **changes):
    return set(lost(source, grades(source, **changes)))


def edited(tmp_path, old, new):
    assert old in PATH.read_text()
    (tmp_path / "chain.md").write_text(PATH.read_text().replace(old, new))
    return read_source(tmp_path / "chain.md")


def test_what_each_solution_reads_is_found(tmp_path):
    assert reads(CHAIN)["slope"] == ["clean", "best"]
    assert reads(CHAIN)["note"] == ["degree"]
    assert behind(CHAIN, ["sigma", "rise"]) == {"fit", "terms", "ends", "degree"}
    source = edited(tmp_path, "np.sqrt(fit.scale)", 'rk.lm("y ~ I(x ** degree)", sample).scale')
    assert reads(source)["sigma"] == ["degree"]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("spread", 'sample["y"].var()'),
        ("spread", 'sample["w"].std() / 2'),
        ("degree", "3"),
        ("ends", "pd.Series([sample.y.min(), sample.y.max()], ['low', 'high'])"),
        ("best", '"w"'),
        ("terms", '["x", "w"]'),
        ("clean", "sample.iloc[5:]"),
        ("clean", "sample.iloc[5:].reset_index(drop=True)"),
        ("clean", "sample.assign(y=np.log(sample.y), x=sample.x * 12)"),
        ("clean", "sample.assign(group=['Red', 'green', 'blue', 'red'] * 10)"),
        ("fit", "rk.lm(\"log(y) ~ x + I(x^2) + relevel(group, 'red')\", sample.iloc[3:])"),
        ("fit", 'rk.lm("y ~ .", sample, weights=1 / sample.x)'),
        ("fit", 'smf.ols("y ~ np.log(x)", sample).fit()'),
    ],
)
def test_a_slip_followed_by_right_work_costs_its_own_question(name, code):
    later = {"rise": "rise = np.ptp(np.array(ends))"} if name == "ends" else {}
    code = f"import statsmodels.formula.api as smf\n{name} = {code}"
    result = grades(**{name: code}, **later)
    assert set(lost(CHAIN, result)) == {name}
    assert result.given and not any(
        grade.mistake for x, grade in result.grades.items() if x != name
    )


@pytest.mark.parametrize(
    ("assignment", "name", "code"),
    [
        ("hw7", "frost_fit", 'rk.glm("cbind(killed, buds - killed) ~ temperature", frosts[2:])'),
        ("hw7", "store_fit", 'rk.gls("power ~ week", store, time="week")'),
        ("hw8", "growth_fit", 'rk.lmm("height ~ year + guard + (1 | tree)", saplings)'),
        ("hw3", "milk_fit", 'rk.lm("milk ~ feed", farms, weights=farms.cows ** -0.5)'),
    ],
)
def test_each_kind_of_model_is_fitted_again(assignment, name, code):
    source = read_source(ASSIGNMENTS / f"{assignment}.md")
    result = grades(source, **{name: f"{name} = {code}"})
    assert set(lost(source, result)) == {name} and result.given


def test_it_says_what_was_given_along_a_chain():
    result = grades(degree="degree = 3", ends="ends = [7.123, 25.456]")
    assert result.grades["rise"].message.startswith("Right, given your ends.")
    assert (
        grades(degree="degree = 3")
        .grades["ends"]
        .message.startswith("Right, given your degree of 3.")
    )


def test_an_answer_that_is_right_by_the_key_stays_right():
    result = grades(spread="spread = 1.2345", error='error = sample["y"].std() / 30**0.5')
    assert result.grades["error"].message == "Good." and "error" not in result.given


def test_a_named_mistake_is_found_on_the_students_footing():
    result = grades(spread="spread = 1.2345", error="error = spread / 30").grades["error"]
    assert (result.mistake, result.credit) == ("no-root", 0.5)
    assert result.message == "Marked on the basis of your spread of 1.2345. Take the root of 30."


def test_work_goes_on_from_a_rounded_answer_and_past_a_blank():
    assert wrong(ends="ends = np.polyval(np.polyfit(sample.x, sample.y, 2), [1, 10]).round(1)") <= {
        "ends"
    }
    later = 'sigma = rk.lm("y ~ x", sample).scale ** 0.5'
    assert wrong(terms='terms = {"x"}', fit="", sigma=later) == {"terms", "fit"}


@pytest.mark.parametrize(
    ("name", "code", "later"),
    [
        ("spread", "0.0", "error"),
        ("spread", "1.0", "wide"),
        ("spread", "np.inf", "error"),
        ("degree", "0", "ends"),
        ("degree", "30", "ends"),
        ("ends", "[1.2345, 1.2345]", "rise"),
        ("terms", '{"w"}', "fit"),
        ("clean", "sample.head(8)", "slope"),
        ("clean", "sample.assign(y=sample.x * 1.2345)", "slope"),
        ("clean", "sample.assign(y=np.exp(sample.w))", "slope"),
        ("clean", "pd.concat([sample.head(5)] * 8)", "slope"),
        ("fit", 'rk.lm("y ~ 1", sample)', "sigma"),
        ("fit", 'rk.lm("y ~ x", sample.head(4))', "sigma"),
        ("fit", 'rk.lm("y ~ I(y + x / 100)", sample)', "sigma"),
        ("fit", 'rk.lm("y ~ x", sample, weights=np.r_[1e6, 1e6, np.ones(38)])', "sigma"),
        ("fit", 'rk.lm("y ~ x", sample.assign(y=sample.x + sample.w / 9))', "sigma"),
    ],
)
def test_a_degenerate_answer_is_no_footing(name, code, later):
    assert {name, later} <= wrong(**{name: f"{name} = {code}"})


def test_a_classmates_chain_earns_nothing_by_following():
    reports = {name: key.expected for name, key in keys_of(CHAIN, 1).items()}
    result = graded(CHAIN, 0, reports)
    assert not result.given
    assert "It follows from your spread" in result.grades["error"].message


def test_a_later_answer_can_itself_show_work_on_the_students_own_data():
    blank = dict.fromkeys(keys_of(CHAIN, 0).keys() - {"ends", "rise"}, "")
    assert set(grades(**blank | {"degree": "degree = 3"}).given) == {"ends", "rise"}


@pytest.mark.parametrize("name", ["best", "terms", "fit", "clean"])
def test_a_students_text_is_never_run(name, tmp_path):
    code = f"I(x + len(open({str(tmp_path / 'ran')!r}, 'w').name))"
    source = edited(tmp_path, 'rk.lm(f"y ~ {best} + group", clean).params[best]', (
        'rk.lm(f"y ~ {best} + I(group == \'{clean.group.iloc[0]}\')", clean).params[best]'
    ))  # fmt: skip
    reports = handed_in(source, 0, {"fit": 'fit = rk.lm("y ~ x", sample)'})
    reports["slope"]["value"] = 0.12345
    if name == "clean":
        reports[name]["text"]["group"][0] = f"red') + {code} + I(group == 'red"
    else:
        reports[name] |= {"value": code, "members": ["x", code], "formula": f"y ~ {code}"}
    assert not graded(source, 0, reports).stopped
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "term",
    [
        "x.plot()",
        "(x).plot",
        "(x) .plot",
        "plot(x)",
        "np.load('red')",
        "x[0]",
        "{x}",
        "os",
        "C(g, 'q')",
    ],
)
def test_a_formula_may_hold_only_known_parts(term):
    table = pd.DataFrame({"y": [1.0], "x": [1.0], "plot": [1.0], "g": ["red"]})
    assert checked_formula("log(y) ~ . + `x`:C(g, Sum) + (1 | plot)", table)
    with pytest.raises(Unusable):
        checked_formula(f"y ~ {term}", table)


JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.data())
def test_no_report_stops_the_marking(data):
    reports = {name: dict(key.expected) for name, key in keys_of(CHAIN, 1).items()}
    for name in behind(CHAIN, reports):
        reports[name][data.draw(st.sampled_from(sorted(reports[name])))] = data.draw(JUNK)
    assert not graded(CHAIN, 0, reports).stopped


@pytest.mark.parametrize(
    ("work", "stopped"),
    [
        ("sum(range(int(spread)))", "ran for more than 0.5 seconds"),
        ("np.ones(int(spread) // 999)", ""),
    ],
)
def test_the_work_that_a_number_causes_is_capped(tmp_path, work, stopped):
    source = edited(tmp_path, "wide = bool(spread > 3)", f"{work}\nwide = bool(spread < 99)")
    reports = handed_in(source, 0, {"spread": "spread = 1e12 / 3", "wide": "wide = False"})
    limits, packed = Limits(cell_seconds=0.5, memory_mb=200), drawn(source, 0)
    result = Answers(source, packed, reports, keys_for(source, packed, reports), limits).graded()
    assert result.stopped == stopped
    assert result.grades["wide"].status is Status.WRONG and set(result.given) == {"error"}


def test_it_works_where_a_process_cannot_fork(monkeypatch):
    monkeypatch.setattr(capping, "_START", "spawn")
    assert wrong(degree="degree = 3") == {"degree"}


def test_a_model_answer_follows_the_student_where_it_can():
    def note(degree):
        reports = handed_in(CHAIN, 0, {"degree": f"degree = {degree}"})
        return marking_guides(CHAIN, drawn(CHAIN, 0), reports)["note"]

    assert "a cubic" in note(3) and "the student’s degree of 3" in note(3)
    assert note(4) == note(2) and note(2).endswith("The curve is a parabola.")
