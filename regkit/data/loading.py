"""The data sets that come with the course, and their catalog."""

import json
import tomllib
from functools import cache
from typing import Any

import pandas as pd

from regkit.common.messages import suggestion
from regkit.common.resources import bundled
from regkit.data.book import book_files, read_book_file
from regkit.errors import InputError, InputTypeError


def load(name: str) -> pd.DataFrame:
    """Load one of the course's data sets.

    Parameters
    ----------
    name : str
        A name from `catalog`, in any letter case. Names that start with ``book/`` are the
        textbook's files, which are downloaded once, or read from the folder that the
        environment variable ``REGKIT_DATA`` names.

    Returns
    -------
    DataFrame
        A fresh copy, with R's column names. Named cases are the index, and factors are
        categoricals with their levels in R's order.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.load("hills").loc["Ben Nevis"].to_dict()
    {'dist': 10.0, 'climb': 4400.0, 'time': 85.583}
    """
    name = _known_name(name)
    return read_book_file(name) if name.startswith("book/") else _read(name).copy()


def catalog(name: str | None = None) -> pd.DataFrame:
    """List the data sets that come with the course, or describe the columns of one.

    Parameters
    ----------
    name : str, optional
        A data set, or ``"book"`` for a list of the textbook's files.

    Returns
    -------
    DataFrame
        A row per data set: title, rows, columns, origin (real, simulated or constructed),
        credit, source, licence and any note. With a name, a row per column, giving its meaning
        and units.

    Examples
    --------
    >>> import regkit as rk
    >>> rk.catalog("cars").loc["dist", "meaning"]
    'stopping distance, feet'
    >>> rk.catalog().loc["stork", "origin"]
    'constructed'
    """
    if name is None:
        return pd.DataFrame([_summary(known) for known in _catalog()["sets"]]).set_index("name")
    if name == "book":
        return pd.DataFrame.from_dict(book_files(), orient="index")[["origin", "credit", "url"]]
    name = _known_name(name)
    if name.startswith("book/"):
        raise InputError(
            f"The columns of {name} are described in the textbook, and in any case that loads it. "
            'rk.catalog("book") gives its credit.'
        )
    columns = _catalog()["sets"][name]["columns"]
    return pd.DataFrame({"meaning": columns}).rename_axis("column")


def _summary(name: str) -> dict[str, Any]:
    entry = _catalog()["sets"][name]
    package = _catalog()["packages"][entry["package"]]
    rows, columns = _read(name).shape
    return {
        "name": name,
        "title": entry["title"],
        "rows": rows,
        "columns": columns,
        "origin": entry["origin"],
        "credit": entry["credit"],
        "source": package["source"],
        "licence": package["licence"],
        "note": entry.get("note", ""),
    }


def _known_name(name: str) -> str:
    if not isinstance(name, str):
        raise InputTypeError(
            f'Give the name of a data set in quotes, such as "cars", not a {type(name).__name__}. '
            "To read a file of your own, use rk.read_table(path)."
        )
    known = {known.lower(): known for known in (*_catalog()["sets"], *book_files())}
    wanted = name.strip().lower()
    if wanted in known:
        return known[wanted]
    stem = wanted.rsplit(".", 1)[0]
    stem = f"book/{stem}" if stem not in known and f"book/{stem}" in known else stem
    raise InputError(
        f'There is no data set called "{name}". '
        f"{suggestion(stem, known.values(), 'Check its spelling.')} rk.catalog() lists them all; "
        "rk.read_table(path) reads a file of your own."
    )


@cache
def _catalog() -> dict[str, Any]:
    folder = bundled("datasets")
    levels = json.loads((folder / "levels.json").read_text(encoding="utf-8"))
    return tomllib.loads((folder / "catalog.toml").read_text(encoding="utf-8")) | {"levels": levels}


@cache
def _read(name: str) -> pd.DataFrame:
    factors = _catalog()["levels"].get(name, {})
    return pd.read_csv(
        bundled("datasets") / f"{name}.csv",
        encoding="utf-8",
        index_col=_catalog()["sets"][name].get("index"),
        dtype={column: pd.CategoricalDtype(levels) for column, levels in factors.items()},
        keep_default_na=False,
        na_values=[""],
    )
