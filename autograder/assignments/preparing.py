"""Make what source/NAME/ holds for a personal assignment: its notebook and its manifest."""

import pkgutil
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import nbformat

from autograder.assignments.data import changed_after_release, packed_data, require_same_tables
from autograder.assignments.keys import keys_for
from autograder.assignments.notebook import build_master, state_terms
from autograder.assignments.settings import limits_of
from autograder.assignments.source import frozen_students, salt, source_of
from autograder.authoring.build import vet_assignment
from autograder.authoring.solving import questions
from autograder.course.deadlines import course_zone, due_date
from autograder.course.exchange import exchange_root
from autograder.course.folder import Course
from regkit.assignment.manifest import MANIFEST_FILE, Manifest
from regkit.assignment.tables import unpack
from regkit.sources.blocks import SourceError


def prepare(course: Course, name: str) -> dict[str, bytes]:
    source = source_of(course, name)
    vet_assignment(source)
    # Data already given out, if there are any: the solutions must go on working with those.
    packed = packed_data(course, name, next(iter(frozen_students(course, name)), "anyone"))
    require_same_tables(source, packed)
    try:
        keys = keys_for(source, packed)
    except SourceError as error:
        if not frozen_students(course, name):
            raise
        problem = f"the solutions work on new data, and fail on a student's: {error}"
        raise changed_after_release(source, problem) from error
    master = build_master(source, questions(keys), list(unpack(packed)))
    manifest = Manifest(
        name=name,
        course=course.coursedir.course_id,
        salt=salt(course, name),
        cells=master.cells,
        files=list(source.files),
        modules=_installed(course),
    )
    return with_terms(course, nbformat.writes(master).encode(), manifest, due_date(course, name))


def with_terms(
    course: Course, notebook: bytes, manifest: Manifest, due: datetime | None
) -> dict[str, bytes]:
    """The notebook and the manifest, by their files' names, stating the deadline."""
    manifest = replace(
        manifest,
        exchange=str(exchange_root(course) or ""),
        due=due.isoformat() if due else "",
        timezone=course_zone(course).key,
        limits=vars(limits_of(course)),
    )
    stated = nbformat.reads(notebook.decode(), as_version=4)
    state_terms(stated, manifest.deadline())
    return {
        f"{manifest.name}.ipynb": (nbformat.writes(stated) + "\n").encode(),
        MANIFEST_FILE: manifest.dumps(),
    }


def _installed(course: Course) -> list[str]:
    libraries = [folder for folder in sys.path if Path(folder).resolve() != course.root]
    found = {module.name for module in pkgutil.iter_modules(libraries)}
    # An editable install and a namespace package are not listed.
    return sorted(found | {"regkit", "mpl_toolkits"})
