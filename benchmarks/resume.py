"""Run each cell of the solved notebooks first in its kernel, and hold it against Run All.

The libraries stay loaded, as the lab loads them while the learner reads.

Usage: python benchmarks/resume.py [all | NAME ...]
"""

import re
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import nbformat

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from regkit.workspace.folder import update_folder
from tests.workspace.editor import editor, solve

USUAL = ["04-leverage", "12-after-selection", "bonds"]
# Our own note, and what differs between any two runs.
IGNORED = re.compile(r"(?m)^(Running|Ran) \d+ cells? above.*\n?|0x\w+|\d\d:\d\d:\d\d")


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch, editor() as kernel:
        update_folder(Path(scratch))
        print(f"{'':28}cells  Run All  median  slowest   differ")
        for path in sorted(Path(scratch).glob("c*/*.ipynb")):
            if path.stem not in names and names != ["all"]:
                continue
            solve(path)
            cells = [cell.id for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
            kernel.reopen(path)
            start = time.perf_counter()
            in_order = {cell: kernel.run(cell) for cell in cells}
            whole, seconds, differ = time.perf_counter() - start, [], []
            assert not any("above to bring back" in text for text in in_order.values())
            for cell in cells:
                kernel.reopen(path)
                start = time.perf_counter()
                text = kernel.run(cell)
                seconds.append(time.perf_counter() - start)
                if IGNORED.sub("", text).strip() != IGNORED.sub("", in_order[cell]).strip():
                    differ.append(cell)
            times = f"{whole:7.1f} s{median(seconds):6.2f} s{max(seconds):7.1f} s"
            print(f"{path.stem:28}{len(cells):5}{times}   {', '.join(differ) or 0}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or USUAL)
