"""Confinement on Linux: Landlock for files, and seccomp for the rest."""
