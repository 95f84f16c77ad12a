"""Runs the operator into every state that it stores, and saves that as fixtures. See docs/internals/testing.md."""

import json

import pytest

from tests.compatibility import recording
from tests.support.address_sets import HOST, SET, WORKER, SetTester
from tests.support.doctor import moorage
from tests.support.metal3 import ClusterApiOnMetal3
from tests.support.outside import on_port
from tests.support.proxy import Hangup, failure
from tests.support.tester import (
    CLUSTER_LABEL,
    GLOBAL_POOL,
    KEY,
    PREFIX_POOL,
    RECORD,
    in_network,
    owner,
    requesting,
    resting_for,
)

HELD = {"Resting", "MovedAway", "Orphaned", "Stranded"}


async def hold_an_address_in_each_state(site, operator, pool):
    user = site.user
    for name in ("resting", "moved", "orphaned", "stranded"):
        await user.bind(name, pool)
    await user.release("resting")
    mark = {"clusterctl.cluster.x-k8s.io/delete-for-move": ""}
    await user.patch(user.claim_kind, "moved", [{"op": "add", "path": "/metadata/annotations", "value": mark}])
    await site.rest()
    for name in ("moved", "orphaned"):
        await user.force_delete(user.claim_kind, name)
    await site.rest()
    await operator.crash()
    await user.force_delete(user.claim_kind, "stranded")
    await operator.start()
    await site.time_passes(60)


async def crash_during_a_bind(site, operator, pool):
    async def crash(_request):
        await operator.crash()
        raise Hangup

    await site.rest()
    crashed = operator.proxy.once(f"PATCH {site.user.claims_in_requests}/pending", crash)
    await site.user.claim("pending", pool)
    await crashed.wait()


async def save(site, name, states):
    site.judged = True  # it is left in the middle of a bind
    assert {each["spec"]["state"] for each in await site.user.all(RECORD)} == states
    recording.write(name, await recording.contents_of(site.user, site.clock.time(), site.system))


async def test_in_cluster(site, user):
    await user.plant("adopted", await user.old_pool("inherited", "10.0.9.10-10.0.9.19"), "10.0.9.10")
    operator = await site.start_operator()
    annotations = resting_for("1h")["annotations"] | {KEY + "draining": "10.0.0.19"}
    pool = await user.pool("nodes", metadata={"annotations": annotations}, gateway="10.0.0.1")
    await user.cluster()
    await user.bind("bound", pool, {"labels": {CLUSTER_LABEL: "cluster"}})
    await user.bind("requested", pool, requesting("10.0.0.16"))
    await user.bind("ipv6", await user.pool("ipv6", "2001:db8:1::10-2001:db8:1::19", in_network("storage")))
    await user.bind("hashed", await user.pool("global", metadata=in_network("Rack_7.East"), kind=GLOBAL_POOL))
    await user.bind("prefix", await user.create(PREFIX_POOL, "blocks", spec={"prefixes": ["2001:db8:2::/62"]}))
    blocks = await user.create("GlobalInClusterPrefixPool", "global-blocks", spec={"prefixes": ["2001:db8:3::/62"]})
    await user.bind("global-prefix", blocks)
    await hold_an_address_in_each_state(site, operator, pool)
    await crash_during_a_bind(site, operator, pool)
    await save(site, "in-cluster.yaml", {"Pending", "Bound", *HELD})
    report = await moorage("doctor", f"--kubeconfig={site.plane.kubeconfig}", "-o", "json")
    recording.write("doctor-report.json", json.loads(report.stdout))


@pytest.mark.parametrize("dialect", ["metal3"])
async def test_metal3(site, user, operator):
    pool = await user.pool("nodes", metadata=resting_for("1h"), gateway="10.0.0.1", dnsServers=["10.0.0.2"])
    await user.bind("bound", pool)
    await user.speaking(ClusterApiOnMetal3).bind("cluster-api", pool)
    await user.bind("ipv6", await user.pool("ipv6", "2001:db8:1::10-2001:db8:1::19", in_network("storage")))
    await hold_an_address_in_each_state(site, operator, pool)
    await crash_during_a_bind(site, operator, pool)
    await save(site, "metal3.yaml", {"Pending", "Bound", *HELD})


