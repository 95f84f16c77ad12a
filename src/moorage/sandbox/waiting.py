"""Waiting for a condition, never for a length of time."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from moorage.sandbox.processes import SandboxError

T = TypeVar("T")


class GaveUp(SandboxError):
    pass


async def until(probe: Callable[[], Awaitable[T | None]], awaited: str, timeout: float = 30) -> T:
    """The first true result of `probe`. The longer a probe takes, the less often it is made."""
    began = time.monotonic()
    while True:
        asked = time.monotonic()
        if result := await probe():
            return result
        now = time.monotonic()
        if now - began > timeout:
            raise GaveUp(f"gave up after {timeout:g} s waiting for {awaited}")
        await asyncio.sleep(max(0.01, min((now - began) / 10, 0.25), min(2 * (now - asked), 1)))
