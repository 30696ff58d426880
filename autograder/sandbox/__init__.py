"""Confinement for regkit's kernel, its fork server, and the cluster. It knows no keys."""
