"""Addresses that two management clusters have or may give."""

import itertools
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from moorage.addresses import Block, SpanSet, union
from moorage.api import keys
from moorage.audit import codes, kinds
from moorage.audit.checks import peer_shares, sharing_advice
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, Subject, some_of
from moorage.audit.peers import Party, Side, are_linked, is_served, wires
from moorage.audit.read.snapshot import grouped
from moorage.consumers.lineage import lineage_of
from moorage.pools.pool import Pool


class _Relation(Enum):
    RIVALS = auto()
    COPIES = auto()
    NONE = auto()


def check(inputs: CheckInput) -> Results:
    if not inputs.peers:
        return
    sides = [inputs.side, *inputs.peers]
    for peer in inputs.peers:
        unseen = (kind for kind in (*peer.snapshot.unread, kinds.CLUSTER, kinds.MACHINE) if not peer.snapshot.has(kind))
        yield from (f"In {peer}: {peer.snapshot.why_not(kind)}" for kind in unseen)
        yield from (f"In {peer}: {remark}" for remark in peer.snapshot.unread_files)
        if not (peer.local_pools or peer.parties or peer.lent):
            yield f"Addresses of {peer}: it shows no pool, no claim and no address in use"
    for side in sides:
        yield from (f"What {side} may give in network {network!r}: {why}" for network, why in side.gaps.items())
    for one, other in itertools.combinations(sides, 2):
        for networks in wires(one, other):
            yield from _Pair(one, other, networks, sides).check()
    yield from peer_shares.check(sides, inputs.options)


