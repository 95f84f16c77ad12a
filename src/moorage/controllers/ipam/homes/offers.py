"""Which ranges would leave whole with a move of one namespace, and which binds an offer covers."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from moorage.addresses import Block, format_address
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.clusters import Cluster
from moorage.api.handovers import MOST_LEFT_BEHIND, CarrierRef, Offer, RangeHandover, addresses_in
from moorage.api.meta import Movable
from moorage.api.reasons import POOL_NOT_READY
from moorage.api.records import AddressRecord, RecordedPool, RecordSpec, RecordState
from moorage.api.references import Assignment, ClaimKey, PoolKey
from moorage.api.shares import is_given_share
from moorage.consumers.lineage import CLUSTER, HOST, SET
from moorage.consumers.uses import Use
from moorage.controllers.ipam.homes.signs import each_record_in, has_moved_away
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool
from moorage.pools.ranges import Range
from moorage.records import holds
from moorage.runtime.outcome import Wait

_GROUPS_THAT_MOVE = (keys.CLUSTER_API, "metal3.io", keys.GROUP)
_SIBLINGS_SEARCHED = 4 * MOST_LEFT_BEHIND
_WITHOUT_A_CLAIM = "used-in-the-former-home"


class Plan(NamedTuple):
    offer: Offer
    namespace: str
    pools: tuple[PoolKey, ...]
    """Those that can carry the offer. If there are none, the namespace's Clusters can."""
    cluster: str | None
    """The name of a Cluster that uses the range."""


def plan_for(view: View, found: Range) -> Plan | None:
    """Return the offer for a range that a move of one namespace would take whole, but for a few addresses."""
    pools = [view.pools[key] for key in found.pools]
    if any(pool.sharing.by for pool in pools):
        return None
    records, left, claiming = [], list[RecordSpec](), set[str]()
    # One pass, since in most large ranges the first few records show that there is no offer.
    for record in itertools.filterfalse(holds.only_rests, each_record_in(view, found)):
        records.append(record)
        if not record.state.held:
            claiming.add(record.claim.namespace)
        if not _leaves(view, record):
            left.append(left_behind(record))
        if has_moved_away(record) or is_given_share(record.claim) or len(claiming) > 1 or len(left) > MOST_LEFT_BEHIND:
            return None
    namespace = _namespace_of(view, found, claiming)
    if namespace is None or not view.settings.covers(namespace):
        return None
    left += (_for_a_use(use, found, namespace) for use in _unclaimed_uses(view, pools, found, namespace))
    if len(left) > MOST_LEFT_BEHIND:
        return None
    offer = Offer(found.network, str(found.addresses), RecordedPool(*found.pools[0]), tuple(left))
    if _has_a_cluster_with_a_claim(view, namespace):
        holders = filter(None, map(view.holder_of, records))
        return Plan(offer, namespace, (), next(filter(None, (holder.cluster_name for holder in holders)), None))
    return Plan(offer, namespace, found.pools, None) if all(key.namespace == namespace for key in found.pools) else None


def range_offered_as(view: View, key: tuple[str, str]) -> Range | None:
    """Return the range that has exactly an offer's network and addresses, if the pools are still like that."""
    network, addresses = key[0], addresses_in(key[1])
    near = view.ranges_at(Block(addresses.nth(0))) if addresses else []
    return next((found for found in near if (found.network, found.addresses) == (network, addresses)), None)


def _namespace_of(view: View, found: Range, claiming: set[str]) -> str | None:
    """Return the one namespace that has the range's claims. With no claims, that has its pools or else all Clusters."""
    namespaces = claiming or {pool.namespace for pool in found.pools if pool.namespace} or set(view.clusters_in)
    return namespaces.pop() if len(namespaces) == 1 else None


def _has_a_cluster_with_a_claim(view: View, namespace: str) -> bool:
    """Whether claims were released is all that tells an operator that was down a deleted Cluster from a moved one."""
    claims = view.claims.by_namespace.some(namespace) if view.clusters_in.count(namespace) else ()
    return any(moves(view, claim) and claim.binding for claim in claims)


def carriers_for(view: View, plan: Plan) -> Iterator[CarrierRef]:
    """Yield the objects that could take the offer along. The Cluster that uses the range comes first."""
    references = [CarrierRef.to(key.group_kind, view.pools[key].object) for key in plan.pools]
    if not references:
        clusters = sorted(view.clusters_in[plan.namespace], key=lambda one: (one.name != plan.cluster, one.name))
        references = [CarrierRef.to(CLUSTER, cluster) for cluster in clusters]
    return (reference for reference in references if may_carry(view, plan, reference))


def may_carry(view: View, plan: Plan, reference: CarrierRef) -> bool:
    carrier: Movable | None
    if reference.is_a_cluster:
        carrier = None if plan.pools else view.cluster(plan.namespace, reference.name)
    else:
        carrier = next((view.pools[key].object for key in reference.pools if key in plan.pools), None)
    return carrier is not None and carrier.uid == reference.uid and not _is_about_to_go(view, reference, carrier)


def _is_about_to_go(view: View, reference: CarrierRef, carrier: Movable) -> bool:
    """A deleted pool stays for as long as it is in use, and clusterctl copies it as a live one."""
    return carrier.terminating and not any(map(view.is_in_use, reference.pools))


