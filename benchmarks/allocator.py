"""The allocator alone: finding, taking and giving back an address among scattered holders."""

import random
import time

from benchmarks import table
from moorage.addresses import Block, Holdings, SpanSet, parse_entry

SIZES = (10_000, 100_000)
_CALLS = 20_000


def microseconds_a_call(holders: int) -> float:
    """Each call takes the lowest free address, and gives back that of a holder picked at random."""
    dice, span = random.Random(1), parse_entry("10.0.0.0/8")
    allowed, holdings = SpanSet([span]), Holdings[int]()
    held = [Block(each) for each in dice.sample(range(span.first, span.last), holders)]
    for block in sorted(held):
        holdings.add(block, 0)
    spent = 0.0
    for _ in range(_CALLS // 1000):
        leaving, taken = dice.sample(held, 1000), []
        began = time.process_time()
        for block in leaving:
            found = holdings.first_free(allowed, 0)
            assert found is not None
            holdings.add(found, 0)
            holdings.remove(block, 0)
            taken.append(found)
        spent += time.process_time() - began
        # Undone off the clock, so that the holders stay as scattered.
        for block in taken:
            holdings.remove(block, 0)
        for block in leaving:
            holdings.add(block, 0)
    return spent / _CALLS * 1e6


def measure(runs: int) -> None:
    small, large = zip(*([microseconds_a_call(size) for size in SIZES] for _ in range(runs)), strict=True)
    table.ratio(f"Allocator, {SIZES[1]:,} against {SIZES[0]:,} holders", list(large), list(small), " us", most=1.5)
