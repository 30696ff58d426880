"""What both command lines share."""

import errno
import io
import logging
import os
import shutil
import sqlite3
import sys

import typer

from regkit.errors import RegkitError

_FREE_SPACE = "Free some space, then run the command again."
_GET_ACCESS = "Check that you may read and write there, or use another folder."
_REMEDIES = {
    errno.ENOSPC: _FREE_SPACE,
    errno.EDQUOT: _FREE_SPACE,
    errno.EFBIG: _FREE_SPACE,
    errno.EACCES: _GET_ACCESS,
    errno.EPERM: _GET_ACCESS,
    errno.EROFS: _GET_ACCESS,
}
_DATABASE_REMEDIES = {
    "full": _FREE_SPACE,
    "disk I/O": f"The disk may be full. {_FREE_SPACE}",
    "unable to open": f"The disk may be full. If it is not: {_GET_ACCESS.lower()}",
    "readonly": _GET_ACCESS,
    "locked": "Another program is using it. Let that finish, then run the command again.",
    "malformed": "Restore it from your backup.",
    "not a database": "Restore it from your backup.",
}
_OTHERWISE = "Put that right, then run the command again."


def run(app: typer.Typer) -> None:
    """Run a command. Bad input, or a failing disk or database, gives one plain message."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # A name that the console cannot show must not stop the command.
            stream.reconfigure(errors="replace")
    # nbgrader logs the traceback of a database error that it then raises.
    logging.getLogger("tornado.application").addFilter(
        lambda record: not record.getMessage().startswith("Rolling back session")
    )
    try:
        app()
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        typer.echo(f"Error: {message}", err=True)
        sys.exit(1)


def explain(error: BaseException | None) -> str | None:
    """The cause of an error and the way out; None if it is a fault in the program."""
    while error is not None:
        if isinstance(error, RegkitError):
            return str(error)
        if isinstance(error, sqlite3.Error):
            remedies = (text for sign, text in _DATABASE_REMEDIES.items() if sign in str(error))
            return f"The gradebook cannot be used: {error}. {next(remedies, _OTHERWISE)}"
        if isinstance(error, shutil.Error) and isinstance(error.args[0], list):
            # Copying a folder lists each failure as text.
            _, target, cause = error.args[0][0]
            code = next((code for code in _REMEDIES if os.strerror(code) in cause), None)
            error = OSError(code, os.strerror(code) if code else cause, target)
        if isinstance(error, OSError):
            place = f": {error.filename}" if error.filename else ""
            return (
                f"{error.strerror or error}{place}. {_REMEDIES.get(error.errno or 0, _OTHERWISE)}"
            )
        # SQLAlchemy and nbgrader wrap the error that they met.
        wraps = type(error).__module__.startswith(("sqlalchemy", "nbgrader"))
        error = (error.__cause__ or error.__context__) if wraps else None
    return None
