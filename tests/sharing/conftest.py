import pytest


@pytest.fixture
def where():
    """`test_command.py` has the test on real servers."""
    return "memory"


@pytest.fixture
async def home(site):
    await site.start_operator()
    return site


@pytest.fixture
async def edge(other_site):
    await other_site.start_operator()
    return other_site
