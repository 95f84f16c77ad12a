"""The table of who has which address. Every command reads it, so that all of them agree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from moorage.addresses import Block, Holdings, Span, SpanSet
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.meta import Movable
from moorage.api.records import AddressRecord, GivenTo, RecordState
from moorage.api.references import ClaimKey, PoolKey
from moorage.api.shares import WITHDRAWN, is_given_share, is_taken_share
from moorage.audit import kinds
from moorage.audit.findings import Subject
from moorage.audit.read.snapshot import Snapshot, grouped
from moorage.audit.renderings import Rendering, Renderings
from moorage.audit.use_index import UseIndex
from moorage.consumers import uses
from moorage.consumers.lineage import Lineage, lineage_of
from moorage.consumers.scope import CountedUse
from moorage.consumers.uses import Use
from moorage.pools.pool import Pool


class HolderState(StrEnum):
    BOUND = "Bound"
    PENDING = "Pending"
    DELETING = "Deleting"
    HELD = "Held"
    """Its record keeps it back, and says why."""
    LEAKED = "Leaked"
    UNCLAIMED = "Unclaimed"
    """It has lost its claim, but is in use or seems to be restored."""
    RENDERED = "RenderedWithoutClaim"
    IN_USE = "InUseWithoutClaim"


class ShareKind(StrEnum):
    """A block that is for a management cluster, and not for a machine. Claims may have addresses inside it."""

    GIVEN = "GivenShare"
    """Another cluster gives its addresses."""
    TAKEN = "TakenShare"
    """It came from an outside system, and this cluster's pools give its addresses."""
    WITHDRAWN = "Withdrawn"
    """This cluster has just stopped giving its addresses."""


CLAIMED = frozenset({HolderState.BOUND, HolderState.PENDING, HolderState.DELETING})
KEPT_BACK = frozenset({HolderState.HELD, HolderState.LEAKED, HolderState.UNCLAIMED})
WITHOUT_A_CLAIM = frozenset({HolderState.RENDERED, HolderState.IN_USE})


@dataclass(slots=True, eq=False)
class Holder:
    """One party's address or block in one network, with all that shows it."""

    block: Block
    network: str
    pool: PoolKey
    namespace: str
    state: HolderState
    claim: Claim | None = None
    """The claim that has the address. Never a mere namesake of one that is gone."""
    address: Address | None = None
    record: AddressRecord | None = None
    rendering: Rendering | None = None
    uses: tuple[Use, ...] = ()
    """Its uses of the address, if no claim of its own has that. The nodes of one cluster are one holder."""
    strangers: tuple["Holder", ...] = field(default=(), repr=False)
    """The holders whose claims have the address of `uses` for somebody else."""

    @property
    def claim_key(self) -> ClaimKey | None:
        """The name of its claim, which may be gone."""
        naming = self.address or self.record
        if naming:
            return naming.claim
        return self.claim.key if self.claim else None

    @property
    def share(self) -> ShareKind | None:
        claim = self.claim_key
        return share_kind(claim, self.pool, self.block) if claim else None

    @property
    def shared_with(self) -> str | None:
        """A name for the management cluster that this holder is for. That of a RemotePool may have one address."""
        key = self.claim_key
        if key is None or key == WITHDRAWN or not is_given_share(key):
            return None
        metadata = self.claim.metadata if self.claim else None
        named = metadata and (metadata.annotations.get(keys.SHARED_WITH) or metadata.labels.get(keys.SHARE_OF))
        return named or "another cluster"


def share_kind(claim: ClaimKey, pool: PoolKey, block: Block | None) -> ShareKind | None:
    """Return which kind of share the claim's block is, if it is one."""
    if claim == WITHDRAWN:
        return ShareKind.WITHDRAWN
    if block is None or not block.host_bits:
        return None
    if is_given_share(claim):
        return ShareKind.GIVEN
    return ShareKind.TAKEN if is_taken_share(claim, pool) else None


