"""Whether a pool may give a claim a new address. Every candidate pool passes the same gates, in the same order."""

from collections.abc import Callable
from typing import Self

from moorage.addresses import Block, SpanSet
from moorage.api import keys, reasons
from moorage.api.claims import Claim
from moorage.api.clusters import pause_of
from moorage.api.handovers import addresses_in
from moorage.api.reasons import CLUSTER_NOT_FOUND, PAUSED, POOL_NOT_READY
from moorage.api.references import PoolKey, name_seen_from
from moorage.controllers.ipam.homes.signs import brought_by, is_anothers, pools_to_close, range_of
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool
from moorage.runtime.outcome import Explanation, Wait

_ARRIVING = "is being moved or restored; new addresses are handed out once all that it gave before is back"
_UNREAD_POLL_SECONDS = 5


class Queued(Wait):
    """A wait during which the claim keeps its place in the queue."""

    @classmethod
    def like(cls, wait: Wait, preface: str = "") -> Self:
        reason, message, failure = wait.explanation
        return cls(
            reason,
            preface + message,
            failure=failure,
            brief=wait.brief,
            retry_after=wait.retry_after,
            topics=wait.topics,
        )


def closed(view: View, key: PoolKey, namespace: str) -> Wait | None:
    """Say why the pool may hand this namespace no new address just now. No later candidate is then tried."""
    if (pool := view.pools.get(key)) is None:
        return missing_pool(view, key)
    return (
        readiness(view, pool)
        or arrivals(view, pool, namespace)
        or unjudged(view, pool)
        or listed_elsewhere(view, pool)
        or departed_endpoint(view, pool)
        or unread_renderings(view, pool, namespace)
    )


def limited(view: View, pool: Pool, claim: Claim, wanted: Block | None) -> Wait | None:
    """Say which of an open pool's limits keeps the claim from a new address. They never take one away."""
    if not pool.limits or _has_it_already(view, pool, claim, wanted):
        return None
    return next(filter(None, (gate(view, pool, claim, wanted) for gate in _LIMITS)), None)


def readiness(view: View, pool: Pool) -> Wait | None:
    key = pool.key
    is_stuck = not (pool.errors or (pool.settled and key not in view.seen.arrivals))
    if is_stuck and (cause := view.seen.pool_failure(key)):
        return Wait(POOL_NOT_READY, keeps_failing(key, cause), topics=[(Topic.POOL, key)])
    if why := trouble(view, pool):
        failure = why.failure or pool.object.terminating
        return Wait(POOL_NOT_READY, why.message, failure=failure, brief=not pool.errors, topics=[(Topic.POOL, key)])
    return None


def arrivals(view: View, pool: Pool, namespace: str) -> Wait | None:
    if not (arriving := view.seen.arrivals):
        return None
    for other in view.neighbours(pool):
        if arriving.closes(other, namespace):
            subject = (
                pool.key if other == pool.key else f"{pool.key} overlaps {name_seen_from(namespace, other)}, which"
            )
            return Wait(
                POOL_NOT_READY,
                f"{subject} {_ARRIVING}",
                failure=False,
                brief=True,
                retry_after=max(0, arriving.limit_in(other)) or None,
                topics=[(Topic.POOL, other)],
            )
    return None


def unjudged(view: View, pool: Pool) -> Wait | None:
    """Close a pool from the moment that an arrival shows another home until a SharedRange says so, however long."""
    if not (any(view.claims.arriving) or any(view.addresses.foreign)):
        return None
    for other in pools_to_close(view):
        if pool.key in range_of(view, other).pools:
            message = f"{pool.key} has received addresses from another cluster, and a SharedRange is being made for it"
            return Wait(POOL_NOT_READY, message, failure=False, brief=True, retry_after=_UNREAD_POLL_SECONDS)
    return None


