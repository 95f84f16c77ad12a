import pytest

from tests.support.site import narrowed
from tests.sweep.scenario_list import SCENARIOS


@pytest.fixture(scope="session")
def recorded_points():
    return {}


@pytest.fixture
def execute(first_plane, second_plane, clock, dialect, families, systems):
    both = [(plane, narrowed(user, *families)) for plane, user in (first_plane, second_plane)]

    async def execute_one(scenario, fault=None, point=None):
        planes = both if SCENARIOS[scenario].two_clusters else both[:1]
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
