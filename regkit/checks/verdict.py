"""The result of holding one reported answer against one expected answer."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Verdict:
    same: bool
    # What is known to differ, in words that do not give the answer away.
    remark: str = ""
    # The same with nothing held back, if there is more to say.
    disclosure: str = ""
    # The answer has the wrong size or labels, so its values could not be compared.
    misshapen: bool = False
    # The same model in other units. A named mistake that it matches exactly comes first.
    recoded: bool = False
    # The most that the answer can earn and, if it is marked by cell, the share that is right.
    partial_credit: float = 0.0
    share: float = 1.0
    # It says only how far off a value is.
    vague: bool = False

    def after(self, lead: str) -> "Verdict":
        """With some words put before both wordings."""
        full = self.disclosure and f"{lead} {self.disclosure}".strip()
        return replace(self, remark=f"{lead} {self.remark}".strip(), disclosure=full)

    @classmethod
    def joined(cls, parts: list["Verdict"]) -> "Verdict":
        full = " ".join(part.disclosure or part.remark for part in parts)
        vague = any(part.vague for part in parts)
        return cls(False, " ".join(part.remark for part in parts), full, vague=vague)


SAME = Verdict(True)


def misshapen(remark: str) -> Verdict:
    return Verdict(False, remark, misshapen=True)
