"""Ordinary and weighted least squares, as statsmodels results."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression import linear_model

from regkit.common.arguments import in_place_of
from regkit.errors import InputError
from regkit.formula.design import Design, build_design
from regkit.models.bridge import FormulaResults, attach, inference_df, influence_with
from regkit.models.estimability import labelled_arrays, solve_linear
from regkit.models.fit import Weights, linear_fit
from regkit.models.least_squares import LeastSquares
from regkit.models.summary import ShownFit


@in_place_of(offset="Write it in the formula, as in 'y ~ x + offset(z)'.")
def lm(formula: str, data: Any, weights: Weights = None) -> linear_model.RegressionResultsWrapper:
    """Fit a linear model by least squares.

    The estimate (X'WX)⁻¹ X'Wy minimises Σ w (y - x'b)². It is computed by QR decomposition.

    Parameters
    ----------
    formula : str
        As in R, such as ``"log(y) ~ x + I(x^2) + group"``. A term ``offset(z)`` adds z with its
        coefficient fixed at 1; R² and F then describe y - z.
    data : DataFrame or dict
        Rows with a missing value in a column that the formula uses are left out.
    weights : str, array or Series, optional
        Inversely proportional to each case's error variance. Rows of weight 0 are left out.

    Returns
    -------
    statsmodels regression results
        With ``params``, ``bse``, ``resid``, ``summary()``, ``predict(new)`` and the rest.

    See Also
    --------
    coefficients, anova, predict, diagnose

    References
    ----------
    Chambers (1992), Linear models, in Statistical Models in S; as cited by R's ``?lm``.

    Examples
    --------
    >>> import regkit as rk
    >>> fit = rk.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 4, 8, 9]})
    >>> fit.params.round(2).to_dict()
    {'Intercept': 0.5, 'x': 2.2}
    """
    return fit_linear(build_design(formula, data, weights, offsets=True))


def fit_linear(design: Design) -> linear_model.RegressionResultsWrapper:
    """The statsmodels results for a design."""
    solution = solve_linear(design)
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


class LinearResults(ShownFit, FormulaResults):
    """Counts sigma in AIC and BIC, and predicts without forming the inverse of X'X."""

    params: np.ndarray
    scale: float
    use_t: bool

    def info_criteria(self, crit: str, dk_params: int = 0) -> float:
        return super().info_criteria(crit, dk_params + 1)  # type: ignore[misc]

    @cached_property
    def fittedvalues(self) -> np.ndarray:
        return self.model.solution.fitted + self.offset_to_predict(None)

    def predict(self, exog: Any = None, transform: bool = True, *args: Any, **kwargs: Any) -> Any:
        """As in statsmodels, with any offset that the formula has."""
        net = super().predict(exog, transform, *args, **kwargs)  # type: ignore[misc]
        return net + self.offset_to_predict(exog, transform)

    @property
    def rsquared(self) -> float:
        return np.nan if self._is_constant else super().rsquared  # type: ignore[misc]

    @property
    def fvalue(self) -> float:
        return np.nan if self._is_constant else super().fvalue  # type: ignore[misc]

    @property
    def _is_constant(self) -> bool:
        """Whether there is no variation to explain, only rounding error."""
        return self.model.design.has_intercept and np.ptp(self.model.design.net_y) == 0

    # statsmodels finds leverage from the inverse of X'X, which can lose every digit.
    @property
    def cov_HC2(self) -> np.ndarray:
        return linear_fit(self, "lm").covariance("HC2").of_coefficients

    @property
    def cov_HC3(self) -> np.ndarray:
        return linear_fit(self, "lm").covariance("HC3").of_coefficients

    def compare_f_test(self, restricted: Any) -> Any:
        self._require_nested(restricted)
        return super().compare_f_test(restricted)  # type: ignore[misc]

    def compare_lr_test(self, restricted: Any, large_sample: bool = False) -> Any:
        self._require_nested(restricted)
        return super().compare_lr_test(restricted, large_sample)  # type: ignore[misc]

    def _require_nested(self, restricted: Any) -> None:
        if not self.contains(restricted):
            raise InputError(
                "The model in brackets must be a special case of this one, with the same "
                "response, rows and weights. rk.anova(smaller, larger) says what differs."
            )

    def get_prediction(
        self, exog: Any = None, transform: bool = True, weights: Any = None, row_labels: Any = None
    ) -> Any:
        """As in statsmodels; after a weighted fit, limits for new cases need their weights."""
        fit, design = linear_fit(self, "lm"), self.model.design
        X, index = self.rows_to_predict(exog, transform)
        labels = index if row_labels is None else row_labels
        prediction = super().get_prediction(X, False, row_labels=labels)  # type: ignore[misc]
        prediction.predicted = prediction.predicted + self.offset_to_predict(exog, transform)
        if weights is not None or (X is not None and design.weights is not None):
            table = None
            if X is not None:
                table = design.new_table(exog) if transform else pd.DataFrame(X)
            known = np.nan if weights is None else design.new_weights(table, weights)
            prediction.var_resid = self.scale / known
        prediction.var_pred = fit.covariance().variance(self.model.exog if X is None else X)
        if self.use_t:  # With clusters, the coefficients have fewer degrees of freedom.
            prediction.df = inference_df(self, self.model.df_resid)
            prediction.dist_args = (prediction.df,)
        return prediction


class OLSResults(LinearResults, linear_model.OLSResults):
    def get_influence(self) -> Any:
        """statsmodels' influence measures, with the numbers of `rk.influence`."""
        return influence_with(self, self.model.solution)


class WLSResults(LinearResults, linear_model.RegressionResults):
    pass


class RegressionResultsWrapper(ShownFit, linear_model.RegressionResultsWrapper):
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
        return RegressionResultsWrapper(results)


# statsmodels prints these classes' names in its summaries.
class OLS(SolvedByQR, linear_model.OLS):
    results_class = OLSResults


class WLS(SolvedByQR, linear_model.WLS):
    results_class = WLSResults
