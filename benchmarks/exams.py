"""Time a drill, and an exam from the whole bank, as a user meets them.

python benchmarks/exams.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

DRILL = "import regkit as rk; rk.drill()._repr_mimebundle_()"
COMMAND = "from autograder.cli import main; main()"


def seconds(code: str, *arguments: str, folder: str | Path) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-c", code, *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    import regkit as rk

    with tempfile.TemporaryDirectory() as scratch:
        print(f"First drill question, in a new process: {seconds(DRILL, folder=scratch):.2f} s")
        drill, waits = rk.drill(), []
        drill._repr_mimebundle_()
        for _ in range(40):
            start = time.perf_counter()
            drill.next()
            waits.append(1000 * (time.perf_counter() - start))
        print(f"Next question: median {median(waits):.0f} ms, longest {max(waits):.0f} ms")
        seconds(COMMAND, "init", "course", folder=scratch)
        for count in "3", "26":
            options = "exam", f"test{count}", "--chapters", "0-99", "--versions", count
            taken = seconds(COMMAND, *options, folder=Path(scratch, "course"))
            print(f"An exam in {count} versions: {taken:.1f} s")


if __name__ == "__main__":
    main()
