"""The long fault run: three workers, a broker and a Redis fail at seeded random, and a checker judges the result.

Usage: python -m benchmarks.faults [--events 200000] [--faults 55] [--seed 1] [--primaries 3]
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support import waiting
from tests.support.checker import check
from tests.support.cluster_fault_run import cluster_fault_run
from tests.support.fault_run import fault_run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=200_000)
    parser.add_argument("--faults", type=int, default=55)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--primaries", type=int, help="of a Redis Cluster, each with a replica; else one Redis")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the logs and the servers' data")
    arguments = parser.parse_args()
    waiting.PATIENCE_SECONDS = 900
    with tempfile.TemporaryDirectory() as folder:
        plan = arguments.keep or Path(folder), arguments.events, arguments.faults, arguments.seed
        if arguments.primaries:
            evidence, faults, outcomes = cluster_fault_run(*plan, arguments.primaries)
            print(f"the store's ways back: {outcomes}")
        else:
            evidence, faults = fault_run(*plan)
    verdict = check(evidence)
    print(f"{len(evidence.events):,} events; faults: {dict(Counter(faults))}")
    print(f"{len(evidence.answers):,} answers, of which {verdict.repeats:,} identical repeats")
    print(f"in flight at a loss and decided again: {verdict.decided_again}; twins listed for review: {verdict.twins}")
    print(f"broken guarantees: {len(verdict.faults)}", *verdict.faults[:20], sep="\n")
    sys.exit(bool(verdict.faults))


if __name__ == "__main__":
    main()
