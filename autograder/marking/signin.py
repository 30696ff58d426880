"""Who a request comes from. The desk asks one function, which a hub can replace."""

import hashlib
import hmac
import json
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from filelock import FileLock
from tornado.web import RequestHandler

from autograder.course.folder import Course
from regkit.common.formats import stored_fields
from regkit.common.saving import write_whole
from regkit.errors import RegkitError

FORMAT = 1
LINKS_FILE = ".desk/links.json"
INSTRUCTOR = "Instructor"


@dataclass(frozen=True)
class User:
    name: str
    # Otherwise a marker, who sees answers and rubrics, and no names, scores or records.
    instructor: bool = False


# It refuses with a RegkitError. To send a request elsewhere, it redirects and raises Finish.
SignIn = Callable[[RequestHandler], Awaitable[User]]


class Links:
    """Signs people in by the token in their own link. Links last until they are removed."""

    def __init__(self, course: Course) -> None:
        self._path = course.root / LINKS_FILE
        # Cookies are shared by all the ports of a computer, and so by all its courses.
        self._cookie = f"desk-{hashlib.sha256(bytes(course.root)).hexdigest()[:12]}"
        # For the browser that we open: other accounts can read its command line.
        self.single_use = secrets.token_hex(24)
        write_whole(self._path.with_name(".gitignore"), b"*\n")
        with self._editing() as stored:
            stored["tokens"].setdefault(INSTRUCTOR, secrets.token_hex(24))

    async def __call__(self, handler: RequestHandler) -> User:
        given, tokens = handler.get_query_argument("token", ""), self.tokens
        if given and hmac.compare_digest(given.encode(), self.single_use.encode()):
            given, self.single_use = tokens[INSTRUCTOR], ""
        shown = (given or handler.get_cookie(self._cookie) or "").encode()
        for name, token in tokens.items():
            if hmac.compare_digest(shown, token.encode()):
                if given:
                    options: dict[str, Any] = {"httponly": True, "samesite": "Lax"}
                    handler.set_cookie(self._cookie, token, expires_days=30, **options)
                return User(name, name == INSTRUCTOR)
        raise RegkitError("Open the desk by your own link. The instructor has it.")

    @property
    def tokens(self) -> dict[str, str]:
        return self._read()["tokens"]

    @property
    def port(self) -> int:
        """The last that was used. Links, and a browser's unsaved work, hold only for one port."""
        return self._read()["port"]

    @port.setter
    def port(self, port: int) -> None:
        with self._editing() as stored:
            stored["port"] = port

    def add(self, name: str) -> None:
        if not 0 < len(name) <= 100 or not name.isprintable():
            raise RegkitError("Give the marker a name of 1 to 100 characters.")
        with self._editing() as stored:
            if name.casefold() in map(str.casefold, stored["tokens"]):
                raise RegkitError(f"{name} has a link already. Each marker needs their own name.")
            stored["tokens"][name] = secrets.token_hex(24)

    def remove(self, name: str) -> None:
        with self._editing() as stored:
            if name != INSTRUCTOR:
                stored["tokens"].pop(name, None)

    def _read(self) -> dict[str, Any]:
        if not self._path.exists():
            return {"format": FORMAT, "port": 0, "tokens": {}}
        with stored_fields(self._path, FORMAT, "Delete it, and make new links.") as stored:
            return stored | {"port": int(stored["port"]), "tokens": dict(stored["tokens"])}

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Any]]:
        with FileLock(self._path.with_suffix(".lock")):
            yield (stored := self._read())
            write_whole(self._path, json.dumps(stored, indent=1).encode(), 0o600)
