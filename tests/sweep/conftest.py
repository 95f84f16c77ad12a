from dataclasses import replace

import pytest

from moorage.pools import catalog
from tests.support.site import narrowed
from tests.support.tester import GLOBAL_POOL, POOL, PREFIX_POOL, Tester
from tests.sweep.scenario_list import SCENARIOS


@pytest.fixture(scope="session")
def recorded_points():
    return {}


@pytest.fixture(scope="session")
def discovered():
    return {}


@pytest.fixture
def execute(first_plane, second_plane, clock, dialect, families, systems, discovered, monkeypatch):
    """Most of a run's cost is in starting it, so the CRDs are read once, and unused pool kinds are not watched."""
    find_installed, unused = catalog.find_installed, set()

    def without_unused(installed):
        return replace(installed, kinds=tuple(each for each in installed.kinds if each.resource.kind not in unused))

    async def find_once(client, wanted):
        if tuple(wanted) not in discovered:
            discovered[tuple(wanted)] = await find_installed(client, wanted)
        return without_unused(discovered[tuple(wanted)])

    monkeypatch.setattr(catalog, "find_installed", find_once)

    async def execute_one(scenario, fault=None, point=None):
        unused.update({PREFIX_POOL, f"Global{PREFIX_POOL}", POOL if SCENARIOS[scenario].global_pool else GLOBAL_POOL})
        planes = [
            (plane, Tester(user.client, without_unused(narrowed(user, *families).installed), user.namespace))
            for plane, user in (first_plane, second_plane)[: 1 + SCENARIOS[scenario].two_clusters]
        ]
        async with systems.use(dialect, with_bystander=True) as system:
            return (
                await SCENARIOS[scenario]
                .run_type(SCENARIOS[scenario], fault, point)
                .execute(planes, clock, dialect, system)
            )

    return execute_one


@pytest.fixture
def points_of(execute, recorded_points, dialect):
    """The requests of a clean run."""

    async def record(scenario):
        if (dialect, scenario) not in recorded_points:
            recorded_points[dialect, scenario] = (await execute(scenario)).points
        return recorded_points[dialect, scenario]

    return record
