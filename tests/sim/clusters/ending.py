"""Once every machine is deleted, the documented commands must bring all of a range back to one home."""

import asyncio
import itertools
import re

from moorage.base.failure import Failure
from tests.sim.clusters import model
from tests.sim.clusters.people import delete
from tests.support.history import GIVEN_SHARE, TAKEN_SHARE, share_kind
from tests.support.tester import CLAIM, KEY, RECORD

_BY_HAND = re.compile(GIVEN_SHARE + r"[0-9a-f]{12}-10-.*-p\d+")


async def repair(management):
    """Free what only `repair` can, as it does for a person who vouches that no machine has the address."""
    for record in management.stored(RECORD):
        spec, name = record["spec"], record["metadata"]["name"]
        if "outside" not in spec and _needs_a_person(management, record):
            management.site.tolerate_freeing(name)
            for namespace, address in _addresses_to_delete(management, spec):
                await delete(management, "IPAddress", namespace, address)
            await delete(management, RECORD, "", name)


def _addresses_to_delete(management, spec):
    """Yield the record's IPAddress, and any other with its address that a claim left behind as it passed through."""
    yield spec["claim"]["namespace"], spec["assignment"]["addressName"]
    for stored in management.stored("IPAddress"):
        namespace, shown = stored["metadata"]["namespace"], stored["spec"]
        has_its_claim = management.find(CLAIM, namespace, shown["claimRef"]["name"])
        if shown["address"] == spec["assignment"]["address"] and not has_its_claim:
            yield namespace, stored["metadata"]["name"]


async def release_lost_requests(edge):
    """Release each request for a share whose answer a restore of etcd may have lost. Doctor must report it."""
    for record in edge.stored(RECORD):
        spec, name = record["spec"], record["metadata"]["name"]
        if "outside" in spec and spec["state"] == "Stranded" and not spec["outside"].get("resource"):
            findings = await edge.site.findings()
            assert any(f"--free {name}" in finding.fix for finding in findings), f"leak: doctor is silent on {name}"
            edge.site.tolerate_freeing(name)
            await edge.user().patch(RECORD, name, {"spec": {"state": "Releasing"}})


def _needs_a_person(management, record):
    """Whether it is Stranded or given twice, has left a share from a parent, or is a RemotePool's with no claim."""
    state, holder = record["spec"]["state"], record["spec"]["claim"]["name"]
    if KEY + "also-given-to" in record["metadata"].get("annotations", {}):
        return True
    if state != "MovedAway":
        return state == "Stranded" and share_kind(holder) != TAKEN_SHARE
    if share_kind(holder):
        return not _BY_HAND.fullmatch(holder)
    # `--take-all` deletes the SharedRange that lists a share, and the share stays for as long as anything is in it.
    records = (other for other in management.stored(RECORD) if "outside" not in other["spec"])
    taken = (other for other in records if share_kind(other["spec"]["claim"]["name"]) == TAKEN_SHARE)
    return any(model.recorded(record) & model.recorded(share) for share in taken)


async def take_back_from_the_others(commands, edge, shared_range):
    """An address that left an edge may be another cluster's to reuse, until that one has returned it."""
    held = set().union(*map(model.recorded, model.records_in(edge, shared_range.addresses)))
    for other in shared_range.linked:
        if other is not edge and model.shares_of(other) & held:
            await commands.run("return", shared_range, edge, other)


async def take_back_what_left_unseen(commands, shared_range):
    """`repair` leaves a Stranded address that a peer may give, so one that has left a share is returned first."""
    for management in shared_range.linked:
        records = model.records_in(management, model.shares_of(management) & shared_range.addresses)
        stranded = set().union(*(model.recorded(one) for one in records if one["spec"]["state"] == "Stranded"))
        for other in shared_range.linked:
            if other is not management and model.free_shares(other) & stranded:
                await commands.run("return", shared_range, management, other)


async def gather(commands, shared_range):
    """Return the range's home, after taking back what the others have."""
    addresses, linked = shared_range.addresses, shared_range.linked
    # A range that grew during a pivot has no home for its new part.
    home = min(linked, key=lambda management: len(model.governed(management, addresses)))
    try:
        if not model.is_home(home, addresses):
            await commands.run("take-all", shared_range, home, None)
            await asyncio.sleep(2)
        others = [management for management in linked if management is not home]
        for other in others:
            # After the old home was declared gone, `--size` makes the new one hold what another cluster still lists.
            if model.shares_of(other) & model.may_give(home, addresses, after_resting=True):
                await _hold_what_is_listed(commands, shared_range, home, other)
        await _return_shares(commands, shared_range, home, others)
        # A share that was passed on to the home before it was that goes back in two steps.
        if len(others) > 1 and _shares_in(home, addresses):
            await asyncio.sleep(2)
            await _return_shares(commands, shared_range, home, others)
    except Failure as failure:
        raise AssertionError(f"refused: {failure}") from None
    return home


async def _return_shares(commands, shared_range, home, others):
    addresses = shared_range.addresses
    for giver, other in itertools.permutations(others, 2):
        if _shares_in(giver, addresses):
            await commands.run("return", shared_range, giver, other)
    for other in others:
        if model.shares_of(other) & addresses or _shares_in(home, addresses):
            await commands.run("return", shared_range, home, other)


async def _hold_what_is_listed(commands, shared_range, home, other):
    """A home may have no block to spare. The other then has no share, and `--return` ends what it may reuse."""
    try:
        await commands.run("size", shared_range, home, other, 1)
    except Failure as failure:
        free = model.may_give(home, shared_range.addresses) - model.shares_of(other)
        has_a_block = any(number % 2 == 0 and number + 1 in free for number in free)
        if has_a_block or "too few free blocks" not in str(failure):
            raise


def _shares_in(management, addresses):
    records = (record for record in model.records_in(management, addresses) if not model.is_withdrawn(record))
    return [record["metadata"]["name"] for record in records if record["spec"]["claim"]["name"].startswith(GIVEN_SHARE)]


def judge_leaks(home, shared_range, reusable, counts):
    """No share is left, and all that another cluster could still give is free at the home.

    Any other address that moved stays held until a person says that its machine is gone, since no cluster can tell.
    """
    addresses = shared_range.addresses
    assert not (shares := _shares_in(home, addresses)), f"leak: {home} still holds the shares {shares}"
    for management in shared_range.linked:
        claims = [claim["metadata"]["name"] for claim in management.stored(CLAIM)]
        assert not (left := [name for name in claims if name.startswith("node-")]), f"never released: {left}"
        listed = model.may_give(management, addresses, after_resting=True)
        assert management is home or not listed, f"leak: {management} may still give {model.named(listed)}"
    for record in model.records_in(home, addresses):
        name, state = record["metadata"]["name"], record["spec"]["state"]
        is_excused = state == "MovedAway" and not model.recorded(record) & reusable
        assert is_excused or "until" in record["spec"], f"leak: {name} is {state} in {home}"
        counts["addresses left for repair"] += is_excused
