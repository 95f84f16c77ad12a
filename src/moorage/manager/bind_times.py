"""Times each bind, for the metrics."""

from collections.abc import Callable

from moorage.api.claims import Claim
from moorage.api.references import PoolKey
from moorage.base import clock


class BindTimer:
    def __init__(self, on_bound: Callable[[PoolKey, float], None]) -> None:
        self._on_bound = on_bound
        self._first_seen: dict[str, float] = {}

    def claim_changed(self, old: Claim | None, new: Claim | None) -> None:
        if old is None and new and not new.address_name:
            self._first_seen[new.uid] = clock.now()
        elif old and new is None:
            self._first_seen.pop(old.uid, None)
        elif new and new.address_name and (seen := self._first_seen.pop(new.uid, None)) and new.allocated_here:
            # A creation time counts whole seconds, so it serves only for a claim that was here before us.
            created = clock.moment_of(new.metadata.creation_timestamp or "")
            self._on_bound(new.named_pool, clock.now() - min(seen, created + 1))
