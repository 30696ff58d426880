"""Run jobs on dask workers. A job carries its own files, so no disk is shared."""

import threading
from concurrent.futures import CancelledError
from typing import Any

from autograder.sandbox.confined import standing_sandbox
from autograder.sandbox.linux.confine import NoConfinement
from regkit.errors import RegkitError
from regkit.kernel.job import Job, Run
from regkit.kernel.runner import run_job
from regkit.kernel.unconfined import Unconfined

_CONNECTING_SECONDS = 10
_WAITING_SECONDS = 60
_starting = threading.Lock()

# The arguments of a Sandbox, or None to run unconfined.
Confinement = tuple[tuple[str, ...], ...] | None


class Cluster:
    def __init__(self, address: str, confinement: Confinement) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise RegkitError("--scheduler needs dask: install regkit[cluster].") from None
        self._confinement = confinement
        try:
            self._client: Any = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RegkitError(f"No dask scheduler answers at {address}: {error}") from error
        self._await_a_worker()

    def slots(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def run(self, job: Job) -> Run:
        from distributed import KilledWorker

        try:
            future = self._client.submit(_run_here, job, self._confinement, pure=False)
            while True:
                try:
                    return future.result(timeout=_WAITING_SECONDS)
                except TimeoutError:
                    self._await_a_worker()
        except NoConfinement as refusal:
            reason, remedy, _ = refusal.args
            raise NoConfinement(reason, remedy, on_worker=True) from None
        except (CancelledError, KilledWorker, OSError, ImportError) as error:
            raise RegkitError(
                f"The cluster failed ({error!r}). Check that it is up and that its workers have "
                "this version of regkit, then grade again: finished work is kept."
            ) from error

    def close(self) -> None:
        self._client.close()

    def _await_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_WAITING_SECONDS)
        except TimeoutError:
            raise RegkitError("The scheduler has no workers. Start one and grade again.") from None


def _run_here(job: Job, confinement: Confinement) -> Run:
    if confinement is None:
        return run_job(job, Unconfined())
    with _starting:
        sandbox = standing_sandbox(*confinement)
    return run_job(job, sandbox)
