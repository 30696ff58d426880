"""The key of an exercise: the expected answer, the known mistakes, and what to say to each."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from regkit.checks.closeness import Tolerance
from regkit.checks.nearby import Nearby
from regkit.checks.question import Question


@dataclass(frozen=True)
class Mistake:
    name: str
    message: str
    expected: dict[str, Any]
    credit: float = 0.0


@dataclass(frozen=True)
class Key:
    question: Question
    expected: dict[str, Any]
    mistakes: tuple[Mistake, ...] = ()
    success: str = ""
    tolerance: Tolerance = field(default_factory=Tolerance)
    hints: tuple[str, ...] = ()
    # The worked solution, as Markdown.
    solution: str = ""
    # Reports of answers that take no work, such as a table as it was handed out, or another
    # student's. Part marks count only what is right beyond the best of them.
    unearned: tuple[dict[str, Any], ...] = field(default=(), compare=False)
    nearby: Nearby = field(default_factory=Nearby)

    def to_json(self) -> dict[str, Any]:
        """What practice needs, which leaves out the bulky parts that only marking uses."""
        data = asdict(replace(self, unearned=()))
        del data["unearned"]
        for holder in data, *data["mistakes"]:
            for part in holder["expected"], *holder["expected"].get("results", ()):
                part.pop("recipe", None)
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Key":
        asked = data["question"]
        return cls(
            Question(asked["name"], asked["kind"], tuple(asked["probes"]), tuple(asked["options"])),
            data["expected"],
            tuple(Mistake(**mistake) for mistake in data["mistakes"]),
            data["success"],
            Tolerance(**data["tolerance"]),
            tuple(data["hints"]),
            data["solution"],
            nearby=Nearby(**data.get("nearby", {})),
        )
