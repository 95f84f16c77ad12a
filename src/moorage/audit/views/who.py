"""A holder as `who`, `addresses` and the HTML report show it."""

from collections.abc import Iterator
from dataclasses import dataclass

from moorage.addresses import Block, is_ipv4
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.findings import Chain, Subject
from moorage.audit.holders import Holder, HolderState, HolderTable, ShareKind
from moorage.audit.read.snapshot import Snapshot
from moorage.kube.objects import KubeObject


@dataclass(frozen=True)
class Listing:
    block: Block
    state: str
    network: str
    pool: PoolKey
    group: PoolKey | None
    """The pool group that the address was claimed through."""
    namespace: str
    claim: str | None
    machine: str | None
    cluster: str | None
    host: str | None
    shared_with: str | None
    """The management cluster that has it as a share."""
    since: str | None
    """When its IPAddress, record or claim was created."""
    chains: tuple[Chain, ...]
    """The first leads from the address up through its claim's owners. Each other is a branch of it."""

    @property
    def address(self) -> str:
        return str(self.block)


def listings_of(holders: HolderTable, wanted: Block | None = None) -> list[Listing]:
    """Return the holders of all that overlaps the block, or of every address. IPv4 comes first."""
    chosen = [holder for holder in holders.all if wanted is None or holder.block.overlaps(wanted)]
    chosen.sort(key=lambda holder: (not is_ipv4(holder.block.first), holder.block.first))
    return [_listing(holders, holder) for holder in chosen]


def _listing(holders: HolderTable, holder: Holder) -> Listing:
    consumer, claim, record = holders.consumer_of(holder), holder.claim, holder.record
    evidence = holder.address or record or claim
    return Listing(
        block=holder.block,
        state=_state_of(holder),
        network=holder.network,
        pool=holder.pool,
        group=claim.pool_ref if claim and claim.member else None,
        namespace=holder.namespace,
        claim=holder.claim_key.name if holder.claim_key else None,
        machine=consumer.get("machine"),
        cluster=consumer.get("cluster"),
        host=consumer.get("host"),
        shared_with=holder.shared_with,
        since=evidence.metadata.creation_timestamp if evidence else None,
        chains=_chains_of(holders, holder),
    )


def _state_of(holder: Holder) -> str:
    if holder.share is ShareKind.WITHDRAWN or (holder.share and holder.state is HolderState.BOUND):
        return holder.share
    return holder.record.state if holder.record and holder.state is HolderState.HELD else holder.state


def _chains_of(holders: HolderTable, holder: Holder) -> tuple[Chain, ...]:
    evidence = holder.address or holder.record
    start: Chain = (Subject.of(evidence),) if evidence else ()
    if user := holders.object_of(holder):
        return tuple(_chains(holders.snapshot, user, (*start, Subject.of(user)), {Subject.of(user)}))
    if (record := holder.record) and not holder.address:
        start += (Subject(*kinds.CLAIMS[record.claim.kind], *record.claim[1:], record.claim_uid),)
    return (start,)


def _chains(snapshot: Snapshot, last: KubeObject | None, chain: Chain, seen: set[Subject]) -> Iterator[Chain]:
    """Yield `chain` continued through the first owner of its `last` object, and a branch for each other owner."""
    if last is None or not last.metadata.owner_references:
        yield chain
        return
    for reference in last.metadata.owner_references:
        owner = Subject.of_owner(reference, last.namespace)
        above = None if owner in seen else snapshot.owner(last, reference)
        seen.add(owner)
        yield from _chains(snapshot, above, (*chain, owner), seen)
        chain = chain[-1:]


def dns_names_in(snapshot: Snapshot) -> dict[tuple[str, str | None, str], str]:
    """Return the names that Moorage has given, by the namespace and the name of the claim, and the address."""
    given = ((endpoint.holder, endpoint) for endpoint in snapshot.all(kinds.DNS_ENDPOINT))
    return {(each.namespace, each.claim, each.address): endpoint.key.name for each, endpoint in given if each}
