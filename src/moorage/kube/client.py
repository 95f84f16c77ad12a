"""Typed requests to one API server."""

import asyncio
import contextlib
import functools
import random
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

import aiohttp
import msgspec

from moorage.base import clock
from moorage.kube import errors
from moorage.kube.login import Login
from moorage.kube.objects import Json, KubeObject, Resource, can_name_an_object
from moorage.kube.transport import HttpTransport, Transport

T = TypeVar("T", bound=KubeObject)
Shape = TypeVar("Shape")

_PAGE_SIZE = 1000
_THROTTLED_ATTEMPTS = 8
_NO_WARNINGS = {"fieldValidation": "Ignore"}
"""Nothing reads warnings of unknown fields, and the server would parse each write again to make them."""
_METADATA_ONLY = "application/json;as={};g=meta.k8s.io;v=v1"


class Listing(NamedTuple, Generic[T]):
    items: list[T]
    revision: int


class WatchEvent(NamedTuple, Generic[T]):
    type: str
    revision: int
    object: T | None
    """None for a bookmark, and for an object that is undecodable."""
    undecodable: errors.Undecodable | None = None


class _ListMeta(msgspec.Struct, rename="camel"):
    resource_version: str = "0"
    next_page: str = msgspec.field(default="", name="continue")


class _Page(msgspec.Struct):
    metadata: _ListMeta
    items: list[msgspec.Raw] | None = None


class _Frame(msgspec.Struct):
    type: str
    object: msgspec.Raw


class _Details(msgspec.Struct):
    name: str = ""


class _Status(msgspec.Struct):
    code: int = 500
    reason: str = ""
    message: str = ""
    details: _Details | None = None


