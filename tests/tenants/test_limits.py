"""`allowed-namespaces` and `max-per-namespace`, on every kind of pool."""

import pytest
from prometheus_client import generate_latest

from moorage.audit import AuditOptions, examine
from moorage.kube.objects import NAMESPACES
from moorage.manager.auditor import Auditor
from moorage.manager.metrics import registry_for
from moorage.sandbox.waiting import until
from tests.support.metal3 import DIALECTS, speaking
from tests.support.moving import ADDRESSES, move, populate, shown
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, PREFIX_POOL, requesting, resting_for

pytestmark = pytest.mark.simulated
ALLOWED, MOST = KEY + "allowed-namespaces", KEY + "max-per-namespace"
every_pool = speaking(*DIALECTS, "neutron")


def at_most(count):
    return {"annotations": {MOST: str(count)}}


def only_for(selector):
    return {"annotations": {ALLOWED: selector}}


async def refused(user, name, reason):
    """An IPClaim has a message, and no reason."""
    if user.claim_kind == CLAIM:
        return await user.waiting(name, reason)

    async def said():
        message = (await user.get(user.claim_kind, name)).get("status", {}).get("errorMessage", "")
        return {"QuotaExceeded": MOST, "NamespaceNotAllowed": "only the namespaces"}[reason] in message and message

    return await until(said, f"claim {name} to be refused")


async def past_limits(user):
    findings = examine(await user.snapshot(), AuditOptions(min_age=0)).findings
    return [each.message for each in findings if each.code == "NamespacePastLimit"]


@every_pool
async def test_claims_over_the_quota_wait_and_are_served_in_order_when_there_is_room(site, user, operator):
    pool = await user.pool(metadata=at_most(1))
    await user.bind("first", pool)
    for name in ("second", "third"):
        await user.claim(name, pool)
        assert "more than the 1" in await refused(user, name, "QuotaExceeded")
    await user.release("first")
    await user.bound("second")
    await site.rest()
    assert await user.address_of("third") is None
    await user.annotate(pool["kind"], "pool", {MOST: "2"})
    await user.bound("third")


@every_pool
async def test_claims_that_come_at_once_do_not_pass_the_quota(site, user):
    pool = await user.pool(metadata=at_most(2))
    for number in range(8):
        await user.claim(f"node-{number}", pool)
    await site.start_operator()
    await user.bound("node-0")
    await site.rest()
    assert len(await user.records()) == 2


@every_pool
async def test_a_namespace_is_served_while_its_labels_match_and_keeps_what_it_has(site, user, operator, label):
    pool = await user.pool(metadata=only_for("team in (a, b), !frozen"))
    await user.claim("early", pool)
    assert "'team in (a, b), !frozen'" in await refused(user, "early", "NamespaceNotAllowed")
    await label(user, {"team": "b"})
    address = await user.bound("early")

    await label(user, {"frozen": ""})
    await until(lambda: sees_label(operator, user, "frozen"), "the operator to see the label")
    await user.claim("late", pool)
    await refused(user, "late", "NamespaceNotAllowed")
    assert await user.address_of("early") == address
    assert "does not select" in (await past_limits(user))[0]


async def sees_label(operator, user, name):
    return name in operator.controllers[0].shared.view.labels_of(user.namespace)


async def test_a_claim_over_its_quota_holds_up_no_other_namespace(site, user, other, operator):
    pool = await user.pool(kind=GLOBAL_POOL, metadata=at_most(2))
    for number in range(20):
        await user.claim(f"flood-{number}", pool)
    await site.rest()
    assert await other.bind("node", pool) == "10.0.0.12"
    await other.release("node")
    await user.counts_become(pool, used=2, free=8)


async def test_addresses_that_rest_or_are_held_count_so_that_churn_cannot_drain_a_pool(site, user, operator):
    pool = await user.pool(metadata={"annotations": at_most(2)["annotations"] | resting_for("1h")["annotations"]})
    await user.bind("released", pool)
    await user.release("released")
    await user.bind("forced", pool)
    await user.force_delete(CLAIM, "forced")
    await user.claim("next", pool)
    await user.waiting("next", "QuotaExceeded")
    assert await user.bind("forced", pool, requesting("10.0.0.11")) == "10.0.0.11"
    await site.time_passes(3601)
    await user.bound("next")