def moves(view: View, claim: Claim) -> bool:
    """Whether clusterctl would move the claim with its namespace. It leaves an object behind if one owner stays."""
    metadata = claim.metadata
    if not metadata.owner_references:
        return keys.MOVE in metadata.labels or keys.MOVE_HIERARCHY in metadata.labels
    if not all(owner.group.endswith(_GROUPS_THAT_MOVE) for owner in metadata.owner_references):
        return False
    if view.cluster(claim.namespace, claim.cluster_name):
        return True
    lineage = view.lineage_of(claim)
    return bool(view.cluster(claim.namespace, lineage.cluster) or lineage.owner(SET) or lineage.owner(HOST))


def _leaves(view: View, record: AddressRecord) -> bool:
    holder = None if record.state.held else view.holder_of(record)
    return holder is not None and moves(view, holder)


def left_behind(record: AddressRecord) -> RecordSpec:
    return replace(record.spec, state=RecordState.MOVED_AWAY, until=None)


def _unclaimed_uses(view: View, pools: list[Pool], found: Range, namespace: str) -> list[Use]:
    """Return a use of each address that no record has and another namespace shows, such as an endpoint."""
    counting = [pools[0], *(pool for pool in pools[1:] if pool.key.is_cluster_scoped)]
    uses = (use for pool in counting for block in found.addresses.blocks() for use in view.index.users_for(pool, block))
    staying = {use.block: use for use in uses if use.namespace != namespace and not use.is_a_network}
    return [use for block, use in sorted(staying.items()) if not view.records_overlapping(found.network, block)]


def _for_a_use(use: Use, found: Range, namespace: str) -> RecordSpec:
    """The user goes unnamed, since the carrier's namespace can read this."""
    block = use.block
    given = Assignment(_WITHOUT_A_CLAIM, format_address(block.first), block.prefix_length, is_block=block.size > 1)
    holder = ClaimKey("IPAddressClaim", namespace, _WITHOUT_A_CLAIM)
    return RecordSpec.of(holder, "", found.pools[0], found.network, given, RecordState.MOVED_AWAY)


def is_frozen(carrier: Movable) -> bool:
    """Whether clusterctl may have copied the carrier already, so that a write would not reach the copy."""
    return carrier.marked_for_move or (isinstance(carrier, Cluster) and carrier.is_paused_as_for_a_move)


def uncovering(view: View, claim: Claim, pool: Pool) -> list[RangeHandover]:
    """Return the known offers of the pool's addresses that would leave the claim behind."""
    return [
        handover
        for handover in view.handovers_of(pool)
        if not (claim.namespace == handover.spec.carrier.namespace and _goes_along(view, claim, handover))
    ]


def to_look_at(view: View, claim: Claim, pool: Pool) -> list[RangeHandover]:
    """Return the offers that would leave the claim behind, and those on a pool, which may have left before it came."""
    left = uncovering(view, claim, pool)
    return [handover for handover in view.handovers_of(pool) if handover in left or handover.spec.carrier.pools]


def _goes_along(view: View, claim: Claim, handover: RangeHandover) -> bool:
    if not handover.spec.carrier.is_a_cluster:
        return moves(view, claim)
    # clusterctl moves no Cluster that is made after its discovery. One that has an address of the pool came before.
    beside = view.claims.by_cluster.some((claim.namespace, claim.cluster_name)) if claim.cluster_name else ()
    return any(other.address_name and other.named_pool == claim.named_pool for other in beside) and moves(view, claim)


def needs_no_look(view: View, claim: Claim, record: AddressRecord) -> bool:
    """Whether bound records show that no offer can stand which leaves the claim behind, even an unknown one.

    Each of them was checked against the offers of its time, and every later offer against it. After the bind's own
    record is made, the cache has all that are older. So only a Cluster's first claims, and the few that would stay
    behind, cost further requests.
    """
    siblings = itertools.islice(view.records.by_tenant.some((record.pool, claim.namespace)), _SIBLINGS_SEARCHED)
    bound = (sibling for sibling in siblings if sibling.state is RecordState.BOUND and sibling.name != record.name)
    holders = filter(None, map(view.holder_of, bound))
    if moves(view, claim):
        return any(moves(view, holder) for holder in holders)
    staying = (holder for holder in holders if not moves(view, holder))
    return any(itertools.islice(staying, MOST_LEFT_BEHIND, None))


def leaving(handover: RangeHandover, pool: Pool, namespace: str) -> Wait:
    """Say why a claim in this namespace must wait for the handover's carrier."""
    carrier = handover.spec.carrier
    named = str(carrier) if carrier.namespace == namespace else f"another namespace's {carrier.kind}"
    return Wait(
        POOL_NOT_READY,
        f"{named} is paused or being moved, and takes the range of {pool.key} to any cluster that it is moved to. The "
        f"claim is served once it is unpaused. If no move is under way, removing its annotation {keys.HANDOVER} "
        f"does too. `kubectl get rangehandover {handover.name}` names it",
        failure=False,
        brief=True,
        topics=[(Topic.HANDOVER, handover.name)],
    )
