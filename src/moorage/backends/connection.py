"""Calls a backend from the event loop, and holds it to its side of the interface."""

import asyncio
import contextlib
import functools
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

import structlog

from moorage.addresses import parse_address, subnet_of
from moorage.backends.endpoints import Endpoints
from moorage.backends.errors import BackendError, Misconfigured, TimedOut, Unavailable
from moorage.backends.http import GuardedSession
from moorage.backends.interface import Allocation, Backend, Request, Spec, block_of
from moorage.base import clock

T = TypeVar("T")

_REQUESTS_IN_A_CALL = 5
"""Each request has the timeout. A whole call, which may log in first, gets so many times as long."""
_MOST_ABANDONED_CALLS = 8
_FAILURES_BEFORE_STARTING_ANEW = 3
"""What a backend remembers, such as an endpoint from a catalog, may be the cause."""
_LONGEST_MESSAGE = 500

log = structlog.get_logger()


class Connection:
    """For one spec and one set of credentials. Every failure is a BackendError that holds none of them."""

    def __init__(
        self,
        backend: type[Backend[Any]],
        spec: Spec,
        secret: Mapping[str, str],
        *,
        spare_mark: str | None = None,
        endpoints: Endpoints | None = None,
        timeout: float = 30,
        on_failure: Callable[[BackendError], None] = lambda _: None,
    ) -> None:
        self._on_failure = on_failure
        self._new_session = functools.partial(GuardedSession, secret, endpoints or Endpoints(), timeout)
        self._new_backend = functools.partial(backend, spec, secret, spare_mark=spare_mark)
        self._secret = secret
        self._timeout = timeout
        self._http = self._new_session()
        self._backends: dict[GuardedSession, Backend[Any]] = {}
        self._failures = 0
        self._turn = asyncio.Lock()
        self._threads: list[threading.Thread] = []
        self._silence: tuple[str, float] = ("", float("-inf"))

    async def find(self, token: str) -> list[Allocation]:
        return await self.ask(lambda backend: [_checked(each) for each in backend.find(token) if each.token == token])

    async def create(self, request: Request) -> Allocation:
        def create(backend: Backend[Any]) -> Allocation:
            made = _checked(backend.create(request))
            if made.token not in (None, request.token):
                raise ValueError("create returned what another token holds")
            return made

        return await self.ask(create)

    async def release(self, allocation: Allocation) -> None:
        await self.ask(lambda backend: backend.release(allocation))

    async def keep(self, allocation: Allocation, options: Mapping[str, str]) -> None:
        await self.ask(lambda backend: backend.keep(allocation, options))

    async def apply(self, allocation: Allocation, options: Mapping[str, str]) -> None:
        await self.ask(lambda backend: backend.apply(allocation, options))

    async def list(self) -> list[Allocation]:
        return await self.ask(lambda backend: [_checked(each) for each in backend.list()])

    async def warnings(self) -> Sequence[str]:
        return await self.ask(lambda backend: [_shown(each, backend.confidential) for each in backend.warnings()])

    async def ask(self, question: Callable[[Any], T]) -> T:
        """`question` is given the backend."""
        async with self._turn:
            # Those that queued behind a timeout share it, rather than each sit through one.
            message, since = self._silence
            if clock.monotonic() - since < self._timeout / 6:
                raise TimedOut(message)
            try:
                return await self._in_a_thread(question)
            except BackendError as error:
                self._on_failure(error)
                if isinstance(error, TimedOut):
                    self._silence = (str(error), clock.monotonic())
                raise

    async def _in_a_thread(self, question: Callable[[Backend[Any]], T]) -> T:
        outcome: Future[T] = Future()
        outcome.set_running_or_notify_cancel()
        http, limit = self._http, self._timeout * _REQUESTS_IN_A_CALL

        def work() -> None:
            try:
                http.bytes_read = 0
                if http not in self._backends:
                    self._backends[http] = self._new_backend(http)
                answer = question(self._backends[http])
                self._failures = 0
                outcome.set_result(answer)
            except Exception as error:
                shown = self._fit_to_show(error, http)
                self._failures += isinstance(shown, (Unavailable, Misconfigured))
                if self._failures >= _FAILURES_BEFORE_STARTING_ANEW:
                    self._failures = 0
                    self._backends.pop(http, None)
                outcome.set_exception(shown)
            finally:
                if http is not self._http:
                    self._backends.pop(http, None)

        self._threads = [thread for thread in self._threads if thread.is_alive()]
        if len(self._threads) < _MOST_ABANDONED_CALLS:
            # Not an executor's: those are shared, and are waited for when the process ends.
            self._threads.append(threading.Thread(target=work, daemon=True))
            self._threads[-1].start()
            try:
                with contextlib.suppress(TimeoutError):
                    return await asyncio.wait_for(asyncio.wrap_future(outcome), limit)
            finally:
                if not outcome.done():
                    self._http = self._new_session()
                    http.close()
        raise TimedOut(f"the outside system did not finish within {limit:g} s")

    def _fit_to_show(self, error: Exception, http: GuardedSession) -> BackendError:
        if not isinstance(error, BackendError):
            log.warning("backend failed", where="".join(traceback.format_tb(error.__traceback__)[-3:]))
            return Unavailable(f"the backend cannot use the outside system's answer ({type(error).__name__})")
        backend = self._backends.get(http)
        kind = next(each for each in type(error).__mro__ if each.__module__ == BackendError.__module__)
        shown: BackendError = kind(_shown(str(error), backend.confidential if backend else self._secret.values()))
        return shown


def _shown(text: str, confidential: Iterable[str]) -> str:
    """Return a backend's text as one short, printable line with no credential in it."""
    for secret in sorted({each.strip() for each in confidential} - {""}, key=len, reverse=True):
        text = text.replace(secret, "***")
    printable = "".join(each if each.isprintable() else " " for each in text)
    return " ".join(printable.split())[:_LONGEST_MESSAGE]


def _checked(allocation: Allocation) -> Allocation:
    if block := block_of(allocation):
        subnet_of(block.first, allocation.prefix)
        if block.first != parse_address(allocation.address):
            raise ValueError("a block's address must be its first")
    if allocation.gateway:
        parse_address(allocation.gateway)
    if not (isinstance(allocation.id, str) and allocation.id):
        raise TypeError("an allocation's id must be text")
    return allocation
