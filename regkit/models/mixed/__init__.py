"""Generalized least squares and linear mixed models, on one profiled likelihood."""
