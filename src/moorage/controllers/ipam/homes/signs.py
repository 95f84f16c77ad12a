"""Tells from what has arrived whether a range has its home in another cluster.

A home holds every address that another cluster has or may give. So an address that a move brings to its home is held
there already, and one that is free on arrival was given by a cluster that knows nothing of this one.

Bindings and stamps name the installation and the Velero restore under which they were written. That tells a move from a
restore, even if the move follows one.
"""

from collections.abc import Iterator

from moorage.addresses import SpanSet
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.clusters import Cluster
from moorage.api.handovers import GlobalRange, addresses_in, global_ranges_on
from moorage.api.records import AddressRecord, RecordState
from moorage.api.references import PoolKey
from moorage.api.shares import WITHDRAWN, is_given_share
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool
from moorage.pools.ranges import Range
from moorage.pools.sharing import sharing_of
from moorage.records import holds


def is_closed(pool: Pool) -> bool:
    """Whether this cluster is the home of none of the pool's addresses."""
    return pool.sharing.governed == pool.own_range


def is_from_elsewhere(view: View, claim: Claim) -> bool:
    """Whether another installation bound the claim, and this one has yet to serve it."""
    binding = claim.binding
    if claim.address_name or binding is None or binding.allocated_to == claim.uid:
        return False
    if binding.origin:
        return binding.origin.installation != view.installation
    # An earlier release wrote it, or a person did. Neither says where.
    labels = (address.metadata.labels.get(keys.INSTALLATION) for address in view.addresses.by_claim[claim.key])
    return claim.has_provider_finalizer and view.installation not in labels


def was_moved(view: View, user: Claim | Address) -> bool:
    """Whether the object came from another cluster, and nothing shows that a restore brought it.

    A move keeps finalizers and owners.
    """
    if isinstance(user, Claim):
        origin = user.binding.origin if user.binding else None
        return is_from_elsewhere(view, user) and user.has_provider_finalizer and not user.was_restored_since(origin)
    metadata = user.metadata
    if user.restore_name or not (metadata.finalizers and metadata.owner_references):
        return False
    if keys.INSTALLATION in metadata.labels:
        return metadata.labels[keys.INSTALLATION] != view.installation
    # Another provider made it. That one goes on giving from a global pool, which a move leaves on the source too.
    pool, claim = view.pools.get(user.named_pool), view.claims.get(user.claim)
    came_along = pool is not None and pool.key.is_cluster_scoped and pool.arrived and pool.object.stamp is None
    return came_along and not (claim and claim.address_name)


def pool_reached_by(view: View, user: Claim | Address) -> Pool | None:
    """Return the object's pool. For a claim that a move has brought ahead of that, return one that has its address."""
    pool, block = view.pools.get(user.named_pool), user.block
    if pool or not (isinstance(user, Claim) and user.binding and block):
        return pool
    near = (view.pools[key] for found in view.ranges_at(block) for key in found.pools)
    return next((one for one in near if one.network == user.binding.network and one.own_range.meets(block.span)), None)


def ahead_of_their_pools(view: View) -> list[Claim]:
    return [claim for key in view.claims.arriving if key not in view.pools for claim in view.claims.arriving[key]]


def is_unexpected(view: View, user: Claim | Address) -> bool:
    """Whether a move brought the object with an address that this cluster did not hold for another."""
    pool, block = pool_reached_by(view, user), user.block
    if pool is None or block is None or not pool.own_range:
        return False
    records = view.records_overlapping(pool.network, block)
    if isinstance(user, Address):
        return not records and was_moved(view, user)
    if any(_accounts_for(view, record, user) for record in records) or not was_moved(view, user):
        return False
    return user.binding is not None and pool.could_have_assigned(user, user.binding.assignment)


def _accounts_for(view: View, record: AddressRecord, claim: Claim) -> bool:
    if record.claim_uid == claim.uid:
        return True
    if holder := view.holder_of(record):
        # A move can bring two claims with one address. The first has been judged.
        return is_given_share(record.claim) or has_come_by_a_move(view, holder)
    is_its_name = record.claim == claim.key and record.state is RecordState.ORPHANED
    return is_its_name or _may_be_elsewhere(record) or record.state is RecordState.BOUND


def has_come_by_a_move(view: View, claim: Claim) -> bool:
    return claim.binding is not None and (claim.binding.moved or was_moved(view, claim))


def may_be_a_copy(view: View, claim: Claim) -> bool:
    """Whether the claim may be what a failed move left here, with an address that this cluster could give again.

    It took over the hold on its address while it was paused. The original lives on if it was never served here.
    """
    binding, block, origin = claim.binding, claim.block, view.origin_of(claim)
    if claim.address_name or binding is None or block is None or view.installed.is_outside(origin):
        return False
    pool = view.pools.get(origin)
    sharing = sharing_of(pool.network if pool else binding.network, SpanSet([block.span]), view.shared_ranges)
    return has_come_by_a_move(view, claim) and not sharing.closed


def moved_from(view: View, claim: Claim) -> str:
    """Return the installation from which a move brought the claim, or "" if none is known to have."""
    if (binding := claim.binding) is None:
        return ""
    return binding.origin.installation if binding.origin and was_moved(view, claim) else binding.moved_from


