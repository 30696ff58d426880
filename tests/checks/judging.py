import json
from dataclasses import replace

from regkit.checks.closeness import Tolerance
from regkit.checks.grade import Status, grade
from regkit.checks.keys import Key, Mistake
from regkit.checks.question import Question
from regkit.checks.report import natural_kind, report


def judge(answer, solution, mistakes=(), probes=(), options=(), tolerance=None, unearned=()):
    kind = natural_kind(solution)
    question = Question("x", "state" if probes and kind != "function" else kind, probes, options)
    known = tuple(Mistake(f"m{i}", f"why {i}", report(m, question)) for i, m in enumerate(mistakes))
    key = Key(question, report(solution, question), known, "well done", tolerance or Tolerance())
    # Both sides travel as strict JSON.
    key = Key.from_json(json.loads(json.dumps(key.to_json(), allow_nan=False)))
    key = replace(key, unearned=tuple(report(free, question) for free in unearned))
    return grade(json.loads(json.dumps(report(answer, question), allow_nan=False)), key)


def passes(answer, solution, **options):
    return judge(answer, solution, **options).status is Status.RIGHT