class Client:
    """Makes typed requests. Each has a timeout. Only those the server turned away unread (401, 429) are repeated."""

    def __init__(self, transport: Transport, timeout: float = 20.0) -> None:
        self._transport = transport
        self._timeout = timeout
        self.server = transport.server
        self.namespace, self.context = transport.namespace, transport.context
        self.failures: Counter[str] = Counter()
        """By HTTP status, or "none". 404, 409 and 410 are ordinary answers, and are not counted."""

    @classmethod
    @contextlib.asynccontextmanager
    async def connect(cls, login: Login, timeout: float = 20.0) -> AsyncIterator["Client"]:
        transport = HttpTransport(login, await login.load(), timeout)
        try:
            yield cls(transport, timeout)
        finally:
            await transport.close()

    async def get(self, resource: Resource[T], namespace: str, name: str) -> T | None:
        if not can_name_an_object(name):
            return None
        try:
            return _decode(await self.request("GET", resource.path(namespace, name)), resource)
        except errors.NotFound:
            return None

    async def read(self, path: str, shape: type[Shape]) -> Shape:
        return _parse(await self.request("GET", path), shape)

    async def list(
        self,
        resource: Resource[T],
        namespace: str = "",
        labels: str = "",
        name: str = "",
        keep: Callable[[T], T] = lambda each: each,
        skip: Callable[[errors.Undecodable], None] | None = None,
    ) -> Listing[T]:
        """Read the whole collection at one revision, page by page.

        Each object passes through `keep` as it comes. One that cannot be decoded goes to `skip`, or else is an error.
        """
        items: list[T] = []
        query = {"limit": str(_PAGE_SIZE), "labelSelector": labels, "fieldSelector": _fields(resource, name)}
        headers = _accept(resource, "PartialObjectMetadataList")
        while True:
            body = await self.request("GET", resource.path(namespace), query=query, headers=headers)
            page = _parse(body, _Page)
            for item in page.items or ():
                try:
                    items.append(keep(_decode(item, resource)))
                except errors.Undecodable as error:
                    if skip is None:
                        raise
                    skip(error)
            if not page.metadata.next_page:
                return Listing(items, int(page.metadata.resource_version))
            query["continue"] = page.metadata.next_page

    async def watch(
        self,
        resource: Resource[T],
        since: int,
        namespace: str = "",
        name: str = "",
        labels: str = "",
        seconds: int = 90,
    ) -> AsyncGenerator[WatchEvent[T], None]:
        """Yield the changes after `since`, for so many `seconds` at most. Raises Expired if it cannot."""
        query = {
            "watch": "true",
            "resourceVersion": str(since),
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
            "fieldSelector": _fields(resource, name),
            "labelSelector": labels,
        }
        headers = _accept(resource, "PartialObjectMetadata")
        with self._transport_errors():
            # The client's own deadline ends a connection that died without a word.
            path = resource.path(namespace)
            response = await self._send("GET", path, None, query, headers, seconds + self._timeout)
            try:
                while (line := await response.content.readline()).endswith(b"\n"):
                    yield _watch_event(_parse(line, _Frame), resource)
            finally:
                response.close()

    async def create(self, resource: Resource[T], manifest: Json) -> T:
        path = resource.path(manifest["metadata"].get("namespace", ""))
        return _decode(await self.request("POST", path, manifest, query=_NO_WARNINGS), resource)

    async def patch(self, resource: Resource[T], current: KubeObject, changes: Json, part: str = "") -> T:
        """Merge `changes` into the object, or its `/status` part, if it is still exactly `current`."""
        body = {**changes, "metadata": {**changes.get("metadata", {}), **unless_changed(current)}}
        headers = {"Content-Type": "application/merge-patch+json"}
        path = resource.path(*current.object_key) + part
        return _decode(await self.request("PATCH", path, body, query=_NO_WARNINGS, headers=headers), resource)

    async def delete(self, resource: Resource[T], current: KubeObject) -> T | None:
        """Delete the object if it is still exactly `current`. Returns it if finalizers keep it."""
        body = await self.request("DELETE", resource.path(*current.object_key), delete_options(current))
        return _decode(body, resource) if current.metadata.finalizers else None

    async def apply(self, resource: Resource[T], manifest: Json, manager: str) -> None:
        """Create the object, or set these fields of it whoever set them before."""
        path = resource.path(manifest["metadata"].get("namespace", ""), manifest["metadata"]["name"])
        headers = {"Content-Type": "application/apply-patch+yaml"}
        await self.request("PATCH", path, manifest, query={"fieldManager": manager, "force": "true"}, headers=headers)

    async def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> bytes:
        with self._transport_errors():
            response = await self._send(method, path, body, query or {}, headers or {}, self._timeout)
            return await response.read()

    async def _send(
        self, method: str, path: str, body: Any, query: Mapping[str, str], headers: Mapping[str, str], timeout: float
    ) -> aiohttp.ClientResponse:
        parameters = urlencode({name: value for name, value in query.items() if value})
        target = f"{path}?{parameters}" if parameters else path
        headers = {"User-Agent": "moorage", "Accept": "application/json", **headers}
        throttled, renewed = 0, False
        while True:
            sent_at = clock.monotonic()
            response = await self._transport.send(method, target, body, headers, timeout)
            if response.status < 300:
                # An error may come from a proxy, with the proxy's time.
                clock.note_reply(response.headers.get("Date"), sent_at)
                return response
            answer = await response.read()
            if response.status not in (404, 409, 410):
                self.failures[str(response.status)] += 1
            if response.status == 401 and not renewed:
                renewed = True
                await self._transport.renew_credentials()
            elif response.status == 429 and (throttled := throttled + 1) < _THROTTLED_ATTEMPTS:
                await asyncio.sleep(_retry_after(response, throttled))
            else:
                raise _error(response.status, answer)

    @contextlib.contextmanager
    def _transport_errors(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            self.failures["none"] += 1
            raise errors.Unavailable(f"{self.server} did not answer in time") from None
        except (aiohttp.ClientError, OSError) as error:
            self.failures["none"] += 1
            cause = getattr(error, "os_error", None) or str(error) or type(error).__name__
            kind = (
                errors.Untrusted if isinstance(error, aiohttp.ClientConnectorCertificateError) else errors.Unavailable
            )
            raise kind(f"cannot reach {self.server}: {cause}") from None


def _fields(resource: Resource[T], name: str) -> str:
    return f"metadata.name={name}" if name else resource.field_selector


def _accept(resource: Resource[T], form: str) -> dict[str, str]:
    return {"Accept": _METADATA_ONLY.format(form)} if resource.model is KubeObject else {}


def _retry_after(response: aiohttp.ClientResponse, attempt: int) -> float:
    asked = response.headers.get("Retry-After", "")
    delay = min(int(asked), 300) if asked.isdecimal() else 0.1 * 2.0**attempt
    return delay * random.uniform(1.0, 1.2)


@functools.cache
def _decoder(shape: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)


def _parse(body: bytes | msgspec.Raw, shape: type[Shape]) -> Shape:
    hashable: type = shape
    try:
        parsed: Shape = _decoder(hashable).decode(body)
    except msgspec.DecodeError as error:
        raise errors.Unavailable(f"the API server's answer cannot be read: {error}") from None
    return parsed


def unless_changed(current: KubeObject) -> Json:
    """Return the metadata that makes a write conditional. Revisions are never reused, so a namesake is refused too."""
    return {"resourceVersion": current.metadata.resource_version}


def delete_options(current: KubeObject) -> Json:
    return {"preconditions": {"uid": current.uid, "resourceVersion": current.metadata.resource_version}}


def _decode(body: bytes | msgspec.Raw, resource: Resource[T]) -> T:
    try:
        return _parse(body, resource.model)
    except errors.Unavailable as error:
        raise errors.Undecodable(resource.kind, _parse(body, KubeObject), error.__context__ or error) from None


def _watch_event(frame: _Frame, resource: Resource[T]) -> WatchEvent[T]:
    if frame.type == "ERROR":
        raise _error(_parse(frame.object, _Status).code, bytes(frame.object))
    if frame.type == "BOOKMARK":
        return WatchEvent(frame.type, int(_parse(frame.object, _Page).metadata.resource_version), None)
    try:
        changed = _decode(frame.object, resource)
    except errors.Undecodable as error:
        return WatchEvent(frame.type, error.object.revision, None, error)
    return WatchEvent(frame.type, changed.revision, changed)


def _error(code: int, body: bytes) -> errors.KubeError:
    try:
        status = msgspec.json.decode(body, type=_Status)
    except msgspec.DecodeError:
        status = _Status(message=body[:200].decode(errors="replace"))
    message = " ".join(status.message.split()) or f"HTTP {code}"
    if code == 404:
        # A 404 that names no object is about the kind, or from a proxy. It proves no object gone.
        named = status.details is not None and bool(status.details.name)
        return errors.NotFound(message) if named else errors.Unavailable(message)
    if code == 409:
        return (errors.AlreadyExists if status.reason == "AlreadyExists" else errors.Conflict)(message)
    if code == 410 or "Too large resource version" in message:
        return errors.Expired(message)
    if code == 401:
        return errors.LoginError("the API server refused the credentials; log in again")
    return errors.Unavailable(message) if code >= 500 or code == 429 else errors.Refused(message)
