import pytest


@pytest.fixture
async def source(site):
    await site.start_operator()
    return site


@pytest.fixture
async def target(other_site):
    await other_site.start_operator()
    return other_site
