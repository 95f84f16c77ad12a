"""What a SharedRange leaves open to two clusters. Its status and `doctor` both report that."""

from collections.abc import Iterable

from moorage.addresses import SpanSet
from moorage.api.claims import Claim
from moorage.api.shares import SharedRange
from moorage.pools.pool import Pool


def in_another_network(shared: SharedRange, pools: Iterable[Pool]) -> list[Pool]:
    """Return the open pools that overlap the range, if the SharedRange governs none. Its `network` is then wrong."""
    local = [pool for pool in pools if pool.layout]
    if shared.addresses is None or any(shared.name in pool.sharing.by for pool in local):
        return []
    missed = (pool for pool in local if not pool.sharing.by and pool.own_range.overlaps(shared.addresses))
    return sorted(missed, key=lambda pool: pool.key)


def partly_governed(shared: SharedRange, pools: Iterable[Pool]) -> list[Pool]:
    """Return the pools that reach beyond a SharedRange that a person wrote, where no other governs them."""
    if shared.is_made_by_moorage:
        return []
    partial = (pool for pool in pools if shared.name in pool.sharing.by and open_part(pool))
    return sorted(partial, key=lambda pool: pool.key)


def open_part(pool: Pool) -> SpanSet:
    return pool.own_range - pool.sharing.governed


def was_served_here(claim: Claim) -> bool:
    """Whether the claim has an address that no move brought. The home holds one that a move did."""
    return bool(claim.address_name and claim.binding and not claim.binding.moved)
