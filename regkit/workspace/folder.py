"""Put the notebooks in a learner's folder, and bring it up to date without touching their work.

A notebook asks for its keys by a label, such as 04-leverage. A key changes only if the new one fits
every notebook that asks for it. Otherwise the new version gets a label of its own: 04-leverage@2.
"""

import hashlib
import itertools
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from regkit.assignment.protocol import ANSWER_SUFFIX, PROMPT_SUFFIX, saved_cells
from regkit.checks.keyfile import EDITION_MARK, dump_copy, is_built, key_path, stored_keys
from regkit.common.class_edition import LEFT_OUT
from regkit.common.folders import read_files
from regkit.common.formats import DamagedFileError, stored_fields
from regkit.common.resources import STATE_FOLDER, bundled
from regkit.common.saving import Batch, together, write_whole
from regkit.errors import RegkitError

# Format 1 lacks "editions". "gists" and "cells" may be missing.
FORMAT = 2
RECORD_FILE = "copied.json"


@dataclass
class Changes:
    added: list[Path] = field(default_factory=list)
    updated: list[Path] = field(default_factory=list)
    # New versions, put beside notebooks that the learner has changed.
    offered: list[Path] = field(default_factory=list)
    # Notebooks that have left the course, and that the learner never changed.
    removed: list[Path] = field(default_factory=list)
    # The folder holds a course that somebody else built, and was left as it is.
    foreign: bool = False


def update_folder(folder: Path, notebooks: Path | None = None) -> Changes:
    """Copy what is missing, renew what is untouched, and offer the rest as new versions."""
    notebooks = notebooks or bundled("notebooks")
    if folder.resolve() == notebooks.resolve():
        raise RegkitError(f"{folder} holds the course's own copies. Name another folder.")
    record = folder / STATE_FOLDER / RECORD_FILE
    built = {path.stem for path in key_path(folder, "").parent.glob("*.json") if is_built(path)}
    if built and not record.exists():
        return Changes(foreign=True)
    # By notebook, four digests: the file as we last wrote or offered it, our original with its
    # keys at that time, the same without its links, and that file's cells.
    copied, editions, gists, cells = _read_record(record)
    for name, digest in cells.items():
        # JupyterLab saves a notebook that was only opened, and adds its own metadata.
        if (folder / name).is_file() and _cells_digest(
            saved := (folder / name).read_bytes()
        ) == digest:
            copied[name] = _digest(saved)
    changes, theirs = Changes(), None
    with together() as batch:
        for original in notebooks_in(notebooks):
            name, slug = original.relative_to(notebooks).as_posix(), original.stem
            edition, keys = original.read_bytes(), stored_keys(key_path(notebooks, slug))
            target, stamp = folder / name, _digest(edition + json.dumps(keys).encode())
            has_keys = not keys or stored_keys(key_path(folder, slug))
            if slug in built or (editions.get(name) == stamp and target.exists() and has_keys):
                continue
            gist = _digest(json.dumps([_unlinked(edition), keys]).encode())
            is_theirs = target.exists() and copied.get(name) != _digest(target.read_bytes())
            if is_theirs and has_keys and gists.get(name) == gist:
                # A neighbour has come or gone, which is not worth a second copy.
                continue
            gists[name] = gist
            if keys:
                theirs = theirs or {path: path.read_bytes() for path in notebooks_in(folder)}
                replaced = target in theirs and copied.get(name) == _digest(theirs[target])
                kept = [text for path, text in theirs.items() if not (replaced and path == target)]
                label = _supply_keys(folder, slug, keys, edition, kept, batch)
                edition = edition.replace(_asking(slug), _asking(label))
            _place(edition, target, copied.get(name), changes, batch)
            copied[name], editions[name] = _digest(edition), stamp
            cells[name] = _cells_digest(edition)
        for name, content in read_files(notebooks, [".*", "*.ipynb"]).items():
            # Data files. They are not counted among the notebooks.
            _place(
                content, folder / name, copied.get(name), Changes(offered=changes.offered), batch
            )
            copied[name] = _digest(content)
        stored = {"format": FORMAT, "notebooks": copied, "editions": editions}
        stored |= {"gists": gists, "cells": cells}
        batch.renew(record, json.dumps(stored, indent=1).encode())
    gone = {name: digest for name, digest in copied.items() if not (notebooks / name).exists()}
    changes.removed = _remove_untouched(folder, gone)
    return changes


