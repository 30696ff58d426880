from tests.notebooks.course import apart, code_cells, each_page, run_cells

# Most of a run's time goes into pictures, and the solved run makes the same ones.
NO_PICTURES = """
import matplotlib.backend_bases
matplotlib.backend_bases.FigureCanvasBase.print_figure = lambda *_, **__: None
"""


@each_page
def test_run_all_with_nothing_answered(path, tmp_path):
    faults, messages = apart(run_cells, path, {"": NO_PICTURES} | code_cells(path), tmp_path)
    assert faults == []
    answers = [name for name in messages if name.endswith("-answer")]
    assert [name for name in answers if "Not attempted" not in messages[name]] == []
