"""What Metal3's machine provider and existing manifests rely on, and its provider's faults that we must not have."""

import ipaddress

import pytest

from moorage.pools import metal3
from moorage.sandbox.user import in_parallel
from moorage.sandbox.waiting import until
from tests.support.metal3 import ClusterApiOnMetal3
from tests.support.moving import MOVE_LABEL
from tests.support.tester import CLUSTER_LABEL, PAUSED, Tester, in_network, owner, ready, requesting

pytestmark = pytest.mark.simulated

CAPM3_FINALIZER = "metal3data.infrastructure.cluster.x-k8s.io"


@pytest.fixture
def dialect():
    return "metal3"


@pytest.fixture
def families():
    return ["in-cluster", "metal3"]


async def indexes_become(user, expected):
    async def status():
        found = (await user.get("IPPool", "pool")).get("status", {})
        return found.get("indexes", {}) == expected and (found or {"": ""})

    return await until(status, f"status.indexes to be {expected}")


async def test_an_ip_claim_gets_all_that_the_machine_provider_reads(site, user, operator):
    pool = await user.pool(namePrefix="net", gateway="10.0.0.1", dnsServers=["10.0.0.2", "10.0.0.3"])
    await site.rest()
    await user.bind("data-0", pool, {"labels": {"host": "rack-1", CLUSTER_LABEL: "absent"}})

    claim, address = await user.get("IPClaim", "data-0"), await user.address_object("data-0")
    assert claim["status"] == {"address": {"name": "net-10-0-0-10", "namespace": "site-a"}}
    assert claim["metadata"]["finalizers"] == ["ipclaim.ipam.metal3.io"]
    assert address["spec"] == {
        "address": "10.0.0.10",
        "prefix": 24,
        "gateway": "10.0.0.1",
        "dnsServers": ["10.0.0.2", "10.0.0.3"],
        "claim": {"name": "data-0", "namespace": "site-a"},
        "pool": {"name": "pool", "namespace": "site-a"},
    }
    assert address["metadata"]["ownerReferences"] == [owner(claim), owner(pool)]
    assert address["metadata"]["finalizers"] == ["ipaddress.ipam.metal3.io"]
    assert address["metadata"]["labels"].items() > claim["metadata"]["labels"].items()
    assert "lastUpdated" in await indexes_become(user, {"data-0": "10.0.0.10"})
    assert (await user.get("IPPool", "pool"))["metadata"]["finalizers"] == ["ippool.ipam.metal3.io"]

    await user.release("data-0")
    await indexes_become(user, {})
    assert await user.events() == []


async def test_a_cluster_api_claim_on_an_ip_pool_gets_an_address_named_metal3s_way(site, user, operator):
    user = user.speaking(ClusterApiOnMetal3)
    pool = await user.pool(addresses="fd00:1::-fd00:1::9", prefix=127, dnsServers=["fd00::53"])
    await user.bind("node", pool)
    await user.bind("next", pool)

    claim, address = await user.get("IPAddressClaim", "node"), await user.address_object("node")
    assert [each["metadata"]["name"] for each in await user.all("IPAddress")] == ["pool-fd00-1", "pool-fd00-1--1"]
    assert address["spec"]["poolRef"] == {"apiGroup": "ipam.metal3.io", "kind": "IPPool", "name": "pool"}
    flags = [
        (each["uid"], each["controller"], each["blockOwnerDeletion"]) for each in address["metadata"]["ownerReferences"]
    ]
    assert flags == [(claim["metadata"]["uid"], True, True), (pool["metadata"]["uid"], False, True)]
    assert address["metadata"]["finalizers"] == ["ipam.metal3.io/ipaddress"]
    assert (claim["metadata"]["finalizers"], ready(claim)["reason"]) == (["ipam.metal3.io/ipaddressclaim"], "Bound")
    await site.rest()
    assert operator.proxy.writes.count("PATCH ipaddressclaims/node") == 1


async def test_entries_are_used_in_their_order_each_with_its_own_settings(user, operator):
    entries = [
        {"start": "10.0.9.5", "end": "10.0.9.5", "prefix": 28, "gateway": "10.0.9.1", "dnsServers": ["10.0.9.2"]},
        {"start": "10.0.0.5", "end": "10.0.0.5"},
    ]
    pool = await user.pool(pools=entries, gateway="10.0.0.1", dnsServers=["10.0.0.2"])
    given = []
    for name in "ab":
        await user.bind(name, pool)
        spec = (await user.address_object(name))["spec"]
        given.append([spec[field] for field in ("address", "prefix", "gateway", "dnsServers")])
    assert given == [["10.0.9.5", 28, "10.0.9.1", ["10.0.9.2"]], ["10.0.0.5", 24, "10.0.0.1", ["10.0.0.2"]]]


