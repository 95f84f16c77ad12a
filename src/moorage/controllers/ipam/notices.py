"""Tells the claims that wait why the IPAM controller is not at work."""

from functools import partial
from typing import Any

from moorage.api.claims import Claim
from moorage.api.reasons import ALLOCATION_FAILED, POOL_NOT_READY, RELEASE_BLOCKED, SERVES_NO_CLAIM
from moorage.base import clock
from moorage.controllers.environment import Environment
from moorage.controllers.notices import Notices, WhileListing, why_unlisted
from moorage.runtime.controller import Controller
from moorage.runtime.informer import Informer
from moorage.runtime.outcome import Explanation


class WithoutRecords(Notices[Claim]):
    """Takes the IPAM controller's place while the CRD of records is missing."""

    @classmethod
    def if_installed(cls, environment: Environment) -> "WithoutRecords | None":
        installed = environment.installed
        return cls(environment) if installed.kinds and installed.dialects and installed.missing_crd else None

    def __init__(self, environment: Environment) -> None:
        super().__init__("claims", _claims(environment), partial(_waits_for_us, environment))
        self._dialects = environment.installed.dialect_of
        # An IPClaim's message fails its machine, so a CRD that is put back at once goes unmentioned.
        self._missing = environment.installed.missing_crd
        self._due = clock.monotonic() + environment.settings.failure_patience

    def obstacle(self) -> str | None:
        return self._missing

    async def _explain(self, cache: Informer[Claim], claim: Claim) -> float | None:
        if (remaining := self._due - clock.monotonic()) > 0:
            return remaining
        reason = RELEASE_BLOCKED if claim.terminating else ALLOCATION_FAILED
        why = Explanation(reason, f"{SERVES_NO_CLAIM}: {self._missing}")
        if status := self._dialects[claim.KIND].waiting_status(claim, why):
            await cache.patch_status(claim, status)
            await cache.warn(claim, why.reason, why.message)
        return None


class ClaimsWhileListing(WhileListing[Claim]):
    def __init__(self, environment: Environment, ipam: Controller) -> None:
        super().__init__(environment, ipam, "notices", _claims(environment), partial(_waits_for_us, environment))
        self._dialects = environment.installed.dialect_of

    def _has_a_reason(self, claim: Claim) -> bool:
        return bool(claim.explanation)

    async def _tell(self, cache: Informer[Claim], claim: Claim, awaited: Informer[Any], *, is_failing: bool) -> None:
        message = (
            f"Moorage serves no claim until it has listed {awaited.resource.qualified_name}, since it could not tell "
            f"which addresses are in use. {why_unlisted(awaited)}"
        )
        why = Explanation(RELEASE_BLOCKED if claim.terminating else POOL_NOT_READY, message, failure=False)
        status = self._dialects[claim.KIND].waiting_status(claim, why)
        if status:
            await cache.patch_status(claim, status)
        # An IPClaim has no room for a wait that is no failure.
        if is_failing or not status:
            await cache.warn(claim, why.reason, why.message)


def _claims(environment: Environment) -> list[Informer[Claim]]:
    return [environment.informers.of(dialect.claims) for dialect in environment.installed.dialect_of.values()]


def _waits_for_us(environment: Environment, claim: Claim) -> bool:
    waits = claim.releasable and claim.has_provider_finalizer if claim.terminating else not claim.address_name
    is_ours = waits and environment.installed.serves(claim) and environment.settings.selects(claim)
    return is_ours and not (claim.paused or claim.marked_for_move)
