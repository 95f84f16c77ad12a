"""Run seeds of the simulator on every core: `make sim SEEDS=1000`, or `make sim SEED=7` to replay one."""

import argparse
import collections
import concurrent.futures
import functools
import gc
import signal
import sys
import time

from tests.sim.report import KINDS, kind_of, outcome_of

_CPU_SECONDS = 20


class Livelock(KeyboardInterrupt):
    """Of this class, so that no task or handler takes it for its own."""


def _limited(seed, kind):
    """Return the seed's outcome. One that keeps a core busy for far longer than any other has failed."""

    def interrupt(*_):
        raise Livelock

    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS, 1)
    try:
        return outcome_of(seed, kind)
    except Livelock:
        return "livelock: the run does not end", collections.Counter()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="how many to run")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--replay", type=int, help="run this one seed, and print every write and log line")
    parser.add_argument("--kind", choices=KINDS, help="make every seed a run of this kind")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    # What is imported lives for ever, and a run's garbage can wait until much of it has gathered.
    gc.freeze()
    gc.set_threshold(100_000, 5, 5)
    began, totals, failed = time.monotonic(), collections.Counter(), 0
    with concurrent.futures.ProcessPoolExecutor(options.workers) as workers:
        if options.replay is None:
            seeds = range(options.first, options.first + options.seeds)
            outcomes = workers.map(functools.partial(_limited, kind=options.kind), seeds, chunksize=10)
        else:
            seeds, outcomes = [options.replay], [outcome_of(options.replay, options.kind, trace=True)]
        for seed, (violation, counts) in zip(seeds, outcomes, strict=True):
            totals += counts
            if violation:
                failed += 1
                print(
                    f"{violation}\n  Replay with: make sim SEED={seed} KIND={options.kind or kind_of(seed)}", flush=True
                )
    print(", ".join(f"{name} {count}" for name, count in sorted(totals.items())))
    print(f"{time.monotonic() - began:.0f} s")
    print(f"seeds: {len(seeds) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
