"""Compares the solver with brute force on many programs: `python -m tests.own_game.programs 0 999`."""

import argparse
import sys
import time
from collections import Counter

from tests.own_game.programs.compare import Verdict, judge, smallest
from tests.own_game.programs.generator import program

_ONE_DECIDES_IN = 4


def main():
    parser = argparse.ArgumentParser(
        description=f"{__doc__} One seed in {_ONE_DECIDES_IN} gives a deciding game."
    )
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--show", action="store_true", help="print every program in full")
    parser.add_argument(
        "--checked", action="store_true", help="also judge the answer after the solver's check"
    )
    parser.add_argument("--shrink", choices=["all", "wrong", "none"], default="wrong")
    options = parser.parse_args()
    counts, start = Counter(), time.process_time()
    for seed in range(options.first, options.last + 1):
        text = program(seed, deciding=seed % _ONE_DECIDES_IN == 0)
        if options.show:
            print(f"# Seed {seed}\n{text}", flush=True)
        finding = judge(text, options.checked)
        counts[finding.verdict] += 1
        if not finding.is_fault:
            continue
        print(f"Seed {seed}: {finding.verdict.value} ({finding.kind}). {finding.detail}", flush=True)
        is_grave = finding.verdict in (Verdict.WRONG, Verdict.CRASHED)
        if options.shrink == "all" or (options.shrink == "wrong" and is_grave):
            print(f"{smallest(text, finding, options.checked)}\n", flush=True)
    print(", ".join(f"{count} {verdict.value}" for verdict, count in counts.most_common()))
    print(f"{1000 * (time.process_time() - start) / counts.total():.0f} ms of CPU a program")
    return 1 if counts[Verdict.WRONG] or counts[Verdict.CRASHED] else 0


if __name__ == "__main__":
    sys.exit(main())