async def test_the_random_strategy_scatters_addresses_and_still_fills_an_entry(user, operator):
    entries = [{"start": "2001:db8::1", "end": "2001:db8::8"}, {"subnet": "2001:db8:1::/64"}]
    pool = await user.pool(pools=entries, prefix=64, allocationStrategy="random")
    given = [ipaddress.ip_address(await user.bind(f"node-{number}", pool)) for number in range(12)]
    assert sorted(map(str, given[:8])) == [f"2001:db8::{host}" for host in range(1, 9)]
    assert max(int(address) % 2**64 for address in given[8:]) > 2**32


async def test_one_address_goes_to_one_claim_of_either_dialect_or_pool_kind(site, user, operator):
    metal3_pool = await user.pool(addresses="10.0.0.1-10.0.0.30")
    in_cluster = user.speaking(Tester)
    kinds = [(user, metal3_pool), (user.speaking(ClusterApiOnMetal3), metal3_pool)]
    kinds.append((in_cluster, await in_cluster.pool(addresses="10.0.0.1-10.0.0.30")))
    await site.start_operator()
    claims = [(tester, pool, f"node-{n}-{k}") for n in range(10) for k, (tester, pool) in enumerate(kinds)]
    await in_parallel(tester.claim(name, pool) for tester, pool, name in claims)
    assert len({await tester.bound(name) for tester, _, name in claims}) == 30


async def test_a_preallocation_goes_to_one_of_two_namesakes_and_to_nobody_else(user, operator):
    pool = await user.pool(preAllocations={"host": "10.0.0.10"})
    assert await user.bind("other", pool) == "10.0.0.11"
    await user.claim("greedy", pool, {"annotations": {"ipAddress": "10.0.0.10"}})
    assert "pre-allocates 10.0.0.10 to 'host'" in await user.waiting("greedy")
    assert await user.bind("host", pool) == "10.0.0.10"
    namesake = user.speaking(ClusterApiOnMetal3)
    await namesake.claim("host", pool)
    assert "belongs to IPClaim site-a/host" in await namesake.waiting("host", "AllocationFailed")


async def test_a_host_gets_its_preallocated_address_back_after_its_claim_was_forced_out(user, operator):
    pool = await user.pool(preAllocations={"host": "10.0.0.15"})
    await user.bind("host", pool)
    await user.force_delete("IPClaim", "host")
    await user.records_become({"10.0.0.15": "Orphaned"})
    assert await user.bind("host", pool) == "10.0.0.15"


async def test_a_preallocation_at_the_end_of_a_96_takes_the_same_requests_as_any_bind(site, user, operator):
    await operator.crash()
    operator = await site.start_operator(patience=5)
    pool = await user.pool(addresses="2001:db8::/96", prefix=96, preAllocations={"last": "2001:db8::ffff:ffff"})
    # A pool's first claim looks for an offer of its range, and one that would stay behind in a move is listed in that.
    await user.bind("first", pool, MOVE_LABEL)
    requests = {}
    for name, address in (("next", "2001:db8::2"), ("last", "2001:db8::ffff:ffff")):
        await site.rest()
        operator.proxy.requests.clear()
        assert await user.bind(name, pool, MOVE_LABEL) == address
        requests[name] = [(each.verb, each.plural) for each in operator.proxy.requests if each.plural != "ippools"]
    assert requests["last"] == requests["next"]


@pytest.mark.parametrize(
    ("annotations", "outcome"),
    [
        ({"ipAddress": "10.0.0.15"}, "10.0.0.15"),
        ({"ipAddress": "10.0.0.1"}, "Requested IP not available: 10.0.0.1 is not among the addresses"),
        ({"ipAddress": "nonsense"}, "annotation ipAddress: 'nonsense' is not an IP address"),
        ({"ipAddress": "10.0.0.15", **requesting("10.0.0.16")["annotations"]}, "ask for different addresses"),
    ],
)
async def test_the_ip_address_annotation_is_a_request(user, operator, annotations, outcome):
    pool = await user.pool(addresses="10.0.0.0/24", gateway="10.0.0.1")
    await user.claim("host", pool, {"annotations": annotations})
    assert outcome in await (user.bound("host") if outcome[0].isdigit() else user.waiting("host"))


