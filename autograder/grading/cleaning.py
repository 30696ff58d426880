"""Make what a student wrote, or their code showed, safe to open in formgrader."""

import base64
import html
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, unquote

import nh3

from regkit.kernel.capture import Output

_PICTURES = ("image/png", "image/jpeg", "image/gif")
# As the source of an image, a drawing runs no script.
ATTACHED = (*_PICTURES, "image/webp", "image/bmp", "image/avif", "image/svg+xml")
# Stops a tag, a link or a command, and does not show. Without it, the text is as it was written.
BREAK = "\u200b"
_PLAIN_TAGS = """
    b i u s em strong del ins mark small big sub sup code kbd tt pre br hr p div span center article
    blockquote h1 h2 h3 h4 h5 h6 ul li dl dt dd caption thead tbody tfoot tr figure figcaption
    details summary
""".split()  # noqa: SIM905
# The tags that only format, with the attributes that they keep.
FORMATTING = {
    **{tag: {"style", "align"} for tag in _PLAIN_TAGS},
    **{tag: {"style", "align", "colspan", "rowspan"} for tag in ("td", "th")},
    "table": {"style", "border"},
    "ol": {"start"},
    "font": {"color", "size"},
    "a": {"href"},
    "img": {"src", "alt", "width", "height"},
}
STYLES = {"color", "background-color", "font-weight", "font-style", "text-align", "text-decoration"}
_REPORT = re.compile(r"application/vnd\.regkit\.\w+\+json")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]*")
_ATTACHMENT = re.compile(
    r"""(?<=["'])attachment:([^"'\n]*)|attachment:((?:[^\s()"'<>]|\([^\s()]*\))*)"""
)
# Parsing takes time in the square of the depth. A larger page is shown as its plain text.
MOST_TAGS = 10_000
_ATTRIBUTE = re.compile(r""" +([\w-]+) *= *("[^"<>\n]*"|'[^'<>\n]*'|[^\s"'<>]+)""")
_TAG = re.compile(
    rf"<(?P<end>/?)(?P<name>[A-Za-z]\w*)(?P<attributes>(?:{_ATTRIBUTE.pattern})*+) */?>"
    r"|<(?=[A-Za-z/!?])(?!https?://[\w./%#?=&~+-]*>)"
)
_SAFE_TARGET = (
    r"\s*(?:https?://|mailto:|\#|attachment:|data:image/(?:png|jpeg|gif|webp);"
    r"|[\w./%-]+(?:[\s)]|$))"
)
_LINKS_TO_SCRIPT = re.compile(rf"\](?=[(:])(?![(:]{_SAFE_TARGET})")
_STYLE = re.compile(rf" *(?:{'|'.join(STYLES)}) *: *(?:[\w# -]+|rgba?\([\d.,% ]+\)) *")
# MathJax makes links too, and an entity could spell its command.
_COMMANDS = re.compile(
    r"\\(?=href|require|style|class|cssId|unicode)|&(?=bsol|#(?![2-9]\d\d;|[1-9]\d{3,4};))"
)
# A browser shows these, or saves them, without running anything.
_PASSIVE = re.compile(r"\.(png|jpe?g|gif|pdf|txt|csv|tsv|json|md|py|npy|npz|xlsx|docx|zip|gz|dat)")
_HTML_ATTRIBUTES = {**nh3.ALLOWED_ATTRIBUTES, "table": {"border"}}


def inert_markdown(text: str, attachments: Mapping[str, Any] | None = None) -> str:
    """Tags that only format are written afresh. Every other tag, and a link to script, is broken.

    `attachments` are as `inert_attachments` gives them.
    """
    unused = dict(attachments or {})

    def attachment(found: re.Match[str]) -> str:
        name = _address(found[1] or found[2] or "")
        # nbconvert gives up on a page that names an attachment which is not there.
        return f"attachment:{name}" if name in unused else found[0].replace(":", BREAK + ":")

    text = _TAG.sub(lambda tag: _inert_tag(tag, unused), _ATTACHMENT.sub(attachment, text))
    text = _LINKS_TO_SCRIPT.sub("]" + BREAK, text)
    return _COMMANDS.sub(rf"\g<0>{BREAK}", text)


def data_url(bundle: Mapping[str, str]) -> str:
    """The first picture of a bundle that has been cleaned."""
    kind, encoded = next(iter(bundle.items()))
    return f"data:{kind};base64,{''.join(encoded.split())}"


