from regkit.common.resources import bundled


def test_a_checkout_finds_its_own_course():
    assert "CC BY 4.0" in (bundled("course") / "LICENSE.md").read_text(encoding="utf-8")
