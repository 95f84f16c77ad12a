"""What a bind and a release ask of the place where a pool's addresses are kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

from moorage.api.claims import Claim
from moorage.api.records import AddressRecord, Token
from moorage.api.references import Assignment, PoolKey
from moorage.records.holds import Hold


class Obtained(NamedTuple):
    claim: Claim
    """As it is now. A source may have written to it."""
    origin: PoolKey
    """The pool that the address comes from."""
    assignment: Assignment
    is_fresh: bool
    """Whether the address is first given to this very claim, and not adopted."""
    record: AddressRecord | None = None
    """Set if the source has made the claim's record already."""
    token: Token | None = None
    annotations: Mapping[str, str] = {}
    """What is committed to the claim together with its binding."""


class Source(ABC):
    """The defaults suit a source that keeps nothing outside the cluster."""

    @abstractmethod
    async def obtain(self, claim: Claim) -> Obtained:
        """Return the address that the claim has, or else find it a new one. Raises Wait."""

    @abstractmethod
    async def existing(self, claim: Claim) -> Assignment | None:
        """Return the address that the claim has, without writing to the claim or asking an outside system."""

    async def after_commit(self, token: Token, committed: Claim) -> Claim:
        return committed

    def is_releasing(self, claim: Claim) -> bool:
        """Whether a release has begun and must finish before the claim can go. Raises Wait if it is failing."""
        return False

    async def refresh(self, claim: Claim) -> None:
        """Read from the API server whatever `release` will act on."""
        return

    async def release(self, claim: Claim, holds_on: Callable[[Token], list[Hold]]) -> bool:
        """Begin to give the address back, unless a hold needs it. Return whether the claim is abandoned."""
        return False

    async def let_move(self, claim: Claim) -> None:
        return None
