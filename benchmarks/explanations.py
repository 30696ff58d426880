"""Try the practice keys on rounded answers and on random ones: python benchmarks/explanations.py"""

import time
from collections import Counter
from pathlib import Path

import numpy as np

from regkit.checks.grade import Status, grade
from regkit.checks.keyfile import read_keys
from regkit.checks.nearby import numbers
from regkit.checks.report import report

KEYS = Path(__file__).parents[1] / "notebooks/.regkit/keys"
DIGITS = (2, 3, 4, 12)


def judged(values, digits, key):
    typed = np.array([float(f"{x:.{digits}g}") for x in values])
    return grade(report(typed.reshape(key.expected.get("shape", ())), key.question), key)


def main():
    keys = [key for path in sorted(KEYS.glob("*.json")) for key in read_keys(path).values()]
    keys = [k for k in keys if k.question.kind in ("number", "array") and k.tolerance.digits]
    rng, hits, tries = np.random.default_rng(0), Counter(), Counter()
    start = time.process_time()

    def count(what, digits, hit):
        hits[what, digits] += hit
        tries[what, digits] += 1

    for key in keys:
        wanted = numbers(key.expected)
        changed = [values for results in key.nearby.variants.values() for values in results]
        for digits in DIGITS:
            count("right, refused", digits, judged(wanted, digits, key).status is not Status.RIGHT)
            for mistake in key.mistakes:
                if (values := numbers(mistake.expected)).size == wanted.size:
                    result = judged(values, digits, key)
                    count("mistake, passed", digits, result.status is Status.RIGHT)
                    other = result.mistake not in (None, mistake.name)
                    count(
                        "mistake, told another", digits, other and "may have" not in result.message
                    )
            for values in changed[::5]:
                result = judged(values, digits, key)
                count("1 in 5 variants, passed", digits, result.status is Status.RIGHT)
            for _ in range(10 if wanted.size == 1 else 0):
                # Within a factor of about three of the key, where the nearby values are densest.
                message = judged(wanted * rng.lognormal(0, 0.6), digits, key).message
                count("random, told a nearby value", digits, "Your answer equals" in message)
                count("random, told a general slip", digits, message.startswith("Yours is"))
    each = (time.process_time() - start) / tries.total()
    print(
        f"{len(keys)} exercises, about {1000 * each:.1f} ms a check. By significant digits typed:"
    )
    print(" " * 30 + "".join(f"{digits:>12}" for digits in DIGITS))
    for what in dict.fromkeys(what for what, _ in tries):
        print(f"{what:30}" + "".join(f"{hits[what, d]:>6}/{tries[what, d]:<5}" for d in DIGITS))


if __name__ == "__main__":
    main()