def _may_be_elsewhere(record: AddressRecord) -> bool:
    """Whether the record is held for a claim that left this cluster, or may have."""
    has_vanished = record.state is RecordState.STRANDED and record.claim_uid and not holds.lost_holder(record)
    return record.state is RecordState.MOVED_AWAY or bool(has_vanished)


def has_moved_away(record: AddressRecord) -> bool:
    """Whether a claim took the address from here. A record that names no UID holds what never was this cluster's."""
    return record.state is RecordState.MOVED_AWAY and bool(record.claim_uid)


def unexpected_in(view: View, pool: PoolKey) -> Iterator[Claim | Address]:
    users: list[Claim | Address] = [*view.claims.arriving[pool], *view.addresses.foreign[pool]]
    users += [one for one in ahead_of_their_pools(view) if (found := pool_reached_by(view, one)) and found.key == pool]
    return (user for user in users if is_unexpected(view, user))


def pools_to_close(view: View) -> list[Pool]:
    """Return the pools in which an arrival shows another home, and that no SharedRange has closed yet."""
    reached = (pool.key for claim in ahead_of_their_pools(view) if (pool := pool_reached_by(view, claim)))
    pools = filter(None, map(view.pools.get, dict.fromkeys([*view.claims.arriving, *view.addresses.foreign, *reached])))
    return [pool for pool in pools if not is_closed(pool) and any(unexpected_in(view, pool.key))]


def came_from_another_home(view: View, pool: Pool) -> bool:
    """Whether a pool that is about to be stamped here shows another home, where no address of its range has."""
    stamp, arrived = pool.object.stamp, pool.object
    if stamp is None or not pool.arrived or is_closed(pool):
        return False
    is_moved = pool.kind.finalizer in arrived.metadata.finalizers and not arrived.was_restored_since(stamp.origin)
    # A restore keeps the role that the backup had, even if the backup lacks the SharedRange.
    if not (is_moved or stamp.shared):
        return False
    records = records_in(view, range_of(view, pool))
    if stamp.origin is None:
        # An earlier release did not say where. The stamp may be from a manifest that was exported here.
        return not (records or any(other.object.uid == stamp.uid for other in view.pools.values()))
    return stamp.origin.installation != view.installation and not any(_shows_a_home(view, one) for one in records)


def _shows_a_home(view: View, record: AddressRecord) -> bool:
    """Whether the record holds an address for another cluster, or did until its claim came back."""
    if holder := view.holder_of(record):
        return is_given_share(record.claim) or has_come_by_a_move(view, holder)
    return _may_be_elsewhere(record)


def comes_back_with(view: View, claim: Claim, record: AddressRecord) -> bool:
    """Whether the claim brings back an address that is held for another cluster, which may have reused it."""
    if claim.block != record.block or view.holder_of(record) or not is_from_elsewhere(view, claim):
        return False
    return record.claim == WITHDRAWN or (_may_be_elsewhere(record) and not is_given_share(record.claim))


def are_nested(view: View, claim: Claim, other: AddressRecord) -> bool:
    """Whether of the claim's address and the other record, one is a share and the other was given from it."""
    if is_given_share(claim.key):
        return not is_given_share(other.claim) or other.claim == WITHDRAWN
    has_come = is_from_elsewhere(view, claim) or has_come_by_a_move(view, claim)
    return other.claim == WITHDRAWN or (is_given_share(other.claim) and has_come)


def brought_by(view: View, cluster: Cluster) -> tuple[GlobalRange, ...]:
    """Return the ranges that another cluster listed on this Cluster before it was moved."""
    written = global_ranges_on(cluster)
    if written is None or written.origin.installation == view.installation:
        return ()
    return () if cluster.was_restored_since(written.origin) else written.ranges


def is_anothers(view: View, listed: GlobalRange, namespace: str) -> bool:
    """Whether this cluster is open for the range, and has never used it.

    The source may itself have had it from this cluster. That cannot be so if this one has nothing but what has come.
    """
    addresses = addresses_in(listed.range)
    if sharing_of(listed.network, addresses, view.shared_ranges).governed == addresses:
        return False
    if records_in(view, Range(listed.network, addresses, ())):
        return False
    is_new = all(holder.namespace == namespace for holder in (*view.records.by_claim, *view.tokens.by_claim))
    return listed.home or is_new


def range_of(view: View, pool: Pool) -> Range:
    alone = Range(pool.network, pool.own_range, (pool.key,))
    near = view.ranges_at(pool.own_blocks[0]) if pool.own_range else []
    return next((found for found in near if pool.key in found.pools), alone)


def records_in(view: View, found: Range) -> list[AddressRecord]:
    """Return the records of the range's addresses, through whichever pool they were given."""
    return list(each_record_in(view, found))


def each_record_in(view: View, found: Range) -> Iterator[AddressRecord]:
    """Yield them one by one, for a search that ends early. Nothing may be awaited meanwhile."""
    seen = set()
    for name in (name for block in found.addresses.blocks() for name in view.index.record_names(found.network, block)):
        if name not in seen and (record := view.records.named(name)):
            seen.add(name)
            yield record
