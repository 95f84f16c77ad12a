"""`site` is an edge cluster that takes shares, and `other_site` is its hub."""

import pytest

from moorage.controllers.shared_ranges import giving_back
from tests.support.edge import A_WHILE, Edge
from tests.support.hub import HUB_NAMESPACE


@pytest.fixture
def families():
    return ["in-cluster", "remote"]


@pytest.fixture(autouse=True)
def empty_seconds(monkeypatch):
    """An hour of two clusters' watches is costly, even on virtual time. One test puts the real value back."""
    real = giving_back.EMPTY_SECONDS
    monkeypatch.setattr(giving_back, "EMPTY_SECONDS", A_WHILE - 1)
    return real


@pytest.fixture
async def edge(servers, site, other_site):
    await other_site.start_operator()
    way = await servers.way_to(other_site.plane)
    yield Edge(site, other_site, other_site.user.within(HUB_NAMESPACE), way)
    assert not way.proxy.denied
