"""The input of every check, and the advice on freeing an address that several checks give."""

from dataclasses import dataclass
from functools import cached_property

from moorage.addresses import Block
from moorage.api import keys, metal3
from moorage.api.claims import Address, Claim
from moorage.api.records import AddressRecord, RecordState
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.findings import Subject
from moorage.audit.holders import HolderTable
from moorage.audit.options import AuditOptions
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.remedies import Free, Remedy
from moorage.audit.views.usage import free_in
from moorage.consumers.lineage import KEEPERS
from moorage.kube.objects import Kind
from moorage.records import holds

CHECK_PROVIDER = "Check that the pool's provider is running, and read its log"
CHECK_MOORAGE = "Check that Moorage is running, and read its log"


@dataclass(frozen=True)
class CheckInput:
    holders: HolderTable
    options: AuditOptions

    @property
    def snapshot(self) -> Snapshot:
        return self.holders.snapshot

    @cached_property
    def free(self) -> dict[PoolKey, int]:
        """How many addresses are free at most, in each pool that has its own and each group of such pools."""
        free = free_in(self.holders)
        for key, group in self.snapshot.groups.items():
            if all(member in self.snapshot.pools and member in free for member in group.pools):
                free[key] = sum(free[member] for member in set(group.pools))
        return free

    def user_of(self, address: Address) -> str | None:
        """Name an object that shows the address to be in use."""
        return self.holders.user_of(self.snapshot.network_of(address), address.block, address.namespace, address)

    def keeper_of(self, record: AddressRecord) -> str | None:
        """Name what keeps the record's address from being freed: a use, or the machine that its claim was for."""
        user = self.holders.user_of(
            record.spec.network, record.address, record.claim.namespace, self.snapshot.address_of(record)
        )
        keepers = sorted(holds.keepers_of(holds.holds_of(record)))
        return user or next((str(self._keepers[uid]) for uid in keepers if uid in self._keepers), None)

    @cached_property
    def _keepers(self) -> dict[str, Subject]:
        return {keeper.uid: Subject.of(keeper, kind) for kind in KEEPERS for keeper in self.snapshot.all(kind)}

    def freeing(self, address: Address | None, record: AddressRecord | None) -> tuple[str, Remedy | None]:
        """Return the advice for an address whose claim is gone, and the remedy if it may be freed."""
        held = address or record
        assert held is not None
        pool = held.pool if isinstance(held, AddressRecord) else held.named_pool
        block = record.chosen_block if record and record.is_token else held.block
        network = self.snapshot.network_of(address) if address else record.spec.network if record else ""
        if user := (address and self.user_of(address)) or (record and self.keeper_of(record)):
            return f"Do not free it: it is in use, as {user} shows. It can be freed once that is gone", None

        namesake = self.snapshot.claims.get(held.claim)
        if namesake and self._is_back(namesake, block, address):
            return "Its claim is here. Finish any move or restore, and check that Moorage is running", None

        tokens = self.snapshot.tokens_of(record.claim_uid) if record else []
        token = next(
            (each for each in tokens if each.chosen_block == block and each.state is not RecordState.RELEASED), None
        )
        is_awaited = namesake and namesake.address_name is None and namesake.named_pool == pool
        if is_awaited and address and self.snapshot.looks_restored(address):
            return self.rejoining(address), None
        doubt = "a claim of that name waits, and may have been restored without its marks" if is_awaited else None
        if not doubt and block and (elsewhere := self.holders.uncounted_users(block, network)):
            doubt = f"{elsewhere[0]} shows it, and may be in the same network"
        doubt = doubt or self._doubt(pool, address, record, token)
        remedy = Free(held.claim, namesake, address, None if record is token else record, token, doubt=doubt)
        return advice(remedy, block or (record.name if record else None)), remedy

    def rejoining(self, address: Address) -> str:
        """Return the advice for an IPAddress whose claim is here and does not show it, as after a restore."""
        keep = "Delete neither the claim nor the IPAddress: a machine may be running on the address"
        pool = self.snapshot.pools.get(address.named_pool)
        if pool and pool.stamped_network:
            return f"{keep}. If they belong together, annotate the claim {keys.REQUESTED_ADDRESS}={address.block}"
        return f"{keep}. Finish any move or restore, and check that the pool's provider is running"

    def _is_back(self, claim: Claim, block: Block | None, address: Address | None) -> bool:
        if claim.marked_for_move or self.snapshot.is_paused(claim) or claim.block == block:
            return True
        has_it = address and (claim.uid in address.claim_uids or claim.address_name == address.name)
        return bool(has_it or (claim.address_name is None and claim.may_have_had_an_address))

    def _doubt(
        self, key: PoolKey, address: Address | None, record: AddressRecord | None, token: AddressRecord | None
    ) -> str | None:
        snapshot = self.snapshot
        pool = snapshot.pools.get(key)
        if record and record.state is RecordState.MOVED_AWAY:
            return "its claim was moved to another cluster"
        if record and holds.lost_holder(record):
            return "a restore of etcd lost the claim that had it, so the cluster does not show its machine either"
        if unknown := self.holders.renderings.perhaps_using(key):
            return f"{Subject.of(unknown[0].consumer)} has rendered an address of this pool that it does not hold"
        if self.holders.renderings.may_be_blind_to(key):
            return "a machine may have rendered it, and not all that was rendered could be checked"
        if kinds.CLUSTER in snapshot.unread:
            return "a move may be under way, and Clusters could not be read"
        if kinds.MACHINE in snapshot.unread:
            return "a Machine may use it, and Machines could not be read"
        cluster = address.cluster_name if address else None
        seen_to_go = record and (record.state is RecordState.ORPHANED or (token and token.outside.abandoned))
        if not seen_to_go and address and snapshot.looks_restored(address):
            return "it has no owner, so a backup may have brought it without its claim or its machine"
        if seen_to_go or (address and self._cluster_is_still_here(address)):
            return None
        is_unknown = not snapshot.has(kind := Kind(key.group, key.kind)) or kind not in kinds.POOLS
        stays_behind = key.is_cluster_scoped or is_unknown or (token is not None and pool is None)
        if cluster and pool and key[:2] == metal3.POOLS.group_kind:
            stays_behind = not (pool.object.cluster_name or keys.MOVE_HIERARCHY in pool.object.metadata.labels)
        return "a move to another cluster leaves just this behind" if stays_behind else None

    def _cluster_is_still_here(self, address: Address) -> bool:
        """Whether the address's Cluster exists. One that is younger than the address only shares its name."""
        cluster = self.snapshot.clusters.get((address.namespace, address.cluster_name or ""))
        born = address.metadata.creation_timestamp or ""
        return cluster is not None and (cluster.metadata.creation_timestamp or "") <= born


def advice(remedy: Remedy, name: Block | str | None) -> str:
    if remedy.doubt:
        return f"It may be in use: {remedy.doubt}. If it is not, run moorage repair with --free {name}"
    return "moorage repair frees it"