async def test_an_address_in_use_counts_and_can_be_brought_under_a_claim(site, user, operator):
    site.tolerate("InUseWithoutClaim")
    await user.create("Cluster", "edge", spec={"controlPlaneEndpoint": {"host": "10.0.0.15", "port": 6443}})
    pool = await user.pool(kind=GLOBAL_POOL, metadata=at_most(1))
    await user.claim("node", pool)
    await user.waiting("node", "QuotaExceeded")
    assert await user.bind("endpoint", pool, requesting("10.0.0.15"), clusterName="edge") == "10.0.0.15"


async def test_the_uses_of_a_namespace_that_is_not_allowed_keep_nothing_from_others(site, user, other, operator, label):
    site.tolerate("InUseWithoutClaim", "DuplicateAddress")
    await label(other, {"team": "b"})
    await user.create("Cluster", "edge", spec={"controlPlaneEndpoint": {"host": "10.0.0.10", "port": 6443}})
    pool = await user.pool(kind=GLOBAL_POOL, metadata=only_for("team=b"))
    await user.claim("node", pool)
    await user.waiting("node", "NamespaceNotAllowed")
    assert await other.bind("node", pool) == "10.0.0.10"


async def test_a_prefix_pools_quota_counts_prefixes(user, operator):
    spec = {"prefixes": ["fd00::/60"], "allocationPrefixLength": 64}
    pool = await user.create(PREFIX_POOL, "pool", at_most(2), spec=spec)
    for name in "ab":
        await user.bind(name, pool)
    await user.claim("c", pool)
    await user.waiting("c", "QuotaExceeded")


async def test_moved_claims_keep_their_addresses_whatever_the_limits(site, other_site, user, operator):
    await other_site.start_operator()
    pool = await user.pool()
    await populate(user, pool, in_cluster=True)
    await user.annotate(pool["kind"], "pool", {MOST: "1"})
    assert await past_limits(user) == ["InClusterIPPool site-a/pool has given 2 to namespace site-a, which may hold 1"]
    await user.annotate(pool["kind"], "pool", {ALLOWED: "team=nobody"})
    await move(site, other_site)
    await other_site.user.bound("web")
    assert await shown(other_site.user) == ADDRESSES


@pytest.mark.parametrize("annotation", [{MOST: "ten"}, {MOST: "-1"}, {ALLOWED: "team in a"}])
async def test_a_limit_that_cannot_be_read_closes_the_pool(user, operator, annotation):
    await user.claim("node", await user.pool(metadata={"annotations": annotation}))
    assert next(iter(annotation)) in await user.waiting("node", "PoolNotReady")


async def test_without_the_right_to_list_namespaces_only_pools_that_select_them_wait(site, user, where):
    if where != "memory":
        pytest.skip("only the simulator can take a shipped permission away")
    site.plane.revoke(NAMESPACES)
    rule = {"apiGroups": [""], "resources": ["namespaces"], "resourceNames": ["kube-system"], "verbs": ["get"]}
    await site.grant_everywhere("as-in-the-first-release", [rule])
    site.tolerate("Denied: LIST namespaces")
    await site.start_operator()
    assert await user.bind("node", await user.pool())
    await user.claim("picky", await user.pool("picky", "10.0.1.10", only_for("!frozen")))
    assert "may not list namespaces" in await user.waiting("picky", "NamespaceNotAllowed")


async def test_each_namespaces_use_is_a_metric(site, user, other, operator):
    pool = await user.pool(kind=GLOBAL_POOL, metadata=at_most(5))
    for tenant, name in ((user, "a"), (user, "b"), (other, "a")):
        await tenant.bind(name, pool)
    await site.rest()
    auditor = Auditor(user.client, operator.operator)
    text = generate_latest(registry_for(user.client, operator.operator, auditor)).decode()
    labels = f'pool="pool",pool_kind="{GLOBAL_POOL}",pool_namespace=""'
    assert f'moorage_namespace_used{{claim_namespace="site-a",{labels}}} 2.0' in text
    assert f'moorage_namespace_used{{claim_namespace="site-b",{labels}}} 1.0' in text
    assert f"moorage_pool_max_per_namespace{{{labels}}} 5.0" in text
