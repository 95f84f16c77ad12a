"""A namespace's label `network` decides the network of its pools."""

import pytest

from moorage.audit.checks.move import check as check_move
from moorage.audit.doctor import Doctor
from moorage.audit.read.live import Reader
from moorage.sandbox.waiting import until
from tests.support.metal3 import speaking
from tests.support.moving import move, populate
from tests.support.tester import KEY, POOL, RECORD, in_network

pytestmark = [pytest.mark.simulated, pytest.mark.usefixtures("operator")]
NETWORK = KEY + "network"


async def labelled(user, network):
    async def is_so():
        return (await user.get(user.pool_kind, "pool"))["metadata"].get("labels", {}).get(NETWORK) == network

    await until(is_so, f"the pool to be labelled {network}")


async def networks(user):
    return {each["spec"]["network"] for each in await user.all(RECORD) if "outside" not in each["spec"]}


@speaking()
async def test_a_pinned_tenant_cannot_draw_on_anothers_range_whatever_it_labels_its_pool(site, user, other, label):
    await label(user, {NETWORK: "team-a"})
    theirs = await other.pool(addresses="10.0.0.10")
    assert await user.bind("node", await user.pool(addresses="10.0.0.10", metadata=in_network("default")))
    await labelled(user, "team-a")
    await user.patch(user.pool_kind, "pool", {"metadata": in_network("default")})
    await labelled(user, "team-a")
    assert await other.bind("node", theirs) == "10.0.0.10"


async def test_a_pin_that_the_watch_has_not_shown_yet_is_respected(site, user, operator, label):
    operator.proxy.hold_watches("namespaces")
    await label(user, {NETWORK: "team-a"})
    await user.bind("node", await user.pool())
    assert {each["spec"]["network"] for _, each in site.history.states_of(RECORD)} == {"team-a"}


async def test_pinning_live_pools_changes_their_network_and_unpinning_does_not(site, user, label):
    pool = await user.pool()
    await user.bind("node", pool)
    await label(user, {NETWORK: "team-a"})
    await labelled(user, "team-a")
    await label(user, {NETWORK: None})
    await user.bind("next", pool)
    await site.rest()
    assert await networks(user) == {"team-a"}


async def test_a_pin_that_would_merge_two_holders_is_refused_and_can_be_taken_back(site, user, other, label):
    await other.bind("theirs", await other.pool(metadata=in_network("lab")))
    pool = await user.pool()
    await user.bind("node", pool)
    await label(user, {NETWORK: "lab"})
    said = await user.complaint(pool, "NetworkChangeRefused")
    assert "another namespace's IPAddressClaim" in said
    assert "its namespace's label" in said
    report = await Doctor(Reader(user.client), placeholders=False).report()
    assert [found.fix for found in report.findings if found.code == "InvalidPool"] == [said]
    await label(user, {NETWORK: None})
    assert await user.bind("next", pool) == "10.0.0.11"
    assert NETWORK not in (await user.get(POOL, "pool"))["metadata"].get("labels", {})


@speaking("neutron")
async def test_a_pin_does_not_apply_to_a_pool_on_an_outside_system(user, label):
    await label(user, {NETWORK: "team-a"})
    await user.bind("node", await user.pool())
    assert "team-a" not in await networks(user)


async def test_a_pinned_pool_keeps_its_network_in_a_move_and_doctor_lists_the_labels(site, other_site, user, label):
    await other_site.start_operator()
    await label(user, {NETWORK: "team-a", "team": "a", "unrelated": "x"})
    await populate(user, await user.pool(metadata={"annotations": {KEY + "allowed-namespaces": "team"}}), True)
    (found,) = [each for each in check_move(await user.snapshot()) if not isinstance(each, str)]
    assert found.fix.endswith(f"kubectl label namespace site-a {NETWORK}=team-a team=a")
    await move(site, other_site)
    await other_site.user.bound("web")
    assert await networks(other_site.user) == {"team-a"}
