"""Takes the IPAM controller's place while the CRD of records is missing, and tells the claims that wait."""

from moorage.api.claims import Claim
from moorage.api.reasons import ALLOCATION_FAILED, RELEASE_BLOCKED
from moorage.api.records import CRD_MISSING
from moorage.api.references import ClaimKey
from moorage.base import clock
from moorage.controllers.environment import Environment
from moorage.runtime.controller import Controller
from moorage.runtime.outcome import Explanation
from moorage.runtime.workqueue import WorkQueue

_CONCURRENCY = 4


class WithoutRecords(Controller):
    @classmethod
    def if_installed(cls, environment: Environment) -> "WithoutRecords | None":
        installed = environment.installed
        return cls(environment) if installed.kinds and installed.dialects and not installed.has_records else None

    def __init__(self, environment: Environment) -> None:
        installed, self._settings = environment.installed, environment.settings
        self._kinds = {kind.resource.group_kind: kind for kind in installed.kinds}
        self._dialects = {each.claims.kind: each for each in installed.dialects}
        self._claims = {kind: environment.informers.of(each.claims) for kind, each in self._dialects.items()}
        self._queue = WorkQueue(self._explain, _CONCURRENCY)
        # An IPClaim's message fails its machine, so a CRD that is put back at once goes unmentioned.
        self._due = clock.monotonic() + self._settings.failure_patience
        self.informers, self.queues, self.serves = list(self._claims.values()), {"claims": self._queue}, {}
        for claims in self._claims.values():
            claims.on_change.append(self._claim_changed)

    def obstacle(self) -> str | None:
        return CRD_MISSING

    def resync(self) -> None:
        for claim in (claim for claims in self._claims.values() for claim in claims):
            self._queue.add(claim.key)

    def _claim_changed(self, _old: Claim | None, new: Claim | None) -> None:
        if new:
            self._queue.add(new.key)

    async def _explain(self, key: ClaimKey) -> float | None:
        claims = self._claims[key.kind]
        claim = claims.get(key.namespace, key.name)
        if claim is None or not self._waits_for_us(claim):
            return None
        if (remaining := self._due - clock.monotonic()) > 0:
            return remaining
        reason = RELEASE_BLOCKED if claim.terminating else ALLOCATION_FAILED
        why = Explanation(reason, f"Moorage serves no claim until the cluster's administrator acts: {CRD_MISSING}")
        if status := self._dialects[key.kind].waiting_status(claim, why):
            await claims.patch_status(claim, status)
            await claims.warn(claim, why.reason, why.message)
        return None

    def _waits_for_us(self, claim: Claim) -> bool:
        kind = self._kinds.get(claim.named_pool.group_kind)
        if not (kind and claim.KIND in kind.conventions and self._settings.selects(claim)):
            return False
        waits = claim.releasable and claim.has_provider_finalizer if claim.terminating else not claim.address_name
        return waits and not (claim.paused or claim.marked_for_move)