class _Pair:
    """Two clusters on one wire, which each may call by another name."""

    def __init__(self, one: Side, other: Side, networks: tuple[str, str], sides: Sequence[Side]) -> None:
        self._one, self._other = one, other
        self._network = dict(zip((one, other), networks, strict=True))
        pools = (pool for side in sides for network in set(networks) for pool in side.local_pools.get(network, ()))
        self._in_pools = union(pool.own_range for pool in pools)
        self._unless_separate = ""
        if not are_linked(one, other):
            self._unless_separate = (
                f"If they are separate sites that reuse the range, give their pools different labels {keys.NETWORK}, "
                "and change nothing else. Otherwise: "
            )

    def check(self) -> Results:
        yield from self._had_twice()
        yield from self._exposed(self._one, self._other)
        yield from self._exposed(self._other, self._one)
        yield from self._open_twice()

    def _parties(self, side: Side) -> list[Party]:
        return [party for party in side.parties if party.network == self._network[side]]

    def _meetings(self) -> Iterator[tuple[Party, Party]]:
        for own in self._parties(self._one):
            for other in self._other.parties_on(own.block):
                # Outside every pool, machines report addresses such as those of their bridges.
                is_managed = not (own.use and other.use) or self._in_pools.meets(own.block.span)
                if other.network == self._network[self._other] and is_managed:
                    yield own, other

    def _had_twice(self) -> Results:
        meetings = grouped((self._relation(own, other), (own, other)) for own, other in self._meetings())
        by_block = grouped((pair[0].block, pair) for pair in meetings.get(_Relation.RIVALS, ()))
        yield from map(self._of_rivals, by_block.values())
        by_namespace = grouped((pair[0].subject.namespace, pair) for pair in meetings.get(_Relation.COPIES, ()))
        yield from map(self._of_copies, by_namespace.values())

    def _relation(self, own: Party, other: Party) -> _Relation:
        if _are_copies(own, other):
            return _Relation.COPIES
        if _stands_aside(self._one, own, other) or _stands_aside(self._other, other, own):
            return _Relation.NONE
        return _Relation.RIVALS

    def _of_rivals(self, pairs: list[tuple[Party, Party]]) -> Finding:
        own, others = (list(dict.fromkeys(pair[index].subject for pair in pairs)) for index in (0, 1))
        block = pairs[0][0].block
        message = (
            f"{block} has holders in two clusters, in network {self._network[self._one]!r}: "
            f"{some_of(own)} in {self._one}, and {some_of(others)} in {self._other}"
        )
        fix = (
            f"{self._unless_separate}First mend any {codes.RANGE_OPEN_TWICE} or {codes.OFFERED_BY_ANOTHER_CLUSTER}, "
            "or a new machine can get a taken address again. Then, if two machines run on the address, replace one. "
            "Keep an endpoint, which cannot change, and otherwise the one in the range's home"
        )
        if any(_may_be_one_object(*pair) for pair in pairs):
            fix = f"If a move or a restore copied one from the other, they have one machine: delete neither. {fix}"
        return Finding(codes.DUPLICATE_ACROSS_CLUSTERS, Severity.ERROR, str(block), (*own, *others), message, fix)

    def _of_copies(self, pairs: list[tuple[Party, Party]]) -> Finding:
        blocks, namespace = sorted({own.block for own, _ in pairs}), pairs[0][0].subject.namespace
        message = (
            f"Namespace {namespace} is in {self._one} and in {self._other} with {some_of(blocks)}, "
            "as it is during a move, or after one that failed"
        )
        fix = (
            "Finish the move, and let only one cluster run unpaused. "
            "Delete neither copy with kubectl: that would delete its machine, or free the address under it"
        )
        subjects = tuple(dict.fromkeys(party.subject for pair in pairs for party in pair))
        return Finding(codes.UNFINISHED_MOVE, Severity.WARNING, str(blocks[0]), subjects, message, fix)

    def _exposed(self, having: Side, giving: Side) -> Results:
        """Report what one has and the other may give, for each pool that would give it."""
        givable = giving.givable(self._network[giving])
        exposed = [party for party in self._parties(having) if givable.meets(party.block.span)]
        for pool in giving.local_pools.get(self._network[giving], ()):
            parties = [party for party in exposed if pool.own_range.meets(party.block.span)]
            if parties:
                exposed = [party for party in exposed if not pool.own_range.meets(party.block.span)]
                addresses = SpanSet(party.block.span for party in parties) & givable
                users = list(dict.fromkeys(party.subject for party in parties))
                message = (
                    f"{pool.key} in {giving} may give {some_of(addresses.entries)}, "
                    f"in use in {having} by {some_of(users)}"
                )
                fix = self._unless_separate + self._protecting(having, giving, pool, addresses)
                first = str(min(party.block for party in parties))
                yield Finding(
                    codes.OFFERED_BY_ANOTHER_CLUSTER, Severity.ERROR, first, (Subject.of(pool), *users), message, fix
                )

    def _protecting(self, having: Side, giving: Side, pool: Pool, addresses: SpanSet) -> str:
        if all(side.home_of(self._network[side]).overlaps(addresses) for side in (having, giving)):
            return self._choosing_a_home(addresses)
        return f"In {giving}, exclude {some_of(addresses.entries)} from {pool.key}, until {having} stops using them"

    def _open_twice(self) -> Results:
        one, other = self._one, self._other
        both = one.givable(self._network[one]) & other.givable(self._network[other])
        homes = [side.home_of(self._network[side]) for side in (one, other)]
        # Where only one is the home, the other lists a share that the home does not hold, which has its own finding.
        for addresses, has_homes in ((both & homes[0] & homes[1], True), (both - homes[0] - homes[1], False)):
            for found in one.snapshot.pools.ranges():
                if found.network == self._network[one] and (part := addresses & found.addresses):
                    yield self._of_open_range(part, has_homes=has_homes)

    def _of_open_range(self, addresses: SpanSet, *, has_homes: bool) -> Finding:
        own, other = self._pools_with(addresses)
        message = (
            f"{own.key} in {self._one} and {other.key} in {self._other} may both give {some_of(addresses.entries)}"
        )
        fix = self._choosing_a_home(addresses)
        if not has_homes:
            fix = (
                "Both list them in a SharedRange. Run moorage who on them against the range's home, and take them out "
                "of the SharedRange of the cluster that it does not name"
            )
        first, subjects = str(Block(addresses.nth(0))), (Subject.of(own), Subject.of(other))
        return Finding(codes.RANGE_OPEN_TWICE, Severity.ERROR, first, subjects, message, self._unless_separate + fix)

    def _pools_with(self, addresses: SpanSet) -> list[Pool]:
        return list(filter(None, (side.pool_with(network, addresses) for side, network in self._network.items())))

    def _choosing_a_home(self, addresses: SpanSet) -> str:
        """Return the steps after which only one of the two is the home of these addresses."""
        pools = self._pools_with(addresses)
        if not all(map(is_served, pools)):
            return (
                "Exclude addresses from the pools until no address is in both, and each has those that its cluster "
                "uses. Or let Moorage serve both, and run doctor again"
            )
        if len(set(self._network.values())) > 1:
            names = " and ".join(f"{network!r} in {side}" for side, network in self._network.items())
            return f"The network is {names}. Give both pools the same label {keys.NETWORK}, and run doctor again"
        giving = sharing_advice.command(pools[0], f"--size {sharing_advice.USUAL_SIZE}", self._other.flag)
        return (
            f"Upgrade Moorage in both, and choose one as the home. For {self._one}, run against it: {giving}. "
            "The other then gives only what it uses and its share"
        )


def _are_copies(one: Party, other: Party) -> bool:
    """Whether a move has copied one from the other. Two clusters that are fed from Git have namesakes too."""
    if one.subject.namespace != other.subject.namespace:
        return False
    first, second = (party.claim.binding if party.claim else None for party in (one, other))
    if first and second and first.allocated_to and second.allocated_to:
        return first.allocated_to == second.allocated_to
    # A move copies the Cluster and its Machines before their claims, and deletes them after.
    is_of_one_cluster = bool(one.use or other.use) and one.cluster is not None and one.cluster == other.cluster
    return (one.is_paused or other.is_paused) and (is_of_one_cluster or _have_one_name(one, other))


def _may_be_one_object(one: Party, other: Party) -> bool:
    bindings = (party.claim.binding if party.claim else None for party in (one, other))
    return _have_one_name(one, other) and not all(binding and binding.allocated_to for binding in bindings)


def _have_one_name(one: Party, other: Party) -> bool:
    return str(one.subject) == str(other.subject)


def _stands_aside(side: Side, party: Party, other: Party) -> bool:
    """Whether the party has only a port on the address, or is a claim that reserves it for the other's use."""
    if party.use:
        return party.use.is_shared and not (other.use and other.use.port == party.use.port)
    if party.claim is None or other.use is None:
        return False
    lineage = lineage_of(side.snapshot, party.claim)
    return not (lineage.machine or lineage.cluster or party.claim.metadata.owner_references)
