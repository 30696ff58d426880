import json
from html.parser import HTMLParser

import nbformat
from hypothesis import given, settings
from hypothesis import strategies as st
from nbconvert.filters.markdown_mistune import (
    IPythonRenderer,
    MarkdownWithMath,
    markdown2html_mistune,
)

from autograder.grading.cleaning import inert_attachments, inert_markdown, inert_outputs

PIECES = [
    *"<>[]()!`$\\\"' \n#:/",
    *("script", "<img src=x ", "onerror=go()", "](", "javascript:go()", "java&#115;cript:go()"),
    *(
        "```",
        "```mermaid\n",
        "![",
        "<b>",
        *("<a href=", "<a href='", "<span title=", '<img alt="', '">', "'>", "<https://a.b", "|"),
        "<!--",
        "[a]: ",
        "[a]",
        '" onclick="go()',
        "attachment:a",
    ),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
WORDS = "output_type stream error display_data execute_result name text data traceback image/png"
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from([*WORDS.split(), "\ud800"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(WORDS.split()), inner),
    max_leaves=8,
)
KINDS = st.sampled_from(["stream", "error", "display_data", "execute_result", []])


class ActiveParts(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name.startswith("on") or (
                name in ("href", "src") and value.startswith("javascript:")
            ):
                self.found.append(name)
        if tag == "script":
            self.found.append(tag)


@settings(max_examples=400)
@given(TEXTS)
def test_no_markdown_renders_to_anything_that_runs(text):
    assert ActiveParts(markdown2html_mistune(inert_markdown(text))).found == []


def test_the_detector_sees_script_that_is_not_cleaned():
    assert ActiveParts(markdown2html_mistune("<img src=x onerror=go()>")).found == ["onerror"]


def test_ordinary_markdown_is_left_as_it_is():
    text = "Since $p < 0.05$, see [this](https://example.org) and ![](plot.png).<br>H<sub>0</sub>"
    assert inert_markdown(text) == text
    assert inert_markdown("![](attachment:a.png)", {"a.png": {}}) == "![](attachment:a.png)"


def test_formatting_is_kept_and_nothing_else_of_a_tag():
    text = "<SPAN style='position:fixed;color:red' onclick=go()>a</span><a href='javascript:go()'>"
    assert inert_markdown(text) == '<span style="color:red">a</span><a>'


def test_the_marker_sees_a_photo_however_it_is_named_or_placed():
    photos = inert_attachments({"my (1).webp": {"image/webp": "AAAA"}})
    for text in "![](attachment:my%20(1).webp)", '<img src="attachment:my (1).webp" width=9>':
        page = IPythonRenderer(attachments=photos, escape=False)
        shown = MarkdownWithMath(renderer=page).render(inert_markdown(text, photos))
        assert 'src="data:image/webp;base64,AAAA"' in shown


@given(st.lists(JSON | st.fixed_dictionaries({"output_type": KINDS, "data": JSON, "text": JSON})))
def test_whatever_a_process_sends_becomes_valid_outputs(outputs):
    cleaned = json.dumps(inert_outputs(outputs, 1), ensure_ascii=False).encode()
    nbformat.validate(
        nbformat.v4.new_code_cell(outputs=nbformat.from_dict(json.loads(cleaned))),
        "code_cell",
        4,
        5,
    )
