"""Both packages import one way. An import inside a function, or in a string, counts too."""

import ast
import graphlib
import re
import subprocess
import sys

import pytest

from tests.needs import ROOT, STATISTICS

# Each part imports only those before it.
ORDER = [
    *(f"regkit.{part}" for part in ("errors", "palette", "common", "data", *STATISTICS)),
    *(f"regkit.{part}" for part in ("plots", "applets", "sources", "checks", "bank", "kernel")),
    *(f"regkit.{part}" for part in ("assignment", "workspace", "cli")),
    *(
        f"autograder.{part}"
        for part in ("wording", "course", "authoring", "following", "sandbox", "assignments")
    ),
    *(f"autograder.{part}" for part in ("lms", "collection", "grading", "results", "feedback")),
    *(
        f"autograder.{part}"
        for part in ("editions", "exams", "slides", "marking", "term", "site", "cli")
    ),
]
# Stored courses and the docs name this module. It only tells nbgrader which classes to load.
NAMES_LATER_PARTS = "autograder.grading.plugin"
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("regkit", "autograder")
    for path in (ROOT / package).rglob("*.py")
}


def imported_by(module):
    path = MODULES[module]
    package = list(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else []
            origin = ".".join(filter(None, [*start, node.module]))
            yield from (f"{origin}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Constant) and module != NAMES_LATER_PARTS:
            yield from re.findall(r"\A(?:regkit|autograder)(?:\.\w+){2,}\Z", str(node.value))


def own_imports(module):
    for name in imported_by(module):
        while name and name not in MODULES:
            name = name.rpartition(".")[0]
        if "." in name and name != module:
            yield name


def rank(module):
    return ORDER.index(".".join(module.split(".")[:2]))


def test_each_part_imports_only_those_before_it():
    pairs = [
        (module, other) for module in MODULES if "." in module for other in own_imports(module)
    ]
    assert [(module, other) for module, other in pairs if rank(other) > rank(module)] == []


def test_no_modules_import_each_other_in_a_circle():
    graphlib.TopologicalSorter({module: set(own_imports(module)) for module in MODULES}).prepare()


@pytest.mark.parametrize(
    ("parts", "forbidden"),
    [
        ("regkit", {"fcntl", "pwd", "grp", "resource", "termios"}),
        (tuple(f"regkit.{part}" for part in STATISTICS), {"matplotlib"}),
    ],
)
def test_the_learner_needs_no_posix_and_the_statistics_draw_nothing(parts, forbidden):
    names = {name for module in MODULES if module.startswith(parts) for name in imported_by(module)}
    assert not forbidden & {name.partition(".")[0] for name in names}


@pytest.mark.parametrize("module", ["regkit", "regkit.cli", "autograder.cli"])
def test_starting_loads_no_heavy_library(module):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "pandas", "nbgrader", "IPython"} & set(loaded.stdout.split())
