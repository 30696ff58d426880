"""Each student's data: drawn from the secret and their id, and frozen from then on."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from autograder.assignments.source import derived, frozen_path, source_of
from autograder.authoring.prompts import with_prompts
from autograder.authoring.solving import draw_tables
from autograder.authoring.source import Source
from autograder.course.folder import Course
from regkit.assignment.manifest import plain_id
from regkit.assignment.tables import pack, unpack
from regkit.sources.blocks import SourceError

# Below this many students, starting other processes costs more than it saves.
_WORTH_SHARING = 60


def packed_data(course: Course, name: str, student: str) -> bytes:
    """The data that a student was given, or would be."""
    path = frozen_path(course, name, student)
    if path.is_file():
        return path.read_bytes()
    source = source_of(course, name)
    seed = int.from_bytes(derived(course, "data", name, plain_id(student)))
    return pack(draw_tables(source, np.random.default_rng(seed))[0])


def changed_after_release(source: Source, problem: str) -> SourceError:
    """For a source that no longer fits the data that students were given."""
    return SourceError(
        source.path,
        source.draw.line if source.draw else 1,
        f"{problem}\nStudents keep the data of the first release. If nobody has started, delete "
        f"the folder personal/{source.slug}/ and run `autograder release {source.slug}`; students "
        "must then fetch it again. Otherwise undo the change, and put it in a new assignment.",
    )


def require_same_tables(source: Source, packed: bytes) -> None:
    then, now = list(unpack(packed)), list(draw_tables(source, np.random.default_rng(0))[0])
    if set(then) != set(now):
        was, new = (", ".join(names) or "no personal data" for names in (then, now))
        raise changed_after_release(source, f"this was released with {was}, and now draws {new}.")


def draw_for(course: Course, name: str, students: Sequence[str]) -> dict[str, bytes]:
    return _for_each(partial(packed_data, course, name), {student: student for student in students})


def delivered(source: Source, data: dict[str, bytes]) -> dict[str, bytes]:
    """Each student's data, with the prompts that quote them."""
    return _for_each(partial(with_prompts, source), data)


def _for_each(job: Callable[[Any], bytes], students: Mapping[str, Any]) -> dict[str, bytes]:
    if len(students) < _WORTH_SHARING:
        return {student: job(given) for student, given in students.items()}
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return dict(zip(students, pool.map(job, students.values(), chunksize=20), strict=True))
