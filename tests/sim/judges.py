"""What must hold after a seeded run, beyond what the judges of every test check."""

import asyncio
from datetime import datetime

from moorage.audit import Snapshot
from tests.sim.loop import server_time
from tests.support.history import CLAIM_KINDS, PROVIDER_FINALIZERS, WITHDRAWN, binding_of, shown_name
from tests.support.tester import KEY, RECORD


async def addresses_shown(site):
    """Return the address of each claim that is bound and not deleted, by the claim's kind, namespace and name."""
    return {
        (kind, _key(each)): binding_of(each)["assignment"]["address"]
        for kind in CLAIM_KINDS
        if kind in site.user.resources
        for each in site.history.now(kind)
        if shown_name(each) and binding_of(each) and "deletionTimestamp" not in each["metadata"]
    }


def kept_their_addresses(site, shown):
    """Each claim that was moved or restored to this site showed there what it had shown before, or nothing."""
    for (kind, name), address in shown.items():
        states = [each for _, each in site.history.states_of(kind) if _key(each) == name]
        copy = [each for each in states if each["metadata"]["uid"] == states[0]["metadata"]["uid"]]
        if copy and binding_of(copy[0]):
            there = {binding_of(each)["assignment"]["address"] for each in copy if binding_of(each)}
            assert there == {address}, f"renumbered: {kind} {name} had {address}, and has {there} after its journey"


async def resync_writes_nothing(site):
    """A write would show that some event did not wake what it concerns."""
    await _let_near_deadlines_pass(site)
    before = [len(each.proxy.writes) for each in site.operators]
    for operator in site.operators:
        operator.resync()
    await site.rest()
    writes = [write for each, count in zip(site.operators, before, strict=True) for write in each.proxy.writes[count:]]
    writes = [each for each in writes if "leases" not in each]
    assert not writes, f"missed wake-up: a resync wrote {writes}"


async def _let_near_deadlines_pass(site):
    """A timer that fell due during a resync would be taken for a missed wake-up."""
    specs = (record["spec"] for record in site.history.now(RECORD))
    left = (datetime.fromisoformat(spec["until"]).timestamp() - server_time() for spec in specs if "until" in spec)
    if any(-2 < seconds < 2 for seconds in left):
        await asyncio.sleep(5)
        await site.rest()


def indexes_equal_a_rebuild(site):
    stale = [fault for each in site.operators for controller in each.controllers for fault in controller.check()]
    assert not stale, f"stale index: {stale}"


def waits_are_justified(site):
    """Every claim without an address says why, and none waits for room in a pool that has some."""
    snapshot = Snapshot(site.history.typed(), {})
    for claim in snapshot.claims.values():
        pool = snapshot.pools.get(claim.named_pool)
        if claim.address_name or claim.terminating or snapshot.is_paused(claim):
            continue
        assert claim.explanation or claim.KIND == "IPClaim", f"unserved: {claim.key} does not say why"
        counts = pool and pool.object.status and pool.object.status.ip_addresses
        if claim.reason == "PoolExhausted" and counts and not claim.asks_for_a_block:
            assert not counts.free, f"unserved: {claim.key} waits although {pool.key} has {counts.free} free"


def nothing_leaked(site, forced_out):
    """After every claim was deleted, an address may stay held only if its claim went without a release.

    What stayed behind in a move is held too. So is the address of a claim that a move brought and that was never
    served, since it may have been a copy. A withdrawn block rests for longer than a run lasts.
    """
    released = released_claims(site) - forced_out
    for kind in CLAIM_KINDS:
        left = [each["metadata"]["name"] for each in site.history.now(kind)] if kind in site.user.resources else []
        assert not left, f"never released: {left}"
    states = (claim for kind in CLAIM_KINDS for _, claim in site.history.states_of(kind))
    were_here = {claim["metadata"]["uid"] for claim in states if shown_name(claim) or not has_arrived(claim)}
    for record in site.history.now("AddressRecord"):
        state, uid = record["spec"]["state"], record["spec"]["claim"]["uid"]
        stayed_behind = state == "MovedAway" and uid not in were_here
        is_withdrawn = state == "Resting" and record["spec"]["claim"]["name"] == WITHDRAWN
        excused = stayed_behind or is_withdrawn or (state == "Stranded" and uid not in released)
        assert excused or state == "Released", f"leak: {record['metadata']['name']} is {state}"


def has_arrived(claim):
    return bool(binding_of(claim)) and binding_of(claim).get("allocatedTo") != claim["metadata"]["uid"]


def released_claims(site, earlier=()):
    """Return the UIDs of the claims that were last seen being deleted, with the operator's finalizer on.

    `earlier` has the last states of claims that went before the site's history began.
    """
    states = [*earlier, *(claim for kind in CLAIM_KINDS for _, claim in site.history.states_of(kind))]
    last_states = {claim["metadata"]["uid"]: claim["metadata"] for claim in states}
    return {
        uid
        for uid, last in last_states.items()
        if "deletionTimestamp" in last and PROVIDER_FINALIZERS & set(last["finalizers"])
    } - _released_before_a_write_back_from_disk(site)


def _released_before_a_write_back_from_disk(site):
    """Return the claims that a replica, which was down when they went, cannot tell from those that a restore lost."""
    if not any(operator.has_recalled_a_restore for operator in site.operators):
        return set()
    present, written_back = set(), set()
    for _, change, stored in sorted(site.history.events, key=lambda event: event[0]):
        metadata = stored["metadata"]
        if stored["kind"] in CLAIM_KINDS:
            (present.discard if change == "DELETED" else present.add)(metadata["uid"])
        elif stored["kind"] == "AddressRecord" and change == "ADDED" and stored["spec"]["state"] == "Stranded":
            is_lost = "outside" in stored["spec"] or KEY + "lost-in-restore" in metadata.get("annotations", {})
            if is_lost and stored["spec"]["claim"]["uid"] not in present:
                written_back.add(stored["spec"]["claim"]["uid"])
    return written_back


def _key(claim):
    return f"{claim['metadata']['namespace']}/{claim['metadata']['name']}"


def disks_have_every_address(site):
    """After a lull, each replica's state file has every address and token that a claim has or that is held."""
    for operator in site.operators:
        if operator.alive:
            saved = {record.uid: record.revision for record in operator.disk.file().records({})}
            for record in site.history.now("AddressRecord"):
                metadata = record["metadata"]
                is_saved = saved.get(metadata["uid"]) == int(metadata["resourceVersion"])
                assert is_saved or record["spec"]["state"] in ("Pending", "Released"), f"not saved: {metadata['name']}"
