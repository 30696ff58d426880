"""The caps on one notebook."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from regkit.errors import RegkitError

MB = 1_000_000


@dataclass(frozen=True)
class Limits:
    cell_seconds: float = 30
    notebook_seconds: float = 300
    # Beyond what the loaded libraries take.
    memory_mb: float = 2048
    # Threads count too.
    processes: int = 64
    disk_mb: float = 256
    output_mb: float = 10

    @classmethod
    def for_cells_of(cls, seconds: float) -> "Limits":
        return cls(seconds, max(cls.notebook_seconds, 10 * seconds))

    def changed(self, settings: Mapping[str, Any]) -> "Limits":
        names = [field.name for field in fields(self)]
        for name, value in settings.items():
            if name not in names:
                raise RegkitError(f"There is no cap called {name}. They are {', '.join(names)}.")
            if type(value) not in (int, float) or not 0 < value < math.inf:
                raise RegkitError(f"The cap {name} must be a number above 0, not {value!r}.")
        return replace(self, **settings)
