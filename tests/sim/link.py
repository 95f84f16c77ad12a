"""A client's way to an in-memory server. It takes the same faults as the HTTP proxy in front of a real one."""

import asyncio
import functools
from email.utils import formatdate
from typing import NamedTuple

import msgspec

from moorage.sandbox.credentials import OPERATOR
from tests.sim.api_server import Rejected, Reply, parse_target
from tests.sim.loop import server_time
from tests.support.proxy import Interception, Request

_VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}


class Asked(NamedTuple):
    """What a request needs a right to."""

    verb: str
    group: str
    resource: str
    namespace: str
    name: str = ""

    @classmethod
    def by(cls, request):
        where = parse_target(request.target)
        name = where.name or where.query.get("fieldSelector", "").removeprefix("metadata.name=")
        verb = _VERBS.get(request.method) or ("watch" if "watch" in where.query else "get" if where.name else "list")
        return cls(verb, where.group, where.plural + where.part, where.namespace, name)


@functools.lru_cache(1)
def _dated(second):
    return {"Date": formatdate(second, usegmt=True)}


class _Response:
    """As much of aiohttp's response as the client uses."""

    def __init__(self, reply):
        self.status, self._body, self.headers = (
            reply.status,
            reply.body,
            _dated(int(server_time())) | dict(reply.headers),
        )

    async def read(self):
        return self._body


class _Stream:
    status = 200

    def __init__(self, link, watch):
        self.content, self._link, self._watch = self, link, watch
        self.headers = _dated(int(server_time()))

    async def readline(self):
        link, watch = self._link, self._watch
        while watch.lines or not watch.ended:
            if not watch.lines or link.holds(watch.kind[1]):
                await watch.news()
            elif link.is_missing_events:
                watch.lines.clear()
            else:
                if lag := link.watch_lag():
                    await asyncio.sleep(lag)
                if watch.lines:
                    return watch.lines.popleft()
        return b""

    def close(self):
        self._watch.end()
        self._link.watches.remove(self._watch)


class Link(Interception):
    """It is also the client's transport."""

    server, namespace, context = "memory", "default", ""

    def __init__(self, api, permits=lambda _asked: True):
        super().__init__()
        self.watches = []
        self.watch_lag = lambda: 0
        """Seconds by which the next event is late."""
        self.read_age = lambda _request: 0
        """Seconds by which the answer to a read is old."""
        self._api, self._permits = api, permits

    async def start(self):
        pass

    async def stop(self):
        await self.cut_watches()

    async def renew_credentials(self):
        pass

    async def send(self, method, target, body, headers, timeout):
        request = Request(method, target, headers, b"" if body is None else msgspec.json.encode(body))
        if "watch=true" in target:
            return await self._open_watch(request)
        return _Response(await self.exchange(request, timeout))

    async def exchange(self, request, timeout):
        self.requests.append(request)
        if self.interceptors:
            async with asyncio.timeout(timeout):
                reply = await self.answer(request)
        else:
            await asyncio.sleep(0)
            reply = await self.forward(request)
        if reply is None:
            raise ConnectionResetError("the connection was closed")
        return reply

    async def forward(self, request):
        if request.asks_for_own_rights:
            asked = Asked(**msgspec.json.decode(request.body)["spec"]["resourceAttributes"])
            return Reply(201, msgspec.json.encode({"status": {"allowed": self._permits(asked)}}))
        if not self._permits(Asked.by(request)):
            return self._deny(request)
        return await self._api.handle(
            request.method, request.target, request.headers, request.body, self.read_age(request)
        )

    def has_delivered(self):
        """Whether every event has been handed over, but for those that the test is holding up."""
        return not any(watch.lines and not self.lags_on(watch.kind[1]) for watch in self.watches)

    async def release_watches(self, but=()):
        self.held = set(but)
        for watch in self.watches:
            watch.wake()

    async def expire_watches(self):
        self.is_missing_events = False
        for watch in self.watches:
            watch.lines.clear()
            watch.expire()

    async def cut_watches(self):
        for watch in self.watches:
            watch.lines.clear()
            watch.end()

    async def _open_watch(self, request):
        await asyncio.sleep(0)
        if not self._permits(Asked.by(request)):
            return _Response(self._deny(request))
        try:
            self.watches.append(watch := self._api.watch(request.target, request.headers))
        except Rejected as rejection:
            return _Response(rejection.reply)
        self.watches_opened += 1
        return _Stream(self, watch)

    def _deny(self, request):
        self.denied.append(message := f'{request} is forbidden: User "{OPERATOR}" cannot do that')
        return Rejected(403, "Forbidden", message).reply
