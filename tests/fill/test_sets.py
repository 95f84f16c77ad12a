"""The life of a set that a placeholder names."""

import asyncio

import pytest

from moorage.api.placeholders import FillError
from moorage.audit import AuditOptions, examine
from moorage.fill.objects import Replaces
from tests.support import moving
from tests.support.address_sets import SET, TEMPLATE, WORKER
from tests.support.filling import endpoint, fill, owners, until_owned, values_of
from tests.support.site import Site
from tests.support.tester import CLAIM, CLUSTER_LABEL, KEY, POOL, PREFIX_POOL

pytestmark = pytest.mark.simulated

FINALIZER = {"finalizers": ["cluster.cluster.x-k8s.io"]}


@pytest.fixture
def dialect():
    return "sets"


@pytest.fixture
async def user(site, operator):
    """With the template `net`, which selects no Cluster unless it has the label of a worker."""
    await site.user.template(await site.user.pools("endpoint"), "Cluster")
    return site.user


async def findings(user, min_age=0):
    return {each.code: each for each in examine(await user.snapshot(), AuditOptions(min_age)).findings}


async def add_entry(user, entry):
    entries = [user.entry("endpoint"), entry]
    await user.patch(TEMPLATE, "net", {"spec": {"template": {"addresses": entries}}})


@pytest.mark.parametrize("labels", [{}, WORKER], ids=["unselected", "selected"])
async def test_the_address_comes_before_the_cluster_stays_for_its_life_and_then_comes_back(site, user, labels):
    assert await asyncio.gather(*(fill(user, "endpoint") for _ in range(3))) == [["10.0.0.10"]] * 3
    await site.time_passes(30 * 86400)
    assert "10.0.0.10 for Cluster edge, which does not exist" in (await findings(user))["SetWithoutTarget"].message

    await until_owned(user, await user.create("Cluster", "edge", labels | FINALIZER, spec=endpoint("10.0.0.10")))
    await user.select("nobody")
    await site.rest()
    assert (
        await fill(user, "endpoint", replaces=Replaces.AN_ADDRESS)
        == await fill(user, "endpoint", is_update=True)
        == ["10.0.0.10"]
    )
    assert await findings(user) == {}
    assert await user.condition("edge-net", "Selected") is await user.condition("edge-net", "Owned") is None

    await user.delete("Cluster", "edge", "Foreground")
    await site.time_passes(3600)
    assert await user.records() == {"10.0.0.10": "Bound"}
    with pytest.raises(FillError, match="being deleted"):
        await fill(user, "endpoint")
    await user.strip("Cluster", "edge")
    await user.records_become({})


async def test_a_set_without_its_cluster_is_said_to_hold_what_its_claims_have_before_it_is_whole(site, user):
    labels = {"labels": {KEY + "filled-from": "net"}}
    await user.create(SET, "edge-net", labels, spec={"addresses": [user.entry("endpoint"), user.entry("ingress")]})
    await user.bound("edge-net-endpoint")
    assert "holds 10.0.0.10 for Cluster edge" in (await findings(user))["SetWithoutTarget"].message


async def test_a_young_set_without_its_cluster_is_not_reported(user):
    await fill(user, "endpoint")
    assert await findings(user, min_age=300) == {}


async def test_a_set_that_the_selector_made_is_used_as_it_is(user):
    await user.create("Cluster", "edge", WORKER, spec={})
    assert [(await user.rendered("edge-net"))["endpoint"]] == await fill(user, "endpoint")
    with pytest.raises(FillError, match="too late to keep"):
        await fill(user, "endpoint", keep=True)


