import pytest

import regkit as rk
from regkit.common.resources import bundled


def test_every_file_is_in_the_catalog_with_its_columns_credit_and_licence():
    listed = rk.catalog()
    assert set(listed.index) == {path.stem for path in bundled("datasets").glob("*.csv")}
    assert (listed[["title", "credit", "source", "licence"]] != "").all(axis=None)
    assert set(listed.origin) <= {"real", "simulated", "constructed"}
    for name in listed.index:
        assert list(rk.load(name)) == list(rk.catalog(name).index), name


def test_values_names_and_levels_are_as_in_r():
    # From R: colMeans(cars), colSums(is.na(airquality)), table(Salaries$rank), mtcars["Valiant",].
    assert rk.load("cars").mean().tolist() == pytest.approx([15.4, 42.98])
    assert rk.load("airquality").isna().sum().tolist() == [37, 7, 0, 0, 0, 0]
    ranks = rk.load("salaries")["rank"].value_counts(sort=False)
    assert list(ranks.items()) == [("AsstProf", 67), ("AssocProf", 64), ("Prof", 266)]
    assert rk.load("MTCARS").loc["Valiant", "wt"] == 3.46
    assert rk.load("Prestige").type.isna().sum() == 4
    assert rk.load("sleepstudy").Subject.notna().all()


def test_changing_a_table_does_not_change_the_next():
    women = rk.load("women")
    women.loc[0, "height"] = 0
    assert rk.load("women").height[0] == 58


@pytest.mark.parametrize(
    ("typed", "meant"), [("prestge", "Prestige"), ("nyc", "book/nyc"), ("cars.csv", "cars")]
)
def test_a_typo_gets_the_nearest_name(typed, meant):
    with pytest.raises(rk.RegkitError, match=f"Did you mean {meant!r}"):
        rk.load(typed)