@pytest.mark.parametrize("dialect", ["sets"])
async def test_address_sets(site, user, operator):
    front, back = await user.pools("front", "back")
    await user.template([front], name="machines")
    await user.template([front | {"interface": "eno1"}, back | {"interface": "eno2"}], HOST, "hosts")
    await user.machine("node", WORKER | {"ownerReferences": [owner(await user.cluster())]})
    await user.host("host")
    for name in ("node-machines", "host-hosts"):
        await user.rendered(name)

    await user.address_set("shrunk", [front, back], await user.machine("other"))
    await user.rendered("shrunk")
    await user.change_entries("shrunk", [front])
    await user.annotate(SET, "shrunk", {KEY + "release-entries": "back", KEY + "release": "true"})

    absent = user.entry("absent")
    await user.address_set("discarding", [front, absent])
    await user.bound("discarding-front")
    await user.change_entries("discarding", [user.entry("front", "back"), absent])
    await site.rest()
    await user.change_entries("discarding", [user.entry("front", "back")])
    await user.rendered("discarding")
    await site.time_passes(60)
    await save(site, "address-sets.yaml", {"Bound"})


async def leave_a_token_in_each_state(site, operator, pool):
    async def refuse(_request):
        return failure(503)

    async def crash_after_the_create(request):
        await system.forward(request)
        await operator.crash()
        raise Hangup

    user, system = site.user, site.system
    await user.bind("kept", pool, {"ownerReferences": [owner(await user.speaking(SetTester).machine())]})
    await site.rest()
    await user.force_delete(user.claim_kind, "kept")
    await hold_an_address_in_each_state(site, operator, pool)
    await user.bind("releasing", pool)
    system.proxy.always(system.DELETE, refuse)
    await user.delete(user.claim_kind, "releasing")
    await user.waiting("releasing", "ReleaseBlocked")

    crashed = system.proxy.once(system.CREATE, crash_after_the_create)
    await user.claim("pending", pool)
    await crashed.wait()


@pytest.mark.parametrize(("dialect", "families"), [("neutron", ["neutron", "address-sets"])])
async def test_neutron(site, user, operator, system):
    pool = await user.pool("public", resting_for("1h"))
    await user.bind("own", pool, {"annotations": {KEY + "abandon": "true"}})
    await user.bind("attached", pool, on_port(await system.port()))
    listed = await system.make_by_hand()
    await user.bind("lent", await user.pool("lending", preAllocatedFloatingIPs=[listed.address]))
    await user.bind("retained", await user.pool("retaining", reclaimPolicy="Retain"))
    await user.release("retained")
    await leave_a_token_in_each_state(site, operator, pool)
    await save(site, "neutron.yaml", {"Pending", "Bound", "Releasing", "Released", *HELD})


@pytest.mark.parametrize(("dialect", "families"), [("netbox", ["netbox", "address-sets"])])
async def test_netbox(site, user, operator):
    pool = await user.pool("public", resting_for("1h"), dnsZone="example.org")
    await user.bind("own", pool)
    await user.bind("requested", pool, requesting("10.30.0.40"))
    await leave_a_token_in_each_state(site, operator, pool)
    await save(site, "netbox.yaml", {"Pending", "Bound", "Releasing", "Released", *HELD})


@pytest.mark.parametrize("dialect", ["netbox"])
async def test_netbox_with_a_token_field(site, user, operator, system):
    await system.token_field("owner")
    await user.bind("own", await user.pool(tokenField="owner"))
    await site.rest()
    await save(site, "netbox-token-field.yaml", {"Bound"})
