"""Closes again what a restore of etcd opened, since other management clusters went on giving those addresses.

Each step only takes addresses from this cluster, and does nothing the second time. So any replica may run it, however
old its knowledge is.
"""

from collections.abc import Sequence

import structlog
from msgspec.structs import replace

from moorage.addresses import SpanSet
from moorage.api import keys
from moorage.api.shares import SHARED_RANGES, SharedRange, name_for, readable, taken_for
from moorage.controllers.ipam.state import State
from moorage.records.known import Closure

log = structlog.get_logger()


async def close_again(state: State, closures: Sequence[Closure], bound: Sequence[set[str]]) -> None:
    for closure in closures:
        await make_again(state, closure)
    for network, allowed in dict.fromkeys((closure.spec.network, closure.allowed) for closure in closures):
        await withdraw_again(state, network, readable(allowed))
        await end_reuse(state, network, readable(allowed), bound)


async def make_again(state: State, closure: Closure) -> None:
    """Create the SharedRange, with no share, unless a restored one governs all that it did."""
    spec, name = closure.spec, closure.name
    if any(_governs_all_of(shared, closure) for shared in state.shared_ranges):
        return
    if state.shared_ranges.get("", name):
        # It was edited after the backup. What it says now is left to its owner.
        if (addresses := closure.addresses) is None:
            return
        name = name_for(spec.network, addresses, "restored", str(spec.governs_whole_pools))
        spec = replace(spec, parent=None, prefix_length=None, spare=None, whole_pools=spec.governs_whole_pools)
    await state.shared_ranges.create_or_get(SHARED_RANGES.manifest({"name": name}, spec=spec.to_json()))
    log.warning("made a SharedRange again that the restore took", name=name, range=spec.range)


def _governs_all_of(shared: SharedRange, closure: Closure) -> bool:
    spec = closure.spec
    if shared.spec.network != spec.network or (spec.governs_whole_pools and not shared.spec.governs_whole_pools):
        return False
    if spec.parent and shared.name != closure.name:
        return False  # the claims of its shares know it by name
    if shared.addresses is None or closure.addresses is None:
        return shared.spec.range == spec.range
    return not closure.addresses - shared.addresses


async def withdraw_again(state: State, network: str, allowed: SpanSet) -> None:
    """Take from the network's SharedRanges every share that this cluster was not known to have any more."""
    # The claims first. A share whose claim is bound, and not deleted, would be listed again.
    for claims in state.claims.values():
        for claim in claims:
            note = taken_for(claim)
            if note and note.network == network and claim.block and not allowed.covers(claim.block.span):
                await claims.delete(claim)
    for shared in state.shared_ranges:
        if shared.spec.network != network:
            continue
        lists = {"shares": shared.spec.shares, "taken": shared.spec.taken, "reusable": shared.spec.reusable}
        changes = {
            field: [part for entry in entries for part in _still_allowed(entry, allowed)] or None
            for field, entries in lists.items()
            if readable(entries) - allowed
        }
        if changes:
            await state.shared_ranges.patch(shared, {"spec": changes})
            log.warning("withdrew shares again that the restore brought back", name=shared.name)


async def end_reuse(state: State, network: str, allowed: SpanSet, bound: Sequence[set[str]]) -> None:
    """Keep a claim that the restore brought back from listing, at its second release, an address that was returned.

    `bound` has the claims that were known to be bound before the restore, once for each source of that knowledge.
    """
    for claims in state.claims.values():
        for claim in claims:
            binding, block = claim.binding, claim.block
            if not (binding and block and binding.reusable and binding.network == network):
                continue
            if any(claim.uid not in uids for uids in bound) and not allowed.covers(block.span):
                annotations = {keys.BINDING: replace(binding, reusable=False).encode()}
                await claims.patch(claim, {"metadata": {"annotations": annotations}})


def _still_allowed(entry: str, allowed: SpanSet) -> list[str]:
    addresses = readable([entry])
    return (addresses & allowed).entries if addresses - allowed else [entry]
