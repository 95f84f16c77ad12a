"""Every fault at every request of every scenario. Without SWEEP=full, a fixed sample of that."""

import os
import random
import shlex

import pytest

from tests.sweep.faults import FAULTS, WRITES_ONLY
from tests.sweep.scenarios import SCENARIOS

FULL = os.environ.get("SWEEP") == "full"
POINT = os.environ.get("SWEEP_POINT")
SAMPLED_ONE_IN = 11

CASES = [
    (dialect, scenario, fault)
    for row, scenario in enumerate(SCENARIOS)
    for layer, dialect in enumerate(SCENARIOS[scenario].dialects)
    for column, fault in enumerate(FAULTS)
    if fault not in SCENARIOS[scenario].faults_left_out and (FULL or (row + 3 * layer + column) % SAMPLED_ONE_IN == 0)
]


@pytest.mark.timeout(900)
@pytest.mark.parametrize(("dialect", "scenario", "fault"), CASES, ids=[".".join([*case, ""]) for case in CASES])
async def test_the_promises_hold(execute, points_of, record_property, dialect, scenario, fault):
    points = [POINT] if POINT else await points_of(scenario)
    assert points
    if fault in WRITES_ONLY:
        points = [point for point in points if not point.startswith(("GET", "LIST"))]
    if not FULL:
        # Pool status is written in batches, so those requests differ from run to run.
        steady = sorted(point for point in points if "pools" not in point)
        points = random.Random(f"{scenario} {fault}").sample(steady, min(1, len(steady)))

    struck = 0
    for point in points:
        try:
            struck += (await execute(scenario, fault, point)).struck
        except Exception as error:
            error.add_note(f"Replay with: make sweep ONLY={dialect}.{scenario}.{fault}. POINT={shlex.quote(point)}")
            raise
    record_property("sweep", {"faults injected": struck, "requests not made again": len(points) - struck})
