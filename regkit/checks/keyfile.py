"""The practice keys of one notebook, stored in a hidden folder above it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regkit.common.formats import stored_fields
from regkit.common.resources import STATE_FOLDER

if TYPE_CHECKING:
    from regkit.checks.keys import Key

FORMAT = 2
# 04-leverage@2 labels the keys of a new version, while the learner keeps the one before it.
EDITION_MARK = "@"


def key_path(notebooks: Path, slug: str) -> Path:
    return notebooks / STATE_FOLDER / "keys" / f"{slug}.json"


def dump_keys(keys: dict[str, "Key"]) -> str:
    """JSON with one exercise to a line, which keeps diffs short."""
    lines = [f"{json.dumps(name)}: {json.dumps(key.to_json())}" for name, key in keys.items()]
    return f'{{"format": {FORMAT}, "keys": {{\n' + ",\n".join(lines) + "\n}}\n"


def dump_copy(keys: dict[str, Any], retired: Sequence[str] = ()) -> bytes:
    """For a learner's folder: JSON on one line, which tells it from a file that a build wrote."""
    more = {"retired": list(retired)} if retired else {}
    return json.dumps({"format": FORMAT, "keys": keys, **more}).encode()


def current_exercises(path: Path) -> list[str]:
    """Those that count as progress: a retired one is in no notebook any more."""
    names = list(stored_keys(path))
    retired = json.loads(path.read_bytes()).get("retired", ()) if names else ()
    return [name for name in names if name not in retired]


def is_built(path: Path) -> bool:
    """Whether keys came with notebooks that somebody built, and not from `regkit init`."""
    return b"\n" in path.read_bytes().strip() and bool(stored_keys(path))


def stored_keys(path: Path) -> dict[str, Any]:
    """The keys as plain JSON; none if the file is missing or damaged."""
    try:
        return dict(json.loads(path.read_bytes())["keys"])
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return {}


def read_keys(path: Path) -> dict[str, "Key"]:
    # Here, so that the command line starts without numpy.
    from regkit.checks.keys import Key

    with stored_fields(path, FORMAT, "Run `regkit init` on this folder to renew it.") as stored:
        return {name: Key.from_json(key) for name, key in stored["keys"].items()}
