"""Shares on which two management clusters disagree, and ranges that none of them is the home of."""

import itertools
from collections.abc import Sequence

from moorage.addresses import Block, SpanSet, union
from moorage.api import keys
from moorage.audit import codes, kinds
from moorage.audit.checks import sharing_advice
from moorage.audit.findings import Finding, Results, Severity, Subject, finding, some_of
from moorage.audit.options import AuditOptions
from moorage.audit.peers import Side, wires


def check(sides: Sequence[Side], options: AuditOptions) -> Results:
    for home, other in itertools.permutations(sides, 2):
        for networks in wires(home, other):
            yield from _not_held(home, other, *networks)
        yield from _not_listed(home, other, options)
    yield from _homeless(sides, options)


def _not_held(home: Side, other: Side, network: str, others_network: str) -> Results:
    """Report what a cluster lists as its own, and the home does not keep from its own claims."""
    if network in home.gaps or others_network in other.gaps:
        return
    unheld = home.home_of(network) - home.kept_for_others(network) - other.kept_for_others(others_network)
    for shared in other.shared_ranges(others_network):
        if addresses := shared.own & unheld:
            named, first = some_of(addresses.entries), Block(addresses.nth(0))
            said = f"in {other} lists {named}, but {home} is the home, and does not hold them for it"
            giving = sharing_advice.command(home.pool_with(network, addresses), f"--size {shared.own.size}", other.flag)
            fix = (
                f"Take them out of {shared}, and in {home} exclude from the pool those that {other} uses. "
                f"For other addresses, run against {home}: {giving}"
            )
            yield finding(codes.SHARE_NOT_HELD, Severity.ERROR, first, [shared], said, fix)


def _not_listed(home: Side, other: Side, options: AuditOptions) -> Results:
    """Report the shares that the home holds for a cluster which does not give from them."""
    uid = other.snapshot.cluster_uid
    for holder in home.holders.given_shares:
        claim = holder.claim
        if not (claim and uid and claim.metadata.labels.get(keys.SHARE_OF) == uid):
            continue
        if not other.snapshot.has(kinds.SHARED_RANGE):
            yield f"Whether {other} lists its shares: {other.snapshot.why_not(kinds.SHARED_RANGE)}"
        elif not _knows_of(other, holder.block) and options.has_lasted(claim.metadata.creation_timestamp):
            said = f"in {home} is the share {holder.block} of {other}, which lists it in no SharedRange"
            returning = sharing_advice.command(home.snapshot.pools.get(holder.pool), "--return", other.flag)
            fix = f"If moorage share was interrupted, run it again. To take it back, run against {home}: {returning}"
            yield finding(codes.SHARE_NOT_LISTED, Severity.WARNING, holder.block, [claim], said, fix)


def _knows_of(side: Side, block: Block) -> bool:
    """Whether the cluster lists some of the block, or has it for a claim on a RemotePool."""
    if any(shared.own.meets(block.span) for shared in side.snapshot.shared_ranges):
        return True
    return any(token.address == block for token in side.snapshot.tokens)


def _homeless(sides: Sequence[Side], options: AuditOptions) -> Results:
    provided = {
        network: union(side.home_of(network) | _needing_no_home(side, network, options) for side in sides)
        for network in {network for side in sides for network in side.local_pools}
    }
    for side in sides:
        for found in side.snapshot.pools.ranges():
            pool = side.pool_with(found.network, found.addresses)
            if pool and not provided[found.network].overlaps(found.addresses):
                provided[found.network] |= found.addresses
                message = (
                    f"None of the clusters that were read is the home of {some_of(found.addresses.entries)}, "
                    f"the range of {pool.key} in {side}, so none can give a new share of it"
                )
                taking = sharing_advice.command(pool, "--take-all")
                fix = (
                    "Finish any move, or add the home as a peer. If it and its machines are gone for good, exclude "
                    f"from that pool what the other clusters have or may give, and run against {side}: {taking}"
                )
                yield Finding(codes.RANGE_WITHOUT_HOME, Severity.WARNING, None, (Subject.of(pool),), message, fix)


def _needing_no_home(side: Side, network: str, options: AuditOptions) -> SpanSet:
    """Return the ranges that take shares from a parent, or that a move has just closed and may yet open."""
    return union(
        shared.addresses or SpanSet()
        for shared in side.shared_ranges(network)
        if shared.spec.parent or not options.has_lasted(shared.metadata.creation_timestamp)
    )
