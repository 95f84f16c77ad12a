"""A pool's counts, conditions and events."""

import functools
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.pools import Counts
from moorage.api.reasons import NEEDS_SHARE, OUTSIDE_MISCONFIGURED, OUTSIDE_UNREACHABLE
from moorage.api.records import RecordState
from moorage.api.references import ClaimKey
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.allocator.shortage import how_to_get_a_share
from moorage.controllers.ipam.view import View
from moorage.kube.conditions import Condition, condition_of, summarize
from moorage.pools.kind import Usage
from moorage.pools.layout import Layout
from moorage.pools.pool import Pool
from moorage.runtime.outcome import Explanation

_HELD = "AddressesHeld"
_LARGEST_COUNT = 2**63 - 1
_MOST_OUT_OF_RANGE_EVENTS = 10

_Holding = tuple[str, str, str, Block]
"""A claim's kind, namespace and name, and what it has."""


class DriftReport(NamedTuple):
    """What a drift check saw. It is written to the pool's status once, so two operators cannot fight over it."""

    trouble: Explanation | None
    remarks: Mapping[str, Condition | None]


def usage_of(view: View, pool: Pool, trouble: Explanation | None, remarks: Mapping[str, Condition | None]) -> Usage:
    layout, generation = pool.layout, pool.object.metadata.generation
    # This walks every holder, so it makes plain tuples, and no key for a claim unless it is reported.
    held: dict[_Holding, RecordState] = {}
    holdings: set[_Holding] = set()
    network = pool.network
    for record in view.records.by_pool[pool.key]:
        spec = record.spec
        if spec.network == network and (block := record.block):
            holding = spec.claim.kind, spec.claim.namespace, spec.claim.name, block
            if spec.state.held:
                held[holding] = spec.state
            else:
                holdings.add(holding)
    # Addresses count too: the loser of an inherited clash has no record, nor has what is out of scope.
    published = {(*each.claim, each.block) for each in view.addresses.by_pool[pool.key] if each.block}
    in_use = (holdings | published) - held.keys()

    def holders() -> dict[str, Block]:
        # Where a leak and a living claim share a name, the claim comes later and wins.
        return {name: block for *_, name, block in sorted(published, key=lambda each: (each not in held, each))}

    total = free = 0
    out_of_range = []
    if layout:
        total = layout.size
        free = pool.offered - sum(view.index.count_taken(pool, part, layout.host_bits) for part in pool.on_offer)
        suspects = ((ClaimKey(*each[:3]), each[3]) for each in in_use if layout.segment_of(each[3]) is None)
        out_of_range = sorted(each for each in suspects if not _is_a_block_in_range(view, layout, *each))
    counts = Counts(
        total=min(total, _LARGEST_COUNT),
        used=_count(pool, in_use),
        free=min(free, _LARGEST_COUNT),
        out_of_range=len({block for _, block in out_of_range}),
        held=_count(pool, held),
        draining=_count(pool, [each for each in in_use if pool.draining.meets(each[3].span)]) if pool.draining else 0,
    )

    if trouble:
        ready = Condition("Ready", "False", trouble.reason, trouble.message, observed_generation=generation)
    else:
        shares = f"only from this cluster's shares (SharedRange {pool.sharing.by[0]})" if pool.sharing.by else ""
        parts = [f"Serving claims in network {pool.network!r}", shares, summarize(pool.warnings)]
        message = "; ".join(filter(None, parts))
        ready = Condition("Ready", "True", "Serving", message, observed_generation=generation)
    holding_back = None
    if held:
        tally = ", ".join(f"{count} {state}" for state, count in sorted(Counter(held.values()).items()))
        message = f"{tally}; see {_listing_command(pool)}"
        holding_back = Condition(_HELD, "True", "Held", message, observed_generation=generation)
    return Usage(counts, ready, {_HELD: holding_back, **remarks}, functools.cache(holders), out_of_range)


def _count(pool: Pool, holdings: Collection[_Holding]) -> int:
    """Count them, and a block that is larger than the pool's unit by its size."""
    larger = (block for *_, block in holdings if block.host_bits) if pool.layout or pool.access else ()
    return min(len(holdings) + sum(pool.count(block) - 1 for block in larger), _LARGEST_COUNT)


def _is_a_block_in_range(view: View, layout: Layout, key: ClaimKey, block: Block) -> bool:
    return (claim := view.claims.get(key)) is not None and layout.segment_of(block, claim.prefix_length) is not None


def trouble_of(view: View, pool: Pool, drift: DriftReport | None) -> Explanation | None:
    """Say why the pool is not ready. With no new drift report, what any operator last found outside still stands."""
    stored = condition_of(pool.object.status.conditions if pool.object.status else (), "Ready")
    outside = drift.trouble if drift else None
    if not drift and stored and stored.reason in (OUTSIDE_UNREACHABLE, OUTSIDE_MISCONFIGURED):
        outside = Explanation(stored.reason, stored.message or "")
    own = gates.trouble(view, pool)
    if own and own.reason == "Deleting" and any(map(_is_held_by_a_set, view.claims.by_pool[pool.key])):
        why = ". Address sets hold some of its addresses until their hosts or Machines are gone"
        own = own._replace(message=own.message + why)
    if own is None and pool.sharing.closed and not pool.offered:
        message = f"{pool.key} has no address that this cluster may give. {how_to_get_a_share(view, pool)}"
        own = Explanation(NEEDS_SHARE, message, failure=False)
    return (outside or own) if pool.object.terminating and pool.object.spare_mark else (own or outside)


def _is_held_by_a_set(claim: Claim) -> bool:
    return claim.block is not None and keys.ADDRESS_SET in claim.metadata.finalizers


def worth_an_event(pool: Pool, usage: Usage, trouble: Explanation | None, fields: frozenset[str]) -> list[Explanation]:
    items = [each for each in (trouble, pool.kind.status_remark(usage)) if each and each.failure]
    if trouble and not trouble.failure and pool.object.terminating and "conditions" not in fields:
        items.append(trouble)
    for claim, block in usage.out_of_range[:_MOST_OUT_OF_RANGE_EVENTS]:
        message = f"{claim} keeps {block}, which {pool.key} would not give now; replace its machine when you can"
        items.append(Explanation("OutOfRange", message))
    if pool.draining and "ipAddresses.draining" not in fields:
        message = f"{pool.key} has no status field for what is left to drain; see {_listing_command(pool)}"
        items.append(Explanation("Draining", message))
    return items


def _listing_command(pool: Pool) -> str:
    return f"kubectl get addressrecords --field-selector spec.pool.name={pool.key.name}"