@pytest.mark.parametrize("at_first", [True, False])
async def test_a_kept_set_outlives_its_cluster(site, user, at_first):
    await fill(user, "endpoint", keep=at_first)
    await fill(user, "endpoint", keep=True)
    for _ in range(2):
        await user.create("Cluster", "edge", WORKER, spec=endpoint("10.0.0.10"))
        await site.rest()
        assert (await owners(user), await fill(user, "endpoint")) == ([], ["10.0.0.10"])
        await user.says("net", "Rendered", TEMPLATE)
        await user.delete("Cluster", "edge")
        await site.time_passes(3600)
        assert (await user.records(), await findings(user)) == ({"10.0.0.10": "Bound"}, {})

    await user.cluster("edge")
    await user.delete(SET, "edge-net")
    assert "until Cluster edge is gone" in await user.says("edge-net", "Deleting")
    await user.delete("Cluster", "edge")
    await user.records_become({})


async def test_a_set_whose_cluster_is_gone_is_not_given_to_a_namesake(site, user, operator):
    await fill(user, "endpoint")
    await until_owned(user, await user.cluster("edge"))
    await operator.crash()
    await user.delete("Cluster", "edge")
    await user.cluster("edge")
    with pytest.raises(FillError, match="being deleted"):
        await fill(user, "endpoint")
    await operator.start()
    await user.gone(SET, "edge-net")
    assert await fill(user, "endpoint") == ["10.0.0.10"]


async def test_a_stale_cache_does_not_tie_a_set_to_a_cluster_that_is_gone(site, user, operator):
    await user.cluster("edge")
    await site.rest()
    operator.proxy.hold_watches("clusters")
    await user.delete("Cluster", "edge")
    assert await fill(user, "endpoint") == ["10.0.0.10"]
    await site.rest()
    assert await owners(user) == []


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"template": "nat"}, "AddressSetTemplate site-a/nat does not exist"),
        ({"template": "hosts"}, "is for kind Machine"),
        ({"cluster": "by-hand"}, "was not made for that Cluster"),
        ({"replaces": Replaces.AN_ADDRESS}, "does not exist, and a new one would change"),
        ({"cluster": "running", "replaces": Replaces.PERHAPS_AN_ADDRESS}, "does not exist, and a new one would change"),
    ],
)
async def test_a_refusal_names_its_cause_and_makes_nothing(user, wanted, cause):
    await user.template([user.entry("endpoint")], name="hosts")
    await user.address_set("by-hand-net", [])
    await user.create("Cluster", "running", spec=endpoint("10.0.0.19"))
    with pytest.raises(FillError, match=cause):
        await fill(user, "endpoint", **wanted)
    with pytest.raises(FillError, match="has no entry typo; it has endpoint"):
        await fill(user, "endpoint", "typo")
    assert await user.names(SET) == ["by-hand-net"]


async def test_a_correction_to_the_template_reaches_a_set_that_has_no_cluster(user):
    await fill(user, "endpoint")
    await add_entry(user, user.entry("ingress", "typo"))
    with pytest.raises(FillError, match="site-a/typo does not exist"):
        await fill(user, "ingress")
    await add_entry(user, user.entry("ingress", "endpoint"))
    assert await fill(user, "endpoint", "ingress") == ["10.0.0.10", "10.0.0.11"]


async def test_an_update_gets_an_entry_that_the_template_has_gained(user):
    await fill(user, "endpoint")
    await until_owned(user, await user.cluster("edge"))
    await add_entry(user, user.entry("ingress", "endpoint"))
    assert await fill(user, "ingress", is_update=True) == ["10.0.0.11"]


async def test_without_the_operator_it_says_so(user, operator):
    await operator.crash()
    with pytest.raises(FillError, match="check that Moorage is running"):
        await fill(user, "endpoint", timeout=1)
    await operator.start()


async def test_a_dry_run_makes_nothing_and_shows_what_is_there(user):
    await add_entry(user, user.entry("lb", "endpoint", prefixLength=28))
    assert await fill(user, "endpoint", "lb", dry_run=True) == ["192.0.2.1", "203.0.113.0/28"]
    assert await fill(user, "endpoint", template="to-come", dry_run=True) == ["192.0.2.1"]
    assert await user.all(SET) == []
    await add_entry(user, user.entry("ingress", "endpoint"))
    assert await fill(user, "ingress") == await fill(user, "ingress", dry_run=True, is_update=True)


