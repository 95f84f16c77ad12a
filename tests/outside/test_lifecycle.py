"""What holds whichever backend a pool has. Where the backend makes no difference, Neutron stands for all."""

import asyncio

import pytest

from moorage.sandbox.waiting import until
from tests.support.outside import SECRET
from tests.support.proxy import Hangup, failure
from tests.support.systems import on_each_system
from tests.support.tester import ADDRESS, CLAIM, CLUSTER_LABEL, KEY, PAUSED, RECORD, ready

pytestmark = pytest.mark.simulated(also_real=True)


@on_each_system
async def test_a_claim_gets_one_resource_and_gives_it_back(site, user, operator, system):
    by_hand = await system.make_by_hand()
    pool = await user.pool()
    address = await user.bind("node", pool)
    token = (await user.get(CLAIM, "node"))["metadata"]["uid"]
    assert [each.address for each in await system.holdings() if each.token == token] == [address]
    assert (await user.records(), await user.tokens()) == ({address: "Bound"}, {"node": "Bound"})
    await user.counts_become(pool, used=1, held=0)

    await site.rest()
    writes = len(operator.proxy.writes), len(system.writes)
    await operator.crash()
    await operator.start()
    await site.time_passes(3600)
    assert (len(operator.proxy.writes), len(system.writes)) == writes, "at rest it writes nothing, here or there"

    await user.release("node")
    assert await system.holdings() == [by_hand]
    assert (await user.records(), await user.tokens()) == ({}, {"node": "Released"})
    await site.time_passes(24 * 3600)
    assert await user.all(RECORD) == []

    await user.delete(user.pool_kind, "pool")
    await site.time_passes(30)
    left = (await user.get("Secret", SECRET))["metadata"]
    assert not left.get("finalizers")
    assert not left.get("labels")


@on_each_system
async def test_a_full_pool_quotes_the_cause_and_serves_the_oldest_first(site, user, operator, system):
    await system.leave_room_for(1)
    pool = await user.pool()
    await user.bind("holder", pool)
    for name in ("older", "younger", "youngest"):
        await user.claim(name, pool)
        message = await user.waiting(name, "PoolExhausted")
        assert "OverQuota" in message or "no free address in prefix 10.30.0.0/24" in message
    assert (await user.tokens()).keys() == {"holder", "older"}, "only the oldest asks"

    await user.release("holder")
    await user.bound("older")
    await site.rest()
    await system.make_more_room()
    await site.time_passes(10)
    assert await user.address_of("younger")
    assert await user.waiting("youngest", "PoolExhausted")
    await user.release("youngest")


async def test_release_happens_after_the_pool_and_the_cluster_went(site, user, operator, system):
    await user.cluster()
    await user.bind("node", await user.pool(), {"labels": {CLUSTER_LABEL: "cluster"}})
    await user.delete("Cluster", "cluster")
    await operator.crash()
    await user.force_delete(user.pool_kind, "pool")
    await user.delete(CLAIM, "node")
    await operator.start()
    await user.gone(CLAIM, "node")
    assert await system.holdings() == []


@on_each_system
async def test_a_deleted_namespace_releases_everything_and_goes(site, user, system):
    """Situation 19. One create is still on its way when the last claim is released."""
    await site.start_operator(outside_timeout=2)
    await user.create("Namespace", "doomed")
    there = user.within("doomed")
    pool = await there.pool()
    await there.bind("first", pool)
    late = []

    async def put_off(request):
        late.append(request)
        raise Hangup

    system.proxy.once(system.CREATE, put_off)
    await there.bind("second", pool)
    await user.delete("Namespace", "doomed")

    async def released():
        return set((await user.tokens()).values()) == {"Released"}

    await until(released, "the releases")
    assert (await system.forward(late[0])).status == 201
    await user.gone("Namespace", "doomed")
    assert await system.holdings() == []


@on_each_system
async def test_two_clusters_share_one_system_under_the_same_names(site, other_site, user, operator, system):
    """Situation 18."""
    await other_site.start_operator()
    users = (user, other_site.user)
    pools = [await each.pool() for each in users]
    ours, theirs = await asyncio.gather(*(each.bind("node", pool) for each, pool in zip(users, pools, strict=True)))
    assert ours != theirs

    await user.release("node")
    await site.time_passes_in([site, other_site], 48 * 3600)
    assert await system.addresses() == [theirs]
    assert theirs in await user.condition(pools[0], "ForeignAddresses")


