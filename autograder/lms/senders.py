"""Tell whose each file in a download is, from the name that the LMS gave it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from autograder.course.people import CANVAS, MOODLE, Directory, letters
from autograder.course.records import Records
from autograder.course.zips import UNREADABLE, Member
from autograder.lms.worksheet import Row
from regkit.assignment.delivery import typed_id

# Moodle's default group has no number.
_MOODLE = re.compile(r"(?P<who>.+?)(_(?P<number>\d+))?_assignsubmission_file_?(?P<file>.*)")
_CANVAS = re.compile(
    r"(?P<who>[^_]*?)(?P<late>_late)?_(?P<number>\d+)_(?P<attachment>\d+)_(?P<file>.+)", re.I
)
_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?anon_(?P<number>[A-Za-z0-9]{5})_(?P<attachment>\d+)_(?P<file>.+)"
)
# What Moodle's language packs put for a hidden name, as `letters` gives it.
_HIDDEN = re.compile(
    "participante?|partecipante|teilnehmer(in)?|deelnemer|delta[gk]are|delta[gk]er|uczestnik"
    "|osallistuja|участник|参加者|參與者"
)
_GROUP = "group:"
_COPY = re.compile(r" ?\(\d+\)$")
_LARGEST_SEARCHED = 100_000_000


@dataclass
class Upload:
    items: list[Member] = field(default_factory=list)
    late: bool = False
    # What the LMS put before the file's name. It wants the same before a file that goes back.
    prefix: str = ""
    # The rest of that name, from Canvas.
    attachment: str = ""
    by_group: bool = False


@dataclass(frozen=True)
class _Sender:
    students: tuple[str, ...]
    inner: PurePosixPath
    account: str = ""
    # False if it rests on a name, which another account might share or claim.
    certain: bool = True
    anonymous: bool = False
    late: bool = False
    prefix: str = ""


@dataclass(frozen=True)
class Clues:
    """What is known of the senders of one assignment."""

    name: str
    directory: Directory
    # Moodle's worksheet, and the student in each row, by participant's number.
    rows: Mapping[str, Row]
    students: Mapping[str, str]
    # By student: the prefix of the work that was collected before.
    prefixes: Mapping[str, str]


def sort_by_student(items: list[Member], clues: Clues) -> tuple[dict[str, Upload], list[str]]:
    """Each student's files, under the names that they gave them, and the files of nobody."""
    senders = _unmasked(items, [_sender(item.path, clues) for item in items], clues)
    accounts = defaultdict(set)
    for sender in senders:
        for student in sender.students if sender.account else ():
            accounts[student].add(sender.account)
    uploads: dict[str, Upload] = defaultdict(Upload)
    unmatched = []
    for item, sender in zip(items, senders, strict=True):
        # A name that two accounts share says nothing.
        students = [s for s in sender.students if sender.certain or len(accounts[s]) == 1]
        if not students:
            unmatched.append(str(item.path))
        for student in students:
            upload = uploads[student]
            upload.items.append(replace(item, path=sender.inner))
            upload.late |= sender.late
            upload.by_group |= sender.account.startswith(_GROUP)
            if sender.prefix and (not upload.prefix or sender.inner.suffix.lower() == ".ipynb"):
                upload.prefix = sender.prefix
                upload.attachment = sender.inner.name if is_from_canvas(sender.prefix) else ""
    return uploads, unmatched


def _parsed(part: str, is_file: bool = True) -> tuple[str, re.Match[str] | None]:
    if found := _MOODLE.fullmatch(part):
        return MOODLE, found
    return CANVAS, (_ANONYMOUS.fullmatch(part) or _CANVAS.fullmatch(part)) if is_file else None


def _account(prefix: str) -> str:
    system, found = _parsed(f"{prefix}file")
    return f"{system}{found['number']}" if found else ""


def is_from_canvas(prefix: str) -> bool:
    return _account(prefix).startswith(CANVAS)


def is_older(prefix: str, than: str) -> bool:
    """Canvas numbers its attachments in the order of their upload."""
    if not (is_from_canvas(prefix) and is_from_canvas(than)):
        return False
    return int(prefix.split("_")[-2]) < int(than.split("_")[-2])


def participants(records: Records, name: str) -> dict[str, str]:
    """The students whose work came from Moodle, by their number in this assignment."""
    accounts = {_account(prefix): s for s, prefix in records.prefixes.get(name, {}).items()}
    return {a.removeprefix(MOODLE): s for a, s in accounts.items() if a.startswith(MOODLE)}


