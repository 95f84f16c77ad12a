"""Tells a claim why none of its candidate pools has an address for it."""

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import ALLOCATION_FAILED, NEEDS_SHARE, POOL_EXHAUSTED
from moorage.api.references import PoolKey, name_seen_from
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.allocator.candidates import BEING_TAKEN, NOT_SHARED, Candidates, obstacle
from moorage.controllers.ipam.allocator.gates import Queued
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.ipam.view import View
from moorage.kube.conditions import shorten
from moorage.pools.pool import Pool
from moorage.records.holds import Lasts
from moorage.runtime.outcome import soonest

_MORE_TO_SHARE = 16
_HELD = {
    Lasts.UNTIL_ITS_DEADLINE: ("released addresses are resting", "the first until"),
    Lasts.WHILE_NEEDED: ("addresses are held until the machines that had them are gone", "and at least until"),
    Lasts.UNTIL_THE_OTHER_CLUSTER_LETS_GO: ("addresses stay held for claims that moved to another cluster", None),
    Lasts.UNTIL_A_PERSON_ACTS: ("addresses stay held until a person frees them, as moorage doctor advises", None),
}
"""For each way in which a hold ends: what to say, and the words that lead to its deadline."""


def why_unserved(view: View, claim: Claim, candidates: Candidates) -> Queued:
    asked = candidates.asked
    if candidates.closed:
        wait = Queued.like(candidates.closed, f"the claim waits for a member of {asked}: " if asked.is_a_group else "")
    elif asked.is_a_group:
        wait = _no_member_has_room(view, claim, candidates)
    elif refusal := gates.limited(view, view.pools[asked], claim, candidates.wanted):
        wait = Queued.like(refusal)
    elif wanted := candidates.wanted:
        why = obstacle(view, claim, view.pools[asked], wanted, is_asked_for=True) or BEING_TAKEN
        message = f"the claim must get {wanted}, but {why.words}. It is served once that address is free{why.advice}"
        wait = Queued(ALLOCATION_FAILED, message, brief=why.is_passing, topics=[(Topic.OWNERS, claim.namespace)])
        if why is NOT_SHARED:
            wait = _needs_a_share(
                view, view.pools[asked], f"the claim must get {wanted}, and this cluster has no share of it"
            )
    elif view.pools[asked].sharing.closed:
        pool = view.pools[asked]
        wait = _needs_a_share(view, pool, f"{asked} has no free {_asked_for(claim)} that this cluster may give")
    else:
        wait = _exhausted(view, view.pools[asked], claim)
    wait.retry_after = soonest(wait.retry_after, candidates.inherits_in)
    return wait


def _asked_for(claim: Claim) -> str:
    return "address" if claim.prefix_length is None else f"/{claim.prefix_length}"


def _no_member_has_room(view: View, claim: Claim, candidates: Candidates) -> Queued:
    causes, reasons = [], set()
    for key in candidates.pools:
        refusal = gates.limited(view, view.pools[key], claim, None)
        lack = "is being drained" if view.pools[key].is_drained else f"has no free {_asked_for(claim)}"
        full = "; ".join([f"{key} {lack}", *what_is_held(view, key)])
        full += _passed_over(view, view.pools[key], claim.namespace)
        if lacks_a_share := view.pools[key].sharing.closed:
            full += f". {how_to_get_a_share(view, view.pools[key])}"
        causes.append(refusal.explanation.message if refusal else full)
        reasons.add(refusal.explanation.reason if refusal else NEEDS_SHARE if lacks_a_share else POOL_EXHAUSTED)
    message = f"no member of {candidates.asked} that matches the claim has room; add addresses, or a member"
    return Queued(reasons.pop() if len(reasons) == 1 else POOL_EXHAUSTED, shorten(f"{message}. {'. '.join(causes)}"))


def _needs_a_share(view: View, pool: Pool, preface: str) -> Queued:
    resting = ". Released addresses are resting, and will be given again" if view.held(pool.key).has_resting else ""
    return Queued(NEEDS_SHARE, f"{preface}{resting}. {how_to_get_a_share(view, pool)}", brief=True)


