"""Where a gradebook is, and what a new one holds."""

import re
import tempfile
from pathlib import Path
from urllib.parse import quote, unquote

from regkit.common.saving import write_whole

GRADEBOOK_FILE = "gradebook.db"
_SQLITE = "sqlite:///"


def database_url(root: Path) -> str:
    """nbgrader puts the path into a URL as it is, where ? and % mean something else."""
    path = root / GRADEBOOK_FILE
    if not re.search("[?%]", str(path)):
        return f"{_SQLITE}{path}"
    from sqlalchemy import make_url

    # The plain URL kept this course's gradebook outside it.
    stray = Path(make_url(f"{_SQLITE}{path}").database or "")
    if not path.exists() and stray.is_file() and stray.read_bytes().startswith(b"SQLite format"):
        write_whole(path, stray.read_bytes())
    url = _SQLITE + quote(str(path))
    # SQLAlchemy 2.0 leaves the unquoting to SQLite.
    return url if make_url(url).database == str(path) else f"{_SQLITE}file:{quote(str(path))}?uri=1"


def database_path(url: str) -> Path | None:
    """The file of a gradebook, or None if a server keeps it."""
    if not url.startswith(_SQLITE):
        return None
    return Path(unquote(url.removeprefix(_SQLITE).removeprefix("file:").partition("?")[0]))


def empty_gradebook(course_id: str) -> bytes:
    """With its version, for which nbgrader would need `alembic` on the PATH, and seconds."""
    import nbgrader
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from nbgrader.api import Gradebook
    from sqlalchemy import NullPool, create_engine

    migrations = ScriptDirectory(str(Path(nbgrader.__file__).with_name("alembic")))
    with tempfile.TemporaryDirectory() as scratch:
        url = database_url(Path(scratch))
        with create_engine(url, poolclass=NullPool).begin() as connection:
            MigrationContext.configure(connection).stamp(migrations, "head")
        Gradebook(url, course_id).close()
        return Path(scratch, GRADEBOOK_FILE).read_bytes()
