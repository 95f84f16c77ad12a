import asyncio
import contextlib
import random
from dataclasses import replace

import pytest

from moorage import catalog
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
def execute(servers, where, dialect, families, discovered, monkeypatch):
    """Run a scenario. Starting is most of the cost, so the CRDs are read once, and unused kinds are not watched."""
    find_installed, unused = catalog.find_installed, set()

    def without_unused(installed):
        return replace(installed, kinds=tuple(each for each in installed.kinds if each.resource.kind not in unused))

    async def find_once(client, wanted):
        if tuple(wanted) not in discovered:
            discovered[tuple(wanted)] = await find_installed(client, wanted)
        return without_unused(discovered[tuple(wanted)])

    async def execute_one(name, fault=None, point=None):
        scenario, planes = SCENARIOS[name], []
        unused.update({PREFIX_POOL, f"Global{PREFIX_POOL}", POOL if scenario.global_pool else GLOBAL_POOL})
        if where == "memory":
            # Up to its fault, each run then makes the very requests of the clean run.
            await asyncio.sleep(1 - servers.clock.monotonic() % 1)
            random.seed(0)
        async with contextlib.AsyncExitStack() as stack:
            for number in range(1 + scenario.two_clusters):
                plane, user = await stack.enter_async_context(servers.plane(number))
                installed = without_unused(narrowed(user, *families).installed)
                planes.append((plane, Tester(user.client, installed, user.namespace)))
            system = await stack.enter_async_context(servers.system(dialect, with_bystander=True))
            with monkeypatch.context() as patch:
                patch.setattr(catalog, "find_installed", find_once)
                return await scenario.run_type(scenario, fault, point).execute(planes, servers.clock, dialect, system)

    return execute_one


@pytest.fixture
def points_of(execute, recorded_points, where, dialect):
    """The requests of a clean run."""

    async def record(scenario):
        if (where, dialect, scenario) not in recorded_points:
            recorded_points[where, dialect, scenario] = (await execute(scenario)).points
        return recorded_points[where, dialect, scenario]

    return record
