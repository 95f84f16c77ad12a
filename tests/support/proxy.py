"""Where faults are injected between a client and a server, and the HTTP proxy that does so for a real one."""

import asyncio
import contextlib
import json
import re
import ssl
from dataclasses import dataclass
from functools import cached_property

import aiohttp
from aiohttp import web

from moorage.sandbox.processes import LOOPBACK

_PATH = re.compile(r"/apis?/(?:([^/]+\.[^/]+)/)?v[^/]+(?:/namespaces/([^/]+)(?=/))?/([^/]+)(?:/([^/]+))?(/status)?$")
_DENIED = re.compile(r"is forbidden: (User|cannot set)")


@dataclass(frozen=True)
class Request:
    PASSED_HEADERS = ("Authorization", "Accept", "Content-Type", "User-Agent")
    is_outside = False

    method: str
    target: str
    headers: dict
    body: bytes

    @cached_property
    def _parts(self):
        path = self.target.partition("?")[0]
        return match.groups("") if (match := _PATH.match(path)) else ("", "", path, "", "")

    @property
    def plural(self):
        return self._parts[2]

    @cached_property
    def name(self):
        return json.loads(self.body)["metadata"].get("name", "") if self.method == "POST" else self._parts[3]

    @property
    def is_write(self):
        return self.method != "GET" and not self.asks_for_own_rights

    @property
    def asks_for_own_rights(self):
        """Whether it is a SelfSubjectAccessReview, which stores nothing."""
        return self.plural == "selfsubjectaccessreviews"

    @property
    def verb(self):
        return self.method if self.name else "LIST"

    def reads_like(self, description):
        """A status write must be named as one: on a slow host it can come before the write that a test means."""
        text = str(self)
        return text.startswith(description) and text.endswith("/status") == description.endswith("/status")

    def __str__(self):
        group, _, plural, _, part = self._parts
        kind = f"{plural}.metal3" if (group, plural) == ("ipam.metal3.io", "ipaddresses") else plural
        name = "" if plural == "events" else self.name  # an event's name differs from run to run
        return f"{self.verb} {kind}{'/' if name else ''}{name}{part}"


class Hangup(Exception):
    """Raised by an interceptor to close the connection without an answer."""


async def hang_up(_request):
    raise Hangup


def failure(code, reason="Injected", headers=None):
    body = {"kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": f"injected {code}"}
    return web.json_response(body, status=code, headers=headers)


class Interception:
    """A subclass has `forward`, and `release_watches`, `expire_watches` and `cut_watches`."""

    def __init__(self):
        self.requests = []
        """All but watches, in order of arrival."""
        self.interceptors = []
        """Async functions of a request. One that returns a response answers in the server's place."""
        self.denied = []
        """What the API server said to requests that the account may not make."""
        self.in_flight = 0
        self.watches_opened = 0
        self.held = set()
        self.is_missing_events = False

    @property
    def writes(self):
        return [str(request) for request in self.requests if request.is_write]

    def holds(self, plural):
        return plural in self.held or "*" in self.held

    def lags_on(self, plural):
        return self.is_missing_events or self.holds(plural)

    def hold_watches(self, *plurals):
        """Events pile up undelivered, for these kinds or for all."""
        self.held |= set(plurals or ["*"])

    def miss_events(self):
        """Events are thrown away until `expire_watches`, as when a watch falls too far behind."""
        self.is_missing_events = True

    def once(self, description, action):
        """Run `action(request)` in place of the first request that reads like `description`."""
        happened = asyncio.Event()

        async def interceptor(request):
            if request.reads_like(description) and interceptor in self.interceptors:
                self.interceptors.remove(interceptor)
                try:
                    return await action(request)
                finally:
                    happened.set()
            return None

        self.interceptors.append(interceptor)
        return happened

    def always(self, description, action):
        """As `once`, but for every such request until the function that this returns is called."""

        async def interceptor(request):
            return await action(request) if request.reads_like(description) else None

        self.interceptors.append(interceptor)
        return lambda: self.interceptors.remove(interceptor)

    def answer(self, request):
        """Return the response, or None to hang up. A server carries out what it received, whatever the sender does."""
        return asyncio.shield(self._answer(request))

    async def _answer(self, request):
        self.in_flight += 1
        try:
            for interceptor in list(self.interceptors):
                if (response := await interceptor(request)) is not None:
                    return response
            return await self.forward(request)
        except (Hangup, aiohttp.ClientError):
            return None
        finally:
            self.in_flight -= 1


class Proxy(Interception):
    def __init__(self, server, certificate=None, request_type=Request):
        super().__init__()
        self._server, self._certificate, self._request_type = server, certificate, request_type
        self._flow = asyncio.Condition()
        self._watches = {}

    async def start(self):
        trust = ssl.create_default_context(cafile=self._certificate) if self._certificate else True
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=trust, limit=0),
            timeout=aiohttp.ClientTimeout(total=None),
            read_bufsize=2**21,
        )
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, LOOPBACK, 0).start()
        self.url = f"http://{LOOPBACK}:{self._runner.addresses[0][1]}"

    async def stop(self):
        await self.cut_watches()
        await self._runner.cleanup()
        await self._session.close()

    async def release_watches(self, but=()):
        async with self._flow:
            self.held = set(but)
            self._flow.notify_all()

    async def expire_watches(self):
        gone = {"kind": "Status", "code": 410, "reason": "Expired", "message": "too old resource version"}
        for response in list(self._watches):
            with contextlib.suppress(ConnectionError):
                await response.write(json.dumps({"type": "ERROR", "object": gone}).encode() + b"\n")
        await self.cut_watches()
        self.is_missing_events = False

    async def cut_watches(self):
        tasks = list(self._watches.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def forward(self, request):
        async with self._send(request) as answer:
            headers = {
                name: answer.headers[name] for name in ("Content-Type", "X-Subject-Token") if name in answer.headers
            }
            await self._note_denial(answer)
            return web.Response(status=answer.status, body=await answer.read(), headers=headers)

    async def _note_denial(self, answer):
        if answer.status == 403 and _DENIED.search(said := await answer.text()):
            self.denied.append(said)

    def _send(self, request):
        url = aiohttp.client.URL(self._server + request.target, encoded=True)
        return self._session.request(request.method, url, headers=request.headers, data=request.body or None)

    async def _handle(self, incoming):
        passed = self._request_type.PASSED_HEADERS
        headers = {name: incoming.headers[name] for name in passed if name in incoming.headers}
        request = self._request_type(incoming.method, incoming.raw_path, headers, await incoming.read())
        try:
            if incoming.query.get("watch"):
                return await self._relay_watch(incoming, request)
            self.requests.append(request)
            if (response := await self.answer(request)) is not None:
                return response
        except (aiohttp.ClientError, ConnectionError):
            pass
        if incoming.transport:
            incoming.transport.abort()
        return web.Response(status=502)

    async def _relay_watch(self, incoming, request):
        response = web.StreamResponse()
        self._watches[response] = asyncio.current_task()
        try:
            await response.prepare(incoming)
            async with self._send(request) as answer:
                if answer.status != 200:
                    await self._note_denial(answer)
                    await response.write(b'{"type":"ERROR","object":' + (await answer.read()).strip() + b"}\n")
                    return response
                self.watches_opened += 1
                async for line in answer.content:
                    async with self._flow:
                        await self._flow.wait_for(lambda: not self.holds(request.plural))
                    if not self.is_missing_events:
                        await response.write(line)
            return response
        finally:
            del self._watches[response]
