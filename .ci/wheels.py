"""Check that a learner needs no compiler. Run it with .venv/bin/python; it installs nothing.

pip takes the newest version even if it has no wheel. So this resolves as pip would, with and
without constraints.txt, and then looks for a wheel of each library for each computer and Python.
"""

import runpy
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

ROOT = Path(__file__).resolve().parent.parent
refusal = runpy.run_path(str(ROOT / "build_backend.py"))["refusal"]


def minors(platform=""):
    return [minor for minor in range(30) if not refusal(minor, platform.replace("_", "-"))]


def manylinux(machine):
    return [f"manylinux_2_{glibc}_{machine}" for glibc in range(5, 29)]


# The wheels that each computer takes, at the oldest system that docs/learner.md names.
COMPUTERS = {
    ("Darwin", "x86_64"): list(tags.mac_platforms((13, 0), "x86_64")),
    ("Darwin", "arm64"): list(tags.mac_platforms((13, 0), "arm64")),
    ("Windows", "AMD64"): ["win_amd64"],
    ("Windows", "ARM64"): ["win_arm64"],
    ("Linux", "x86_64"): manylinux("x86_64"),
    ("Linux", "aarch64"): manylinux("aarch64"),
}


def resolve(*options):
    command = [sys.executable, "-m", "uv", "pip", "compile", "-q", "pyproject.toml", "--universal"]
    command += ["--python-version", f"3.{minors()[0]}", "--format", "pylock.toml", *options]
    return tomllib.loads(subprocess.check_output(command, cwd=ROOT, text=True))["packages"]


def without_wheel(packages, system, machine, minor):
    platforms, python = COMPUTERS[system, machine], (3, minor)
    taken = {
        *tags.cpython_tags(python, [f"cp3{minor}"], platforms),
        *tags.compatible_tags(python, f"cp3{minor}", platforms),
    }
    environment = {
        "os_name": "nt" if system == "Windows" else "posix",
        "sys_platform": "win32" if system == "Windows" else system.lower(),
        "platform_system": system,
        "platform_machine": machine,
        "python_version": f"3.{minor}",
        "python_full_version": f"3.{minor}.9",
    }
    for package in packages:
        if "marker" not in package or Marker(package["marker"]).evaluate(environment):
            files = [wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", ())]
            if not any(parse_wheel_filename(file)[3] & taken for file in files):
                yield f"{package['name']} {package['version']}"


def main():
    gaps = defaultdict(list)
    for route, options in {"pinned": ["-c", "constraints.txt"], "newest": []}.items():
        packages = resolve(*options)
        for (system, machine), platforms in COMPUTERS.items():
            for minor in minors(platforms[0]):
                for name in without_wheel(packages, system, machine, minor):
                    gaps[f"{system} {machine}, {route}: {name}"].append(f"3.{minor}")
    for gap, pythons in sorted(gaps.items()):
        print(f"{gap} has no wheel for Python {', '.join(pythons)}")
    if gaps:
        sys.exit("Cap each of these in pyproject.toml, with a marker for that computer.")
    print("Every library has a wheel.")


if __name__ == "__main__":
    main()
