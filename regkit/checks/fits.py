"""Describe a fitted model by what no coding of its terms, order of its rows or library changes."""

from contextlib import suppress
from typing import Any

import numpy as np

from regkit.checks.limits import MAX_LABEL, MAX_TEXT, MAX_VALUES
from regkit.checks.outlines import outline
from regkit.errors import RegkitError

# By statsmodels' class, for the models that have no `family` of their own.
_FAMILIES = {
    **dict.fromkeys(["WLS", "GLS", "MixedLM"], ("gaussian", "identity")),
    "Logit": ("binomial", "logit"),
    "Probit": ("binomial", "probit"),
    "Poisson": ("poisson", "log"),
    "NegativeBinomial": ("negative_binomial", "log"),
}


def is_fit(value: object) -> bool:
    return hasattr(value, "params") and "llf" in dir(value)


def describe(fit: Any) -> dict[str, Any]:
    """The summaries that `models.compare` reads, and a recipe from which to fit the model again.

    The recipe has the labels of the rows used, their weights (None if all are 1), and the options
    of `rk.gls` or `rk.lmm`. It is None past MAX_VALUES rows.
    """
    # A stepwise search stands for the model that it chose.
    fit = fit if is_fit(fit) else fit.fit
    if not is_fit(fit):
        raise TypeError("not a fitted model")
    options, offset = {}, None
    if spec := getattr(fit, "specification", None):
        X, y, labels, formula = fit.design.X, fit.design.y, fit.fittedvalues.index, fit.formula
        (family, link), weights = _FAMILIES["GLS"], np.ones(len(y))
        options = {x: getattr(spec, x) for x in ("correlation", "group", "time", "variance")}
    else:
        model = fit.model
        y, formula = np.asarray(model.endog, float).squeeze(), getattr(model, "formula", None)
        X = np.ones((len(y), 1)) if model.exog is None else np.asarray(model.exog, float)
        labels = range(len(y)) if model.data.row_labels is None else model.data.row_labels
        (family, link), weights = _family(fit), np.broadcast_to(_weights(model), len(y))
        if (offset := _offset(model)) is not None:
            # statsmodels takes an offset beside the formula, and has none in a linear model.
            y = getattr(getattr(model, "design", None), "y", y)
            formula = formula and _formula_with_offset(fit)
    used = weights > 0
    X, y, weights = X[used], y[used], weights[used]
    if "random_effects" in dir(fit):
        estimates = _mixed(fit, X, y)
    else:
        # The fittedvalues of statsmodels' Logit are log odds.
        fitted = fit.predict() if "prsquared" in dir(fit) else fit.fittedvalues
        estimates = {
            "size": round(getattr(fit.model, "wnobs", fit.nobs) - fit.df_resid),
            "fitted": outline(np.asarray(fitted)[used], digits=12),
            "weights": outline(weights / weights.mean(), points=5),
        }
    if offset is not None and np.ptp(offset := np.broadcast_to(offset, len(used))[used]):
        estimates["offset"] = _centred(offset)
    if family.endswith("poisson") and link == "log" and offset is None and np.ptp(weights):
        # Rates weighted by their exposure have the likelihood of counts with an offset.
        estimates["as_counts"] = {
            "response": outline(y * weights, points=7, digits=12),
            "fitted": outline(np.asarray(fitted)[used] * weights, digits=12),
            "weights": outline(np.ones(len(y)), points=5),
            "offset": _centred(np.log(weights)),
            **_span(X, y * weights, estimates["size"]),
        }
    if family == "negative_binomial":
        alpha = fit.model.family.alpha if hasattr(fit.model, "family") else np.exp(fit.lnalpha)
        estimates["alpha"] = round(float(alpha), 6)
    recipe = None
    if len(y) <= MAX_VALUES:
        recipe = {
            "rows": [str(x)[:MAX_LABEL] for x, kept in zip(labels, used, strict=True) if kept],
            "weights": None if (weights == 1).all() else [float(f"{w:.10g}") for w in weights],
            "options": {name: str(x)[:MAX_LABEL] for name, x in options.items() if x is not None},
        }
    return {
        "formula": formula if isinstance(formula, str) and len(formula) <= MAX_TEXT else None,
        "family": family,
        "link": link,
        "cases": len(y),
        "response": outline(y, points=7, digits=12),
        **_span(X, y, estimates["size"]),
        **estimates,
        "recipe": recipe,
    }


def _centred(offset: np.ndarray) -> list[float]:
    """Exposure in other units only moves the intercept."""
    return outline(offset - offset.mean(), points=7)


def _family(fit: Any) -> tuple[str, str]:
    if family := getattr(fit.model, "family", None):
        name = type(family).__name__.lower().replace("negative", "negative_")
        quasi = name in ("binomial", "poisson") and fit.scale != 1
        return "quasi" * quasi + name, type(family.link).__name__.lower()
    classes = [cls.__name__ for cls in type(fit.model).__mro__]
    return next((_FAMILIES[x] for x in classes if x in _FAMILIES), (classes[0], ""))


def _offset(model: Any) -> Any:
    if hasattr(model, "design"):
        return model.design.offset
    parts = [getattr(model, name, None) for name in ("offset", "exposure")]  # Already logged.
    given = [np.asarray(part, float) for part in parts if part is not None]
    return sum(given) if given else None


def _formula_with_offset(fit: Any) -> str:
    from regkit.models.fit import as_fit  # Slow to import.

    with suppress(RegkitError):
        return as_fit(fit).formula
    return fit.model.formula


def _weights(model: Any) -> Any:
    if hasattr(model, "var_weights"):
        return np.asarray(model.var_weights * model.freq_weights * model.n_trials, float)
    if np.ndim(variances := getattr(model, "sigma", 1.0)) == 1:
        return 1 / np.asarray(variances)  # sm.GLS, used for weighted least squares
    weights = getattr(model, "weights", None)
    return 1.0 if weights is None else np.asarray(weights, float)


def _span(X: np.ndarray, y: np.ndarray, rank: int) -> dict[str, list[float]]:
    """Summaries of the space that the columns span, which is all that the terms decide.

    Balanced designs share their leverages, so the terms also fit a second, made-up response.
    """
    lengths = np.linalg.norm(X, axis=0)
    basis = np.linalg.svd(X / np.where(lengths > 0, lengths, 1), full_matrices=False)[0][:, :rank]
    wave = np.cos(3 * (y - y.mean()) / (y.std() or 1))
    return {
        "leverage": outline((basis**2).sum(axis=1), points=7, digits=5),
        "wave": outline((basis @ (basis.T @ wave)).round(5) + 0.0, points=5, digits=4),
    }


def _mixed(fit: Any, X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """Libraries disagree on what a mixed model's fitted values include, but not on these."""
    (n, p), reml = X.shape, bool(fit.reml)
    # The restricted likelihood changes with the coding of X, and both kinds with the units of y.
    coding = np.log(np.abs(np.diagonal(np.linalg.qr(X).R))).sum()
    likelihood = fit.llf + (n - p * reml) * np.log(np.ptp(y)) + (coding if reml else 0)
    if not np.isfinite(likelihood):
        raise ValueError("not finite")
    # statsmodels lists all the parameters but the scale. Ours are counted in the AIC.
    count = len(fit.params) + 1 if hasattr(fit, "fe_params") else round(fit.aic / 2 + fit.llf)
    return {
        "size": p,
        "reml": reml,
        "variances": count - p,
        "loglik": round(float(fit.llf), 5),
        "likelihood": round(float(likelihood), 5),
    }
