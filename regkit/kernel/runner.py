"""Run a notebook to its end, whatever its cells do to the process."""

import contextlib

from regkit.errors import RegkitError
from regkit.kernel.conversation import Conversation, Lost
from regkit.kernel.job import UNREACHED, Job, Run, Step, StepResult
from regkit.kernel.limits import MB
from regkit.kernel.process import Launcher, Process

_STARTING_SECONDS = 120
# One cell may not use up the output of all the others.
_CELL_SHARE = 0.2


def run_job(job: Job, launcher: Launcher) -> Run:
    """When a cell takes the process down, start afresh and leave that cell out."""
    attempts = _Attempts(job)
    while True:
        with contextlib.closing(launcher.launch(job.files, job.limits)) as process:
            if run := attempts.make(process):
                return run


class _Attempts:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._seconds_left = job.limits.notebook_seconds
        self._results: dict[int, StepResult] = {}
        self._left_out: set[int] = set()

    def make(self, process: Process) -> Run | None:
        with contextlib.closing(Conversation(process)) as conversation:
            try:
                conversation.ask(vars(self._job.guards), _STARTING_SECONDS)
            except Lost as lost:
                raise RegkitError(f"Before any cell had run, the kernel {lost}.") from None
            process.started()
            self._output_left = self._job.limits.output_mb * MB
            # Bounds the grader's memory even if the process ignores the cap that it is given.
            self._patience = 15 * self._output_left + 20 * MB
            for position, step in enumerate(self._job.steps):
                if position in self._left_out or self._seconds_left <= 0:
                    continue
                began = process.clock()
                try:
                    self._results[position] = self._run(step, process, conversation)
                except Lost as lost:
                    self._results[position] = StepResult(stopped=str(lost))
                    self._left_out.add(position)
                    return None
                finally:
                    self._seconds_left -= process.clock() - began
                if self._results[position].stopped and step.role == "test":
                    self._left_out.add(position)
        process.stop()
        unreached = StepResult(stopped=UNREACHED)
        results = [self._results.get(i, unreached) for i in range(len(self._job.steps))]
        return Run(results, process.scratch.new_files(), out_of_time=self._seconds_left <= 0)

    def _run(self, step: Step, process: Process, conversation: Conversation) -> StepResult:
        limits = self._job.limits
        guarded = self._job.guards.files if step.role != "student" else ()
        restored = process.scratch.restore(guarded)
        cap = max(0, min(self._output_left, limits.output_mb * MB * _CELL_SHARE))
        seconds = min(limits.cell_seconds, self._seconds_left)
        refusals = process.refusals()
        result = conversation.ask({"step": vars(step), "output_cap": cap}, seconds, cap)
        # Libraries report this cap in many ways, and none may pass for the student's own error.
        if process.refusals() > refusals and not (result.completed or result.stopped):
            result.stopped = f"started more than {limits.processes} processes"
        self._output_left -= min(conversation.reply_bytes, cap)
        self._patience -= conversation.reply_bytes
        if self._patience < 0:
            result.outputs, result.truncated = [], True
        result.restored += restored
        return result
