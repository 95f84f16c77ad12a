"""Every fault at every request of every scenario. Without SWEEP=full, a fixed sample of that."""

import os
import random
import shlex

import pytest

from tests.sweep.faults import FAULTS, WRITES_ONLY
from tests.sweep.scenario_list import SCENARIOS

FULL = os.environ.get("SWEEP") == "full"
POINT = os.environ.get("SWEEP_POINT")
SAMPLED_ONE_IN = 29
MARKS = {"neutron": pytest.mark.slow, "netbox": pytest.mark.netbox}


def cases():
    every = [
        (dialect, name, fault)
        for name, scenario in SCENARIOS.items()
        for dialect in scenario.dialects
        for fault in FAULTS
        if fault not in scenario.faults_left_out
    ]
    for case in every if FULL else every[::SAMPLED_ONE_IN]:
        yield pytest.param(*case, id=".".join([*case, ""]), marks=MARKS.get(case[0], ()))


@pytest.mark.timeout(900)
@pytest.mark.parametrize(("dialect", "scenario", "fault"), list(cases()))
async def test_the_promises_hold(execute, points_of, record_property, dialect, scenario, fault):
    points = [POINT] if POINT else await points_of(scenario)
    assert points
    if fault in WRITES_ONLY:
        points = [point for point in points if not point.startswith(("GET", "LIST"))]
    points = [point for point in points if SCENARIOS[scenario].sweeps(point, dialect, fault)]
    if not FULL:
        # Pool status is written in batches, so those requests differ from run to run.
        steady = sorted(point for point in points if "pools" not in point)
        points = random.Random(f"{scenario} {fault}").sample(steady, min(1, len(steady)))
    if not points:
        pytest.skip("the scenario makes no request at which this fault is injected")

    struck = 0
    for point in points:
        try:
            struck += (await execute(scenario, fault, point)).struck
        except Exception as error:
            error.add_note(f"Replay with: make sweep ONLY={dialect}.{scenario}.{fault}. POINT={shlex.quote(point)}")
            raise
    record_property("sweep", {"faults injected": struck, "requests not made again": len(points) - struck})
