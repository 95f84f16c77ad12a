"""A name has one holder, and lasts as long as its address."""

import asyncio

import pytest

from moorage.sandbox.mover import Mover
from moorage.sandbox.waiting import until
from tests.support.dns import ENDPOINT, ZONE, Zone, in_zone, named, told, writes_to_names
from tests.support.history import MARK
from tests.support.machines import ProxmoxVm
from tests.support.moving import belonging
from tests.support.proxy import hang_up
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, POOL, RECORD

pytestmark = pytest.mark.simulated
WEB = {"web": "10.0.0.10"}


@pytest.fixture
def neighbour(user):
    return user.within("site-b")


async def uid_of_web(zone):
    return (await zone.user.get(ENDPOINT, f"a.web.{ZONE}"))["metadata"]["uid"]


async def test_a_second_claim_waits_through_a_restart_and_is_not_told_whose_the_name_is(
    user, neighbour, operator, zone
):
    pool = await user.pool(metadata=in_zone(), kind=GLOBAL_POOL)
    await neighbour.bind("older", pool)
    await user.bind("secret", pool, named("web"))
    await zone.becomes({"web": "10.0.0.11"})
    await neighbour.annotate(CLAIM, "older", named(f"WEB.{ZONE}.")["annotations"])
    said = (await told(user, "DNSNameTaken"))["older"]
    assert said.startswith(f"web.{ZONE} is the name of another namespace's IPAddressClaim. ")

    await operator.crash()
    await operator.start()
    await zone.becomes({"web": "10.0.0.11"})
    assert len(writes_to_names(operator)) == 1
    await user.release("secret")
    await zone.becomes(WEB)


async def test_another_namespace_cannot_add_its_address_in_the_other_ip_version(user, neighbour, operator, zone):
    await user.bind("claim", await user.pool(metadata=in_zone()), named("web"))
    await zone.becomes(WEB)
    await neighbour.bind("six", await neighbour.pool(addresses="fd00::10-fd00::19", metadata=in_zone()), named("web"))
    assert (await told(user, "DNSNameTaken")).keys() == {"six"}
    await zone.becomes(WEB)
    await user.release("claim")
    await zone.becomes({"web": "fd00::10"})


@pytest.mark.parametrize("addresses", ["10.0.1.10-10.0.1.19", "fd00::10-fd00::19"])
async def test_of_two_operators_that_give_a_name_at_once_one_wins(site, user, neighbour, zone, addresses):
    slow = await site.start_operator(namespace=neighbour.namespace)
    await site.start_operator(namespace=user.namespace)
    is_sent, may_land = asyncio.Event(), asyncio.Event()

    async def late(request):
        is_sent.set()
        await may_land.wait()
        return await slow.proxy.forward(request)

    slow.proxy.once("POST dnsendpoints", late)
    await neighbour.bind("slow", await neighbour.pool(addresses=addresses, metadata=in_zone()), named("web"))
    await is_sent.wait()
    await user.bind("fast", await user.pool(metadata=in_zone()), named("web"))
    await site.clock.advance(2, site.operators)
    await until(lambda: zone.user.all(ENDPOINT), "the name")
    may_land.set()
    assert (await told(user, "DNSNameTaken")).keys() == {"slow"}
    await zone.becomes(WEB)


@pytest.mark.parametrize("lagging", ["ipaddressclaims", "inclusterippools", "addressrecords", "clusters"])
async def test_an_operator_whose_watch_lags_undoes_nothing(site, user, operator, zone, lagging):
    pool = await user.pool(metadata=in_zone("old.test"))
    await user.bind("renamed", pool, named("old"))
    await user.bind("released", pool, named("gone"))
    await user.bind("vip", pool)
    await zone.becomes({"old.old.test": "10.0.0.10", "gone.old.test": "10.0.0.11"})
    second = await site.start_operator()
    await site.rest()
    second.proxy.hold_watches(lagging)

    await user.annotate(CLAIM, "renamed", named("web")["annotations"])
    await user.annotate(POOL, "pool", in_zone()["annotations"])
    await user.bind("new", pool, named("new"))
    await user.release("released")
    await user.create("Cluster", "edge", spec={"controlPlaneEndpoint": {"host": "10.0.0.12", "port": 6443}})
    await zone.becomes(WEB | {"api.edge": "10.0.0.12", "new": "10.0.0.13"})
    deleted = {each.name for one in site.operators for each in writes_to_names(one) if each.method == "DELETE"}
    assert deleted.isdisjoint(f"a.{name}.{ZONE}" for name in ("web", "api.edge", "new"))


