"""A class's edition: the notebooks that an instructor chose, as one zip with a description."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from regkit.common.formats import DamagedFileError, stored_fields
from regkit.common.resources import STATE_FOLDER
from regkit.errors import RegkitError

FORMAT = 1
DESCRIPTION_FILE = "edition.json"
# In a learner's hidden folder, and in the package that handouts/edition.zip installs.
STORED_FILE = "class-edition.zip"
INSTALLED = Path(__file__).resolve().parent.parent / STORED_FILE
IN_HANDOUT = f"edition/regkit/{STORED_FILE}"
# What follows the words of a link to a notebook that the class lacks.
LEFT_OUT = " (not in this edition)"
MAX_BYTES = 500_000_000
_WAY_OUT = "Download your class's edition.zip again, and do not unpack it."


@dataclass(frozen=True)
class ClassEdition:
    course: str
    # In UTC, so that later editions sort after earlier ones.
    made: str
    # The version of regkit that built it.
    regkit: str
    chapters: list[str]
    # Where later editions appear, for a class on a shared machine.
    posted: str
    content: bytes = field(default=b"", repr=False)

    def description(self) -> bytes:
        fields = {name: value for name, value in vars(self).items() if name != "content"}
        return json.dumps({"format": FORMAT, **fields}, indent=1).encode()

    @classmethod
    def read(cls, path: Path) -> "ClassEdition":
        """From an instructor's edition.zip, or from the part of it that is stored."""
        try:
            content = path.read_bytes()
            if IN_HANDOUT in _opened(content, path).namelist():
                content = _opened(content, path).read(IN_HANDOUT)
            archive = _opened(content, path)
            description = archive.read(DESCRIPTION_FILE)
            if archive.testzip():
                raise zipfile.BadZipFile
        except (FileNotFoundError, IsADirectoryError):
            raise RegkitError(f"There is no file {path}. {_WAY_OUT}") from None
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError):
            raise DamagedFileError(f"{path} is not a whole edition. {_WAY_OUT}") from None
        with stored_fields(description, FORMAT, _WAY_OUT, name=str(path)) as stored:
            del stored["format"]
            return cls(**stored, content=content)

    @classmethod
    def of_folder(cls, workspace: Path) -> "ClassEdition | None":
        path = workspace / STATE_FOLDER / STORED_FILE
        return cls.read(path) if path.is_file() else None

    def unpack(self, folder: Path) -> None:
        with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            archive.extractall(folder, set(archive.namelist()) - {DESCRIPTION_FILE})


def _opened(content: bytes, path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise RegkitError(f"{path} holds over {MAX_BYTES // 10**6} MB, so it is no edition.")
    return archive
