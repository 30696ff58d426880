"""The same fit, with standard errors that allow for unequal variances or for clusters."""

from typing import Any

import numpy as np
import pandas as pd

from regkit.common.arguments import check_choice
from regkit.common.messages import rows_named
from regkit.errors import InputError, InputTypeError
from regkit.models.covariance import LEVERAGE_POWERS, Errors
from regkit.models.fit import Results, independent_fit
from regkit.models.mixed.grouping import label_column
from regkit.models.threads import limit_threads


@limit_threads
def robust(fit: Results, errors: Errors = "HC3", *, cluster: str | None = None) -> Any:
    """A copy of a fit that carries sandwich errors. Every table and band then uses them.

    The covariance is B (Σ u u') B, where B = (X'WX)⁻¹ and u = X'We is summed over one case, or over
    one cluster. With G clusters, t has G - 1 degrees of freedom.

    Parameters
    ----------
    fit : linear or generalized linear fit
    errors : {"HC3", "HC2", "HC1", "HC0"}
        HC3 uses each case's or cluster's residuals from a fit without it, and is the safest with
        few clusters. With clusters, HC1 multiplies HC0 by G (n - 1) / ((G - 1) (n - p)), as
        statsmodels does.
    cluster : str, optional
        A column of the data. Errors may be correlated among the rows that share its value.

    Returns
    -------
    statsmodels results
        With the same coefficients.

    See Also
    --------
    coefficients, anova, lmm

    References
    ----------
    R's ``?sandwich::vcovHC`` and ``?sandwich::vcovCL``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("Reaction ~ Days", rk.load("sleepstudy"))
    >>> rk.robust(fit, cluster="Subject").bse.round(2).to_dict()
    {'Intercept': 7.02, 'Days': 1.59}
    """
    check_choice("errors", errors, LEVERAGE_POWERS)
    model = independent_fit(fit, "robust", "It allows for its groups already.")
    if cluster is None:
        return model.robust(errors, None)
    if not isinstance(cluster, str):
        raise InputTypeError(
            f"cluster must be a column's name, not a {type(cluster).__name__}. Add the labels to "
            "the data, and fit the model again."
        )
    codes, labels = pd.factorize(label_column(model.design.data, cluster))
    if (missing := np.less(codes, 0)).any():
        raise InputError(
            f"{cluster} is missing in {rows_named(model.design.index[missing])}. Fill it in, or "
            "fit the model without those rows."
        )
    if len(labels) < 2:
        raise InputError(f"{cluster} has one level. Clustered errors need several clusters.")
    return model.robust(errors, codes)
