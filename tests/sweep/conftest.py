import pytest

from tests.sweep.run import Run
from tests.sweep.scenarios import SCENARIOS


@pytest.fixture(scope="session")
def recorded_points():
    return {}


@pytest.fixture
def execute(first_plane, second_plane, clock):
    async def execute_one(scenario, fault=None, point=None):
        planes = [first_plane, second_plane] if SCENARIOS[scenario].two_clusters else [first_plane]
        return await Run(SCENARIOS[scenario], fault, point).execute(planes, clock)

    return execute_one


@pytest.fixture
def points_of(execute, recorded_points):
    """The requests of a clean run."""

    async def record(scenario):
        if scenario not in recorded_points:
            recorded_points[scenario] = (await execute(scenario)).points
        return recorded_points[scenario]

    return record