class HolderTable:
    """All holders in a snapshot. Build it once, after the snapshot has been read to the end."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.uses = UseIndex(snapshot)
        self.renderings = Renderings(snapshot)
        self.all: list[Holder] = []
        self._by_block: dict[Block, list[Holder]] = {}
        self._sizes: set[int] = set()
        # Each step adds its evidence to the holders of the steps before, or else adds holders.
        self._add_addresses()
        self._add_records()
        self._add_bindings()
        self._add_renderings()
        self.reported = self._reported_uses()
        """The uses of Clusters and Machines, but for those that their own claim holds."""
        self._reported = set(self.reported)
        self._add_uses()
        self._tell_leaks_from_unclaimed()

    def at(self, block: Block | None, network: str) -> list[Holder]:
        """Return the holders of exactly this block."""
        if block is None:
            return []
        return [holder for holder in self._by_block.get(block, ()) if holder.network == network]

    def covering(self, block: Block) -> Iterator[Holder]:
        """Yield the holders of this block and of the larger ones around it, in any network. A share is none."""
        for bits in sorted(self._sizes):
            if bits >= block.host_bits:
                yield from (holder for holder in self._by_block.get(block.within(bits), ()) if not holder.share)

    def overlapping(self, block: Block, network: str) -> list[Holder]:
        """Return the holders of any part of the block, in order."""
        found = (holder for holder in self._index.overlapping(block) if holder.network == network)
        return sorted(found, key=lambda holder: holder.block)

    @cached_property
    def given_shares(self) -> list[Holder]:
        """The shares that other clusters have from this one, in order. Their claims may be gone."""
        given = (holder for holder in self.all if holder.block.host_bits and holder.share is ShareKind.GIVEN)
        return sorted(given, key=lambda holder: holder.block)

    def claims_on(self, block: Block) -> Iterator[tuple[Holder, Claim]]:
        """Yield each claim whose IPAddress covers the block, in any network."""
        return ((holder, holder.claim) for holder in self.covering(block) if holder.address and holder.claim)

    def in_pool(self, pool: PoolKey) -> list[Holder]:
        return self._by_pool.get(pool, [])

    def taken_from(self, pool: Pool, host_bits: int | None = None) -> SpanSet:
        """Return the pool's addresses that a holder or use keeps from an ordinary claim, or one for such a block."""
        if host_bits is None:
            host_bits = pool.layout.host_bits if pool.layout else 0
        return self.held_in(pool) | self._used_in(pool, host_bits)

    def held_in(self, pool: Pool) -> SpanSet:
        """Return the addresses of the pool that are held through any pool of its network."""
        return _within(pool, self._held.get(pool.network))

    def _used_in(self, pool: Pool, host_bits: int) -> SpanSet:
        for_all, for_some = self._used
        counting = (counted.use for counted in for_some.get(pool.network, ()) if counted.counts_for(pool, host_bits))
        return _within(pool, for_all.get(pool.network)) | _within(pool, SpanSet(use.block.span for use in counting))

    def consumer_of(self, holder: Holder) -> dict[str, str]:
        """Name the holder's `machine`, `cluster` and `host`. Once its claim is gone, only its record knows them."""
        if user := self.object_of(holder):
            return lineage_of(self.snapshot, user).names
        names = {}
        if holder.address and holder.address.cluster_name:
            names["cluster"] = holder.address.cluster_name
        return names | holder.record.given_to.names if holder.record else names

    def object_of(self, holder: Holder) -> Movable | None:
        """Return the holder's claim, or else the object that rendered or uses the address."""
        if holder.rendering:
            return holder.rendering.consumer
        return self.uses.user(holder.uses[0]) if holder.uses else holder.claim

    def user_of(
        self, network: str, block: Block | None, namespace: str, own: Address | None, whom: GivenTo | None = None
    ) -> str | None:
        """Name an object whose use forbids freeing an address. Neither its `own` IPAddress nor a leaked one does.

        `whom` is what the address's record says of its claim. Without that, even a port on the address forbids it.
        """
        if block is None:
            return None
        for holder in self.at(block, network):
            if holder.rendering:
                return str(Subject.of(holder.rendering.consumer))
        claimed = (holder.address for holder, _ in self.claims_on(block))
        live = {address.object_key for address in claimed if address and address is not own}
        for use in self.uses.on(block):
            if whom and not use.keeps_held(namespace, whom):
                continue
            counts = use.namespace == namespace or self.uses.counts_in(use, network)
            if counts and (use.kind != uses.ADDRESS or (use.namespace, use.name) in live):
                return str(use)
        return next((str(use) for use in self.uses.networks_on(block) if self.uses.counts_in(use, network)), None)

    def uncounted_users(self, block: Block, network: str) -> list[Use]:
        """Return the uses of the address that do not count in the network, and yet may be on the same wire."""
        return [use for use in self.uses.on(block) if use in self._reported and self.uses.may_be_in(use, network)]

    def own_claim(self, use: Use) -> Claim | None:
        """Return the claim that has the address for the Machine or Cluster that uses it, or that may well have."""
        return next((claim for _, claim in self.claims_on(use.block) if self._is_own(use, claim)), None)

    def is_claimed(self, use: Use, network: str) -> bool:
        """Whether a claim has the address in the network, or has it for that user in any."""
        if use.kind in (uses.CLUSTER, uses.MACHINE) and use not in self._reported:
            return True
        for holder in self.covering(use.block):
            if holder.address and not self.snapshot.is_orphan(holder.address):
                # What was rendered, or another provider's pool gave, belongs to the claim with it in that namespace.
                goes_by_namespace = use.kind in (uses.SET, uses.DATA) or holder.pool not in self.snapshot.pools
                if holder.network == network or (goes_by_namespace and holder.namespace == use.namespace):
                    return True
            elif holder.claim and holder.claim.block == holder.block and holder.network == network:
                return True
        return False

    def strangers_to(self, use: Use) -> Iterator[Holder]:
        """Yield the holders, in any network, whose claim has the address of a reported use for somebody else."""
        for holder, claim in self.claims_on(use.block):
            lineage = lineage_of(self.snapshot, claim)
            # A claim for nobody is how people reserve an address. A block is shared by the nodes of its cluster.
            is_shared = holder.block != use.block and (claim.namespace, lineage.cluster) == (use.namespace, use.cluster)
            if (lineage.machine or lineage.cluster) and not (is_shared or self._shares_by_port(use, claim, lineage)):
                yield holder

    def _shares_by_port(self, use: Use, claim: Claim, lineage: Lineage) -> bool:
        """Whether the use or the claim is for a hosted control plane, and the other for a node or an ingress."""
        if (claim.namespace, lineage.cluster) == (use.namespace, use.cluster):
            return False
        cluster = self.snapshot.clusters.get((claim.namespace, lineage.cluster or ""))
        if use.is_shared:
            has_an_api_server = lineage.machine and lineage.machine.is_control_plane
            return not (has_an_api_server and cluster and cluster.port == use.port)
        # The nodes that host a control plane announce the address that was claimed for it.
        is_hosted = cluster is not None and self.uses.is_hosted(cluster) and lineage.machine is None
        return is_hosted and use.kind == uses.MACHINE

    def _add(self, holder: Holder) -> Holder:
        self.all.append(holder)
        self._by_block.setdefault(holder.block, []).append(holder)
        self._sizes.add(holder.block.host_bits)
        return holder

    def _add_addresses(self) -> None:
        snapshot = self.snapshot
        for address in snapshot.addresses:
            if address.block is None:
                continue
            claim, state = None, HolderState.LEAKED
            if not snapshot.is_orphan(address):
                claim = snapshot.claims.get(address.claim)
                state = HolderState.DELETING if claim and claim.terminating else HolderState.BOUND
            network = snapshot.network_of(address)
            self._add(Holder(address.block, network, address.named_pool, address.namespace, state, claim, address))

    def _add_records(self) -> None:
        for record in self.snapshot.records:
            if record.block is None:
                continue
            namesakes = (
                holder for holder in self.at(record.block, record.spec.network) if holder.claim_key == record.claim
            )
            holder = next(namesakes, None) or self._add(self._holder_of_lone(record, record.block))
            holder.record, holder.pool = record, record.pool
            if record.state.held:
                holder.state = HolderState.HELD

    def _holder_of_lone(self, record: AddressRecord, block: Block) -> Holder:
        """Return the holder of a record that has no IPAddress."""
        claim, claim_kind = self.snapshot.claim_of(record), kinds.CLAIMS.get(record.claim.kind)
        if claim is None and claim_kind and self.snapshot.has(claim_kind):
            state = HolderState.LEAKED
        elif record.state is RecordState.PENDING:
            state = HolderState.PENDING
        else:
            state = HolderState.BOUND
        return Holder(block, record.spec.network, record.pool, record.claim.namespace, state, claim)

    def _add_bindings(self) -> None:
        """Add the claims that are committed to an address which their pool could have given."""
        snapshot = self.snapshot
        for claim in snapshot.claims.values():
            if (block := claim.block) is None:
                continue
            namesakes = [holder for holder in self._by_block.get(block, ()) if holder.claim_key == claim.key]
            for holder in namesakes:
                # After a restore, the record has the claim's former UID.
                holder.claim = claim
                if holder.state is HolderState.LEAKED:
                    holder.state = HolderState.PENDING
            pool = snapshot.pools.get(claim.named_pool)
            if not namesakes and (pool.could_hold(claim, block) if pool and pool.layout else not block.host_bits):
                network = snapshot.network_of_pool(claim.named_pool)
                self._add(Holder(block, network, claim.named_pool, claim.namespace, HolderState.PENDING, claim))

    def _add_renderings(self) -> None:
        for rendering in self.renderings.all:
            if rendering.block and rendering.holder is None:
                place = self.snapshot.network_of_pool(rendering.pool), rendering.pool, rendering.consumer.namespace
                self._add(Holder(rendering.block, *place, HolderState.RENDERED, rendering=rendering))

    def _reported_uses(self) -> list[Use]:
        endpoints = {(use.namespace, use.name, use.block) for use in self.uses.all if use.kind == uses.CLUSTER}
        reported = []
        for use in self.uses.all:
            # A node that reports its cluster's endpoint carries a virtual IP. The Cluster's use stands for it.
            is_a_nodes = use.kind == uses.MACHINE and (use.namespace, use.cluster, use.block) not in endpoints
            if (is_a_nodes or use.kind == uses.CLUSTER) and self.own_claim(use) is None:
                reported.append(use)
        return reported

    def _is_own(self, use: Use, claim: Claim) -> bool:
        if claim.namespace != use.namespace:
            return False
        lineage = lineage_of(self.snapshot, claim)
        if lineage.machine is None:
            return lineage.cluster is None or use.cluster in (None, lineage.cluster)
        if use.kind == uses.MACHINE:
            return lineage.machine.name == use.name
        # A control plane of one node may have its node's address as the endpoint. A worker must not have it.
        return lineage.cluster == use.name and lineage.machine.is_control_plane

    def _add_uses(self) -> None:
        """Add each use that no claim has in a pool where it counts, and each that meets a stranger's claim."""
        for use in self.uses.all:
            if use.kind == uses.ADDRESS:
                continue
            for counted in self.uses.counted(use):
                if self.is_claimed(use, counted.network):
                    continue
                if pool := next(filter(counted.counts_for, self.uses.pools_with(use.block)), None):
                    self._add_use(use, counted.network, pool.key, ())
            if use in self._reported:
                near = [stranger for stranger in self.strangers_to(use) if self._meets(use, stranger)]
                for network, strangers in grouped((stranger.network, stranger) for stranger in near).items():
                    self._add_use(use, network, strangers[0].pool, strangers)

    def _meets(self, use: Use, stranger: Holder) -> bool:
        """Whether the use is on the same wire as the stranger's claim, as far as can be told."""
        if stranger.namespace == use.namespace:
            return True
        pool = self.snapshot.pools.get(stranger.pool)
        is_known = pool and pool.network == stranger.network
        counts = self.uses.counts_for(use, pool) if pool and is_known else self.uses.counts_in(use, stranger.network)
        return counts and not self.uses.is_elsewhere(use, stranger.network)

    def _add_use(self, use: Use, network: str, pool: PoolKey, strangers: Iterable[Holder]) -> None:
        neighbours = (holder for holder in self.at(use.block, network) if holder.namespace == use.namespace)
        holder = next((holder for holder in neighbours if _stands_for(holder, use)), None)
        holder = holder or self._add(Holder(use.block, network, pool, use.namespace, HolderState.IN_USE))
        holder.uses += (use,)
        holder.strangers = tuple(strangers)

    def _tell_leaks_from_unclaimed(self) -> None:
        for holder in self.all:
            if holder.state is HolderState.LEAKED:
                is_restored = holder.address and self.snapshot.looks_restored(holder.address)
                if is_restored or self.user_of(holder.network, holder.block, holder.namespace, holder.address):
                    holder.state = HolderState.UNCLAIMED

    @cached_property
    def _index(self) -> Holdings[Holder]:
        index: Holdings[Holder] = Holdings()
        for holder in self.all:
            index.add(holder.block, holder)
        return index

    @cached_property
    def _by_pool(self) -> dict[PoolKey, list[Holder]]:
        return grouped((holder.pool, holder) for holder in self.all)

    @cached_property
    def _held(self) -> dict[str, SpanSet]:
        spans: defaultdict[str, list[Span]] = defaultdict(list)
        for holder in self.all:
            # For the allocator, an IPAddress from a pool that it does not know is only a use.
            is_only_a_use = holder.address and self.uses.is_of_an_unknown_pool(holder.address) and not holder.record
            if not (is_only_a_use or holder.state in WITHOUT_A_CLAIM or holder.share is ShareKind.TAKEN):
                spans[holder.network].append(holder.block.span)
        return {network: SpanSet(taken) for network, taken in spans.items()}

    @cached_property
    def _used(self) -> tuple[dict[str, SpanSet], dict[str, list[CountedUse]]]:
        """By network: what is in use for every pool, and the uses that count only for some."""
        every = [counted for use in (*self.uses.all, *self.uses.networks) for counted in self.uses.counted(use)]
        spans = grouped((counted.network, counted.use.block.span) for counted in every if counted.counts_for_all)
        for_some = grouped((counted.network, counted) for counted in every if not counted.counts_for_all)
        return {network: SpanSet(used) for network, used in spans.items()}, for_some


def _within(pool: Pool, addresses: SpanSet | None) -> SpanSet:
    return addresses & pool.layout.addresses if addresses and pool.layout else SpanSet()


def _stands_for(holder: Holder, use: Use) -> bool:
    """Whether the use is that of this holder, which is in its namespace, and makes no other."""
    if holder.rendering:
        return use.kind in (uses.SET, uses.DATA)
    return any((known.cluster or known.name) == (use.cluster or use.name) for known in holder.uses[:1])