async def test_a_request_that_contradicts_a_preallocation_says_so(user, operator):
    await user.claim("host", await user.pool(preAllocations={"host": "10.0.0.12"}), requesting("10.0.0.15"))
    assert "requests 10.0.0.15, but IPPool site-a/pool pre-allocates it 10.0.0.12" in await user.waiting("host")


async def test_failed_claims_recover_oldest_first_and_lose_their_error_message(site, user):
    pool = await user.old_pool("pool", "10.0.0.10")
    await user.plant("holder", pool, "10.0.0.10")
    await user.claim("z-inherited", pool, {"finalizers": [user.claim_finalizer]})
    await user.patch("IPClaim", "z-inherited", {"status": {"errorMessage": "Exhausted IP Pools"}}, "/status")
    await site.start_operator()
    await site.time_passes(30)
    await user.claim("a-new", pool)
    assert "has no free address" in await user.waiting("a-new", "PoolExhausted")

    await user.release("holder")
    assert await user.bound("z-inherited") == "10.0.0.10"
    await user.patch("IPPool", "pool", {"spec": {"pools": [{"start": "10.0.0.10", "end": "10.0.0.11"}]}})
    assert await user.bound("a-new") == "10.0.0.11"
    assert [list(claim["status"]) for claim in await user.all("IPClaim")] == [["address"], ["address"]]


async def test_the_machine_providers_finalizer_holds_the_address_through_a_rollout(site, user, operator):
    pool = await user.pool(preAllocations={"host": "10.0.0.15"})
    await user.bind("host", pool, {"finalizers": [CAPM3_FINALIZER]})
    await operator.crash()
    await user.delete("IPClaim", "host")
    await operator.start()
    await site.time_passes(3600)
    assert await user.address_of("host") == "10.0.0.15"
    await user.patch("IPClaim", "host", [{"op": "remove", "path": "/metadata/finalizers/0"}])
    await user.gone("IPClaim", "host")
    assert await user.bind("host", pool) == "10.0.0.15"


@pytest.mark.parametrize("networks", [("lab", "lab"), ("lab", "office")])
async def test_pools_that_share_a_name_prefix_and_a_range_serve_every_claim(user, operator, networks):
    pools = [
        await user.pool(f"pool-{n}", metadata=in_network(name), namePrefix="net") for n, name in enumerate(networks)
    ]
    await in_parallel(user.claim(f"node-{number}", pools[number % 2]) for number in range(8))
    assert len({await user.bound(f"node-{number}") for number in range(8)}) == 8


async def test_a_preallocation_whose_name_another_pool_took_names_the_clash(site, user, operator):
    await user.bind("first", await user.pool("other", metadata=in_network("lab"), namePrefix="net"))
    await user.claim("host", await user.pool(namePrefix="net", preAllocations={"host": "10.0.0.10"}))
    assert "IPAddress site-a/net-10-0-0-10 says 10.0.0.10, from IPPool site-a/other" in await user.waiting("host")
    await site.rest()
    await user.release("first")
    assert await user.bound("host") == "10.0.0.10"


async def test_a_claim_on_a_pool_in_another_namespace_says_so(user, operator):
    await user.pool()
    await user.within("site-b").pool()
    await user.create("IPClaim", "stray", spec={"pool": {"name": "pool", "namespace": "site-b"}})
    assert "IPPool site-b/pool, but a pool serves only its own namespace" in await user.waiting("stray")
    await user.create("IPClaim", "plain", spec={"pool": {"name": "pool"}})
    assert await user.bound("plain") == "10.0.0.10"


async def test_a_pool_that_names_a_cluster_waits_for_it_belongs_to_it_and_pauses_with_it(site, user, operator):
    pool = await user.pool(clusterName="cluster")
    await user.claim("old", pool)
    assert "belongs to Cluster cluster, which does not exist" in await user.waiting("old")
    cluster = await user.cluster()
    await user.bound("old")
    await site.rest()
    metadata = (await user.get("IPPool", "pool"))["metadata"]
    assert metadata["ownerReferences"] == [owner(cluster, controller=False)]
    assert metadata["labels"] == {CLUSTER_LABEL: "cluster", "cluster.x-k8s.io/provider": "ipam-metal3"}

    await user.patch("Cluster", "cluster", {"spec": {"paused": True}})
    await site.rest()
    await user.claim("new", pool)
    await user.delete("IPClaim", "old")
    await site.rest()
    assert "status" not in await user.get("IPClaim", "new")
    assert await user.records() == {"10.0.0.10": "Bound"}
    await user.patch("Cluster", "cluster", {"spec": {"paused": False}})
    await user.gone("IPClaim", "old")
    await user.bound("new")

    await user.delete("Cluster", "cluster")
    await user.release("new")
    await user.gone("IPPool", "pool")


