"""Redo the R calls listed in published.csv with regkit's public functions."""

import ast
import re

import numpy as np
from scipy import stats

import regkit as rk

DERIVED = {
    "transform(d, Male = 2 - Gender)": lambda d: d.assign(Male=2 - d.Gender),
    "transform(d, Tabloid = d[[4]])": lambda d: d.assign(Tabloid=d.iloc[:, 3]),
    "transform(d, Female = as.numeric(Sex == 'Female'))": lambda d: d.assign(
        Female=(d.Sex == "Female") * 1
    ),
}


def split_call(call):
    """The function's name, its plain arguments and its named ones, all as text."""
    function, inside = re.fullmatch(r"([\w.:]+)\((.*)\)", call).groups()
    parts = [""]
    for piece in inside.split(","):
        if parts[-1].count("(") == parts[-1].count(")"):
            parts.append(piece.strip())
        else:
            parts[-1] += "," + piece
    named = [re.fullmatch(r"([\w.]+) = (.*)", part) for part in parts[1:]]
    plain = [part for part, match in zip(parts[1:], named, strict=True) if not match]
    return function, plain, dict(match.groups() for match in named if match)


def rows_for(data, options):
    data = DERIVED[options["data"]](data) if "data" in options else data
    subset = options.get("subset")
    if subset is None:
        return data
    if subset.startswith("-c"):
        return data.drop(data.index[np.array(ast.literal_eval(subset[2:])) - 1])
    return data.query(re.sub(r"!is\.na\((\w+)\)", r"\1.notna()", subset))


def nlme_options(options):
    result = {"reml": options["method"] == "'REML'", "inference": "nlme"}
    if "weights" in options:
        result["variance"] = re.search(r"\| (\w+)", options["weights"])[1]
    if match := re.match(r"corAR1\(form = ~(\w+)", options.get("correlation", "")):
        result |= {"correlation": "ar1", "time": match[1]}
    elif match := re.match(r"corSymm\(form = ~1 \| (\w+)", options.get("correlation", "")):
        result |= {"correlation": "unstructured", "group": match[1]}
    return result


def fit_call(call, data):
    function, (formula,), options = split_call(call)
    data = rows_for(data, options)
    if function == "gls":
        return rk.gls(formula, data, **nlme_options(options))
    if function == "lme":
        return rk.lmm(f"{formula} + ({options['random'][1:]})", data, **nlme_options(options))
    if function == "glm":
        return rk.glm(formula, data, options["family"])
    weights = data.eval(options["weights"].replace("^", "**")) if "weights" in options else None
    return rk.lm(formula, data, weights)


def figures(call, data, quantities):
    """The call's results by the names that published.csv gives them."""
    function, plain, options = split_call(call)
    if function == "anova":
        test = rk.anova(*(fit_call(model, data) for model in plain)).iloc[-1]
        return {f"{name}_extra": test[name] for name in ("ss", "df", "ms")} | {
            "F": test["F"],
            "F_p": test["p"],
        }
    if function == "t.test":
        return two_sample_test(plain[0], rows_for(data, options), options["var.equal"] == "TRUE")
    if function == "cor.test":
        fit = rk.lm(plain[0].strip("~ ").replace("+", "~"), data)
        slope = rk.coefficients(fit).iloc[1]
        return {"r": np.sign(slope["estimate"]) * np.sqrt(fit.rsquared), "p": slope["p"]}
    if function == "car::inverseResponsePlot":
        return {"lambda": rk.inverse_response(fit_call(plain[0], data)).power}
    if function == "car::powerTransform":
        if several := re.fullmatch(r"cbind\((.*)\) ~ 1", plain[0]):
            powers = rk.boxcox_joint(data, several[1].split(", ")).power
            return {f"lambda[{name}]": power for name, power in powers.items()}
        return {"lambda": rk.boxcox(rk.lm(plain[0], data)).power}
    if function == "KernSmooth::dpill":
        return {"bandwidth": rk.local_polynomial("y ~ x", data).bandwidth}
    fit = fit_call(call, data)
    model = rk.model_table(fit).iloc[0].to_dict()
    if function == "lm":
        model |= variance_figures(fit, model)
    elif function == "gls":
        model["phi"] = fit.rho
    elif function == "lme":
        model["sd_intercept"] = fit.random_sd["Intercept"]
    return model | {name: indexed_figure(fit, name) for name in quantities if "[" in name}


def two_sample_test(formula, data, pooled):
    """A regression on the group. Welch's standard error is its HC2 error."""
    slope = rk.coefficients(fit := rk.lm(formula, data), errors="classical" if pooled else "HC2")
    t, df = -slope["statistic"].iloc[1], fit.df_resid
    if pooled:
        return {"t": t, "df": df, "p": slope["p"].iloc[1]}
    response, group = formula.split(" ~ ")
    means = [rk.lm(f"{response} ~ 1", rows) for _, rows in data.groupby(group)]
    df = slope["se"].iloc[1] ** 4 / sum(mean.bse.item() ** 4 / mean.df_resid for mean in means)
    return {"t": t, "df": df, "p": 2 * stats.t.sf(abs(t), df)}


def variance_figures(fit, model):
    table, n = rk.anova(fit)[["df", "ss"]], model["n"]
    y = fit.fittedvalues + fit.resid
    dropped_by_step = n * (1 + np.log(2 * np.pi))  # R's step() omits this, and sigma's penalty.
    result = {
        "F_p": model["p"],
        "sum_y": y.sum(),
        "mean_y": y.mean(),
        "step_aic": model["aic"] - dropped_by_step - 2,
        "step_bic": model["bic"] - dropped_by_step - np.log(n),
    }
    for name, rows in {"model": table[:-1], "resid": table[-1:], "total": table}.items():
        if len(rows):
            df, ss = rows.sum()
            result |= {f"df_{name}": df, f"ss_{name}": ss, f"ms_{name}": ss / df}
    return result


COEFFICIENT_COLUMNS = {
    "coef": "estimate",
    "se": "se",
    "t": "statistic",
    "p": "p",
    "ci_lower": "lower",
    "ci_upper": "upper",
}


def indexed_figure(fit, quantity):
    name, where = re.fullmatch(r"(\w+)\[(.*)\]", quantity).groups()
    if name in COEFFICIENT_COLUMNS:
        return row_named(rk.coefficients(fit), where)[COEFFICIENT_COLUMNS[name]]
    if name == "sequential_p":
        return row_named(rk.anova(fit), where)["p"]
    if name == "vif":
        return row_named(rk.vif(fit), where)["vif"]
    if name in ("leverage", "rstandard"):
        return rk.influence(fit).iloc[int(where) - 1][name.replace("rstandard", "standardized")]
    new = {column: float(value) for column, value in re.findall(r"(\w+)=(\w+)", where)}
    interval = "prediction" if name.startswith("pred") else "confidence"
    return rk.predict(fit, new, interval)[name.split("_")[-1]].item()


def row_named(table, r_name):
    def parts(name):
        return set(
            name.replace("(Intercept)", "Intercept").replace("^", "**").replace(" ", "").split(":")
        )

    (label,) = [label for label in table.index if parts(label) == parts(r_name)]
    return table.loc[label]
