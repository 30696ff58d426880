"""Regression that matches R by default, and the checks and applets of the course."""

import lazy_loader

__version__ = "0.2.0"

# The names are listed in __init__.pyi and load on first use, which keeps the import quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
