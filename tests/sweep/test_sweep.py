"""Every fault at every request of every scenario, in the simulator. A fixed sample also runs on the real servers.

A clean run of a scenario records the operator's requests. The scenario then runs again for each request and each fault,
with that one fault at that request. A case fails if its fault never strikes. Each run ends by deleting every claim, and
no record may then be left without a reason. An outside system also has a stranger's resource, which must stay.

Watches and the reads at start-up are no fault points. Each scenario's `sweeps` and `faults_left_out` drop the faults
that would repeat others. Pool status is written in batches, so the number of requests differs a little between runs.
"""

import os
import random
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


def parameters(cases, marks, daily):
    """One case in `daily` is for every change, and the others run at night."""

    def marks_of(index, dialect):
        return [*filter(None, [marks.get(dialect)]), *[pytest.mark.nightly] * bool(index % daily)]

    return [
        pytest.param(*case, id=".".join([*case, ""]), marks=marks_of(index, case[0]))
        for index, case in enumerate(cases)
    ]


async def points_for(points_of, dialect, scenario, fault):
    if POINT:
        return [POINT]
    points = await points_of(scenario)
    if fault in WRITES_ONLY:
        points = [point for point in points if not point.startswith(("GET", "LIST"))]
    return [point for point in points if SCENARIOS[scenario].sweeps(point, dialect, fault)]


async def inject(execute, dialect, scenario, fault, point):
    """Run the scenario with the fault at that request, judge it, and return whether the request was made."""
    try:
        return (await execute(scenario, fault, point)).struck
    except Exception as error:
        error.add_note(f"Replay with: make sweep ONLY={dialect}.{scenario}.{fault}. POINT={shlex.quote(point)}")
        raise


@pytest.mark.sweep
@pytest.mark.simulated
@pytest.mark.parametrize(("dialect", "scenario", "fault"), parameters(CASES, {}, daily=5))
async def test_the_promises_hold(execute, points_of, record_property, dialect, scenario, fault):
    points = await points_for(points_of, dialect, scenario, fault)
    assert points, "the scenario makes no request at which this fault is injected"
    for point in points:
        assert await inject(execute, dialect, scenario, fault, point), f"{point} was not made, so no fault struck"
    record_property("sweep", {"cases": 1, "faults injected": len(points)})


@pytest.mark.slow
@pytest.mark.parametrize(("dialect", "scenario", "fault"), parameters(SAMPLE, MARKS, daily=3))
async def test_they_hold_on_real_servers_too(execute, points_of, dialect, scenario, fault):
    # On real time, whether a request is made can depend on what the operator sees first. A run that leaves the chosen
    # one out is judged like any other, and the next request is struck instead.
    points = await points_for(points_of, dialect, scenario, fault)
    for point in sorted(points, key=lambda point: random.Random(f"{scenario} {fault} {point}").random()):
        if await inject(execute, dialect, scenario, fault, point):
            return
    pytest.fail(f"no fault struck, since none of these requests was made again: {points}")
