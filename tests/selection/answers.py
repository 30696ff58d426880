"""R's stored answers, as test parameters. tests/reference/selection.R makes them."""

import json

import pytest

import regkit as rk
from tests.needs import ROOT

ANSWERS = json.loads((ROOT / "tests/reference/selection.json").read_text(encoding="utf-8"))
OTHERS = json.loads((ROOT / "tests/reference/covariance.json").read_text(encoding="utf-8"))


def each_case(method):
    cases = ANSWERS[method]
    names = [case["data"] + ("-weighted" if case["weights"] else "") for case in cases]
    return pytest.mark.parametrize("case", cases, ids=names)


def arguments(case):
    data = rk.load(case["data"])
    weights = data.eval(case["weights"]) if case["weights"] else None
    return {"formula": case["formula"], "data": data, "weights": weights}
