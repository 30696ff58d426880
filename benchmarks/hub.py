"""A class signs in to a real hub together, on loopback.

    sudo .venv/bin/python benchmarks/hub.py [--people 30]

It makes an account for each person, and removes them all at the end. Each person fills in the
hub's form, waits for their JupyterLab, lands on Start here, reads it, and runs a line in a new
kernel. No browser draws the pages, since a real class brings its own computers for that. Then one
of them makes a request that lasts over 20 seconds. It fails if anybody is refused or cut off.
"""

import argparse
import signal
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from regkit.workspace.lab import FIRST_NOTEBOOK
from tests.term.campus import Client, Hub, running_hub, sign_in


def arrive(hub: Hub, name: str, start: float) -> tuple[Client, float, float]:
    person = sign_in(hub, name)
    assert person.landed.endswith(FIRST_NOTEBOOK), person.landed
    assert person.web.get(f"{person.url}/api/contents/{FIRST_NOTEBOOK}").json()["content"]["cells"]
    opened = time.perf_counter() - start
    assert person.run("import getpass; print(getpass.getuser())") == name
    return person, opened, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=30)
    size = parser.parse_args().people
    # So that the accounts are removed after `kill` too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ThreadPoolExecutor(size) as pool, running_hub(size) as hub:
        start = time.perf_counter()
        people, *times = zip(*pool.map(lambda n: arrive(hub, n, start), hub.students), strict=True)
        print(f"All {size} reached their notebooks, on {psutil.cpu_count()} processors.")
        print(f"{'Seconds until':24}{'first':>8}{'median':>8}{'last':>8}")
        for title, each in zip(("the notebook is open", "a line has run"), times, strict=True):
            print(f"{title:24}{min(each):8.1f}{statistics.median(each):8.1f}{max(each):8.1f}")
        processes = psutil.Process(hub.process.pid).children(recursive=True)
        theirs = sum(p.memory_full_info().pss for p in processes if p.username() in hub.students)
        print(f"Memory for each person, with one idle kernel: {theirs / size / 1e6:.0f} MB")
        seconds = people[0].validate("import time; time.sleep(25)")
        assert seconds > 25
        print(f"A request of {seconds:.0f} s was answered.")


if __name__ == "__main__":
    main()
