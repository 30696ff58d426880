"""Find the usual faults of an installation, and say how to mend each."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel
from jupyter_core.paths import jupyter_config_path, jupyter_path
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from regkit.common.resources import bundled

_PYTHON = f'"{sys.executable}"'
_WIDGET_EXTENSIONS = {
    "@jupyter-widgets/jupyterlab-manager": "jupyterlab_widgets",
    "anywidget": "anywidget",
}
_IMPORTS = "regkit, numpy, pandas, scipy.linalg, matplotlib, statsmodels.api, sklearn, anywidget"


@dataclass(frozen=True)
class Fault:
    cause: str
    remedy: str


def examine() -> dict[str, list[Fault]]:
    return {
        "Versions": list(version_faults()),
        "Libraries": list(import_faults()),
        "Kernel": list(kernel_faults()),
        "Widgets": list(widget_faults()),
        "Course files": list(file_faults()),
    }


def version_faults(package: str = "regkit") -> Iterator[Fault]:
    """Requirements of regkit, and of the libraries that it uses directly, that are not met."""
    python = "{}.{}.{}".format(*sys.version_info)
    pythons = SpecifierSet(metadata.metadata(package).get_all("Requires-Python", [""])[0])
    if python not in pythons:
        yield Fault(
            f"{package} needs Python {pythons}, but this is {python}.",
            f"Install {package} in a new environment with such a Python.",
        )
    direct = dict.fromkeys(requirement.name for requirement in _requirements(package))
    for owner in [package, *filter(_version, direct)]:
        for wanted in _requirements(owner):
            found = _version(wanted.name)
            if found is None or not wanted.specifier.contains(found, prereleases=True):
                need = f"{wanted.name}{wanted.specifier}"
                yield Fault(
                    f"{owner} needs {need}, but {found or 'none'} is installed.",
                    f'{_PYTHON} -m pip install "{need}"',
                )


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _requirements(package: str) -> list[Requirement]:
    stated = map(Requirement, metadata.requires(package) or ())
    return [r for r in stated if r.marker is None or r.marker.evaluate({"extra": ""})]


def import_faults() -> Iterator[Fault]:
    for name in _IMPORTS.split(", "):
        if (stray := Path(f"{name.partition('.')[0]}.py")).exists():
            yield Fault(
                f"{stray} in this folder hides the library of that name.", "Rename the file."
            )
            return
    # In another process, because libraries built for different versions of numpy can crash.
    trial = subprocess.run(
        [sys.executable, "-c", f"import {_IMPORTS}"],
        capture_output=True,
        text=True,
        errors="replace",
    )
    if trial.returncode:
        reason = trial.stderr.strip().rpartition("\n")[2] or "Python crashed"
        yield Fault(
            f"The libraries do not load: {reason}", "Install regkit in a new, empty environment."
        )


def kernel_faults() -> Iterator[Fault]:
    remedy = f"{_PYTHON} -m ipykernel install --sys-prefix"
    try:
        spec = KernelSpecManager().get_kernel_spec("python3")
    except NoSuchKernel:
        yield Fault("Jupyter has no kernel named python3.", remedy)
        return
    program = spec.argv[0]
    # Jupyter replaces these names by the Python that it runs in.
    if program in ("python", "python3", "python{}.{}".format(*sys.version_info)):
        return
    if Path(shutil.which(program) or program).parent != Path(sys.executable).parent:
        yield Fault(
            f"Notebooks run in {program}, but regkit is installed in {sys.executable}.",
            f'Delete the folder "{spec.resource_dir}", then run: {remedy}',
        )


def widget_faults() -> Iterator[Fault]:
    disabled: set[str] = set()
    for folder in jupyter_config_path():
        settings = Path(folder, "labconfig", "page_config.json")
        if settings.exists():
            try:
                switches = json.loads(settings.read_bytes()).get("disabledExtensions", {})
            except ValueError:
                yield Fault(f"{settings} is not valid JSON.", "Mend or delete it.")
                continue
            disabled |= {name for name in switches if isinstance(switches, list) or switches[name]}
    for extension, package in _WIDGET_EXTENSIONS.items():
        if not any(os.path.isdir(Path(f, extension)) for f in jupyter_path("labextensions")):
            yield Fault(
                f"JupyterLab lacks {extension}, so the applets cannot show.",
                f"{_PYTHON} -m pip install --force-reinstall --no-deps {package}",
            )
        elif extension in disabled:
            yield Fault(
                f"{extension} is switched off, so the applets cannot show.",
                f"jupyter labextension enable {extension}",
            )


def file_faults() -> Iterator[Fault]:
    if not any(bundled("notebooks").rglob("*.ipynb")) or not any(bundled("datasets").glob("*.csv")):
        yield Fault(
            "The notebooks or data sets are missing from the package.", "Install regkit again."
        )
