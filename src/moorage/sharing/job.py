"""What one run is asked to do, and how it takes a step."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from moorage.addresses import SpanSet
from moorage.audit.findings import some_of
from moorage.base import clock
from moorage.base.failure import Failure
from moorage.kube import errors
from moorage.pools.pool import NetworkScope

_ATTEMPTS = 8
_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Job:
    pool: str
    """NAME, or KIND/NAME."""
    namespace: str = ""
    apply: bool = False
    scope: NetworkScope = NetworkScope.CLUSTER
    other_name: str = ""
    """What people call the other cluster. The default is its server."""
    patience: float = 60
    """How many seconds to wait for an operator."""
    on_step: Callable[[str], None] = lambda _: None
    """Hears of each change once it is made, or in a dry run in its place."""
    on_note: Callable[[str], None] = lambda _: None

    async def step(self, words: str, action: Callable[[], Awaitable[object]]) -> None:
        if self.apply:
            await action()
        self.on_step(words)

    async def wait(self, obstacle: Callable[[], Awaitable[str | None]]) -> None:
        """Wait until `obstacle` names none. Raise Failure with its words if that takes too long."""
        deadline = clock.monotonic() + self.patience
        while why := await obstacle():
            if clock.monotonic() > deadline:
                raise Failure(f"{why}. Then run this command again, and it goes on from here")
            await asyncio.sleep(_POLL_SECONDS)


async def until_undisturbed(attempt: Callable[[], Awaitable[None]]) -> None:
    """Begin again, from what the clusters then show, whenever an object has changed under an attempt."""
    for _ in range(_ATTEMPTS):
        try:
            return await attempt()
        except errors.Stale as error:
            cause = error
    raise Failure(f"the clusters keep changing, so run this command again: {cause}")


def in_words(addresses: SpanSet) -> str:
    return some_of(addresses.entries)
