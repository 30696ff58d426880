"""Powers of the response and of the predictors."""