async def test_a_release_that_is_forbidden_is_explained_and_can_be_abandoned(site, user, operator, system):
    """Situation 16."""
    pool = await user.pool()
    address, token = await user.bind("node", pool), await user.token_of("node")
    async with system.forbidding("delete_floatingip"):
        await user.delete(CLAIM, "node")
        message = await user.waiting("node", "ReleaseBlocked")
        assert "403 PolicyNotAuthorized" in message
        assert KEY + "abandon" in message
        other = await user.bind("other", pool)

        await user.annotate(CLAIM, "node", {KEY + "abandon": "true"})
        await user.gone(CLAIM, "node")
    await site.time_passes(48 * 3600)
    assert await user.records() == {address: "Stranded", other: "Bound"}
    assert await user.tokens() == {"node": "Stranded", "other": "Bound"}
    assert await system.addresses() == sorted([address, other])

    (event,) = await user.events("Stranded")
    assert "moorage repair frees it" in event["message"]
    await user.patch(RECORD, token, {"spec": {"state": "Releasing"}})
    await user.records_become({other: "Bound"})
    assert await system.addresses() == [other]


async def test_a_blocked_release_finishes_by_itself_once_it_can(site, user, operator, system):
    await user.bind("node", await user.pool())
    await user.force_delete("Secret", SECRET)
    await user.delete(CLAIM, "node")
    assert "Secret site-a/credentials does not exist" in await user.waiting("node", "ReleaseBlocked")
    await user.create("Secret", SECRET, stringData=system.secret())
    await site.time_passes(10)
    assert await user.get(CLAIM, "node") is None


async def test_a_pause_stops_every_write_outside(site, user, operator, system):
    pool = await user.pool()
    await user.bind("node", pool)
    await user.annotate(user.pool_kind, "pool", {PAUSED: ""})
    await site.rest()
    await system.make_by_hand(f"moorage:{await user.token_of('node')}")
    writes = system.writes
    await user.claim("new", pool)
    await user.delete(CLAIM, "node")
    await site.time_passes(3600)
    assert system.writes == writes

    await user.annotate(user.pool_kind, "pool", {PAUSED: None})
    await user.gone(CLAIM, "node")
    assert [await user.bound("new")] == await system.addresses()


async def test_a_claim_that_vanishes_unseen_keeps_its_resource(site, user, operator, system):
    address = await user.bind("node", await user.pool())
    await operator.crash()
    await user.force_delete(CLAIM, "node")
    await operator.start()
    for _ in range(2):
        await site.time_passes(48 * 3600)
    assert (await user.records(), await user.tokens()) == ({address: "Stranded"}, {"node": "Stranded"})
    assert await system.addresses() == [address]


async def test_a_resource_deleted_by_hand_is_reported_and_not_given_again(site, user, operator, system):
    site.tolerate("lost outside")
    pool = await user.pool()
    address = await user.bind("node", pool)
    await system.delete(*await system.holdings())
    assert await user.bind("other", pool) != address
    await site.time_passes(30)
    assert address in await user.condition(pool, "AddressesMissing")
    assert [each["involvedObject"]["name"] for each in await user.events("AddressLost")] == ["node"]
    assert await user.address_of("node") == address
    await user.patch(user.pool_kind, "pool", {"spec": system.HARMLESS_EDIT})
    await site.rest()
    assert address in await user.condition(pool, "AddressesMissing")

    await system.make_again(address, f"moorage:{await user.token_of('node')}")
    await site.time_passes(30)
    assert address in await system.addresses(), "under another id, it is still the claim's"
    assert await user.condition(pool, "AddressesMissing") is None
    await user.release("node")


async def test_a_release_that_the_api_server_blocks_is_explained_too(site, user, operator, system):
    async def forbid(_request):
        return failure(403)

    await user.bind("node", await user.pool(reclaimPolicy="Retain"))
    await site.rest()
    allow = operator.proxy.always("PATCH neutronfloatingippools/pool", forbid)
    await user.delete(CLAIM, "node")
    assert "injected 403" in await user.waiting("node", "ReleaseBlocked")
    allow()
    await user.gone(CLAIM, "node")


