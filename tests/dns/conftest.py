import pytest

from tests.support.dns import Zone


@pytest.fixture
def dialect():
    return "sets"


@pytest.fixture
async def without_crd(site):
    async with Zone.of(site) as zone:
        yield zone


@pytest.fixture
async def zone(without_crd):
    await without_crd.install()
    return without_crd


@pytest.fixture
async def operator(site, zone):
    return await site.start_operator()
