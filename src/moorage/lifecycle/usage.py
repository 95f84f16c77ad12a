"""A pool's counts and conditions."""

import functools
from collections import Counter
from collections.abc import Mapping

from moorage.addresses import Block
from moorage.api.claims import Explanation
from moorage.api.pools import Counts
from moorage.api.records import State
from moorage.api.references import ClaimKey
from moorage.kube.conditions import Condition
from moorage.lifecycle.context import Context
from moorage.pools.kind import Usage
from moorage.pools.pool import Pool

_HELD = "AddressesHeld"
_LARGEST_COUNT = 2**63 - 1

_Holding = tuple[str, str, str, Block]
"""A claim's kind, namespace and name, and what it has."""


def usage_of(
    context: Context, pool: Pool, trouble: Explanation | None, remarks: Mapping[str, Condition | None]
) -> Usage:
    layout, generation = pool.layout, pool.object.metadata.generation
    # This walks every holder, so it makes plain tuples, and no key for a claim unless it is reported.
    held: dict[_Holding, State] = {}
    holdings: set[_Holding] = set()
    network = pool.network
    for record in context.view.records_by_pool[pool.key]:
        spec = record.spec
        if spec.network == network and (block := record.block):
            holding = spec.claim.kind, spec.claim.namespace, spec.claim.name, block
            if spec.state.held:
                held[holding] = spec.state
            else:
                holdings.add(holding)
    # Addresses count too: the loser of an inherited clash has no record, nor has what is out of scope.
    published = {(*each.claim, each.block) for each in context.view.addresses_by_pool[pool.key] if each.block}
    in_use = (holdings | published) - held.keys()

    def holders() -> dict[str, Block]:
        # Where a leak and a living claim share a name, the claim comes later and wins.
        return {name: block for *_, name, block in sorted(published, key=lambda each: (each not in held, each))}

    total = free = 0
    out_of_range = []
    if layout:
        recorded = context.ledger.recorded[pool.network]
        total = layout.size
        free = sum(recorded.count_free(addresses, layout.host_bits) for addresses in pool.on_offer)
        out_of_range = sorted((ClaimKey(*each[:3]), each[3]) for each in in_use if layout.segment_of(each[3]) is None)
    counts = Counts(
        total=min(total, _LARGEST_COUNT),
        used=len(in_use),
        free=min(free, _LARGEST_COUNT),
        out_of_range=len({block for _, block in out_of_range}),
        held=len(held),
        draining=sum(pool.draining.meets(block.span) for *_, block in in_use) if pool.draining else 0,
    )

    if trouble:
        ready = Condition("Ready", "False", trouble.reason, trouble.message, observed_generation=generation)
    else:
        message = "; ".join([f"Serving claims in network {pool.network!r}", *pool.warnings])
        ready = Condition("Ready", "True", "Serving", message, observed_generation=generation)
    holding_back = None
    if held:
        tally = ", ".join(f"{count} {state}" for state, count in sorted(Counter(held.values()).items()))
        message = f"{tally}; see {listing_command(pool)}"
        holding_back = Condition(_HELD, "True", "Held", message, observed_generation=generation)
    return Usage(counts, ready, {_HELD: holding_back, **remarks}, functools.cache(holders), out_of_range)


def listing_command(pool: Pool) -> str:
    return f"kubectl get addressrecords --field-selector spec.pool.name={pool.key.name}"
