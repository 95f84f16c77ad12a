"""Plain JSON requests to a sandbox's own servers."""

import contextlib
from collections.abc import Mapping
from typing import Any

import aiohttp

from moorage.sandbox.processes import Process, SandboxError
from moorage.sandbox.waiting import until

_START_SECONDS = 180


class Rest:
    def __init__(self, session: aiohttp.ClientSession, url: str, headers: Mapping[str, str] | None = None) -> None:
        self.url = url
        self._session = session
        self._headers = headers or {}

    def through(self, url: str) -> "Rest":
        return Rest(self._session, url, self._headers)

    async def call(self, method: str, path: str, body: Any = None, **query: str) -> Any:
        async with self._session.request(
            method, self.url + path, json=body, params=query, headers=self._headers
        ) as response:
            if response.status >= 400:
                raise SandboxError(f"{method} {path} failed with {response.status}: {(await response.text())[:300]}")
            return await response.json() if response.status != 204 else None

    async def await_answer(self, path: str, server: Process) -> None:
        async def answers() -> bool:
            server.require_running()
            with contextlib.suppress(aiohttp.ClientError, SandboxError):
                await self.call("GET", path)
                return True
            return False

        await until(answers, f"{server.name} to answer", _START_SECONDS)