async def test_a_prefix_pool_fills_in_a_cidr(user):
    await user.create(PREFIX_POOL, "pods", spec={"prefixes": ["2001:db8::/48"], "allocationPrefixLength": 56})
    entry = user.entry("pods")
    await add_entry(user, entry | {"poolRef": entry["poolRef"] | {"kind": PREFIX_POOL}})
    assert await fill(user, "pods") == ["2001:db8::/56"]


@pytest.mark.parametrize("how", moving.MOVERS)
@pytest.mark.parametrize("keep", [False, True])
async def test_the_addresses_move_with_the_cluster(site, other_site, user, keep, how):
    await other_site.start_operator()
    await user.bind("first", await user.get(POOL, "endpoint"))
    assert await fill(user, "endpoint", keep=keep) == ["10.0.0.11"]
    await user.release("first")
    await user.create("Cluster", "edge", spec=endpoint("10.0.0.11"))
    await site.rest()
    labels = (await user.get(CLAIM, "edge-net-endpoint"))["metadata"].get("labels", {})
    assert labels.get(CLUSTER_LABEL) == (None if keep else "edge")

    await moving.move(site, other_site, how)
    await Site.time_passes_in([site, other_site], 60)
    there = other_site.user
    assert (await user.all(SET), await fill(there, "endpoint", is_update=True)) == ([], ["10.0.0.11"])
    await there.delete("Cluster", "edge")
    await other_site.rest()
    assert await there.records() == ({"10.0.0.11": "Bound"} if keep else {})


async def test_doctor_catches_filled_manifests_that_come_back_after_their_set(site, user):
    await user.pool("pods", "10.128.0.0/16", prefix=16)
    spec = endpoint(*await fill(user, "endpoint")) | {"clusterNetwork": {"pods": {"cidrBlocks": ["10.128.16.0/20"]}}}
    await until_owned(user, await user.create("Cluster", "edge", spec=spec))
    await user.delete("Cluster", "edge")
    await user.records_become({})
    await user.create("Cluster", "edge", spec=spec)
    found = examine(await user.snapshot(), AuditOptions(0)).findings
    assert {(each.code, each.address, "fill --keep" in each.fix) for each in found} == {
        ("InUseWithoutClaim", address, True) for address in ("10.0.0.10", "10.128.16.0/20")
    }


async def test_blocks_are_filled_in_as_cidrs_and_keep_their_size(site, user):
    await user.pool("wide", "10.1.0.0/22", prefix=22, gateway="10.1.0.1")
    await add_entry(user, user.entry("lb", "wide", prefixLength=28))
    assert await fill(user, "lb") == ["10.1.0.16/28"]
    assert (await values_of(user))["lb"] == "10.1.0.16/28"
    network = {"clusterNetwork": {"pods": {"cidrBlocks": ["10.1.0.16/28"]}}}
    await until_owned(user, await user.create("Cluster", "edge", spec=network))
    await site.rest()
    assert await findings(user) == {}

    await user.force_delete(CLAIM, "edge-net-lb")
    await site.time_passes(60)
    assert (await user.get(CLAIM, "edge-net-lb"))["metadata"]["annotations"][KEY + "prefix-length"] == "28"
    assert await user.bound("edge-net-lb") == "10.1.0.16"
    await add_entry(user, user.entry("lb", "wide", prefixLength=27))
    await site.rest()
    assert (await values_of(user))["lb"] == "10.1.0.16/28"
    assert await fill(user, "lb", is_update=True) == ["10.1.0.16/28"]
    await user.delete("Cluster", "edge")
    await user.records_become({})


