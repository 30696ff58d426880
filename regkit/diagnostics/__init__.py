"""Checks of a fit: influence, collinearity, autocorrelation and patterns in residuals."""
