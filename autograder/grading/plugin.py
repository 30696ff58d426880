"""Make `nbgrader autograde`, formgrader's button and `nbgrader export` follow our rules."""

from traitlets.config import Config


def configure(c: Config) -> None:
    """Call this in nbgrader_config.py. It loads no grader until something is graded."""
    c.Autograde.exporter_class = "autograder.grading.exporter.GradingExporter"
    c.Autograde.sanitize_preprocessors = []
    c.Autograde.autograde_preprocessors = []
    c.ExportApp.setdefault("plugin_class", "autograder.results.nbgrader_export.FinalScores")
