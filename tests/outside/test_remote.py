"""A RemotePool, with `site` as the cluster that has it and `other_site` as its hub."""

import asyncio
import json

import pytest

from moorage.backends.endpoints import Endpoints
from tests.support import moving
from tests.support.hub import HUB_NAMESPACE, REMOTE_POOL, kubeconfig
from tests.support.proxy import Hangup
from tests.support.site import Site, narrowed, serving_v1beta1_only
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, block, requesting

pytestmark = pytest.mark.simulated
CREATE, DELETE = "POST ipaddressclaims", "DELETE ipaddressclaims"


@pytest.fixture
def dialect():
    return "in-cluster"


@pytest.fixture
def families():
    return ["in-cluster", "remote"]


@pytest.fixture
async def hub_operator(other_site):
    return await other_site.start_operator()


@pytest.fixture
def hub(other_site, hub_operator):
    return other_site.user.within(HUB_NAMESPACE)


@pytest.fixture
async def way(servers, other_site):
    way = await servers.way_to(other_site.plane)
    yield way
    assert not way.proxy.denied


@pytest.fixture
async def lan(hub):
    return await hub.pool("lan", "10.0.0.16-10.0.0.47", kind=GLOBAL_POOL, gateway="10.0.0.1")


@pytest.fixture
async def pool(user, way, lan, operator):
    return await way.remote_pool(user, lan)


@pytest.fixture
def time_passes(site, other_site):
    return lambda seconds: site.time_passes_in([site, other_site], seconds)


@pytest.mark.simulated(also_real=True)
async def test_addresses_and_blocks_come_from_the_hub_and_go_back(user, hub, pool):
    assert await user.bind("node", pool) == "10.0.0.16"
    assert await user.bind("exact", pool, requesting("10.0.0.20")) == "10.0.0.20"
    assert await user.bind("block", pool, block(28)) == "10.0.0.32"
    given = {name: (await user.address_object(name))["spec"] for name in ("node", "block")}
    assert (given["node"]["prefix"], given["node"]["gateway"], given["block"]["prefix"]) == (24, "10.0.0.1", 28)
    await user.counts_become(pool, used=18)
    token = (await user.get(CLAIM, "block"))["metadata"]["uid"]
    at_the_hub = await hub.get(CLAIM, f"moorage-share-{token}")
    assert at_the_hub["metadata"]["annotations"][KEY + "shared-with"] == HUB_NAMESPACE

    for name in ("node", "exact", "block"):
        await user.release(name)
    await hub.records_become({})
    assert await hub.all(CLAIM) == []


@pytest.mark.simulated(also_real=True)
async def test_a_hub_with_no_such_block_is_exhausted_and_keeps_no_claim(user, hub, pool):
    await user.claim("never", pool, block(26))
    assert "AllocationFailed: GlobalInClusterIPPool lan has no aligned /26" in await user.waiting(
        "never", "PoolExhausted"
    )
    await user.release("never")
    await user.bind("first", pool, block(28))
    await user.bind("node", pool)
    await user.claim("second", pool, block(28))
    assert "lan has no free /28" in await user.waiting("second", "PoolExhausted")
    await user.release("first")
    assert await user.bound("second") == "10.0.0.16"
    assert len(await hub.all(CLAIM)) == 2


async def test_the_hubs_quota_is_given_as_the_cause(user, hub, pool, time_passes):
    await hub.annotate(GLOBAL_POOL, "lan", {KEY + "max-per-namespace": "8"})
    await user.claim("block", pool, block(28))
    assert "the hub says QuotaExceeded: with this claim" in await user.waiting("block", "PoolExhausted")
    await user.release("block")
    await hub.annotate(GLOBAL_POOL, "lan", {KEY + "max-per-namespace": None})
    await time_passes(60)
    assert await hub.all(CLAIM) == []


async def test_a_pool_that_the_hub_lacks_is_given_as_the_cause(user, way, lan, operator):
    await user.claim("node", await way.remote_pool(user, lan | {"metadata": {"name": "wan"}}))
    assert "GlobalInClusterIPPool wan does not exist" in await user.waiting("node", "PoolNotReady")


async def test_a_hub_that_is_down_delays_binds_and_releases_and_loses_nothing(user, hub, way, pool, time_passes):
    for name in ("stays", "goes"):
        await user.bind(name, pool)
    mend = way.cut()
    await user.claim("new", pool)
    await user.delete(CLAIM, "goes")
    assert f"no answer from {way.url}" in await user.waiting("new", "PoolNotReady")
    await user.waiting("goes", "ReleaseBlocked")
    assert "no answer" in await user.complaint(pool, "Unreachable")
    mend()
    await user.bound("new")
    await user.gone(CLAIM, "goes")
    await time_passes(30)
    assert sorted(await hub.records()) == sorted([await user.address_of("stays"), await user.address_of("new")])


