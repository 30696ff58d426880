"""Each student's grade for the term. It waits until every score that it needs is final."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

from autograder.course.deadlines import due_dates
from autograder.course.folder import SETTINGS_FILE, Course
from autograder.course.marks import GradedCell
from autograder.course.people import Directory, Person
from autograder.course.records import read_records
from autograder.course.scheme import Scheme, Score, as_per_cent, exact
from autograder.results.export import PERSON, save_sheets, who
from autograder.results.sheets import Cell
from autograder.results.standing import Standing, Standings, State, standings
from autograder.wording import counted
from regkit.common.messages import listing, suggestion
from regkit.errors import RegkitError


@dataclass
class TermGrade:
    person: Person
    # By item: its score, or the state that it is in.
    scores: dict[str, float | str] = field(default_factory=dict)
    # By group, in per cent. One in which all work is excused is not here.
    groups: dict[str, float] = field(default_factory=dict)
    per_cent: float | None = None
    letter: str = ""
    waits_for: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Term:
    scheme: Scheme
    tables: dict[str, Standings]
    grades: list[TermGrade]
    remarks: list[str]

    def summary(self) -> list[str]:
        waiting = [grade for grade in self.grades if grade.per_cent is None]
        lines = [f"{counted(len(self.grades) - len(waiting), 'student')} with a grade."]
        lines += [
            f"No grade for {g.person.id}: {listing(g.waits_for + g.notes)}." for g in waiting[:20]
        ]
        if len(waiting) > 20:
            lines.append(f"No grade for {len(waiting) - 20} more.")
        if any(State.MISSING in grade.scores.values() for grade in waiting):
            lines.append("For missing work, use `autograder excuse`, or add --missing-as-zero.")
        return lines + self.remarks

    def as_standings(self) -> Standings:
        """As one assignment out of 100, for an LMS's column."""
        table = Standings("term", None, [GradedCell("per cent", 100, manual=False)])
        for grade in self.grades:
            state = State.UNGRADED if grade.per_cent is None else State.FINAL
            table.students[grade.person.id] = Standing(
                grade.person, state, score=grade.per_cent, stamp="undated"
            )
        return table


def term_grades(course: Course, missing_as_zero: bool = False, so_far: bool = False) -> Term:
    scheme, known = Scheme.of(course), [*due_dates(course), *read_records(course).papers]
    everything = {name: standings(course, name) for name in known}
    scored = [n for n, table in everything.items() if table.out_of and table.having(State.FINAL)]
    listed = [item for group in scheme.groups for item in group.items]
    if not so_far:
        for item in (item for item in listed if item not in known):
            raise RegkitError(
                f"The scheme in {SETTINGS_FILE} lists {item}, which this course does not have. "
                f"{suggestion(item, known)} For a paper exam, run `autograder scores {item} FILE`."
            )
    unscored = [item for item in listed if item not in scored]
    if unscored == listed or (unscored and not so_far):
        way_out = "See `autograder status`." if so_far else "To leave those out, add --so-far."
        raise RegkitError(f"Nobody has a final score for {listing(unscored)} yet. {way_out}")
    tables = {item: everything[item] for item in listed if item in scored}
    left = {"no scores yet": unscored, "in no group": [n for n in scored if n not in listed]}
    remarks = [
        f"Not counted ({why}): {listing(names, 20)}." for why, names in left.items() if names
    ]
    people = {s: each.person for table in tables.values() for s, each in table.students.items()}
    people |= Directory.of(course).people
    grades = [_grade(people[s], scheme, tables, missing_as_zero) for s in sorted(people)]
    return Term(scheme, tables, grades, remarks)


def _grade(
    person: Person, scheme: Scheme, tables: dict[str, Standings], missing_as_zero: bool
) -> TermGrade:
    grade, scores = TermGrade(person), dict[str, Score]()
    for item, table in tables.items():
        standing = table.students.get(person.id) or Standing(person)
        score, has_time = (
            standing.score,
            standing.late.due and standing.late.due > datetime.now(UTC),
        )
        if standing.state is State.MISSING and missing_as_zero and not has_time:
            score = 0
            grade.notes.append(f"{item} missing, counted as 0")
        grade.scores[item] = standing.state if score is None else score
        if score is not None:
            scores[item] = exact(score), exact(table.out_of)
        elif standing.state is not State.EXCUSED:
            not_due = standing.state is State.MISSING and has_time
            grade.waits_for.append(f"{item} ({'not yet due' if not_due else standing.state})")
    if grade.waits_for:
        return grade
    earned = weight = Fraction(0)
    for group in scheme.groups:
        if own := {item: scores[item] for item in group.items if item in scores}:
            share, dropped = group.share(own)
            grade.groups[group.name] = float(as_per_cent(share))
            grade.notes += [f"{item} dropped" for item in dropped]
            earned, weight = earned + group.weight * share, weight + group.weight
    if weight:
        per_cent = as_per_cent(earned / weight)
        grade.per_cent, grade.letter = float(per_cent), scheme.letter(per_cent)
    else:
        grade.notes.append("all work is excused")
    return grade


def export_grades(term: Term, path: Path) -> None:
    header: list[Cell] = [f"{name} / {table.out_of:g}" for name, table in term.tables.items()]
    header += [f"{group.name} %" for group in term.scheme.groups]
    rows = [[*PERSON, *header, "term %", "letter", "note"]]
    for grade in term.grades:
        scores = [str(s) if isinstance(s, str) else s for s in grade.scores.values()]
        groups = [grade.groups.get(group.name) for group in term.scheme.groups]
        note = "; ".join([*(f"waits for {item}" for item in grade.waits_for), *grade.notes])
        rows.append([*who(grade.person), *scores, *groups, grade.per_cent, grade.letter, note])
    save_sheets(path, {"Grades": rows})