async def test_one_address_is_not_taken_for_a_block(site, user):
    """Another provider ignores the annotation."""
    entry = user.entry("lb", prefixLength=28)
    await user.address_set("ranges", [entry | {"poolRef": entry["poolRef"] | {"kind": "OtherPool"}}])
    await user.says("ranges", "WaitingForAddress")
    pool = (await user.get(CLAIM, "ranges-lb"))["spec"]["poolRef"]
    spec = {"address": "10.9.0.16", "prefix": 24, "poolRef": pool, "claimRef": {"name": "ranges-lb"}}
    await user.create("IPAddress", "ranges-lb", spec=spec)
    await user.patch(CLAIM, "ranges-lb", {"status": {"addressRef": {"name": "ranges-lb"}}}, "/status")
    assert "and not a /28 block" in await user.says("ranges", "InvalidSpec")
    assert await user.secret("ranges") is None


async def test_a_template_with_no_target_serves_placeholders_and_selects_nothing(site, user):
    await user.patch(TEMPLATE, "net", {"spec": {"target": None}})
    await user.create("Cluster", "bystander", WORKER, spec={})
    await fill(user, "endpoint")
    await until_owned(user, await user.cluster("edge"))
    await add_entry(user, user.entry("ingress", "endpoint"))
    await site.rest()
    assert (await user.names(SET), list(await values_of(user))) == (["edge-net"], ["endpoint", "ingress"])
    assert await user.says("net", "Rendered", TEMPLATE) == "The template serves placeholders"
    assert await user.all("Secret") == []


@pytest.mark.parametrize("made_by", ["placeholder", "earlier-release", "selector"])
async def test_a_placeholder_needs_no_rights_on_secrets(site, user, operator, made_by):
    if made_by == "earlier-release":
        labels = {"labels": {KEY + "filled-from": "net"}}
        await user.address_set("edge-net", [user.entry("endpoint")], metadata=labels)
        assert await user.rendered("edge-net") == {"endpoint": "10.0.0.10"}
    await operator.crash()
    limited = await site.start_operator(secret_namespaces=())
    await user.create("Cluster", "edge", WORKER if made_by == "selector" else {}, spec={})
    await add_entry(user, user.entry("ingress", "endpoint"))
    await site.time_passes(60)
    assert sorted(await fill(user, "endpoint", "ingress")) == ["10.0.0.10", "10.0.0.11"]
    await user.says("edge-net", "RequestRefused" if made_by == "selector" else "Rendered")
    await user.delete("Cluster", "edge")
    await user.records_become({})
    assert [each for each in limited.proxy.requests if each.plural == "secrets"] == []


@pytest.mark.parametrize("edit", [{"pool": "new"}, {"requestedAddress": "10.0.0.19"}, {"prefixLength": 31}])
@pytest.mark.parametrize("labels", [{}, WORKER], ids=["filled", "selected"])
async def test_an_edited_entry_applies_to_new_sets_and_running_clusters_keep_theirs(site, user, edit, labels):
    await user.pool("new", "10.0.1.10-10.0.1.19")
    cluster = await user.create("Cluster", "edge", labels, spec={})
    await site.rest()
    await fill(user, "endpoint")
    await until_owned(user, cluster)
    entries = [user.entry("endpoint", **edit), user.entry("ingress", "new")]
    await user.patch(TEMPLATE, "net", {"spec": {"template": {"addresses": entries}}})
    await site.rest()
    assert await values_of(user) == {"endpoint": "10.0.0.10", "ingress": "10.0.1.10"}
    expected = {"pool": "10.0.1.1", "requestedAddress": "10.0.0.19", "prefixLength": "10.0.0.12/31"}[next(iter(edit))]
    assert (await fill(user, "endpoint", cluster="next"))[0].startswith(expected)


async def test_a_set_that_an_edit_made_invalid_under_an_earlier_release_becomes_ready(site, user, operator):
    await fill(user, "endpoint")
    await until_owned(user, await user.cluster("edge"))
    await operator.crash()
    await user.patch(TEMPLATE, "net", {"spec": {"template": {"addresses": [user.entry("endpoint", "new")]}}})
    await user.change_entries("edge-net", [user.entry("endpoint", "new")])
    await operator.start()
    assert await values_of(user) == {"endpoint": "10.0.0.10"}
