import doctest
import inspect

import matplotlib.pyplot as plt
import pytest

import regkit as rk
from tests.needs import STATISTICS

PUBLIC = [
    (module, name)
    for module in (rk, rk.plots, rk.applets)
    for name in module.__all__
    if name not in ("plots", "applets") and not name.endswith(("Error", "Warning"))
]


@pytest.mark.parametrize(("module", "name"), PUBLIC, ids=[f"{m.__name__}.{n}" for m, n in PUBLIC])
def test_every_public_name_has_an_example_that_runs(module, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(getattr(module, name))
    example = doctest.DocTestParser().get_doctest(text, {"rk": rk}, name, None, None)
    with plt.rc_context():
        result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    plt.close("all")
    assert result.attempted > 0
    assert result.failed == 0


STATISTICAL = tuple(f"regkit.{part}" for part in STATISTICS)


@pytest.mark.parametrize(
    "name", [n for m, n in PUBLIC if getattr(m, n).__module__.startswith(STATISTICAL)]
)
def test_every_statistical_function_has_see_also_and_references(name):
    text = inspect.getdoc(getattr(rk, name))
    assert "\nSee Also\n--------\n" in text
    assert "\nReferences\n----------\n" in text


@pytest.mark.parametrize("name", rk.applets.__all__)
def test_an_applets_help_names_each_of_its_settings(name):
    applet = getattr(rk.applets, name)
    settings = inspect.getdoc(applet).partition("Parameters\n")[2].partition("Examples\n")[0]
    assert [setting for setting in applet().state if setting not in settings] == []