async def test_the_pause_annotation_works_without_a_cluster_name(site, user, operator):
    await user.claim("node", await user.pool(metadata={"annotations": {PAUSED: ""}}))
    await site.rest()
    assert await user.address_of("node") is None
    await user.annotate("IPPool", "pool", {PAUSED: None})
    await user.bound("node")


async def test_an_inherited_gateway_stays_with_its_holder_and_an_inherited_leak_is_stranded(site, user):
    pool = await user.old_pool("pool", "10.0.0.0/24", gateway="10.0.0.1")
    await user.plant("unlucky", pool, "10.0.0.1")
    await user.plant("data-0", pool, "10.0.0.2", claim=False)
    await site.start_operator()
    assert await user.bind("data-0", pool) == "10.0.0.3"
    await site.time_passes(86400)

    assert await user.address_of("unlucky") == "10.0.0.1"
    assert await user.records() == {"10.0.0.1": "Bound", "10.0.0.2": "Stranded", "10.0.0.3": "Bound"}
    (event,) = await user.events("OutOfRange")
    assert "IPClaim site-a/unlucky keeps 10.0.0.1" in event["message"]
    assert len(await user.events("Stranded")) == 1
    await indexes_become(user, {"unlucky": "10.0.0.1", "data-0": "10.0.0.3"})
    await user.release("unlucky")
    assert await user.bind("next", pool) == "10.0.0.4"

    restarted = await site.start_operator()
    await site.rest()
    assert restarted.proxy.writes == []


async def test_the_further_owners_that_older_providers_gave_an_address_are_kept(site, user):
    await user.plant("old", await user.old_pool(), "10.0.0.10")
    extra = owner(await user.cluster(), controller=True)
    await user.patch(
        user.address_kind, "pool-10-0-0-10", [{"op": "add", "path": "/metadata/ownerReferences/0", "value": extra}]
    )
    await site.start_operator()
    await site.rest()
    assert extra in (await user.address_object("old"))["metadata"]["ownerReferences"]


async def test_indexes_are_written_in_batches(site, user):
    operator = await site.start_operator(status_delay=0.25)
    pool = await user.pool(addresses="10.0.0.0/24")
    await site.rest()
    await in_parallel(user.claim(f"node-{number}", pool) for number in range(100))
    await site.rest()
    assert len((await user.get("IPPool", "pool"))["status"]["indexes"]) == 100
    assert operator.proxy.writes.count("PATCH ippools/pool/status") < 50


async def test_a_pool_too_large_for_its_indexes_works_and_says_so(site, user, operator, monkeypatch):
    monkeypatch.setattr(metal3, "MOST_INDEX_BYTES", 50)
    pool = await user.pool()
    for name in "ab":
        await user.bind(name, pool)
    await indexes_become(user, {"a": "10.0.0.10", "b": "10.0.0.11"})
    assert await user.bind("c", pool) == "10.0.0.12"
    await indexes_become(user, {})
    await site.rest()
    (event,) = await user.events("IndexesOmitted")
    assert "too large" in event["message"]
    await user.release("a")
    await indexes_become(user, {"b": "10.0.0.11", "c": "10.0.0.12"})


async def test_the_api_server_takes_the_largest_indexes_that_we_would_write(user):
    await user.pool()
    indexes = {f"{number:0253}": "255.255.255.255" for number in range(metal3.MOST_INDEX_BYTES // (253 + 21))}
    assert (await user.patch("IPPool", "pool", {"status": {"indexes": indexes}}, "/status"))["status"][
        "indexes"
    ] == indexes


async def test_a_family_that_is_not_served_is_left_alone(site, user):
    operator = await site.start_operator(families=("in-cluster",))
    pool = await user.pool()
    for tester in (user, user.speaking(ClusterApiOnMetal3)):
        await tester.claim("node", pool, {"annotations": {PAUSED: ""}})
        await tester.claim("other", pool)
    await site.rest()
    assert operator.proxy.writes == []
    await site.start_operator(families=("metal3",))
    await user.bound("other")
