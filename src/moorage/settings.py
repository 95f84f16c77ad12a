"""What an operator can be told."""

from dataclasses import dataclass, field

from moorage.api import keys
from moorage.backends.endpoints import Endpoints
from moorage.kube.objects import KubeObject
from moorage.pools.pool import NetworkScope


@dataclass(frozen=True)
class Settings:
    """The flags of `moorage run` that the controllers read. Times are in seconds."""

    namespace: str = ""
    watch_filter: str = ""
    network_scope: NetworkScope = NetworkScope.CLUSTER
    orphan_grace: float = 15 * 60
    arrival_quiet: float = 30
    arrival_limit: float = 10 * 60
    stale_read_window: float = 60
    outside_timeout: float = 30
    late_reply_window: float = 24 * 3600
    history_retention: float = 400 * 86400
    allowed_endpoints: Endpoints = field(default_factory=Endpoints)
    secret_namespaces: tuple[str, ...] | None = None
    """The only namespaces whose Secrets the operator may ask for. None for wherever it has the rights."""
    sync_period: float = 10 * 60
    concurrency: int = 32

    # These only keep passing states out of statuses and events. No promise rests on them.
    patience: float = 1.0
    """How long a wait that usually ends at once may last before the claim is told why."""
    failure_patience: float = 10.0
    """How long requests for a claim may fail before the claim is told."""
    evidence_wait: float = 5.0
    """How long the watch gets to show how a vanished claim went."""
    status_delay: float = 0.25
    """How long changes to a pool's counts are gathered into one write."""

    def covers(self, namespace: str) -> bool:
        return self.namespace in ("", namespace)

    def selects(self, each: KubeObject) -> bool:
        """Whether `--namespace` and `--watch-filter` leave the object to this operator."""
        return self.covers(each.namespace) and self.watch_filter in ("", each.metadata.labels.get(keys.WATCH_FILTER))
