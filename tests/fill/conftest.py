import itertools

import pytest

from tests.support import filling
from tests.support.filling import OPTED_IN
from tests.support.tester import KEY

_numbers = itertools.count()


@pytest.fixture(scope="package")
async def installation(tmp_path_factory):
    async with filling.installed(tmp_path_factory.mktemp("certificate")) as running:
        yield running


@pytest.fixture
async def user(installation):
    """In a namespace that has opted in, with pools and a template."""
    name = f"fill-{next(_numbers)}"
    await installation.user.create("Namespace", name, OPTED_IN)
    user, network = installation.user.within(name), {"labels": {KEY + "network": name}}
    await user.pool("lan", "10.20.0.0/22", network, prefix=22, gateway="10.20.0.1")
    await user.pool("pods", "10.128.0.0/12", network, prefix=12)
    blocks = [user.entry("lb", "lan", prefixLength=28), user.entry("pods", prefixLength=18)]
    await user.template([user.entry("endpoint", "lan"), *blocks], "Cluster")
    return user
