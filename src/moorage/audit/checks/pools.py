"""Pools that are invalid, that overlap, or that are running out."""

from collections.abc import Iterable, Iterator

from moorage.addresses import Block
from moorage.api import keys, reasons
from moorage.audit import codes, kinds
from moorage.audit.checks import sharing_advice
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Results, Severity, finding, some_of
from moorage.audit.read.snapshot import Snapshot
from moorage.kube.conditions import condition_of
from moorage.pools.pool import Pool

_NEARLY_FULL_PERCENT = 90


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    yield from snapshot.unchecked("The ranges and use of pools", *kinds.POOLS)
    for pool in snapshot.pools.values():
        if pool.errors:
            said = f"is invalid, so its range is not checked: {pool.faults}"
            yield finding(
                codes.INVALID_POOL, Severity.WARNING, None, [pool], said, "Correct it; moorage check shows each fault"
            )
        ready = condition_of(pool.object.status.conditions if pool.object.status else (), "Ready")
        if ready and ready.reason == reasons.NETWORK_CHANGE_REFUSED and not pool.settled:
            said = f"gives no address, since its change to network {pool.wanted_network!r} was refused"
            yield finding(codes.INVALID_POOL, Severity.WARNING, None, [pool], said, ready.message or "")
    yield from _check_groups(snapshot)
    for first, second, shared in overlaps(snapshot.pools.values()):
        if first.stamped_network and second.stamped_network:
            fix = "Nothing, if they are meant to share: Moorage gives each address once"
        else:
            fix = "Their provider can give one address from each. Separate the ranges"
        fix += f". If they serve separate networks, give each its own label {keys.NETWORK}"
        said = f"and {second.key} both hand out {Block(shared)}, and perhaps more"
        yield finding(codes.OVERLAPPING_POOLS, Severity.WARNING, Block(shared), [first, second], said, fix)
    for key, pool in snapshot.pools.items():
        if sharing_advice.parent_range(snapshot, pool):
            continue  # it is meant to keep only a few addresses free
        offered, free = pool.offered, inputs.free.get(key, 0)
        # A pool of one address is there to be full.
        if offered > 1 and (offered - free) * 100 >= offered * _NEARLY_FULL_PERCENT and not pool.object.terminating:
            said = f"has {free} of {offered} addresses free"
            fix = "Add addresses to it, or remove machines that are no longer needed"
            if pool.drained:
                said += ", besides those that are being drained"
            if pool.sharing.closed:
                said += ", among those that this cluster may give"
                fix = sharing_advice.getting_a_share(snapshot, pool)
            yield finding(codes.POOL_NEARLY_FULL, Severity.WARNING, None, [pool], said, fix)


def _check_groups(snapshot: Snapshot) -> Results:
    for group in snapshot.groups.values():
        unknown = (member for member in group.pools if member not in snapshot.pools)
        missing = [
            member for member in unknown if snapshot.has(member.group_kind) or member.group_kind not in kinds.POOLS
        ]
        if group.faults:
            said = f"is invalid, so its claims wait: {group.faults[0]}"
            fix = "Correct it; moorage check shows each fault"
        elif missing:
            said = f"has a member that does not exist, and claims that come to it wait: {some_of(missing)}"
            fix = "Create the pool, or take it out of the group"
        else:
            continue
        yield finding(codes.INVALID_POOL, Severity.WARNING, None, [group], said, fix)


def overlaps(pools: Iterable[Pool]) -> Iterator[tuple[Pool, Pool, int]]:
    """Pairs of pools in one network, with an address that they share. Every such pool is named, not every pair."""
    known = sorted(pools, key=lambda pool: pool.key)
    spans = sorted(
        (pool.network, span, index) for index, pool in enumerate(known) if pool.layout for span in pool.layout.addresses
    )
    reported: set[tuple[int, int]] = set()
    furthest: tuple[str, int, int] | None = None
    for network, span, index in spans:
        if furthest and furthest[0] == network and span.first <= furthest[1]:
            pair = min(index, furthest[2]), max(index, furthest[2])
            if pair not in reported:
                reported.add(pair)
                yield known[pair[0]], known[pair[1]], span.first
        if furthest is None or (network, span.last) > furthest[:2]:
            furthest = network, span.last, index
