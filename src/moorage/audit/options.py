"""How strict an audit is."""

from dataclasses import dataclass, field

from moorage.base import clock

MIN_AGE = 300.0


@dataclass(frozen=True)
class AuditOptions:
    min_age: float = MIN_AGE
    """In seconds: how long a claim may wait for its first address, and a deletion may take."""
    now: float = field(default_factory=clock.now)

    def has_lasted(self, since: str | None, allowance: float = 0) -> bool:
        try:
            return self.now - clock.moment_of(since or "") >= self.min_age + allowance
        except ValueError:
            return True
