"""The SharedRanges and the claims of their shares, as this operator has them."""

from cachetools import TTLCache

from moorage.api.claims import Claim
from moorage.api.cluster_api import IPAddressClaim
from moorage.api.records import RECORDS
from moorage.api.references import ClaimKey
from moorage.api.shares import SHARED_RANGES
from moorage.base import clock
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.follower import Shared
from moorage.controllers.shared_ranges.shares import Share, range_name_of
from moorage.controllers.shared_ranges.stock import Stock
from moorage.records.store import RecordStore
from moorage.runtime.index import index_of
from moorage.runtime.informer import Informer


class Caches:
    def __init__(self, environment: Environment, ipam: Shared) -> None:
        self.view, self._waiting = ipam.view, ipam.waiting
        self.ranges, self.records = environment.informers.of(SHARED_RANGES), environment.informers.of(RECORDS)
        self.store = RecordStore(self.records)
        dialect = environment.installed.dialect_of.get(IPAddressClaim.KIND)
        self.claim_caches = [environment.informers.of(dialect.claims)] if dialect else []
        """Empty where only Metal3's claims are served. No pool on an outside system is served then either."""
        self.by_range = index_of(self.claim_caches, range_name_of)
        self.dismissed: TTLCache[tuple[ClaimKey, str, int], str] = TTLCache(10_000, 30, clock.monotonic)
        """The UIDs of the claims that this operator has just deleted as needless, by name, need and attempt."""

    @property
    def claims(self) -> Informer[Claim]:
        return self.claim_caches[0]

    def shares(self, name: str) -> list[Share]:
        """Return the shares that were taken under this name, oldest first."""
        found = (Share.of(self.view, claim) for claim in self.by_range[name])
        return sorted(found, key=lambda share: (share.number, share.claim.key))

    def stock(self, name: str) -> Stock | None:
        shared = self.ranges.get("", name)
        return Stock(self.view, shared, self.shares(name), self._waiting.shortages()) if shared else None

    async def refresh(self, name: str) -> Stock | None:
        """Read the SharedRange from the API server, and then its claims.

        In that order, a write that is conditional on the SharedRange fails if a share was let go since it was read.
        """
        shared = await self.ranges.refresh("", name)
        if shared and shared.spec.parent and self.claim_caches:
            namespace = shared.spec.parent.namespace
            listed = (await self.claims.read(namespace)).items
            live = {claim.name: claim.revision for claim in listed if range_name_of(claim) == name}
            cached = {claim.name: claim.revision for claim in self.by_range[name] if claim.namespace == namespace}
            for claim_name in sorted({claim_name for claim_name, _ in live.items() ^ cached.items()}):
                await self.claims.refresh(namespace, claim_name)
        for share in self.shares(name):
            if share.claim.address_name and not share.is_bound and share.claim.token_note:
                await self.records.refresh("", share.claim.token_note.token)
        if shared is None:
            return None
        # The cache may have a newer SharedRange by now, which was not read before the claims.
        return Stock(self.view, shared, self.shares(name), self._waiting.shortages())
