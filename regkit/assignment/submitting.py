"""nbgrader's Submit, made whole or not at all: half a submission would replace a whole one."""

import tempfile
from pathlib import Path

from nbgrader.exchange import default

from regkit.common.folders import read_files
from regkit.common.saving import together


class Submit(default.ExchangeSubmit):
    inbound_path: str
    cache_path: str

    def copy_files(self) -> None:
        inbound, cache = self.inbound_path, self.cache_path
        with tempfile.TemporaryDirectory() as scratch, together() as batch:
            self.inbound_path, self.cache_path = f"{scratch}/inbound", f"{scratch}/cache"
            try:
                super().copy_files()
            finally:
                self.inbound_path, self.cache_path = inbound, cache
            (sent,), (kept,) = Path(scratch, "inbound").iterdir(), Path(scratch, "cache").iterdir()
            files = read_files(sent)
            # As nbgrader leaves it, so that the instructor can delete it.
            batch.write_folder(Path(inbound, sent.name), files, 0o644, 0o755).chmod(0o777)
            batch.write_folder(Path(cache, kept.name), files)
        self.log.warning("The files were handed in as last saved. Unsaved edits are not in them.")
