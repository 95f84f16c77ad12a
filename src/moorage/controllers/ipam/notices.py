"""Tells the claims that wait why the IPAM controller is not at work. It needs no cache but that of the claims."""

from abc import abstractmethod
from collections.abc import Hashable
from typing import Any

from moorage.api.claims import Claim
from moorage.api.reasons import ALLOCATION_FAILED, POOL_NOT_READY, RELEASE_BLOCKED
from moorage.api.records import CRD_MISSING
from moorage.api.references import ClaimKey
from moorage.base import clock
from moorage.controllers.environment import Environment
from moorage.runtime.controller import Controller
from moorage.runtime.informer import Informer
from moorage.runtime.outcome import Explanation
from moorage.runtime.workqueue import WorkQueue

_CONCURRENCY = 4
_LISTS_TAKE_SECONDS = 1.5
"""How long the other lists may take after that of the claims, before a claim is told."""
_POLL_SECONDS = 1.0


class _Notices(Controller):
    def __init__(self, environment: Environment, queue_name: str) -> None:
        installed = self._installed = environment.installed
        self._settings = environment.settings
        self._claims = {kind: environment.informers.of(one.claims) for kind, one in installed.dialect_of.items()}
        self._queue = WorkQueue(self._reconcile, _CONCURRENCY)
        self.informers, self.queues, self.serves = list(self._claims.values()), {queue_name: self._queue}, {}
        for claims in self._claims.values():
            claims.on_change.append(self._claim_changed)

    def resync(self) -> None:
        for claims in self._claims.values():
            for claim in filter(self._waits_for_us, claims):
                self._queue.add(claim.key)

    def _claim_changed(self, _old: Claim | None, new: Claim | None) -> None:
        if new and self._waits_for_us(new):
            self._queue.add(new.key)

    async def _reconcile(self, key: ClaimKey) -> float | None:
        claim = self._claims[key.kind].get(key.namespace, key.name)
        return await self._explain(claim) if claim and self._waits_for_us(claim) else None

    @abstractmethod
    async def _explain(self, claim: Claim) -> float | None:
        """Tell a claim that waits, or return when to look at it again."""

    def _waits_for_us(self, claim: Claim) -> bool:
        waits = claim.releasable and claim.has_provider_finalizer if claim.terminating else not claim.address_name
        is_ours = waits and self._installed.serves(claim) and self._settings.selects(claim)
        return is_ours and not (claim.paused or claim.marked_for_move)


class WithoutRecords(_Notices):
    """Takes the IPAM controller's place while the CRD of records is missing."""

    @classmethod
    def if_installed(cls, environment: Environment) -> "WithoutRecords | None":
        installed = environment.installed
        return cls(environment) if installed.kinds and installed.dialects and not installed.has_records else None

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment, "claims")
        # An IPClaim's message fails its machine, so a CRD that is put back at once goes unmentioned.
        self._due = clock.monotonic() + self._settings.failure_patience

    def obstacle(self) -> str | None:
        return CRD_MISSING

    async def _explain(self, claim: Claim) -> float | None:
        if (remaining := self._due - clock.monotonic()) > 0:
            return remaining
        reason = RELEASE_BLOCKED if claim.terminating else ALLOCATION_FAILED
        why = Explanation(reason, f"Moorage serves no claim until the cluster's administrator acts: {CRD_MISSING}")
        if status := self._installed.dialect_of[claim.KIND].waiting_status(claim, why):
            await self._claims[claim.KIND].patch_status(claim, status)
            await self._claims[claim.KIND].warn(claim, why.reason, why.message)
        return None


class WhileListing(_Notices):
    """Speaks for the IPAM controller until that has listed every kind, and is idle from then on."""

    def __init__(self, environment: Environment, ipam: Controller) -> None:
        super().__init__(environment, "notices")
        self._ipam, self._listed_at = ipam, 0.0
        self._told: dict[str, Hashable] = {}
        """What each claim was told, by its UID. Another operator may be at work, and must have the last word."""

    async def synced(self) -> None:
        await super().synced()
        self._listed_at = clock.monotonic()

    def resync(self) -> None:
        if self._ipam.unlisted():
            super().resync()
        else:
            self._retire()

    def _retire(self) -> None:
        """Stop following the claims, so that a bind costs nothing here."""
        self._told.clear()
        for claims in self._claims.values():
            claims.on_change = [handler for handler in claims.on_change if handler != self._claim_changed]

    async def _explain(self, claim: Claim) -> float | None:
        if not (unlisted := self._ipam.unlisted()):
            self._retire()
            return None
        waited = clock.monotonic() - self._listed_at
        if waited < _LISTS_TAKE_SECONDS:
            return _LISTS_TAKE_SECONDS - waited
        failing = [informer for informer in unlisted if informer.reads.lasting(0)]
        # A large cluster is slow to list, and what the claim was told before a restart is most likely still so.
        is_due = failing or not claim.explanation or waited >= self._settings.failure_patience
        awaited = (failing or unlisted)[0]
        news = awaited.resource.qualified_name, bool(failing)
        if is_due and self._told.get(claim.uid) != news:
            why, claims = _not_listed(claim, awaited), self._claims[claim.KIND]
            status = self._installed.dialect_of[claim.KIND].waiting_status(claim, why)
            if status:
                await claims.patch_status(claim, status)
            # An IPClaim has no room for a wait that is no failure.
            if failing or not status:
                await claims.warn(claim, why.reason, why.message)
            self._told[claim.uid] = news
        return _POLL_SECONDS


def _not_listed(claim: Claim, informer: Informer[Any]) -> Explanation:
    error = informer.reads.lasting(0)
    cause = f"That keeps failing and is being retried: {error}" if error else "The API server has yet to answer"
    message = (
        f"Moorage serves no claim until it has listed {informer.resource.qualified_name}, since it could not tell "
        f"which addresses are in use. {cause}. If this lasts, check the conversion webhook of that kind"
    )
    return Explanation(RELEASE_BLOCKED if claim.terminating else POOL_NOT_READY, message, failure=False)
