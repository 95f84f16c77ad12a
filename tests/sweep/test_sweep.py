"""Every fault at every request of every scenario, in the simulator. A fixed sample also runs on the real servers."""

import os
import random
import re
import shlex

import pytest

from tests.sweep.faults import FAULTS, WRITES_ONLY
from tests.sweep.scenario_list import SCENARIOS

POINT = os.environ.get("SWEEP_POINT")
SAMPLED_ONE_IN = 29
MARKS = {"neutron": pytest.mark.slow, "netbox": pytest.mark.netbox}

CASES = [
    (dialect, name, fault)
    for name, scenario in SCENARIOS.items()
    for dialect in scenario.dialects
    for fault in FAULTS
    if fault not in scenario.faults_left_out
]
SAMPLE = [case for case in CASES if case[0] != "remote"][::SAMPLED_ONE_IN]
"""Only the simulator has a hub that stands where an outside system does."""


def parameters(cases, marks):
    return [pytest.param(*case, id=".".join([*case, ""]), marks=marks.get(case[0], ())) for case in cases]


async def points_for(points_of, dialect, scenario, fault):
    if POINT:
        return [POINT]
    points = await points_of(scenario)
    if fault in WRITES_ONLY:
        points = [point for point in points if not point.startswith(("GET", "LIST"))]
    return [point for point in points if SCENARIOS[scenario].sweeps(point, dialect, fault)]


async def inject(execute, dialect, scenario, fault, points):
    assert points, "the scenario makes no request at which this fault is injected"
    for point in points:
        try:
            assert (await execute(scenario, fault, point)).struck, "the request was not made, so no fault struck"
        except Exception as error:
            error.add_note(f"Replay with: make sweep ONLY={dialect}.{scenario}.{fault}. POINT={shlex.quote(point)}")
            raise


@pytest.mark.sweep
@pytest.mark.simulated
@pytest.mark.parametrize(("dialect", "scenario", "fault"), parameters(CASES, {}))
async def test_the_promises_hold(execute, points_of, record_property, dialect, scenario, fault):
    points = await points_for(points_of, dialect, scenario, fault)
    await inject(execute, dialect, scenario, fault, points)
    record_property("sweep", {"cases": 1, "faults injected": len(points)})


@pytest.mark.slow
@pytest.mark.parametrize(("dialect", "scenario", "fault"), parameters(SAMPLE, MARKS))
async def test_they_hold_on_real_servers_too(execute, points_of, dialect, scenario, fault):
    # On real time, status and offers are written in batches and retries vary, so some requests differ each time.
    points = await points_for(points_of, dialect, scenario, fault)
    varying = re.compile("pools|events|clusters|rangehandovers|sharedranges")
    steady = sorted(point for point in points if " #1" in point and not varying.search(point))
    await inject(execute, dialect, scenario, fault, random.Random(f"{scenario} {fault}").sample(steady, 1))
