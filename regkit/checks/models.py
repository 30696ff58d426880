"""Whether two fits are the same model: the same family, rows, response, terms, weights, offset.

Keys that the first release stored hold only cases, size, and loglik or fitted and weights. They
are compared on those.
"""

import re
from typing import Any

import numpy as np

from regkit.checks.closeness import Tolerance
from regkit.checks.labels import counted, listed, quoted
from regkit.checks.outlines import same_outline
from regkit.checks.verdict import Verdict

Report = dict[str, Any]


def compare(answer: Report, key: Report, tolerance: Tolerance) -> Verdict:
    converted = _in_units_of(key, answer)
    remark = _kind(answer, key) or _parts(converted, key) or _estimates(converted, key, tolerance)
    if not remark:
        return Verdict(True, recoded=converted is not answer)
    right = f" The model asked for is {quoted(key['formula'])}." if key.get("formula") else ""
    if remark.startswith("The terms differ"):
        remark += _variables(answer, key)
    elif remark.startswith("Its response and") and _are_swapped(answer, key):
        remark = "Your response and a predictor have changed places. The response goes before `~`."
    return Verdict(False, remark, remark + right)


def _names(side: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])[^\W\d][\w.]*+(?!\()", side))


def _are_swapped(answer: Report, key: Report) -> bool:
    mine, theirs = (str(x.get("formula")).partition("~") for x in (answer, key))
    return bool(_names(mine[0]) & _names(theirs[2]) and _names(mine[2]) & _names(theirs[0]))


def _variables(answer: Report, key: Report) -> str:
    """How the variables in the two formulas differ, where both are written out."""
    sides = [str(x.get("formula") or ".").partition("~")[2] for x in (answer, key)]
    if not all(sides) or re.search(r"(?<!\w)\.(?!\w)|-", "".join(sides)):
        return ""
    mine, theirs = map(_names, sides)
    if mine == theirs:
        return " It has the right variables. Check transformations, categories and interactions."
    if mine < theirs:
        return f" Its formula lacks {counted(len(theirs - mine), 'variable')}."
    if mine > theirs and answer["size"] > key["size"]:
        return f" The formula asked for does not have {listed(sorted(mine - theirs))}."
    return ""


def _kind(answer: Report, key: Report) -> str | None:
    if "loglik" in answer and "loglik" not in key:
        return "Your model is a `gls` or mixed-model fit, and the one asked for is not."
    if "loglik" in key and "loglik" not in answer:
        return (
            "The model asked for estimates its random effects or correlations by ML or REML, as "
            "`rk.lmm` and `rk.gls` do. Yours does not."
        )
    for part in "family", "link":
        if part in key and answer[part] != key[part]:
            return (
                f"Your model has the {part} {quoted(answer[part])}, and the question needs another."
            )
    return None


def _in_units_of(key: Report, answer: Report) -> Report:
    """The answer with its response in the key's units or coding, if that makes the two agree."""
    if "response" not in key:
        return answer
    if "offset" in key and "as_counts" in answer:
        counts = answer | answer["as_counts"]
        return counts if _alike(counts, key, "response") else answer
    given, wanted = np.asarray(answer["response"], float), key["response"]
    alike = same_outline(given, wanted, 1e-3)
    if key["family"] == "gaussian" and not alike:
        slope = np.ptp(wanted) / np.ptp(given)
        shift = wanted[0] - slope * given[0]
    elif key["family"] == "binomial" and key["link"] in ("logit", "probit"):
        # The other outcome may be the one modelled.
        slope, shift = -1, 1
        if alike and _alike(answer, key, "fitted"):
            return answer
    else:
        return answer
    parts = [part for part in ("response", "fitted") if part in answer]
    converted = answer | {x: np.sort(shift + slope * np.asarray(answer[x], float)) for x in parts}
    if "offset" in answer:
        converted["offset"] = np.sort(slope * np.asarray(answer["offset"], float))
    return converted if _alike(converted, key, "response") else answer


def _alike(answer: Report, key: Report, part: str, relative: float = 1e-3) -> bool:
    return same_outline(answer.get(part, ()), key[part], relative)


def _parts(answer: Report, key: Report) -> str:
    """Which of the rows, the response, the terms and the weights differ."""
    cases, size = int(answer["cases"]), int(answer["size"])
    remarks = []
    if answer["cases"] != key["cases"]:
        remarks.append(
            f"The rows differ: your model has {counted(cases, 'case')}, not {key['cases']}."
        )
    if answer["size"] != key["size"]:
        has = counted(size, "coefficient")
        remarks.append(f"The terms differ: your model has {has}, not {key['size']}.")
    if cases != key["cases"]:
        # Other rows change all the rest.
        return " ".join(remarks)
    if "response" in key:
        response = _alike(answer, key, "response")
        terms = same_outline(answer["leverage"], key["leverage"], 2e-3, 2e-4 * max(key["leverage"]))
        if not response and not terms and not remarks:
            return (
                "Its response and its terms both hold other values. Check which rows you used, "
                "and both sides of the `~`."
            )
        if not response:
            remarks.append("The response differs: check its variable, its scale and its rows.")
        elif not remarks and not (terms and same_outline(answer["wave"], key["wave"], 0, 3e-3)):
            remarks.append("The terms differ, though the number of coefficients is right.")
    # The first release's keys count every logistic or Poisson fit as unweighted.
    comparable = "family" in key or answer.get("family", "gaussian") == "gaussian"
    if "weights" in key and comparable and not _alike(answer, key, "weights"):
        remarks.append(_weights(answer["weights"], key))
    return " ".join(filter(None, [*remarks, _offset(answer, key)]))


def _offset(answer: Report, key: Report) -> str | None:
    if "offset" not in key:
        # An older key does not say whether it has an offset, but its fitted values do.
        extra = "offset" in answer and not _alike(answer, key, "fitted", 1e-4)
        return "Your model has an offset, and the one asked for has none." if extra else None
    if "offset" not in answer:
        return "The model asked for has an offset, and yours has none."
    if same_outline(answer["offset"], key["offset"], 1e-3, 1e-3 * np.ptp(key["offset"])):
        return None
    return "The offset differs: check its variable, and that it is on the scale of the link."


def _weights(given: list[float], key: Report) -> str:
    what = "weights, or numbers of trials," if key.get("family") == "binomial" else "weights"
    if np.ptp(given) == 0:
        return f"The {what} differ: your model counts every row equally."
    if np.ptp(key["weights"]) == 0:
        return f"The {what} differ: the model asked for counts every row equally."
    return f"The {what} differ from those that the question asks for."


def _estimates(answer: Report, key: Report, tolerance: Tolerance) -> str | None:
    if "alpha" in key and not np.isclose(answer["alpha"], key["alpha"], rtol=0.01, atol=1e-3):
        return "Its theta differs. `rk.glm` estimates theta; statsmodels' GLM holds it fixed."
    if "loglik" not in key:
        if _alike(answer, key, "fitted", tolerance.relative / 10):
            return None
        return (
            "Its fitted values differ. Check the response and the terms, and that any weights or "
            "offsets are on the right rows."
        )
    if "reml" in key and answer["reml"] != key["reml"]:
        return f"It is fitted by {'REML, not ML' if answer['reml'] else 'ML, not REML'}."
    if "variances" in key and answer["variances"] != key["variances"]:
        return (
            "The random effects or the errors differ: the number of variances and correlations in "
            f"your model is {int(answer['variances'])}, not {key['variances']}."
        )
    measure = "likelihood" if "likelihood" in key else "loglik"
    if abs(answer[measure] - key[measure]) < 0.005:
        return None
    return (
        "Its likelihood differs. Check the groups, the random effects and the errors. Fit with "
        "`rk.lmm` or `rk.gls`, since statsmodels' `mixedlm` may not find the maximum."
    )
