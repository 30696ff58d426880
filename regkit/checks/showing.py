"""Show a key or a report as one short line, to put the right value beside the one marked."""

from typing import Any

from regkit.checks.keys import Key
from regkit.checks.limits import MALFORMED, MAX_LABEL, is_within_limits

_FEW = 8
_UNREADABLE = "an answer that could not be read"


def as_text(answer: Any) -> str:
    """Plain text for a `Key` or any report, sound or not. In Markdown, pass it through `quoted`."""
    reported = answer.expected if isinstance(answer, Key) else answer
    try:
        text = " ".join(_text(reported).split()) if is_within_limits(reported) else _UNREADABLE
    except MALFORMED:
        return _UNREADABLE
    return text if len(text) <= MAX_LABEL else text[: MAX_LABEL - 1] + "…"


def _text(r: Any) -> str:
    match r["form"]:
        case "blank":
            return "no answer"
        case "error":
            return f"an error: {r['error']}"
        case "other":
            return str(r["got"])
        case "number":
            return f"{float(r['value']):.{10 if r['whole'] else 6}g}"
        case "choice":
            return str(r["value"])
        case "set":
            return "{" + _some(r["members"]) + "}"
        case "array":
            values = _some(_cells(r["values"], r["labels"]))
            return f"[{values}]" if r["shape"] else values
        case "table":
            columns = r["numbers"] | r["text"]
            if r["rows"] * len(columns) > 2 * _FEW:
                return f"a table of {int(r['rows'])} rows, with the columns {_some(list(columns))}"
            rows = f"rows {_some(r['labels'])}; " if r["labels"] else ""
            return rows + "; ".join(f"{x}: {_some(_cells(v, None))}" for x, v in columns.items())
        case "function" | "state":
            return "; ".join(map(_text, r["results"][:_FEW]))
        case "model":
            facts = [f"{int(r['cases'])} cases", f"{int(r['size'])} coefficients"]
            facts += [str(r["family"])] if r.get("family", "gaussian") != "gaussian" else []
            facts += ["weighted"] if len(set(r.get("weights", ()))) > 1 else []
            facts += ["REML" if r["reml"] else "ML"] if "reml" in r else []
            return f"{r.get('formula') or 'a model'} ({', '.join(facts)})"
        case "plot":
            spans = [
                f"{x} from {float(r['points'][x][0]):.3g} to {float(r['points'][x][-1]):.3g}"
                for x in ("xy" if r["points"] else "")
            ]
            return ", ".join(["a plot", *spans, f"lines or curves: {len(r['curves'])}"])
    return _UNREADABLE


def _cells(values: list[Any], labels: Any) -> list[str]:
    cells = [value if isinstance(value, str) else f"{value:.5g}" for value in values]
    return [f"{a}: {b}" for a, b in zip(labels, cells, strict=True)] if labels else cells


def _some(items: list[Any]) -> str:
    rest = f", and {len(items) - _FEW} more" if len(items) > _FEW else ""
    return ", ".join(map(str, items[:_FEW])) + rest
