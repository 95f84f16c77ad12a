"""The input of every check."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from moorage.addresses import Block
from moorage.api.claims import Address
from moorage.api.records import AddressRecord
from moorage.api.references import PoolKey
from moorage.audit.findings import Subject
from moorage.audit.holders import HolderTable
from moorage.audit.options import AuditOptions
from moorage.audit.peers import THIS_CLUSTER, Side
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.views.usage import free_in, largest_free_in
from moorage.consumers.lineage import KEEPERS
from moorage.pools.pool import Pool
from moorage.records import holds

CHECK_PROVIDER = "Check that the pool's provider is running, and read its log"
CHECK_MOORAGE = "Check that Moorage is running, and read its log"


@dataclass(frozen=True)
class CheckInput:
    holders: HolderTable
    options: AuditOptions
    peers: Sequence[Side] = ()
    """The other management clusters that were read."""

    @cached_property
    def side(self) -> Side:
        return Side(THIS_CLUSTER, self.holders)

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

    def largest_free(self, pool: Pool) -> Block | None:
        if pool.key not in self._largest_free:
            self._largest_free[pool.key] = largest_free_in(self.holders, pool)
        return self._largest_free[pool.key]

    @cached_property
    def _largest_free(self) -> dict[PoolKey, Block | None]:
        return {}

    def user_of(self, address: Address) -> str | None:
        """Name an object that shows the address to be in use."""
        return self.holders.user_of(self.snapshot.network_of(address), address.block, address.namespace, address)

    def keeper_of(self, record: AddressRecord) -> str | None:
        """Name what keeps the record's address from being freed: a use, or the machine that its claim was for."""
        # Beside a token, only the record of its address says whom the claim was for.
        whom = next(iter(self.snapshot.records_of(record.claim, record.address)), record).given_to
        user = self.holders.user_of(
            record.spec.network, record.address, record.claim.namespace, self.snapshot.address_of(record), whom
        )
        keepers = sorted(holds.keepers_for(record))
        return user or next((str(self._keepers[uid]) for uid in keepers if uid in self._keepers), None)

    @cached_property
    def _keepers(self) -> dict[str, Subject]:
        return {keeper.uid: Subject.of(keeper, kind) for kind in KEEPERS for keeper in self.snapshot.all(kind)}
