"""What rk.diagnose finds in counts. benchmarks/diagnose_counts.py measures how often."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regkit as rk

RATES = "y ~ x + offset(log(t))"


def sample(n=200, level=5.0):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": rng.uniform(-1, 1, n), "t": rng.uniform(0.5, 2, n)})
    return data, level * data["t"] * np.exp(0.6 * data["x"]), rng


def findings(data, family="poisson", **options):
    return rk.diagnose(rk.glm(RATES, data, family, **options), plot=False)


@pytest.mark.parametrize("level", [0.1, 5])
def test_valid_counts_raise_no_flag_however_small(level):
    data, mean, rng = sample(level=level)
    flags = [bool(findings(data.assign(y=rng.poisson(mean))).kinds) for _ in range(20)]
    assert sum(flags) <= 3


def test_overdispersion_is_not_taken_for_extra_zeros_and_its_remedy_works():
    data, mean, rng = sample()
    data["y"] = rng.poisson(rng.gamma(2, mean / 2))
    assert findings(data).kinds[0] == "overdispersion" and "chapter 17" in repr(findings(data))
    assert "too many zeros" not in findings(data).kinds
    assert findings(data, "negative_binomial").kinds == []


@pytest.mark.parametrize("family", ["poisson", "quasipoisson", "negative_binomial"])
def test_extra_zeros_a_bend_and_a_wild_count_are_named(family):
    data, mean, rng = sample()
    y = rng.poisson(rng.gamma(20, mean / 20))
    zeros = findings(data.assign(y=y * (data.index % 4 > 0)), family)
    assert zeros.kinds[0] == "too many zeros"
    bent = rng.poisson(rng.gamma(10, mean * np.exp(-1.5 * data["x"] ** 2) / 10))
    assert findings(data.assign(y=bent + (bent > 6) * 4), family).kinds[0] == "curvature"
    wild = findings(data.assign(y=np.where(data.index == 7, 90, y)), family)
    assert wild.findings[-1].cases[0] == 7


def test_a_table_of_frequencies_is_judged_as_its_rows_are():
    data, mean, rng = sample(400)
    data = data.assign(x=data["x"].round(), t=1, y=rng.poisson(rng.gamma(2, mean / 2)))
    table = findings(data.value_counts().reset_index(), weights="count").table.set_index("kind")
    rows = findings(data).table.set_index("kind")
    assert table.loc["overdispersion", "message"] == rows.loc["overdispersion", "message"]
    assert np.log(table["p"].iloc[0]) == approx(np.log(rows["p"].iloc[0]))
