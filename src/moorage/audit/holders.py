"""Who has an address, and through which Machine and Cluster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from moorage.addresses import Block, is_ipv4
from moorage.api.claims import Address, Claim
from moorage.api.meta import Movable
from moorage.api.records import AddressRecord
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.clashes import clashes_in
from moorage.audit.findings import Subject
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.renderings import Renderings
from moorage.audit.use_index import UseIndex
from moorage.consumers import uses
from moorage.kube.objects import KubeObject

Chain = tuple[Subject, ...]
"""Objects of which each is owned, or held, by the next."""

_RENDERED, _IN_USE = "RenderedWithoutClaim", "InUseWithoutClaim"
_CLAIMED = ("Bound", "Pending", "Deleting")


@dataclass(frozen=True)
class Holder:
    block: Block
    state: str
    network: str
    pool: PoolKey
    namespace: str
    chains: tuple[Chain, ...] = ()
    """The first leads from the address up through its claim's owners. Each other is a branch of it."""
    machine: str | None = None
    cluster: str | None = None
    group: PoolKey | None = None
    """The pool group that the address was claimed through."""
    claim: str | None = None
    since: str | None = None
    """When its IPAddress, record or claim was created."""

    @property
    def address(self) -> str:
        return str(self.block)

    @property
    def objects(self) -> tuple[Subject, ...]:
        return tuple(dict.fromkeys(each for chain in self.chains for each in chain))


def holders_of(index: UseIndex, wanted: Block | None = None) -> list[Holder]:
    """Return the holders of all that overlaps the block, or of every address. IPv4 comes first."""

    def overlaps(block: Block) -> bool:
        return wanted is None or (block.first <= wanted.last and wanted.first <= block.last)

    snapshot = index.snapshot
    by_block = snapshot.addresses_by_block
    addresses = [(each, block) for block in filter(overlaps, by_block) for each in by_block[block]]
    holders = [_of_address(index, *each) for each in addresses]
    seen = {(each.claim, block) for each, block in addresses}
    records = [(each, each.block) for each in snapshot.records if each.block and overlaps(each.block)]
    holders += [_of_record(each, block) for each, block in records if (each.claim, block) not in seen]
    seen |= {(each.claim, block) for each, block in records}
    for block in filter(overlaps, snapshot.claims_by_binding):
        for bound in (each for each in snapshot.claims_by_binding[block] if (each.key, block) not in seen):
            place = snapshot.network_of_pool(bound.named_pool), bound.named_pool, bound.namespace
            pending = Holder(block, "Pending", *place, claim=bound.name, since=bound.metadata.creation_timestamp)
            holders.append(_through(index, bound, pending))
    for each in Renderings(snapshot).unheld:
        if each.block and overlaps(each.block):
            place = snapshot.network_of_pool(each.pool), each.pool, each.consumer.namespace
            holders.append(_through(index, each.consumer, Holder(each.block, _RENDERED, *place)))
    rendered = {(each.block, each.network, each.namespace) for each in holders if each.state == _RENDERED}
    holders += [
        each for each in _of_uses(index, overlaps) if (each.block, each.network, each.namespace) not in rendered
    ]
    return sorted(holders, key=lambda each: (not is_ipv4(each.block.first), each.block.first))


def have_a_clash(holders: list[Holder]) -> bool:
    """Whether two of them overlap in one network. What only keeps the address back is no rival to its user."""
    rivals: list[list[str]] = []
    reach = "", -1
    for each in sorted(holders, key=lambda each: (each.network, each.block.first)):
        if (each.network, each.block.first) > reach:
            rivals.append([])
        rivals[-1].append(each.state)
        reach = max(reach, (each.network, each.block.last))
    for found in rivals:
        users = sum(state in (_RENDERED, _IN_USE) for state in found)
        if (users + sum(state in _CLAIMED for state in found) if users else len(found)) > 1:
            return True
    return False