async def test_a_create_that_lands_after_the_release_is_undone(site, user, operator, zone):
    lost = []

    async def lose(request):
        lost.append(request)
        await hang_up(request)

    operator.proxy.once("POST dnsendpoints", lose)
    await user.bind("claim", await user.pool(metadata=in_zone()), named("web"))
    await zone.becomes(WEB)
    await user.release("claim")
    await zone.becomes({})
    await operator.proxy.forward(*lost)
    await zone.becomes({})
    assert [each.method for each in writes_to_names(operator)][-2:] == ["DELETE", "DELETE"]


async def test_two_claims_can_swap_their_names(user, operator, zone):
    pool = await user.pool(metadata=in_zone())
    await user.bind("a", pool, named("web"))
    await user.bind("b", pool, named("db"))
    await zone.becomes(WEB | {"db": "10.0.0.11"})
    await user.annotate(CLAIM, "a", named("db")["annotations"])
    await user.annotate(CLAIM, "b", named("web")["annotations"])
    await zone.becomes({"web": "10.0.0.11", "db": "10.0.0.10"})


async def test_an_endpoint_that_somebody_else_wrote_is_left_alone(user, operator, zone):
    record = {"dnsName": f"web.{ZONE}", "recordType": "A", "targets": ["10.9.9.9"]}
    await zone.user.create(ENDPOINT, f"a.web.{ZONE}", spec={"endpoints": [record]})
    await user.bind("claim", await user.pool(metadata=in_zone()), named("web"))
    assert "not Moorage's" in (await told(user, "DNSNameTaken"))["claim"]
    await zone.becomes({"web": "10.9.9.9"})
    await zone.user.delete(ENDPOINT, f"a.web.{ZONE}")
    await zone.becomes(WEB)


async def test_a_name_stays_with_a_machine_that_lost_its_claim(site, user, operator, zone):
    pool, vm = await user.pool(metadata=in_zone()), await ProxmoxVm.create(user, "web")
    await user.bind("claim", pool, vm.claim_metadata)
    await zone.becomes(WEB)
    await user.release("claim")
    await user.bind("next", pool, named("web"))
    await operator.crash()
    await operator.start()
    assert "10.0.0.10 of IPAddressClaim site-a/claim" in (await told(user, "DNSNameTaken"))["next"]
    await zone.becomes(WEB)
    await vm.delete()
    await zone.becomes({"web": "10.0.0.11"})


async def test_a_resting_address_keeps_its_name_from_all_but_its_own_namespace(site, user, neighbour, operator, zone):
    pool = await user.pool(metadata=in_zone(reuse_delay="2m"), kind=GLOBAL_POOL)
    vm = await ProxmoxVm.create(user, "web")
    await user.bind("first", pool, vm.claim_metadata)
    await user.bind("database", pool, named("db"))
    await zone.becomes(WEB | {"db": "10.0.0.11"})
    await user.release("first")
    await user.release("database")
    await neighbour.bind("stranger", pool, named("db"))
    await user.bind("second", pool, named("web"))
    await zone.becomes(WEB | {"db": "10.0.0.11"})

    await vm.delete()
    await zone.becomes({"web": "10.0.0.13", "db": "10.0.0.11"})
    await site.time_passes(121)
    await zone.becomes({"web": "10.0.0.13", "db": "10.0.0.12"})


