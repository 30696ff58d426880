"""One student's tables as bytes. Unlike CSV, this keeps types, and reads alike in any pandas."""

import gzip
import json
from contextlib import AbstractContextManager
from typing import Any

import pandas as pd

from regkit.common.formats import stored_fields

FORMAT = 1


def pack(tables: dict[str, pd.DataFrame], prompts: dict[str, str] | None = None) -> bytes:
    """`prompts` are the parts of questions that quote these data, as Markdown."""
    stored = {"format": FORMAT, "tables": {name: _table(table) for name, table in tables.items()}}
    stored |= {"prompts": prompts} if prompts else {}
    return gzip.compress(json.dumps(stored, default=lambda value: value.item()).encode(), mtime=0)


def unpack(packed: bytes) -> dict[str, pd.DataFrame]:
    with _opened(packed) as stored:
        return {name: _frame(table) for name, table in stored["tables"].items()}


def prompts_in(packed: bytes) -> dict[str, str]:
    with _opened(packed) as stored:
        return stored.get("prompts", {})


def _opened(packed: bytes) -> AbstractContextManager[dict[str, Any]]:
    def parse(content: bytes) -> Any:
        return json.loads(gzip.decompress(content))

    way_out = "Fetch or download it again."
    return stored_fields(packed, FORMAT, way_out, name="The file of data", parse=parse)


def _table(table: pd.DataFrame) -> dict[str, Any]:
    numbered = table.index.equals(pd.RangeIndex(len(table))) and table.index.name is None
    levels = [] if numbered else range(table.index.nlevels)
    return {
        "index": [_column(table.index.get_level_values(level).to_series()) for level in levels],
        "columns": [_column(column) for _, column in table.items()],
    }


def _column(column: pd.Series) -> dict[str, Any]:
    stored: dict[str, Any] = {"name": column.name}
    if isinstance(column.dtype, pd.CategoricalDtype):
        stored |= {"levels": column.cat.categories.tolist(), "ordered": column.cat.ordered}
    elif column.dtype.kind != "O":
        stored["dtype"] = str(column.dtype)
    values = column.astype(str) if column.dtype.kind in "mM" else column
    missing = column.isna().tolist()
    stored["values"] = [None if gap else v for v, gap in zip(values.tolist(), missing, strict=True)]
    return stored


def _frame(table: dict[str, Any]) -> pd.DataFrame:
    frame = pd.DataFrame({column["name"]: _series(column) for column in table["columns"]})
    return frame.set_index(list(map(_series, table["index"]))) if table["index"] else frame


def _series(column: dict[str, Any]) -> pd.Series:
    dtype = column.get("dtype")
    if "levels" in column:
        dtype = pd.CategoricalDtype(column["levels"], column["ordered"])
    return pd.Series(column["values"], dtype=dtype, name=column["name"])
