"""What every check is given."""

from dataclasses import dataclass

from moorage.addresses import Block
from moorage.api import keys, metal3, metal3_data
from moorage.api.claims import Address
from moorage.api.records import AddressRecord, State
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.findings import Subject
from moorage.audit.remedies import Free, Remedy
from moorage.audit.renderings import Renderings
from moorage.audit.snapshot import Snapshot
from moorage.audit.terms import Terms
from moorage.kube.objects import Kind

CHECK_PROVIDER = "Check that the pool's provider is running, and read its log"


@dataclass(frozen=True)
class Case:
    snapshot: Snapshot
    terms: Terms
    renderings: Renderings

    def is_ours_to_judge(self, pool: PoolKey) -> bool:
        """At rest nobody serves the kinds that Moorage does not."""
        kind = Kind(pool.group, pool.kind)
        return not self.terms.at_rest or (kind in kinds.POOLS and self.snapshot.has(kind))

    def freeing(self, address: Address | None, record: AddressRecord | None) -> tuple[str, Remedy | None]:
        """The next step for an address whose claim is gone, and how to take it."""
        held = address or record
        assert held is not None
        block = record.chosen_block if record and record.is_token else held.block
        network = self.snapshot.network_of(address) if address else record.spec.network if record else ""
        if users := self.renderings.using(network, block):
            return f"Do not free it: {Subject.of(users[0].consumer)} has rendered it. See that finding", None

        tokens = self.snapshot.tokens_of(record.claim_uid) if record else []
        token = next((each for each in tokens if each.chosen_block == block and each.state is not State.RELEASED), None)
        doubt = self._doubt(held.pool, address, record, token)
        remedy = Free(
            held.claim,
            self.snapshot.claims.get(held.claim),
            address,
            None if record is token else record,
            token,
            doubt=doubt,
        )
        return advice(remedy, block or (record.name if record else None)), remedy

    def _doubt(
        self, key: PoolKey, address: Address | None, record: AddressRecord | None, token: AddressRecord | None
    ) -> str | None:
        snapshot = self.snapshot
        pool = snapshot.pools.get(key)
        if record and record.state is State.MOVED_AWAY:
            return "its claim was moved to another cluster"
        if unknown := self.renderings.perhaps_using(key):
            return f"{Subject.of(unknown[0].consumer)} has rendered an address of this pool that it does not hold"
        if metal3_data.DATA in snapshot.unread:
            return "a Metal3Data may have rendered it, and those could not be read"
        cluster = address.cluster_name if address else None
        seen_to_go = record and (record.state is State.ORPHANED or (token and token.outside.abandoned))
        if seen_to_go or (address and (address.namespace, cluster or "") in snapshot.clusters):
            return None
        stays_behind = key.is_cluster_scoped or (token is not None and pool is None)
        if cluster and pool and key[:2] == metal3.POOLS.group_kind:
            stays_behind = not (pool.object.cluster_name or keys.MOVE_HIERARCHY in pool.object.metadata.labels)
        return "a move to another cluster leaves just this behind" if stays_behind else None


def advice(remedy: Remedy, name: Block | str | None) -> str:
    if remedy.doubt:
        return f"It may be in use: {remedy.doubt}. If it is not, run moorage repair with --free {name}"
    return "moorage repair frees it"
