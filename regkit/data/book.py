"""The textbook's files. They state no licence, so they are downloaded and never shipped."""

import csv
import os
from functools import cache
from pathlib import Path

import pandas as pd

from regkit.common.resources import bundled
from regkit.errors import InputError

TIMEOUT_SECONDS = 15
AUTHORS_SITE = "https://gattonweb.uky.edu/sheather/book/docs/datasets/"


@cache
def book_files() -> dict[str, dict[str, str]]:
    """Each file's address, hash and credit, by the name that `load` takes."""
    with (bundled("datasets") / "book" / "downloads.csv").open(encoding="utf-8") as lines:
        return {f"book/{Path(row['file']).stem}": row for row in csv.DictReader(lines)}


def read_book_file(name: str) -> pd.DataFrame:
    path = _obtain(book_files()[name])
    if path.suffix == ".rda":
        import rdata

        table = rdata.read_rda(path, default_encoding="ascii")[path.stem]
        table = table.astype(dict.fromkeys(table.select_dtypes("Int32"), "int64"))
        return table.rename(columns=str).reset_index(drop=True)
    # Only circulation.txt has unquoted spaces in its values; other files have stray tabs.
    separator = "," if path.suffix == ".csv" else "\t" if path.stem == "circulation" else r"\s+"
    table = pd.read_csv(path, sep=separator, encoding="latin-1")
    return table.rename(columns=str.strip).reset_index(drop=True)


def _obtain(entry: dict[str, str]) -> Path:
    import pooch

    file, url, digest = entry["file"], entry["url"], entry["sha256"]
    if folder := os.environ.get("REGKIT_DATA"):
        path = Path(folder).expanduser() / file
        if not path.is_file():
            raise InputError(
                f"REGKIT_DATA names the folder {folder}, which has no {file}. Save {url} there, "
                "or unset REGKIT_DATA to let regkit download it."
            )
        if pooch.file_hash(str(path)) != digest:
            raise InputError(_altered(path, url))
        return path
    store = pooch.os_cache("regkit")
    by_hand = (
        f"On a machine that is online, save {url} as {file}, unchanged. Put it in {store}, or in "
        "any folder that you name in the environment variable REGKIT_DATA (in a notebook, run "
        "`%env REGKIT_DATA=FOLDER`). Then run this again."
    )
    if "/Regression-Modeling-with-R/" in url:
        by_hand += f" If that address is gone, try the author's: {AUTHORS_SITE}{file}"
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    try:
        return Path(pooch.retrieve(url, digest, file, store, downloader=downloader))
    except OSError as error:
        if (copy := Path(store, file)).is_file() and pooch.file_hash(str(copy)) != digest:
            raise InputError(
                f"{_altered(copy, url)} A new download failed ({type(error).__name__})."
            ) from error
        raise InputError(
            f"{file} is one of the textbook's files, which are downloaded on first use, and the "
            f"download failed ({type(error).__name__}). {by_hand}"
        ) from error
    except ValueError as error:
        raise InputError(
            f"The download of {file} was not the original file (a network's sign-in page can "
            f"cause this), so it was not kept. {by_hand}"
        ) from error


def _altered(path: Path, url: str) -> str:
    return (
        f"{path} is not the original file, so results would differ from the course's. "
        f"Save it again from {url}, without opening it in a spreadsheet or editor."
    )
