"""The parts of prompts that quote a student's own values and figures. They travel with the data."""

from autograder.authoring.exercise import Exercise
from autograder.authoring.running import among, unattended
from autograder.authoring.source import Code, Source
from regkit.assignment.tables import pack, unpack
from regkit.sources.evaluating import Namespace, close_figures, run
from regkit.sources.quoting import quote


def own_prompts(source: Source, packed: bytes, plots: bool = True) -> dict[str, str]:
    """Markdown, by exercise. No solution runs here, so a prompt cannot quote an answer."""
    prompts: dict[str, str] = {}
    if not any(exercise.own for exercise in source.exercises):
        return prompts
    namespace: Namespace = dict(unpack(packed))
    with unattended(), among(source.files):
        for cell in source.cells:
            if isinstance(cell, Code):
                run(cell.text, namespace, source.path)
                close_figures()
            elif isinstance(cell, Exercise) and cell.own:
                prompts[cell.name] = quote(cell.own, namespace, source.path, plots)
    return prompts


def with_prompts(source: Source, packed: bytes) -> bytes:
    prompts = own_prompts(source, packed)
    return pack(unpack(packed), prompts) if prompts else packed
