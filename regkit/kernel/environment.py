"""How the interpreters that run students' code are started."""

import os
import site
import sys
from pathlib import Path

import regkit

_FIXED = {
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    # So that `%pip install` gives up at once.
    "PIP_NO_INDEX": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    "NBGRADER_EXECUTION": "autograde",
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # These start a thread for each core, which on a large machine would pass the cap.
    **dict.fromkeys(("POLARS_MAX_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"), "1"),
}
# Without these, some Pythons do not start or do not find their libraries.
_INHERITED = ("SYSTEMROOT", "COMSPEC", "LD_LIBRARY_PATH", "PYTHONHOME")


def python(module: str) -> list[str]:
    # The package's folder goes last: it only matters when we are run from an uninstalled checkout.
    start = f"import sys; sys.path.append(sys.argv.pop(1)); import {module} as m; m.main()"
    return [sys.executable, "-P", "-c", start, str(Path(regkit.__file__).parent.parent)]


def clean_environment(home: Path) -> dict[str, str]:
    """The few variables that students' code sees. Call `homes` again for each new folder."""
    libraries = [p for p in os.environ.get("PYTHONPATH", "").split(os.pathsep) if p]
    programs = [str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]
    return {
        **_FIXED,
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **homes(home),
        "PATH": os.pathsep.join(programs),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, libraries)),
        "PYTHONUSERBASE": site.getuserbase(),
        # matplotlib takes seconds to list the fonts, so that list is kept between runs.
        "MPLCONFIGDIR": os.path.expanduser("~/.cache/regkit/grader"),
    }


def homes(home: Path) -> dict[str, str]:
    return dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home))