def listed_elsewhere(view: View, pool: Pool) -> Wait | None:
    """Close a pool from the moment that a Cluster says its range is another's. One address given would keep it open."""
    others = (installation for installation in view.listing_clusters if installation != view.installation)
    for cluster in (cluster for installation in others for cluster in view.listing_clusters[installation]):
        for listed in brought_by(view, cluster):
            is_its = listed.network == pool.network and addresses_in(listed.range).overlaps(pool.own_range)
            if is_its and view.settings.covers(cluster.namespace) and is_anothers(view, listed, cluster.namespace):
                message = f"another cluster has the range of {pool.key} too, and a SharedRange is being made for it"
                return Wait(POOL_NOT_READY, message, failure=False, brief=True, retry_after=_UNREAD_POLL_SECONDS)
    return None


def departed_endpoint(view: View, pool: Pool) -> Wait | None:
    """Close a pool from the moment that a Cluster with an endpoint in it is gone, until it is known how it went."""
    for note in view.departed_endpoints:
        is_in_it = note.endpoint and note.spec.network == pool.network and pool.own_range.meets(note.endpoint.span)
        if is_in_it and view.settings.covers(note.spec.carrier.namespace):
            message = f"a Cluster with its endpoint in {pool.key} is gone, and may have been moved"
            return Wait(POOL_NOT_READY, message, failure=False, brief=True, topics=[(Topic.HANDOVER, note.name)])
    return None


def unread_renderings(view: View, pool: Pool, namespace: str) -> Wait | None:
    """Close a pool while a machine runs on one of its addresses, and only a Secret that is not read says which."""
    if not view.unread_namespaces or (unread := view.unread_rendering(pool)) is None:
        return None
    data, obstacle = unread
    subject = f"Metal3Data {data.name}" if data.namespace == namespace else "a Metal3Data"
    message = f"{subject} has no claim on the address that it rendered, so any address of {pool.key} may be in use"
    return Wait(
        POOL_NOT_READY,
        f"{message}. {obstacle or 'Its Secrets are being read'}",
        failure=False,
        brief=True,
        retry_after=_UNREAD_POLL_SECONDS,
        topics=[(Topic.POOL, pool.key)],
    )


def allowed_namespaces(view: View, pool: Pool, claim: Claim, _wanted: Block | None) -> Wait | None:
    namespace, labels = claim.namespace, view.labels_of(claim.namespace)
    if pool.limits.allowed_namespaces and labels is None:
        message = f"{pool.key} serves only some namespaces, and the operator has not read the labels of {namespace}"
        advice = "If this lasts, it may not list namespaces"
        return Wait(reasons.NAMESPACE_NOT_ALLOWED, f"{message}. {advice}", failure=False, brief=True)
    if pool.limits.excludes(labels):
        selector = pool.object.metadata.annotations[keys.ALLOWED_NAMESPACES]
        message = f"{pool.key} serves only the namespaces that match {selector!r}, and {namespace} does not"
        advice = "Use another pool, or ask an administrator for this one"
        return Wait(reasons.NAMESPACE_NOT_ALLOWED, f"{message}. {advice}", brief=True)
    return None


def quota(view: View, pool: Pool, claim: Claim, wanted: Block | None) -> Wait | None:
    if (most := pool.limits.max_per_namespace) is None or _use_with(view, pool, claim, wanted) <= most:
        return None
    return Wait(
        reasons.QUOTA_EXCEEDED,
        f"with this claim, namespace {claim.namespace} would hold more than the {most} that "
        f"{pool.key} allows; addresses that are resting, held or in use without a claim count too. Delete a "
        f"machine that is no longer needed, or ask an administrator to raise {keys.MAX_PER_NAMESPACE}",
        brief=True,
    )


_LIMITS: tuple[Callable[[View, Pool, Claim, Block | None], Wait | None], ...] = allowed_namespaces, quota


def _has_it_already(view: View, pool: Pool, claim: Claim, wanted: Block | None) -> bool:
    """Whether the pool has given the namespace this address already, or a create has begun.

    A use does not show that, since a tenant can write one.
    """
    has_begun = any(token.claim_uid == claim.uid for token in view.tokens.pending[pool.key])
    if has_begun and not claim.asks_for_a_block:  # the size that it asks for may have been edited since
        return True
    if wanted is None:
        return False
    return bool(claim.address_name) or view.tally(pool, claim.namespace).has(wanted, _unfinished(view, pool, claim))