@pytest.mark.parametrize("is_still_wanted", [True, False])
async def test_a_claim_that_waits_for_the_hubs_operator_is_not_forgotten(
    user, hub, hub_operator, pool, is_still_wanted
):
    await hub_operator.crash()
    await user.claim("node", pool)
    assert "check that its operator is running" in await user.waiting("node", "PoolNotReady")
    assert len(await hub.all(CLAIM)) == 1
    if not is_still_wanted:
        await user.release("node")
    await hub_operator.start()
    await asyncio.sleep(60)
    assert await hub.records() == ({await user.bound("node"): "Bound"} if is_still_wanted else {})


async def test_a_release_needs_only_the_hubs_api_server(user, hub, hub_operator, pool):
    await user.bind("block", pool, block(28))
    await hub_operator.crash()
    await user.release("block")
    await hub_operator.start()
    await hub.records_become({})


@pytest.mark.parametrize("has_room", [True, False])
async def test_a_create_that_lands_after_the_release_is_deleted(user, hub, way, pool, time_passes, has_room):
    delayed = []

    async def delay(request):
        delayed.append(request)
        raise Hangup

    mend = way.proxy.always(CREATE, delay)
    await user.claim("block", pool, block(28))
    await user.waiting("block", "PoolNotReady")
    await user.release("block")
    mend()
    if not has_room:
        await hub.annotate(GLOBAL_POOL, "lan", {KEY + "max-per-namespace": "1"})
    await way.proxy.forward(delayed[0])
    assert len(await hub.all(CLAIM)) == 1
    await time_passes(30)
    assert (await hub.all(CLAIM), await hub.records()) == ([], {})


@pytest.mark.parametrize("step", ["PATCH ipaddressclaims", DELETE])
async def test_a_withdrawal_that_lands_late_takes_no_address_away(user, hub, way, pool, time_passes, step):
    delayed = []

    async def delay(request):
        delayed.append(request)
        await hub.annotate(GLOBAL_POOL, "lan", {KEY + "max-per-namespace": None})
        await hub.bound(request.name)
        raise Hangup

    await hub.annotate(GLOBAL_POOL, "lan", {KEY + "max-per-namespace": "1"})
    way.proxy.once(step, delay)
    address = await user.bind("block", pool, block(28))
    assert (await way.proxy.forward(delayed[0])).status == 409
    await time_passes(30)
    (at_the_hub,) = await hub.all(CLAIM)
    assert KEY + "returned" not in at_the_hub["metadata"]["annotations"]
    assert await hub.records() == {address: "Bound"}


async def test_an_address_that_is_turned_down_here_is_passed_over_and_goes_back(user, hub, way, lan, operator):
    pool = await way.remote_pool(user, lan, metadata={"annotations": {KEY + "draining": "10.0.0.16"}})
    assert await user.bind("node", pool) == "10.0.0.17"
    await hub.records_become({"10.0.0.17": "Bound"})


async def test_its_network_is_its_own(user, pool):
    assert await user.bind("local", await user.pool(addresses="10.0.0.16")) == "10.0.0.16"
    assert await user.bind("remote", pool) == "10.0.0.16"


async def test_a_claim_that_is_deleted_at_the_hub_is_reported(site, user, hub, pool, other_site, time_passes):
    other_site.tolerate("HeldAddress")
    await user.bind("node", pool)
    name = f"moorage-share-{(await user.get(CLAIM, 'node'))['metadata']['uid']}"
    await hub.release(name)
    await time_passes(30)
    (event,) = await user.events("AddressLost")
    assert f"make it again, as the hub's IPAddressClaim {HUB_NAMESPACE}/{name}" in event["message"]


async def test_a_moved_claim_keeps_its_block_and_the_target_releases_it(servers, site, user, hub, pool, clock):
    async with servers.plane(2) as (plane, tester), Site.opened(plane, narrowed(tester, "remote"), clock) as target:
        await target.start_operator()
        address = await user.bind("block", pool, block(28) | moving.MOVE_LABEL)
        await moving.move(site, target)
        await asyncio.sleep(60)
        assert await hub.records() == {await target.user.bound("block"): "Bound"} == {address: "Bound"}
        await target.user.release("block")
        await hub.records_become({})


