"""What the instructor sees during and after grading."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from autograder.grading.outcome import Condition, Outcome
from autograder.wording import printable
from regkit.errors import RegkitError

T = TypeVar("T")


@dataclass
class Summary:
    name: str
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    unchanged: set[str] = field(default_factory=set)
    # Not in the gradebook, in a course that does not add students as it grades.
    unknown: list[str] = field(default_factory=list)
    # Why the grader failed on work that had been graded before, by student.
    failures: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0

    def raise_failures(self) -> None:
        if self.failures:
            causes = "".join(f"\n  {s}: {cause}" for s, cause in sorted(self.failures.items()))
            raise RegkitError(
                f"These keep their earlier results. Mend this, and grade again:{causes}"
            )

    def __str__(self) -> str:
        counts = Counter(outcome.state for outcome in self.outcomes.values())
        states = ", ".join(f"{counts[state]} {state.label}" for state in Condition if counts[state])
        skipped = f" {len(self.unchanged)} unchanged since last time." if self.unchanged else ""
        lines = [f"{self.name}: {states or 'nothing graded'}.{skipped} {self.seconds:.1f} s."]
        everyone = sorted(self.outcomes.items())
        fresh = [(s, outcome) for s, outcome in everyone if s not in self.unchanged]

        def causes(state: Condition) -> list[str]:
            return [f"{s}: {outcome.cause}" for s, outcome in everyone if outcome.state is state]

        sections = {
            "Repaired": [f"{s}: {' '.join(o.repairs)}" for s, o in fresh if o.repairs],
            "Needs a look": causes(Condition.NEEDS_A_LOOK),
            "Unreadable, so not scored": causes(Condition.UNREADABLE),
            "Changed since a person marked it; review in formgrader": [
                student for student, outcome in fresh if outcome.needs_review
            ],
            "Not in the gradebook, so not graded": self.unknown,
        }
        for heading, entries in sections.items():
            if entries:
                lines += ["", f"{heading}:", *(f"  {printable(entry)}" for entry in entries)]
        return "\n".join(lines)


def progress(items: Iterable[T], total: int, name: str, quiet: bool) -> Iterator[T]:
    console = Console(stderr=True)
    with Progress(
        TextColumn("Grading {task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        disable=quiet or not console.is_terminal,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        yield from bar.track(items, total, description=name)
