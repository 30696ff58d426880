"""Ordinary and weighted least squares, as statsmodels results."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression import linear_model

from regkit.errors import InputError
from regkit.formula.design import Design, build_design, read_weights
from regkit.models.least_squares import LeastSquares, least_squares
from regkit.models.results import FormulaResults, attach, labelled_arrays


def lm(formula: str, data: Any, weights: Any = None) -> linear_model.RegressionResultsWrapper:
    """Fit a linear model by least squares.

    Parameters
    ----------
    formula : str
        As in R, such as ``"log(y) ~ x + I(x^2) + group"``.
    data : DataFrame or dict
        Rows with a missing value in a column that the formula uses are left out.
    weights : str, array or Series, optional
        Inversely proportional to each case's error variance. Rows of weight 0 are left out.

    Returns
    -------
    statsmodels regression results
        With ``params``, ``bse``, ``resid``, ``summary()``, ``predict(new)`` and the rest.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})
    >>> fit.params.round(2).to_dict()
    {'Intercept': 0.5, 'x': 2.2}
    """
    return fit_linear(build_design(formula, data, weights))


def fit_linear(design: Design) -> linear_model.RegressionResultsWrapper:
    """The statsmodels results for a design."""
    solution = least_squares(design.X, design.y, design.weights)
    y, X = labelled_arrays(design, solution)
    model: Any = (
        OLS(y, X, hasconst=design.has_intercept)
        if design.weights is None
        else WLS(y, X, weights=design.weights, hasconst=design.has_intercept)
    )
    attach(model, design, solution)
    model.rank = solution.rank
    del model.pinv_wexog  # statsmodels set it to None, which hides the lazy one.
    return model.fit()


def prediction_weights(design: Design, weights: Any, table: pd.DataFrame) -> np.ndarray:
    """The weights of new cases, which set the width of their prediction intervals."""
    if weights is None and design.weights is not None:
        raise InputError(
            "A prediction interval from a weighted fit needs the new cases' weights, on the "
            "scale of those fitted. Pass them as weights=."
        )
    values = read_weights(1.0 if weights is None else weights, table)
    if values is None or (values <= 0).any():
        raise InputError("The new cases' weights must all be positive.")
    return values


class LinearResults(FormulaResults):
    """Counts sigma in AIC and BIC, and predicts without forming the inverse of X'X."""

    scale: float
    use_t: bool

    def info_criteria(self, crit: str, dk_params: int = 0) -> float:
        return super().info_criteria(crit, dk_params + 1)  # type: ignore[misc]

    @property
    def rsquared(self) -> float:
        return np.nan if self._is_constant else super().rsquared  # type: ignore[misc]

    @property
    def fvalue(self) -> float:
        return np.nan if self._is_constant else super().fvalue  # type: ignore[misc]

    @property
    def _is_constant(self) -> bool:
        """Whether there is no variation to explain, only rounding error."""
        return self.model.design.has_intercept and np.ptp(self.model.design.y) == 0

    # statsmodels finds leverage from the inverse of X'X, which can lose every digit.
    @property
    def cov_HC2(self) -> np.ndarray:
        return self._sandwich("HC2")

    @property
    def cov_HC3(self) -> np.ndarray:
        return self._sandwich("HC3")

    def compare_f_test(self, restricted: Any) -> Any:
        self._require_nested(restricted)
        return super().compare_f_test(restricted)  # type: ignore[misc]

    def compare_lr_test(self, restricted: Any, large_sample: bool = False) -> Any:
        self._require_nested(restricted)
        return super().compare_lr_test(restricted, large_sample)  # type: ignore[misc]

    def _is_nested(self, restricted: Any) -> bool:
        """statsmodels' own answer depends on the data's units."""
        from regkit.models.comparability import spans  # It imports this module.

        ours, theirs = self.model, restricted.model
        return bool(
            np.array_equal(ours.wendog, theirs.wendog)
            and theirs.df_resid > ours.df_resid
            and spans(ours.wexog, theirs.wexog)
        )

    def _require_nested(self, restricted: Any) -> None:
        if not self._is_nested(restricted):
            raise InputError(
                "The model in brackets must be a special case of this one, with the same "
                "response, rows and weights. rk.anova(smaller, larger) says what differs."
            )

    def get_prediction(
        self, exog: Any = None, transform: bool = True, weights: Any = None, row_labels: Any = None
    ) -> Any:
        """As in statsmodels; after a weighted fit, limits for new cases need their weights."""
        design, solution = self.model.design, self.model.solution
        X, index = self._transform_predict_exog(exog, transform)
        labels = index if row_labels is None else row_labels
        prediction = super().get_prediction(X, False, row_labels=labels)  # type: ignore[misc]
        if weights is not None or (X is not None and design.weights is not None):
            if X is None:
                table = design.data
            else:
                table = design.new_table(exog) if transform else pd.DataFrame(X)
            known = np.nan if weights is None else prediction_weights(design, weights, table)
            prediction.var_resid = self.scale / known
        prediction.var_pred = self._variance(X)
        if self.use_t:  # With clusters, the coefficients have fewer degrees of freedom.
            prediction.df = getattr(self, "df_resid_inference", solution.df)
            prediction.dist_args = (prediction.df,)
        return prediction


class OLSResults(LinearResults, linear_model.OLSResults):
    def get_influence(self) -> Any:
        """statsmodels' influence measures, with the numbers of `rk.influence`."""
        from statsmodels.stats.outliers_influence import OLSInfluence  # Slow to import.

        influence, solution = OLSInfluence(self), self.model.solution
        # Left to itself, it refits once a case, and gives rounding noise at leverage 1.
        influence._cache = {
            "hat_matrix_diag": solution.leverage,
            "resid_studentized_internal": solution.standardized,
            "resid_studentized_external": solution.studentized,
            "sigma2_not_obsi": solution.deleted_sigma**2,
            "dfbetas": solution.dfbetas[:, solution.kept],
            "cov_ratio": solution.covratio,
        }
        return influence


class WLSResults(LinearResults, linear_model.RegressionResults):
    pass


class SolvedByQR:
    """Gives statsmodels the QR solution in place of its pseudo-inverse, which loses digits."""

    solution: LeastSquares
    results_class: type

    @cached_property
    def pinv_wexog(self) -> np.ndarray:
        return self.solution.r_inverse @ self.solution.basis.T

    def fit(self, method: str = "qr", *args: Any, **kwargs: Any) -> Any:
        if not hasattr(self, "solution"):  # statsmodels has copied the model for other data.
            return super().fit(method, *args, **kwargs)  # type: ignore[misc]
        solution = self.solution
        self.normalized_cov_params = solution.r_inverse @ solution.r_inverse.T
        self.wexog_singular_values = np.linalg.svd(solution.r, compute_uv=False)
        results = self.results_class(
            self, solution.coef[solution.kept], self.normalized_cov_params, 1.0, *args, **kwargs
        )
        return linear_model.RegressionResultsWrapper(results)


# statsmodels prints these classes' names in its summaries.
class OLS(SolvedByQR, linear_model.OLS):
    results_class = OLSResults


class WLS(SolvedByQR, linear_model.WLS):
    results_class = WLSResults