def _inert_tag(tag: re.Match[str], unused: dict[str, Any]) -> str:
    name = (tag["name"] or "").lower()
    if name not in FORMATTING:
        return tag[0].replace("<", "<" + BREAK)
    kept = ""
    for attribute, value in _ATTRIBUTE.findall(tag["attributes"]):
        attribute, value = attribute.lower(), re.sub(r"""["'`\\\x00-\x1f]""", "", value)
        if attribute == "style":
            value = ";".join(filter(_STYLE.fullmatch, value.split(";")))
        elif attribute in ("href", "src") and not re.match(_SAFE_TARGET, value):
            continue
        elif attribute == "src" and (bundle := unused.pop(value.removeprefix("attachment:"), None)):
            # nbconvert looks up only the attachments that Markdown's own images name.
            value = data_url(bundle)
        if attribute in FORMATTING[name] and value:
            kept += f' {attribute}="{value}"'
    # A stray </div> would end formgrader's own box round the answer.
    return f"<{tag['end']}{'article' if name == 'div' else name}{kept}>"


def _address(name: str) -> str:
    """One spelling for `my photo.png` and `my%20photo.png`."""
    return quote(unquote(name), safe="")


def inert_name(name: str) -> str:
    """Formgrader serves a submission's files, so a page among them is renamed to show as text."""
    return name if _PASSIVE.fullmatch(PurePosixPath(name).suffix.lower()) else f"{name}.txt"


def inert_attachments(attachments: dict[str, Any]) -> dict[str, Any]:
    bundles = {
        _address(_text(name)): _pictures(bundle, ATTACHED)
        for name, bundle in attachments.items()
        if isinstance(bundle, dict)
    }
    return {name: bundle for name, bundle in bundles.items() if bundle}


def inert_outputs(outputs: list[Any], count: int) -> list[Output]:
    """Valid outputs, built afresh from whatever the student's process sent."""
    cleaned = (_output(output, count) for output in outputs if isinstance(output, dict))
    return [output for output in cleaned if output]


def _output(output: dict[str, Any], count: int) -> Output | None:
    kind = output.get("output_type")
    if kind == "stream":
        name = "stderr" if output.get("name") == "stderr" else "stdout"
        return {"output_type": kind, "name": name, "text": _text(output.get("text"))}
    if kind == "error":
        lines = output.get("traceback")
        return {
            "output_type": kind,
            "ename": _text(output.get("ename"))[:200],
            "evalue": _text(output.get("evalue")),
            "traceback": [_text(line) for line in lines[:100]] if isinstance(lines, list) else [],
        }
    if kind in ("display_data", "execute_result") and isinstance(output.get("data"), dict):
        numbered = {"execution_count": count} if kind == "execute_result" else {}
        return {"output_type": kind, "data": _bundle(output["data"]), "metadata": {}, **numbered}
    return None


def _bundle(data: dict[str, Any]) -> dict[str, Any]:
    bundle = _pictures(data) | {kind: data[kind] for kind in data if _REPORT.fullmatch(kind)}
    bundle["text/plain"] = _text(data.get("text/plain"))
    for kind in "text/markdown", "text/latex":
        if kind in data:
            bundle[kind] = inert_markdown(_text(data[kind]))
    if "image/svg+xml" in data:
        drawing = base64.b64encode(_text(data["image/svg+xml"]).encode()).decode()
        label = html.escape(bundle["text/plain"][:200])
        bundle["text/html"] = f'<img alt="{label}" src="data:image/svg+xml;base64,{drawing}">'
    elif "text/html" in data and _text(data["text/html"]).count("<") <= MOST_TAGS:
        page = nh3.clean(
            _text(data["text/html"]), tags=nh3.ALLOWED_TAGS - {"wbr"}, attributes=_HTML_ATTRIBUTES
        )
        bundle["text/html"] = page.replace("\\", "&#92;&#8203;") if "\\href" in page else page
    return bundle


def _pictures(data: dict[str, Any], kinds: tuple[str, ...] = _PICTURES) -> dict[str, Any]:
    texts = {kind: _text(data[kind]) for kind in kinds if kind in data}
    return {kind: text for kind, text in texts.items() if text and _BASE64.fullmatch(text)}


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = "".join(part for part in value if isinstance(part, str))
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