def _remove_untouched(folder: Path, gone: dict[str, str]) -> list[Path]:
    """Data files stay, because a notebook that the learner keeps may read them."""
    paths = {folder / name: digest for name, digest in gone.items() if name.endswith(".ipynb")}
    removed = [p for p in paths if p.is_file() and _digest(p.read_bytes()) == paths[p]]
    for path in removed:
        path.unlink()
    kept = b"".join(path.read_bytes() for path in notebooks_in(folder)) if removed else b""
    for path in removed:
        keys = stored_keys(file := key_path(folder, path.stem))
        if keys and not any(f'\\"{path.stem}{end}'.encode() in kept for end in ("/", EDITION_MARK)):
            write_whole(file, dump_copy(keys, retired=list(keys)))
    return removed


def notebooks_in(folder: Path) -> list[Path]:
    paths = sorted(filter(Path.is_file, folder.rglob("*.ipynb")))
    return [p for p in paths if not any(x.startswith(".") for x in p.relative_to(folder).parts)]


def _read_record(record: Path) -> tuple[dict[str, str], ...]:
    try:
        with stored_fields(record, FORMAT) as stored:
            return dict(stored["notebooks"]), *(
                dict(stored.get(x, {})) for x in ("editions", "gists", "cells")
            )
    except (FileNotFoundError, DamagedFileError):
        # Without the record every notebook counts as the learner's own, which is the safe side.
        return {}, {}, {}, {}


def _cells_digest(notebook: bytes) -> str:
    """Of all that a learner can put in a notebook."""
    held = [
        (x["cell_type"], "".join(x["source"]), x.get("outputs"), x.get("attachments"))
        for x in saved_cells(notebook)
    ]
    return _digest(json.dumps(held).encode() if held else notebook)


def _unlinked(notebook: bytes) -> list[str]:
    def text(cell: Any) -> str:
        source = "".join(cell["source"])
        plain = re.sub(r"\[([^][]*)\]\([^):\s]+\)", r"\1", source).replace(LEFT_OUT, "")
        return plain if cell["cell_type"] == "markdown" else source

    return [text(cell) for cell in saved_cells(notebook) if cell.get("id") != "navigation"]


def _place(
    edition: bytes, target: Path, last_copied: str | None, changes: Changes, batch: Batch
) -> None:
    if not target.exists():
        batch.write(target, edition)
        changes.added.append(target)
        return
    present = target.read_bytes()
    if present == edition or last_copied == _digest(edition):
        return
    if last_copied == _digest(present):
        batch.write(target, edition)
        changes.updated.append(target)
        return
    beside, number = target.with_stem(f"{target.stem}-new"), 1
    while beside.exists() and beside.read_bytes() != edition:
        number += 1
        beside = target.with_stem(f"{target.stem}-new{number}")
    batch.write(beside, edition)
    changes.offered.append(beside)


def _supply_keys(
    folder: Path, slug: str, keys: dict[str, Any], edition: bytes, kept: list[bytes], batch: Batch
) -> str:
    """Store the new keys wherever they fit, and return the label under which all of them do."""
    label, given = slug, saved_cells(edition)
    for number in itertools.count(2):
        path = key_path(folder, label)
        old, askers = stored_keys(path), [saved_cells(x) for x in kept if _asking(label) in x]
        changed = [name for name in keys if old.get(name, keys[name]) != keys[name]]
        unfit = [x for x in changed if not all(_same_exercise(x, given, cells) for cells in askers)]
        # Old keys stay: a notebook that is open, and not yet saved, may ask for them.
        code = "".join(line for cells in askers for cell in cells for line in cell["source"])
        merged = old | keys | {name: old[name] for name in unfit}
        retired = [name for name in old if name not in keys and f'/{name}"' not in code]
        batch.renew(path, dump_copy(merged, retired))
        if not unfit:
            break
        label = f"{slug}{EDITION_MARK}{number}"
    return label


def _same_exercise(name: str, ours: list[Any], theirs: list[Any]) -> bool:
    """Whether a notebook has our prompt for an exercise, and all the given code before it."""
    held = {"".join(cell["source"]).strip() for cell in theirs}
    for cell in ours:
        is_prompt = cell["id"] == name + PROMPT_SUFFIX
        is_given = cell["cell_type"] == "code" and not cell["id"].endswith(ANSWER_SUFFIX)
        if (is_prompt or is_given) and "".join(cell["source"]).strip() not in held:
            return False
        if is_prompt:
            break
    return True


def _asking(label: str) -> bytes:
    """How rk.check("04-leverage/cutoff", ...) begins its exercise in a notebook's JSON."""
    return f'\\"{label}/'.encode()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