def _sender(path: PurePosixPath, clues: Clues) -> _Sender:
    """The outermost name decides: students choose what lies within it."""
    for depth, part in enumerate(path.parts):
        within = path.parts[depth + 1 :]
        system, found = _parsed(part, is_file=not within)
        if found:
            inner = PurePosixPath(found["file"], *within)
            prefix = part[: found.start("file")] + "/" * bool(within)
            sender = _Sender((), inner, f"{system}{found['number']}", prefix=prefix)
            return (_from_moodle if system == MOODLE else _from_canvas)(sender, found, clues)
        if student := _by_id(part, clues):
            return _Sender((student,), PurePosixPath(*(within or [part])))
    return _Sender((), path)


def _from_canvas(sender: _Sender, found: re.Match[str], clues: Clues) -> _Sender:
    sender, directory = replace(sender, late=bool(found["late"])), clues.directory
    if found.re is _ANONYMOUS:
        return replace(sender, anonymous=True)
    if known := directory.find(sender.account):
        return replace(sender, students=(known,))
    # A Canvas id never changes, so someone known by another is someone else.
    named = [
        student
        for student in directory.named(found["who"])
        if not any(alias.startswith(CANVAS) for alias in directory.people[student].aliases)
    ]
    return replace(sender, students=tuple(named) if len(named) == 1 else (), certain=False)


def _from_moodle(sender: _Sender, found: re.Match[str], clues: Clues) -> _Sender:
    """A group's folder looks like a person's, and its number may be some participant's too."""
    who, directory = letters(found["who"]), clues.directory

    def student_of(number: str) -> str | None:
        return clues.students.get(number) or directory.find(f"{MOODLE}{number}")

    if members := [n for n, row in clues.rows.items() if row.group and letters(row.group) == who]:
        # Moodle would give a file under this prefix to the whole group, so it is not kept.
        students = tuple(filter(None, map(student_of, members)))
        return replace(sender, students=students, account=_GROUP + who, certain=False, prefix="")
    if not found["number"]:
        return sender
    hidden, row = bool(_HIDDEN.fullmatch(who)), clues.rows.get(found["number"])
    if known := student_of(found["number"]):
        person = directory.people[known]
        names = [[person.first_name, person.last_name], [row.name if row else ""]]
        if hidden or any(any(n) and all(letters(part) in who for part in n) for n in names):
            return replace(sender, students=(known,))
    if hidden:
        return replace(sender, anonymous=True)
    named = tuple(directory.named(who))
    return replace(sender, students=named if len(named) == 1 else (), certain=False)


def _unmasked(items: list[Member], senders: list[_Sender], clues: Clues) -> list[_Sender]:
    """Give each anonymous account to the one student whose id its files carry."""
    claims: dict[str, set[str]] = defaultdict(set)
    for item, sender in zip(items, senders, strict=True):
        if sender.anonymous:
            claims[sender.account] |= _claimed(item, sender.inner, clues)

    def owner(account: str) -> tuple[str, ...]:
        if len(claimed := tuple(claims[account])) != 1:
            return ()
        # Anyone can type a classmate's id. That must not replace the classmate's work.
        return claimed if _account(clues.prefixes.get(claimed[0], "")) in ("", account) else ()

    return [
        replace(s, students=owner(s.account), certain=False) if s.anonymous else s for s in senders
    ]


def _claimed(item: Member, inner: PurePosixPath, clues: Clues) -> set[str]:
    # Canvas adds -1 to the name of a file that is uploaded again.
    named = _by_id(inner.name, clues) or _by_id(re.sub(r"-\d+(?=\.\w+$)", "", inner.name), clues)
    typed = None
    if inner.suffix.lower() == ".ipynb" and item.size < _LARGEST_SEARCHED:
        with suppress(*UNREADABLE):
            typed = clues.directory.find(typed_id(item.read()))
    return {student for student in (named, typed) if student}


def _by_id(part: str, clues: Clues) -> str | None:
    """A folder named for a student, or a file such as ID.ipynb or NAME-ID.ipynb."""
    stem = _COPY.sub("", re.sub(r"\.(ipynb|zip)$", "", part, flags=re.IGNORECASE))
    assignment = re.escape(clues.name)
    rest = re.sub(rf"^{assignment}[-_ ]+|[-_ ]+{assignment}$", "", stem, flags=re.IGNORECASE)
    return clues.directory.find(stem) or clues.directory.find(rest)
