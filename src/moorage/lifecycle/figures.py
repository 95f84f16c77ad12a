"""What the lifecycle counts, for the metrics. No decision rests on it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from moorage.api.claims import Claim
from moorage.api.pools import Counts
from moorage.api.references import PoolKey
from moorage.kube import timing


@dataclass
class Figures:
    counts: dict[PoolKey, Counts] = field(default_factory=dict)
    """As last worked out, whether or not the pool's CRD has room for them."""
    backend_failures: Counter[tuple[PoolKey, str]] = field(default_factory=Counter)
    on_bound: Callable[[PoolKey, float], None] = lambda _pool, _seconds: None
    _first_seen: dict[str, float] = field(default_factory=dict)

    def claim_changed(self, old: Claim | None, new: Claim | None) -> None:
        if old is None and new and not new.address_name:
            self._first_seen[new.uid] = timing.now()
        elif old and new is None:
            self._first_seen.pop(old.uid, None)
        elif new and new.address_name and (seen := self._first_seen.pop(new.uid, None)) and new.allocated_here:
            # A creation time counts whole seconds, so it serves only for a claim that was here before us.
            created = timing.moment_of(new.metadata.creation_timestamp or "")
            self.on_bound(new.pool, timing.now() - min(seen, created + 1))
