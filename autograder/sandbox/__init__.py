"""Running notebooks: the shell, the fork server, confinement and caps. It knows no keys."""
