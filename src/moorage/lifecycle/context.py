"""What the steps of the lifecycle share."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from moorage.api.claims import Claim
from moorage.api.references import ClaimKey, PoolKey
from moorage.kube import errors
from moorage.kube.cache import Cache
from moorage.kube.client import Client
from moorage.kube.objects import KubeObject
from moorage.kube.queue import WorkQueue
from moorage.lifecycle.arrivals import Arrivals
from moorage.lifecycle.evidence import Evidence
from moorage.lifecycle.figures import Figures
from moorage.lifecycle.gate import Gate
from moorage.lifecycle.ledger import Ledger
from moorage.lifecycle.line import Line
from moorage.lifecycle.outside.state import OutsideState
from moorage.lifecycle.settings import Settings
from moorage.lifecycle.view import View
from moorage.pools.installed import Installed

T = TypeVar("T", bound=KubeObject)


@dataclass(frozen=True)
class Context:
    client: Client
    settings: Settings
    installed: Installed
    installation: str
    """The UID of this cluster's `kube-system` namespace."""
    view: View
    ledger: Ledger
    evidence: Evidence
    arrivals: Arrivals
    gate: Gate
    line: Line
    claim_queue: WorkQueue[ClaimKey]
    """One key covers a claim and all records and addresses that name it, so these never race here."""
    pool_queue: WorkQueue[PoolKey]
    outside: OutsideState
    figures: Figures = field(default_factory=Figures)
    blocked_by_address: dict[ClaimKey, str] = field(default_factory=dict)
    """Claims that wait for somebody else's IPAddress of this name to go."""

    @property
    def queues(self) -> dict[str, WorkQueue[Any]]:
        return {
            "claims": self.claim_queue,
            "pools": self.pool_queue,
            "tokens": self.outside.token_queue,
            "patrols": self.outside.patrol_queue,
            "secrets": self.outside.secret_queue,
        }

    def leave_line(self, claim: ClaimKey) -> None:
        self.line.leave(claim)
        self.outside.turns.leave(claim)

    async def confirm_claim(self, claim: Claim) -> None:
        await confirm(self.view.claims[claim.KIND], claim)


async def confirm(cache: Cache[T], known: T) -> None:
    """Raise Stale unless the object, read live, is still exactly as we know it."""
    live = await cache.live(*known.object_key)
    if live is None or live.revision != known.revision:
        raise errors.Stale(f"{cache.resource.kind} {known.name} has changed")
