"""Search all that students can get for anything private."""

import gzip
import io
import zipfile

import nbformat

from autograder.authoring.source import read_source
from tests.term.classroom import SECRET


def given_out(course):
    """The name and content of everything that a student can get, unpacked, as one text."""

    def unpacked(name, content):
        if zipfile.is_zipfile(io.BytesIO(content)):
            archive = zipfile.ZipFile(io.BytesIO(content))
            return "\n".join(unpacked(inner, archive.read(inner)) for inner in archive.namelist())
        if content[:2] == b"\x1f\x8b":
            content = gzip.decompress(content)
        if name.endswith(".ipynb"):
            cells = nbformat.reads(content.decode(), 4).cells
            content += "\n".join(cell.source for cell in cells).encode()
        return f"{name}\n{content.decode()}"

    folders = (course.root / "release", course.root / "handouts", course.root.parent / "exchange")
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return "\n".join(unpacked(path.name, path.read_bytes()) for path in files)


def assert_no_leak(course, name):
    source, text = read_source(course.root / "assignments" / f"{name}.md"), given_out(course)
    assert source.title in text and '"tables"' in text
    public = "\n".join(getattr(cell, "text", "") for cell in source.cells)
    public += "\n".join(x.prompt + x.starter + " ".join(x.probes) for x in source.exercises)
    private = [source.draw.text]
    for x in source.exercises:
        private += [x.solution, x.explanation, x.rubric, x.success]
        private += [part for route in x.mistakes for part in (route.code, route.message)]
    lines = [line.strip() for part in private for line in part.splitlines()]
    lines = [line for line in lines if len(line) > 25 and line not in public]
    assert lines and [line for line in lines if line in text] == []
    for word in SECRET[:16], "ada01", "ben02", f"{name}.md", '"mistakes"', "planted":
        assert word not in text or word in public
