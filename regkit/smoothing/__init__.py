"""Smoothers and density estimates, and their cores on arrays."""
