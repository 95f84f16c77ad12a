import pytest

from moorage.pools.catalog import Family, find_installed
from tests.support.tester import Tester
from tests.sweep.run import Run
from tests.sweep.scenarios import SCENARIOS


@pytest.fixture(scope="session")
def recorded_points():
    return {}


@pytest.fixture
async def execute(first_plane, second_plane, clock, dialect):
    """Every kind that is watched costs time in each run, so only the dialect's own family is."""
    both = []
    for plane, user in (first_plane, second_plane):
        await user.wipe()
        installed = await find_installed(user.client, [Family(dialect)])
        both.append((plane, Tester(user.client, installed, user.namespace)))

    async def execute_one(scenario, fault=None, point=None):
        planes = both if SCENARIOS[scenario].two_clusters else both[:1]
        return await Run(SCENARIOS[scenario], fault, point).execute(planes, clock, dialect)

    return execute_one


@pytest.fixture
def points_of(execute, recorded_points, dialect):
    """The requests of a clean run."""

    async def record(scenario):
        if (dialect, scenario) not in recorded_points:
            recorded_points[dialect, scenario] = (await execute(scenario)).points
        return recorded_points[dialect, scenario]

    return record