def how_to_get_a_share(view: View, pool: Pool) -> str:
    """Say which SharedRange keeps addresses from the pool, and what opens some."""
    governing = list(filter(None, (view.shared_ranges.get("", name) for name in pool.sharing.by)))
    for shared in governing:
        if shared.addresses is None:
            return f"{shared} may cover any address of the network until it is corrected: {shared.faults[0]}"
    for shared in governing:
        if parent := shared.spec.parent:
            return f"{shared} takes shares from {parent.kind} {parent.name}; if none comes, its status says why"
    named = f"{pool.key.name} -n {pool.key.namespace}" if pool.key.namespace else pool.key.name
    # The size is that of all its shares, so that the command can be run again.
    size = sum(pool.count(shared.shares & pool.own_range) for shared in governing) + _MORE_TO_SHARE
    causes = (shared.metadata.annotations.get(keys.CAUSE) for shared in governing[:1])
    source = ", since ".join([f"SharedRange {pool.sharing.by[0]}", *filter(None, causes)])
    return (
        f"Its range has its home in another management cluster ({source}). Against that one, "
        f"run `moorage share {named} --size {size} --to-kubeconfig THIS_CLUSTER --apply`. If there is none any "
        f"more, run `moorage share {named} --take-all --apply` against this one"
    )


def _exhausted(view: View, pool: Pool, claim: Claim) -> Queued:
    """Explain that the pool is full. The message holds no count, so it seldom needs rewriting while the claim waits."""
    if pool.is_drained:
        advice = f"claim from another pool, or remove its annotation {keys.DRAINING}"
        return Queued(POOL_EXHAUSTED, f"{pool.key} is being drained, and gives no new address; {advice}")
    namespace, what = claim.namespace, _asked_for(claim)
    message = f"{pool.key} has no free {what}; add addresses to it, or delete a machine that is no longer needed"
    if held := what_is_held(view, pool.key):
        has_one_soon = view.held(pool.key).has_resting
        message = f"{pool.key} has no free {what} now; " if has_one_soon else f"{message}. Meanwhile "
        message += "; ".join(held)
    message += _passed_over(view, pool, namespace)
    if rival := _rival(view, pool):
        message += (
            f". Some of its addresses are taken through {name_seen_from(namespace, rival)}; if the two pools "
            f"serve separate networks, give each its own label {keys.NETWORK}"
        )
    if pool.withheld:
        message += f". It gives no address that is {pool.withheld[0].seen_from(namespace)}, in the same network"
    if pool.draining:
        message += f". The annotation {keys.DRAINING} keeps some back"
    if pool.key.namespace:
        message += f". `moorage map {pool.key.name} -n {namespace}` shows what holds or uses each address"
    return Queued(POOL_EXHAUSTED, message)


def _passed_over(view: View, pool: Pool, namespace: str) -> str:
    """Return a sentence on an address that only a hosted control plane keeps from claims, if the pool has one."""
    ports = view.index.lone_ports(pool.network)
    if (use := min((use for use in ports if pool.offers(use.block, None, None)), default=None)) is None:
        return ""
    return (
        f". It passes over {use.block}, since {use.seen_from(namespace)} has a port on it. If no host has that "
        f"address any more, annotate the claim {keys.REQUESTED_ADDRESS}={use.block}"
    )


def what_is_held(view: View, key: PoolKey) -> list[str]:
    """Say what the pool's held addresses wait for, with one clause for each way in which a hold ends."""
    clauses = []
    for lasts, first in view.held(key).first_deadlines.items():
        words, before_a_time = _HELD[lasts]
        clauses.append(f"{words}, {before_a_time} {first[:19]}Z" if first and before_a_time else words)
    return clauses


def _rival(view: View, pool: Pool) -> PoolKey | None:
    """Return another pool through which one of this pool's addresses is held."""
    assert pool.layout is not None
    gone = (key for key in view.records.by_pool if key not in view.pools)
    for key in sorted({*view.neighbours(pool), *gone} - {pool.key}):
        for record in view.records.by_pool[key]:
            if record.spec.network == pool.network and record.block and pool.layout.addresses.meets(record.block.span):
                return key
    return None
