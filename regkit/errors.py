"""The errors that regkit raises on purpose."""


class RegkitError(Exception):
    """The root of regkit's errors. The message names the cause and the way out."""

    def _render_traceback_(self) -> list[str]:
        # IPython's hook: learners get the sentence, not our stack.
        return [f"{type(self).__name__}: {self}"]


class InputError(RegkitError, ValueError):
    """An argument, a formula or a table has a value that cannot be used."""


class InputTypeError(RegkitError, TypeError):
    """An argument is the wrong kind of object."""


class SeparationError(InputError):
    """Some predictors split the outcomes perfectly, so a coefficient has no finite estimate."""


class RegkitWarning(UserWarning):
    """A result that is valid but should not be read in the usual way."""