async def test_what_ended_while_the_operator_was_down_leaves_no_name(site, user, operator, zone):
    pool, other = await user.pool(metadata=in_zone()), await user.pool("other", "10.0.1.10", in_zone())
    for name, source in ("deleted", pool), ("repaired", pool), ("unzoned", other):
        await user.bind(name, source, named(name))
    await zone.becomes({"deleted": "10.0.0.10", "repaired": "10.0.0.11", "unzoned": "10.0.1.10"})
    await operator.crash()
    await user.delete(CLAIM, "deleted")
    await user.force_delete(CLAIM, "repaired")
    await user.force_delete("IPAddress", "repaired")
    site.tolerate_freeing("default.10-0-0-11")
    await user.delete(RECORD, "default.10-0-0-11")
    for name in ("pool", "other"):
        await user.annotate(POOL, name, in_zone(None)["annotations"])
    await operator.start()
    await zone.becomes({})


async def test_a_deleted_namespace_takes_its_names(user, operator, zone):
    await user.create("Namespace", "short-lived")
    tenant = user.within("short-lived")
    await tenant.bind("claim", await tenant.pool(metadata=in_zone()), named("web"))
    await zone.becomes(WEB)
    await user.delete("Namespace", "short-lived")
    await user.gone("Namespace", "short-lived", timeout=90)
    await zone.becomes({})


async def test_a_change_of_network_keeps_the_name_without_a_gap(user, operator, zone):
    await user.bind("claim", await user.pool(metadata=in_zone()), named("web"))
    await zone.becomes(WEB)
    before = await uid_of_web(zone)
    await user.patch(POOL, "pool", {"metadata": {"labels": {KEY + "network": "lab"}}})
    await user.gone(RECORD, "default.10-0-0-10")
    await zone.becomes(WEB)
    assert await uid_of_web(zone) == before


@pytest.mark.parametrize("kind", [POOL, GLOBAL_POOL])
async def test_a_move_takes_the_name_along(site, other_site, user, operator, zone, kind):
    async with Zone.of(other_site) as there:
        await there.install()
        await other_site.start_operator()
        pool = await user.pool(metadata=in_zone(), kind=kind)
        await user.bind("claim", pool, await belonging(user, in_cluster=True) | named("web"))
        await zone.becomes(WEB)

        async for step in Mover(user, other_site.user).steps():
            await site.rest()
            await other_site.rest()
            assert WEB in (await zone.records(), await there.records()), step
        await there.becomes(WEB)
        await zone.becomes({})
        assert [each.method for each in writes_to_names(operator)] == ["POST", "DELETE"]


@pytest.mark.parametrize(("kind", "name"), [(POOL, "pool"), (CLAIM, "claim")])
async def test_the_mark_of_a_move_wipes_annotations_and_renames_nothing(site, user, operator, zone, kind, name):
    await user.bind("claim", await user.pool(metadata=in_zone()), named("web"))
    await zone.becomes(WEB)
    allow = operator.proxy.always("PATCH addressrecords", hang_up)
    await user.patch(kind, name, [{"op": "add", "path": "/metadata/annotations", "value": {MARK: ""}}])
    await site.clock.advance(5, site.operators)
    allow()
    await zone.becomes(WEB)
    assert len(writes_to_names(operator)) == 1


async def test_an_entry_that_goes_to_another_pool_keeps_its_name_without_a_gap(user, operator, zone):
    await user.pool("old", metadata=in_zone())
    await user.address_set("edge", [user.entry("vip", "old", dnsName="web")])
    await zone.becomes(WEB)
    await user.pool("new", metadata=in_zone())
    await user.change_entries("edge", [user.entry("vip", "new", dnsName="web")])

    async def has_gone_over():
        return [(each["spec"]["pool"]["name"], each["spec"]["state"]) for each in await user.all(RECORD)] == [
            ("new", "Bound")
        ]

    await until(has_gone_over, "the entry to change its pool")
    await zone.becomes(WEB)
    assert len(writes_to_names(operator)) == 1