async def test_a_token_copied_to_another_claim_neither_gives_nor_releases_anything(site, user, operator, system):
    pool = await user.pool()
    address = await user.bind("victim", pool)
    annotations = (await user.get(CLAIM, "victim"))["metadata"]["annotations"]
    forged = {key: text.replace("victim", "thief") for key, text in annotations.items()}
    await user.claim("thief", pool, {"annotations": forged, "finalizers": [user.claim_finalizer]})
    assert "names the token of IPAddressClaim site-a/victim" in await user.waiting("thief", "AddressConflict")
    await user.release("thief")
    await site.time_passes(3600)
    assert await system.addresses() == [address]


async def test_stripped_annotations_and_a_deleted_ipaddress_are_put_back(site, user, operator, system):
    address = await user.bind("node", await user.pool())
    before = (await user.get(CLAIM, "node"))["metadata"]["annotations"][KEY + "token"]
    await user.patch(CLAIM, "node", {"metadata": {"annotations": None, "finalizers": None}})
    await user.force_delete(ADDRESS, "node")
    await site.time_passes(30)
    assert await user.address_of("node") == address
    assert (await user.get(CLAIM, "node"))["metadata"]["annotations"][KEY + "token"] == before
    assert system.writes == [system.CREATE]


class TestASlowSystem:
    @pytest.fixture
    def families(self):
        return ["neutron", "in-cluster"]

    async def test_it_delays_only_its_own_pools(self, site, user, system):
        operator = await site.start_operator(concurrency=2)
        hanging, answer = [], asyncio.Event()

        async def hang(request):
            hanging.append(request)
            await answer.wait()

        async def asked():
            return hanging

        recover = system.proxy.always("", hang)
        try:
            slow = await user.pool("slow")
            for number in range(12):
                await user.claim(f"stuck-{number}", slow)
            await until(asked, "the slow system to be asked")
            direct = system.direct_secret()
            await user.bind("on-another-cloud", await user.pool("fast", secret="direct", texts=direct))
            local = await user.create("InClusterIPPool", "local", spec={"addresses": ["10.0.0.1"], "prefix": 24})
            assert await user.bind("in-cluster", local) == "10.0.0.1"
            for number in range(1, 12):
                await user.release(f"stuck-{number}")
            await operator.terminate()
        finally:
            recover()
            answer.set()
        await operator.start()
        await user.bound("stuck-0")

    async def test_it_is_explained_and_its_claims_are_served_when_it_is_back(self, site, user, system):
        async def refuse(_request):
            return failure(503)

        await site.start_operator()
        pool = await user.pool()
        await site.rest()
        recover = system.proxy.always("", refuse)
        for name in ("first", "second"):
            await user.claim(name, pool)
            assert "Neutron answers 503" in await user.waiting(name, "PoolNotReady")
        await site.time_passes(300)
        assert "Neutron answers 503" in await user.complaint(pool, "Unreachable")

        recover()
        await site.time_passes(10)
        assert len({await user.address_of("first"), await user.address_of("second")} - {None}) == 2
        assert ready(await user.get(user.pool_kind, "pool"))["status"] == "True"


async def test_a_create_that_lands_during_a_long_pause_is_deleted_after_it(site, user, operator, system):
    await user.bind("node", await user.pool())
    (held,) = await system.holdings()
    await user.release("node")
    await user.patch(user.pool_kind, "pool", {"metadata": {"annotations": {PAUSED: ""}}})
    await site.rest()
    latecomer = await system.make_by_hand(held.description)
    await site.time_passes(2 * 86400)
    assert (await system.holdings(), await user.tokens()) == ([latecomer], {"node": "Released"})

    await user.patch(user.pool_kind, "pool", {"metadata": {"annotations": {PAUSED: None}}})
    await site.rest()
    assert (await system.holdings(), await user.tokens()) == ([], {})


async def test_a_full_pool_says_what_its_held_addresses_wait_for(site, user, operator, system):
    await system.leave_room_for(1)
    pool = await user.pool()
    await user.bind("old", pool)
    await user.force_delete(user.claim_kind, "old")
    await site.rest()
    await user.claim("new", pool)
    assert "held until the machines that had them are gone" in await user.waiting("new", "PoolExhausted")
    await user.release("new")