async def test_a_hub_may_serve_only_v1beta1(servers, user, operator, clock):
    definitions = list(serving_v1beta1_only())
    async with servers.plane(definitions=definitions) as (plane, tester), Site.opened(plane, tester, clock) as old:
        await old.start_operator()
        lan = await old.user.pool("lan", "10.0.0.16", kind=GLOBAL_POOL)
        pool = await (await servers.way_to(plane)).remote_pool(user, lan)
        assert await user.bind("node", pool) == "10.0.0.16"
        await user.claim("next", pool)
        assert "the hub says PoolExhausted" in await user.waiting("next", "PoolExhausted")
        await user.release("node")
        assert await user.bound("next") == "10.0.0.16"
        await user.release("next")


async def test_cluster_apis_key_works_and_credentials_can_be_rotated(user, way, lan, operator):
    pool = await way.remote_pool(user, lan, texts={"value": way.secret("expired")["kubeconfig"]})
    await user.claim("node", pool)
    assert "refuses the kubeconfig's credentials" in await user.waiting("node", "PoolNotReady")
    assert "401" in await user.complaint(pool, "Misconfigured")
    await user.patch("Secret", "hub", {"stringData": {"value": way.secret()["kubeconfig"]}})
    assert await user.bound("node")


HIDDEN = "never-to-be-shown"


@pytest.mark.parametrize(
    ("cluster", "login", "words"),
    [
        ({}, {"exec": {"command": HIDDEN}}, "but has exec"),
        ({}, {"auth-provider": {"name": "oidc", "config": {"id-token": HIDDEN}}}, "but has auth-provider"),
        ({}, {"tokenFile": HIDDEN}, "but has tokenFile"),
        ({}, {"client-certificate": HIDDEN, "client-key": HIDDEN}, "but has client-certificate, client-key"),
        ({"certificate-authority": HIDDEN}, {}, "but has certificate-authority"),
        ({"proxy-url": f"http://{HIDDEN}@127.0.0.1:1"}, {}, "but has proxy-url"),
        ({}, {"as": HIDDEN}, "but has as"),
        ({"server": f"https://user:{HIDDEN}@127.0.0.1:1"}, {}, "with no user in it"),
        ({}, {"token": f"{HIDDEN}\n{HIDDEN}"}, "line break"),
        ({}, {"token": [HIDDEN]}, "not one kubeconfig"),
        ({}, {"client-certificate-data": "AAAA", "client-key-data": "AAAA"}, "not PEM"),
        (None, f"users:\n- user: {{token: {HIDDEN}\n", "not one kubeconfig"),
        (None, f"{HIDDEN}: 1\n{HIDDEN}: 2", "no current-context"),
        (None, f"current-context: {HIDDEN}", "no current-context"),
        (None, " ", "neither the key"),
    ],
)
async def test_an_unfit_kubeconfig_is_refused_and_not_quoted(
    user, way, lan, operator, log_lines, cluster, login, words
):
    text = login if cluster is None else kubeconfig({"server": way.url} | cluster, login)
    pool = await way.remote_pool(user, lan, texts={"kubeconfig": text})
    await user.claim("node", pool)
    assert words in await user.waiting("node", "PoolNotReady")
    assert words in await user.complaint(pool, "Misconfigured")
    shown = [await user.all(kind) for kind in (CLAIM, REMOTE_POOL, "Event")]
    assert HIDDEN not in json.dumps(shown) + str(log_lines)
    assert way.proxy.requests == []


async def test_the_hub_must_be_an_allowed_endpoint(site, user, way, lan):
    await site.start_operator(allowed_endpoints=Endpoints.parse(["127.0.0.1:1"]))
    await user.claim("node", await way.remote_pool(user, lan))
    assert "--allowed-endpoints" in await user.waiting("node", "PoolNotReady")
    assert way.proxy.requests == []


async def test_a_refusal_is_reported_even_if_another_operator_gave_the_claim_back_first(user, hub, way, pool, operator):
    async def as_another_operator(request):
        reply = await way.proxy.forward(request)
        (claim,) = await hub.all(CLAIM)
        await hub.waiting(claim["metadata"]["name"], "AllocationFailed")
        await hub.annotate(CLAIM, claim["metadata"]["name"], {KEY + "returned": "true"})
        await hub.release(claim["metadata"]["name"])
        return reply

    await user.claim("node", pool, requesting("10.0.0.99"))
    said = await user.waiting("node", "AllocationFailed")
    written = []

    async def note(request):
        written.append(request.body)

    operator.proxy.always("PATCH ipaddressclaims/node/status", note)
    await way.proxy.once(CREATE, as_another_operator).wait()
    await asyncio.sleep(30)
    assert (await user.waiting("node", "AllocationFailed"), written) == (said, [])
