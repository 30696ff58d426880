"""Open a stored file. Each one states its format, so that an older regkit does not misread it."""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from gzip import BadGzipFile
from pathlib import Path
from typing import Any

from regkit.errors import RegkitError

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, EOFError, BadGzipFile, zlib.error)


class DamagedFileError(RegkitError):
    """A stored file cannot be parsed, or lacks what its format promises."""


@contextmanager
def stored_fields(
    source: Path | bytes,
    newest: int,
    way_out: str = "Restore it from your backup.",
    *,
    name: str = "",
    parse: Callable[[bytes], Any] = json.loads,
) -> Iterator[dict[str, Any]]:
    """The fields of a file, unless its format is above ``newest``. Bytes need a ``name``.

    Use the fields inside the block, where one that is missing or wrong counts as damage.
    """
    name = name or str(source)
    content = source if isinstance(source, bytes) else source.read_bytes()
    try:
        fields = parse(content)
        if fields["format"] > newest:
            raise RegkitError(f"{name} is from a newer regkit. Upgrade regkit to use it.")
        yield fields
    except _DAMAGE as error:
        raise DamagedFileError(f"{name} is damaged ({error}). {way_out}") from error