def _use_with(view: View, pool: Pool, claim: Claim, wanted: Block | None) -> int:
    """Count what the namespace would hold with this claim served. A create that has begun outside may yet land."""
    tally, unfinished = view.tally(pool, claim.namespace), _unfinished(view, pool, claim)
    given_up = (tally.within(block) - tally.within(block, unfinished) for block in unfinished.values())
    held = tally.size - SpanSet(span for spans in given_up for span in spans).size
    more = wanted.size - tally.within(wanted, unfinished).size if wanted else pool.size_given(claim.prefix_length)
    creating = (view.holder_of(token) for token in view.tokens.pending[pool.key] if token.claim_uid != claim.uid)
    begun = sum(pool.size_given(other.prefix_length if other else None) for other in creating)
    return pool.count(held) + begun + pool.count(more)


def _unfinished(view: View, pool: Pool, claim: Claim) -> dict[str, Block]:
    """Return the claim's pending records, by name. They will not be kept beside a new address."""
    pending = (record for record in view.records.of(claim) if record.is_pending and record.pool == pool.key)
    return {record.name: record.block for record in pending if record.block}


def pause_on(view: View, claim: Claim) -> Wait | None:
    why = pause_of(claim, "the claim", view.clusters) or pool_pause(view, view.pools.get(claim.named_pool))
    return Wait(PAUSED, why, failure=False, brief=True) if why else None


def pool_pause(view: View, pool: Pool | None) -> str | None:
    return pause_of(pool.object, str(pool.key), view.clusters) if pool else None


def keeps_failing(key: PoolKey, cause: str) -> str:
    return f"a request for {key} {reasons.KEEPS_FAILING}: {cause}"


def missing_pool(view: View, key: PoolKey) -> Wait:
    cache = view.groups if key.is_a_group else view.pool_objects.get(key.group_kind)
    if cache is None and not key.is_a_group:
        message = f"{key} is not of a kind that Moorage serves here; check its apiGroup and kind, and --serve"
        return Wait(POOL_NOT_READY, message)
    unreadable = cache and cache.undecodable.get((key.namespace, key.name))
    message = unreadable or f"{key} does not exist; create it, or claim from another pool"
    return Wait(POOL_NOT_READY, message, brief=True, topics=[(Topic.POOL, key)])


def missing_cluster(view: View, claim: Claim) -> Wait | None:
    name = claim.cluster_name
    if not name or not claim.NEEDS_ITS_CLUSTER or view.cluster(claim.namespace, name):
        return None
    message = f"Cluster {claim.namespace}/{name}, which the claim belongs to, does not exist; create it"
    return Wait(CLUSTER_NOT_FOUND, message, brief=True)


def trouble(view: View, pool: Pool) -> Explanation | None:
    """Say what keeps the pool closed, judged by stored facts alone, so that two operators agree."""
    if pool.errors:
        return Explanation("InvalidSpec", f"{pool.key} is invalid; correct {pool.faults}")
    if pool.object.marked_for_move:
        return Explanation("Moving", f"{pool.key} is being moved to another cluster", failure=False)
    if pool.object.terminating:
        message = f"{pool.key} is being deleted, and goes with its last IPAddress; use another pool"
        return Explanation("Deleting", message, failure=False)
    if pause := pool_pause(view, pool):
        return Explanation(PAUSED, pause, failure=False)
    if (name := pool.object.cluster_name) and not view.cluster(pool.key.namespace, name):
        return Explanation(CLUSTER_NOT_FOUND, f"{pool.key} belongs to Cluster {name}, which does not exist; create it")
    if pool.arrived:
        return Explanation(reasons.ARRIVING, f"{pool.key} {_ARRIVING}", failure=False)
    if pool.settled:
        return None
    change = f"to network {pool.wanted_network!r}"
    if clash := view.seen.refused_networks.get(pool.key):
        label = f"{'its namespace' if pool.pinned_network else 'the pool'}'s label {keys.NETWORK}"
        message = f"{pool.key} cannot change {change}: {clash}. Free it, or put back {label}"
        return Explanation(reasons.NETWORK_CHANGE_REFUSED, message)
    if pool.stamped_network is None:
        return Explanation("Adopting", f"{pool.key} is being taken into service", failure=False)
    return Explanation("ChangingNetwork", f"{pool.key} is changing {change}", failure=False)
