"""Choosing among models: subsets, stepwise, the lasso and cross-validation."""
