"""A pool's counts and conditions."""

from collections import Counter

from moorage.api.claims import Explanation
from moorage.api.pools import Counts
from moorage.kube.conditions import Condition
from moorage.lifecycle.context import Context
from moorage.pools.kind import HELD_CONDITION, Usage
from moorage.pools.pool import Pool

_LARGEST_COUNT = 2**63 - 1


def usage_of(context: Context, pool: Pool, trouble: Explanation | None) -> Usage:
    layout, generation = pool.layout, pool.object.metadata.generation
    records = [each for each in context.view.records_by_pool[pool.key] if each.spec.network == pool.network]
    held = {(record.claim, record.block): record.state for record in records if record.state.held}
    # Addresses count too: the loser of an inherited clash has no record, nor has what is out of scope.
    holdings = {(address.claim, address.block) for address in context.view.addresses_by_pool[pool.key]}
    holdings |= {(record.claim, record.block) for record in records}
    in_use = [block for claim, block in holdings if block and (claim, block) not in held]

    total = free = out_of_range = 0
    if layout:
        recorded = context.ledger.recorded[pool.network]
        total = layout.size
        free = sum(recorded.count_free(addresses, layout.host_bits) for addresses in pool.on_offer)
        out_of_range = len({block for block in in_use if layout.segment_of(block) is None})
    draining = sum(pool.draining.meets(block.span) for block in in_use) if pool.draining else 0
    counts = Counts(
        min(total, _LARGEST_COUNT), len(in_use), min(free, _LARGEST_COUNT), out_of_range, len(held), draining
    )

    if trouble:
        ready = Condition("Ready", "False", trouble.reason, trouble.message, observed_generation=generation)
    else:
        message = "; ".join([f"Serving claims in network {pool.network!r}", *pool.warnings])
        ready = Condition("Ready", "True", "Serving", message, observed_generation=generation)
    if not held:
        return Usage(counts, ready, None)
    tally = ", ".join(f"{count} {state}" for state, count in sorted(Counter(held.values()).items()))
    message = f"{tally}; see kubectl get addressrecords --field-selector spec.pool.name={pool.key.name}"
    return Usage(counts, ready, Condition(HELD_CONDITION, "True", "Held", message, observed_generation=generation))
