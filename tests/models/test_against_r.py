"""Every method against R's stored answers: 8 digits in closed form, 4 or more when iterative."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import regkit as rk
from regkit.diagnostics.added_variable import added_variable
from regkit.models.fit import as_fit, independent_fit
from tests.needs import ROOT

CASES = json.loads((ROOT / "tests/reference/linear.json").read_text(encoding="utf-8"))


def fitted(answers):
    data = rk.load(answers["data"])
    weights = data.eval(answers["weights"]) if "weights" in answers else None
    family = answers.get("family")

    def fit(formula, rows):
        return rk.glm(formula, rows, family, weights) if family else rk.lm(formula, rows, weights)

    def equal(ours, theirs, zero=1e-300):
        np.testing.assert_allclose(
            np.array(ours, dtype=float),
            np.array(theirs, dtype=float),
            rtol=5e-5 if family else 1e-8,
            atol=zero,
        )

    large = fit(answers["formula"], data)
    used = as_fit(large).design.data
    return SimpleNamespace(
        r=answers,
        fit=large,
        small=fit(answers["smaller"], used),
        new=used.iloc[answers["rows"]],
        weights=weights,
        family=family,
        equal=equal,
    )


def cases(having="formula"):
    chosen = [answers for answers in CASES if having in answers]
    assert len(chosen) >= 3
    return pytest.mark.parametrize(
        "case", chosen, ids=[answers["formula"] for answers in chosen], indirect=True
    )


@pytest.fixture
def case(request):
    return fitted(request.param)


@cases()
def test_coefficients(case):
    table = rk.coefficients(case.fit, level=0.9)
    case.equal(table[["estimate", "se", "statistic", "p"]], case.r["coefficients"])
    case.equal(table[["lower", "upper"]], case.r["limits"])
    for kind, se in case.r["sandwich"].items():
        case.equal(rk.coefficients(case.fit, errors=kind)["se"], se)


@cases()
def test_model_table(case):
    case.equal(rk.model_table(case.fit).iloc[0][list(case.r["model"])], [*case.r["model"].values()])


@cases()
def test_influence(case):
    table = rk.influence(case.fit, dfbetas=True, covratio=True)
    table = table.drop(columns="pearson", errors="ignore")
    case.equal(table.loc[case.new.index], case.r["influence"], zero=1e-13)


@cases()
def test_anova(case):
    case.equal(rk.anova(case.fit), case.r["sequential"])
    partial = rk.anova(case.fit, kind="partial")
    case.equal(partial.drop(columns="ms", errors="ignore"), case.r["partial"])
    nested = rk.anova(case.small, case.fit)
    case.equal(nested.drop(columns="ms", errors="ignore").iloc[-1], case.r["nested"])


@cases()
def test_intervals(case):
    case.equal(rk.predict(case.fit, case.new, level=0.9), case.r["confidence"])
    if not case.family:
        ours = rk.predict(case.fit, case.new, "prediction", 0.9, case.weights)
        case.equal(ours, case.r["prediction"])


@cases("vif")
def test_vif(case):
    case.equal(rk.vif(case.fit)["vif"], case.r["vif"])


@cases("lack_of_fit")
def test_lack_of_fit(case):
    case.equal(rk.lack_of_fit(case.fit).iloc[0][["df", "ss", "F", "p"]], case.r["lack_of_fit"])


@cases()
def test_the_statsmodels_result_is_right_too(case):
    fit, model = case.fit, case.r["model"]
    ours = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues])
    case.equal(ours, case.r["coefficients"])
    case.equal(fit.conf_int(0.1), case.r["limits"])
    names = ("n", "df", "loglik", "aic", "bic")
    case.equal([fit.nobs, fit.df_resid, fit.llf, fit.aic, fit.bic], [model[n] for n in names])
    case.equal(fit.predict(case.new), np.array(case.r["confidence"])[:, 0])
    influence = np.array(case.r["influence"])
    case.equal(fit.fittedvalues[case.new.index], influence[:, 0])
    if case.family:
        ours = [fit.deviance, fit.null_deviance, fit.pearson_chi2]
        case.equal(ours, [model[name] for name in ("deviance", "null_deviance", "pearson")])
        case.equal(fit.resid_deviance[case.new.index], influence[:, 1])
        frame = fit.get_prediction(case.new).summary_frame(alpha=0.1)
    else:
        ours = [fit.rsquared, fit.rsquared_adj, fit.fvalue, fit.f_pvalue]
        case.equal(ours, [model[name] for name in ("r2", "adj_r2", "F", "p")])
        case.equal(fit.HC3_se, case.r["sandwich"]["HC3"])
        case.equal(fit.model.fit(cov_type="HC1").bse, case.r["sandwich"]["HC1"])
        frame = fit.get_prediction(case.new, weights=case.weights).summary_frame(alpha=0.1)
        case.equal(frame[["mean", "obs_ci_lower", "obs_ci_upper"]], case.r["prediction"])
    case.equal(frame[["mean", "mean_ci_lower", "mean_ci_upper"]], case.r["confidence"])
    assert fit.params.index[-1] in str(fit.summary())


@cases("added")
def test_added_variable(case):
    added = added_variable(independent_fit(case.fit, ""), as_fit(case.fit).design.columns[-1])
    case.equal(np.column_stack([added.x, added.y])[case.r["rows"]], case.r["added"], zero=1e-9)


@cases("effects")
def test_log_effects(case):
    table = rk.log_effects(case.fit, level=0.9)[["effect", "lower", "upper"]]
    case.equal(table.loc[list(case.r["effects"])], list(case.r["effects"].values()))
