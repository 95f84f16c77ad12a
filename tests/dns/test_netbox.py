"""The DNS name of an entry in NetBox."""

import pytest

from tests.support.dns import ZONE, in_zone, named
from tests.support.machines import ProxmoxVm
from tests.support.moving import belonging, move
from tests.support.systems import NETBOX
from tests.support.tester import CLAIM, RECORD

pytestmark = [pytest.mark.simulated, pytest.mark.parametrize("dialect", [NETBOX])]


@pytest.fixture
def families():
    return ["address-sets", "netbox"]


async def names_in(system):
    return [row["dns_name"].removesuffix(f".{ZONE}") for row in sorted(await system.rows(), key=lambda r: r["address"])]


async def test_a_new_entry_is_named_as_in_dns_or_else_after_its_claim(user, operator, system, zone):
    pool, vm = await user.pool(metadata=in_zone(), dnsZone=ZONE), await ProxmoxVm.create(user, "worker-0")
    await user.bind("vm-0-0", pool, vm.claim_metadata)
    await user.bind("chosen", pool, named(f"Web.{ZONE}."))
    await user.bind("plain", pool)
    await user.bind("typo", pool, named("not valid"))
    assert await names_in(system) == ["worker-0", "web", "plain", "typo"]
    await zone.becomes({"worker-0": "10.30.0.2", "web": "10.30.0.3"})


async def test_an_entry_is_put_back_under_the_name_that_it_had(site, user, operator, system):
    pool = await user.pool(dnsZone=ZONE)
    await user.bind("new", pool, named("web"))
    await user.bind("old", pool)
    assert "dnsName" not in (await user.get(RECORD, await user.token_of("old")))["spec"]["outside"]
    for name in ("new", "old"):
        await user.annotate(CLAIM, name, named(f"later-{name}")["annotations"])
    for held in await system.holdings():
        await system.delete(held)
    await site.time_passes(30)
    assert await names_in(system) == ["web", "old"]


async def test_the_name_outlasts_a_move(site, other_site, user, system):
    await site.start_operator()
    await other_site.start_operator()
    await user.bind("claim", await user.pool(dnsZone=ZONE), await belonging(user, in_cluster=True) | named("web"))
    await move(site, other_site)
    await other_site.time_passes(60)
    (token,) = (each["spec"] for each in await other_site.user.all(RECORD) if "outside" in each["spec"])
    assert token["outside"]["dnsName"] == "web"
