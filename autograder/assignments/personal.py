"""An assignment made from a text source, in which each student has their own data and keys.

Its methods import numpy, pandas and matplotlib as they need them, so that `status` starts quickly.
"""

import threading
import zipfile
from dataclasses import replace
from datetime import datetime
from typing import Any

from autograder.assignments.mark import Marking
from autograder.assignments.ordinary import Assignment, Files, Handout, Marker
from autograder.assignments.revision import file_digest, revision
from autograder.assignments.settings import limits_of
from autograder.assignments.source import (
    borrowed,
    data_owner,
    frozen_path,
    frozen_students,
    salt,
    source_of,
    source_path,
)
from autograder.authoring.source import Source
from autograder.course.exchange import exchange_root
from autograder.course.folder import SECRET_FILE
from autograder.course.syllabus import Syllabus
from autograder.course.zips import zipped
from regkit.assignment.manifest import (
    CLASS_DATA_FILE,
    MANIFEST_FILE,
    OWN_DATA_FILE,
    Manifest,
    data_label,
)
from regkit.assignment.protocol import EVERYONE, SHARED_DATA, saved_cells
from regkit.common.saving import Batch
from regkit.errors import RegkitError


class PersonalAssignment(Assignment):
    has_tests = False

    @property
    def source(self) -> Source:
        return source_of(self.course, self.name)

    def revision(self) -> str:
        text = file_digest(source_path(self.course, self.name))
        lent = repr(sorted(borrowed(self.course, self.name).items()))
        # These two are made from the source, and state the deadline.
        ignore, made = self.course.coursedir.ignore, [MANIFEST_FILE, f"{self.name}.ipynb"]
        skipped = sorted(Syllabus(self.course).skipped_in(self.name))
        return revision(self.folder, ignore, made, [text, lent, *skipped])

    def prepare(self) -> Files:
        from autograder.assignments.preparing import prepare

        return prepare(self.course, self.name)

    def needs_renewing(self) -> bool:
        has_data = self.release_folder.is_dir() and bool(frozen_students(self.course, self.name))
        return has_data or self.handout_path.is_file()

    def restate(self, files: Files, due: datetime | None, batch: Batch) -> Files:
        from autograder.assignments.preparing import with_terms

        notebook = f"{self.name}.ipynb"
        try:
            files, manifest = files or self._handed_out(), Manifest.read(self.folder)
            master = with_terms(self.course, (self.folder / notebook).read_bytes(), manifest, due)
            files = files | with_terms(self.course, files[notebook], manifest, due)
        except (ValueError, KeyError, FileNotFoundError, zipfile.BadZipFile) as error:
            raise RegkitError(
                f"The release of {self.name} is damaged. Run `autograder release {self.name}`, "
                "then this again."
            ) from error
        for file, content in master.items():
            batch.renew(self.folder / file, content)
        return files

    def hand_out(self, files: Files, listed: bool, batch: Batch) -> Handout:
        from autograder.assignments.data import delivered, draw_for
        from regkit.assignment.tables import pack

        course, name = self.course, self.name
        data = {s: frozen_path(course, name, s).read_bytes() for s in frozen_students(course, name)}
        with course.gradebook() as gradebook:
            roster = [student.id for student in gradebook.students]
        new = draw_for(course, name, [student for student in roster if student not in data])
        for student, packed in new.items():
            batch.write(frozen_path(course, name, student), packed)
        data |= new
        # Moving a deadline should not need the source, unless the prompts come from it.
        notebook, students = files.get(f"{name}.ipynb", b""), sorted(data)
        if SHARED_DATA.encode() in notebook:
            data = {EVERYONE: pack({})}
        if b"rk.my_question(" in notebook:
            data = delivered(self.source, data)
        manifest = Manifest.loads(files[MANIFEST_FILE])
        # In the order of the labels, which says nothing of the roster's.
        labelled = dict(sorted((data_label(manifest.salt, s), data[s]) for s in data))
        if exchange_root(course) and (listed or manifest.shelf.is_dir()):
            _stock_shelf(manifest, labelled, batch)
        added = {
            MANIFEST_FILE: replace(manifest, exchange="").dumps(),
            CLASS_DATA_FILE: zipped(labelled),
        }
        return Handout(files | added, students, list(new))

    def require_released(self) -> None:
        from autograder.assignments.data import require_same_tables
        from autograder.assignments.marking import released_kinds

        for student in frozen_students(self.course, self.name)[:1]:
            require_same_tables(
                self.source, frozen_path(self.course, self.name, student).read_bytes()
            )
        released_kinds(self.course, self.name)
        if salt(self.course, self.name) != Manifest.read(self.folder).salt:
            raise RegkitError(
                f"{SECRET_FILE} is not the secret that {self.name} was released with. Restore it "
                "from your backup."
            )
        # The keys come from these files, and students have worked with the released ones.
        for file, content in self.source.files.items():
            if (theirs := self.release_folder / file).is_file() and theirs.read_bytes() != content:
                raise RegkitError(
                    f"{self.folder / file} is not the file that students got. Run `autograder "
                    f"release {self.name}` to give them this one, or put back {theirs}."
                )

    def grader_files(self) -> Files:
        return super().grader_files() | {MANIFEST_FILE: (self.folder / MANIFEST_FILE).read_bytes()}

    def student_files(self, student: str) -> Files:
        # With no way to the exchange.
        manifest = replace(
            Manifest.read(self.folder), exchange="", due="", modules=[], unattended=True
        )
        return {MANIFEST_FILE: manifest.dumps(), OWN_DATA_FILE: self.data(student)}

    def student_terms(self, student: str) -> list[str]:
        # A student who joins the roster late gets data, and must then be marked on them.
        return [str(frozen_path(self.course, self.name, student).exists())]

    def marker(self, forked: bool) -> Marker:
        from autograder.assignments.marking import mark_answers
        from regkit.kernel.shell import preload

        if forked:
            preload(["matplotlib.pyplot", "statsmodels.formula.api", "regkit"])
        # Solutions draw with pyplot and redirect stdout, so threads must take turns.
        turn = threading.Lock()

        def mark(student: str, notebook: Any) -> Marking:
            with turn:
                return mark_answers(self.course, self.name, student, notebook)

        return mark

    def guides(self, student: str) -> dict[str, str]:
        from autograder.assignments.keys import marking_guides
        from autograder.assignments.marking import reports_in

        graded = self.course.folder("autograded", self.name, student) / f"{self.name}.ipynb"
        source = self.source
        reports = reports_in(source, saved_cells(graded.read_bytes())) if graded.is_file() else None
        return marking_guides(source, self.data(student), reports, limits_of(self.course))

    def prompts(self, student: str) -> dict[str, str]:
        if not any(exercise.own for exercise in self.source.exercises):
            return {}
        from autograder.authoring.prompts import own_prompts

        return own_prompts(self.source, self.data(student), plots=False)

    def data(self, student: str) -> bytes:
        """The data that a student is marked on."""
        from autograder.assignments.data import packed_data

        return packed_data(self.course, self.name, data_owner(self.course, self.name, student))

    def _handed_out(self) -> Files:
        """What release/NAME held before it was deleted."""
        with zipfile.ZipFile(self.handout_path) as archive:
            files = {inner.partition("/")[2]: archive.read(inner) for inner in archive.namelist()}
        return {file: content for file, content in files.items() if file != CLASS_DATA_FILE}


def _stock_shelf(manifest: Manifest, labelled: dict[str, bytes], batch: Batch) -> None:
    shelf = manifest.shelf
    shelf.mkdir(parents=True, exist_ok=True)
    for folder in shelf.parent, shelf:
        # A student can open a file by its label, and cannot list them.
        folder.chmod(0o711)
    for label, content in (labelled | {MANIFEST_FILE: manifest.dumps()}).items():
        batch.renew(shelf / label, content, 0o644)
