"""An address that a release held stays held, and its hold ends for the same cause as it would have then."""

import pytest

from tests.compatibility import stored
from tests.compatibility.stored import each_saved
from tests.compatibility.upgrade import address_records, upgrade
from tests.support.address_sets import MACHINE
from tests.support.tester import CLAIM, RECORD, Tester, owner, requesting

pytestmark = pytest.mark.simulated(also_real=True)

FAMILIES = ("in-cluster", "metal3")
with_each_saved_hold = pytest.mark.parametrize(
    ("path", "dialect", "families"),
    [
        pytest.param(path, family, [family, "address-sets"], id=f"{path.parent.name}-{family}")
        for family in FAMILIES
        for path in stored.paths_of(f"holds-{family}.yaml")
    ],
)


async def upgrade_holds(site, path):
    """Return the held address of each pool. A pool has no other, and is named as the claim that left it."""
    objects = await upgrade(site, path)
    return {spec["pool"]["name"]: spec["assignment"]["address"] for spec in address_records(objects)}


@with_each_saved_hold
async def test_a_new_claim_gets_a_held_address_only_once_its_hold_has_ended(site, user, path):
    """The fixture was saved with a stale-read window of 5 minutes, and the upgrade takes the first two."""
    held = await upgrade_holds(site, path)
    for pool in held:
        await user.claim(f"rival-{pool}", await user.get(user.pool_kind, pool))
    ended = {}

    async def assert_ends(*pools, after=0):
        await site.time_passes(after)
        ended.update({pool: held[pool] for pool in pools})
        shown = {pool: await user.address_of(f"rival-{pool}") for pool in held}
        assert shown == dict.fromkeys(held) | ended

    await assert_ends("pending")
    await assert_ends(after=90)
    await assert_ends("stale-read", "stale-read-and-resting", after=100)
    await assert_ends(after=480)
    await assert_ends("orphaned", after=120)
    await assert_ends(after=2580)
    await assert_ends("resting", after=120)
    await assert_ends(after=30 * 86400)
    await user.delete(MACHINE, "node")
    await assert_ends("kept-for-machine")
    await user.delete("Metal3Data", "kept-for-data")
    await assert_ends("kept-for-data")
    assert {pool: (await user.records())[held[pool]] for pool in held.keys() - ended} == {
        "moved": "MovedAway",
        "stranded": "Stranded",
    }

    await user.release("rival-moved")
    await user.force_delete(user.pool_kind, "moved")
    await site.rest()
    assert (await user.records())[held["moved"]] == "MovedAway", "it outlasts its pool"


@with_each_saved_hold
async def test_a_held_address_passes_to_a_claim_of_the_same_name_unless_it_moved_away(site, user, path):
    held = await upgrade_holds(site, path)
    for name in ("resting", "orphaned", "kept-for-machine", "stranded", "moved"):
        await user.claim(name, await user.get(user.pool_kind, name), requesting(held[name]))
        await site.rest()
        assert await user.address_of(name) == (None if name == "moved" else held[name])


@with_each_saved_hold
async def test_the_stale_read_window_is_open_to_a_successor_once_the_reuse_delay_is_over(site, user, path):
    held = await upgrade_holds(site, path)
    cluster_api = user.speaking(Tester)
    for name in ("stale-read", "stale-read-and-resting"):
        owners = [owner(await user.get("Metal3Data", name), controller=True)]
        await cluster_api.claim(name, await user.get(user.pool_kind, name), {"ownerReferences": owners})
    assert await cluster_api.bound("stale-read") == held["stale-read"]
    await site.rest()
    assert await cluster_api.address_of("stale-read-and-resting") is None
    await site.time_passes(61)
    assert await cluster_api.address_of("stale-read-and-resting") == held["stale-read-and-resting"]


@each_saved("etcd-restore.yaml")
async def test_the_marks_of_a_restore_of_etcd_still_hold_their_addresses(site, user, path):
    await upgrade(site, path)
    pool = await user.get(user.pool_kind, "nodes")
    assert await user.address_of("first") == "10.0.0.10"
    findings = {finding.address: finding for finding in await site.findings()}
    assert findings["10.0.0.10"].code == "GivenAgainBeforeRestore"
    assert "after the backup that etcd was restored from" in findings["10.0.0.11"].message

    await user.release("first")
    await site.time_passes(30 * 86400)
    assert await user.records() == {"10.0.0.10": "Stranded", "10.0.0.11": "Stranded"}
    assert [record["spec"]["claim"]["name"] for record in await user.all(RECORD)] == ["second", "lost"]
    assert await user.bind("new", pool) == "10.0.0.12"

    for name, address in (("second", "10.0.0.10"), ("lost", "10.0.0.11")):
        assert await user.bind(name, pool, requesting(address)) == address
        await user.delete(CLAIM, name)
    await site.time_passes(61)
    assert await user.records() == {"10.0.0.12": "Bound"}