def _of_uses(index: UseIndex, is_wanted: Callable[[Block], bool]) -> Iterator[Holder]:
    """Yield a holder for each cluster that uses an address with no claim of its own. Its nodes may share it."""
    places = [
        (use, pool.network, pool.key)
        for use in index.all
        if use.kind != uses.ADDRESS and is_wanted(use.block)
        for network in sorted(index.networks_of(use.namespace))
        if not index.is_claimed(use, network)
        for pool in index.pools_with(use.block)
        if pool.network == network
    ]
    snapshot = index.snapshot
    clashes = (each for each in clashes_in(index) if is_wanted(each.use.block))
    places += [(each.use, snapshot.network_of(each.address), each.address.named_pool) for each in clashes]
    seen = set()
    for use, network, pool in places:
        if (party := (use.block, network, use.namespace, use.cluster or use.name)) not in seen:
            seen.add(party)
            user = snapshot.get(Subject.of_use(use).group_kind, use.namespace, use.name)
            yield _through(index, user, Holder(use.block, _IN_USE, network, pool, use.namespace))


def _of_record(record: AddressRecord, block: Block) -> Holder:
    claim = Subject(*kinds.CLAIMS[record.claim.kind], *record.claim[1:], record.claim_uid)
    place = record.spec.network, record.pool, claim.namespace
    chains, since = ((Subject.of(record), claim),), record.metadata.creation_timestamp
    machine, cluster = map(record.log_fields.get, ("machine", "cluster"))
    return Holder(block, record.state, *place, chains, machine, cluster, claim=claim.name, since=since)


def _of_address(index: UseIndex, address: Address, block: Block) -> Holder:
    snapshot, network = index.snapshot, index.snapshot.network_of(address)
    claim = None if (is_orphan := snapshot.is_orphan(address)) else snapshot.claims.get(address.claim)
    if held := [record.state for record in snapshot.records_of(address.claim, address.block) if record.state.held]:
        state: str = held[0]
    elif is_orphan:
        is_used = index.against_freeing(network, address.block, address.namespace, address)
        state = "Unclaimed" if is_used or snapshot.looks_restored(address) else "Leaked"
    else:
        state = "Deleting" if claim and claim.terminating else "Bound"
    place = network, address.named_pool, address.namespace
    holder = Holder(block, state, *place, claim=address.claim.name, since=address.metadata.creation_timestamp)
    if claim is None:
        return replace(holder, chains=((Subject.of(address),),), cluster=address.cluster_name)
    return _through(index, claim, holder, (Subject.of(address),))


def _through(index: UseIndex, first: Movable, holder: Holder, below: Chain = ()) -> Holder:
    """Return the holder with the chains of owners above `first`, and with its Machine and Cluster."""
    start = Subject.of(first)
    chains = tuple(_chains(index.snapshot, first, (*below, start), {start}))
    nearest = {each.group_kind: each.name for chain in reversed(chains) for each in reversed(chain)}
    machine, cluster = nearest.get(kinds.MACHINE), nearest.get(kinds.CLUSTER) or first.cluster_name
    if None in (machine, cluster) and isinstance(first, Claim) and (party := index.parties.of(first)).machine:
        machine, cluster = party.machine.name, party.cluster
    group = first.pool_ref if isinstance(first, Claim) and first.member else None
    return replace(holder, chains=chains, machine=machine, cluster=cluster, group=group)


def _chains(snapshot: Snapshot, last: KubeObject | None, chain: Chain, seen: set[Subject]) -> Iterator[Chain]:
    """Yield `chain` continued through the first owner of its `last` object, and a branch for each other owner."""
    if last is None or not last.metadata.owner_references:
        yield chain
        return
    for reference in last.metadata.owner_references:
        owner = Subject(*reference.group_kind, last.namespace, reference.name, reference.uid)
        above = None if owner in seen else snapshot.owner(last, reference)
        seen.add(owner)
        yield from _chains(snapshot, above, (*chain, owner), seen)
        chain = chain[-1:]
