"""How requests reach an API server. The simulator puts a transport of its own in this place."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

import aiohttp
import msgspec
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError, ProxyType
from yarl import URL

from moorage.base import clock
from moorage.kube import errors
from moorage.kube.login import Credentials, Login

_LONGEST_WATCH_EVENT = 2**21
_RELOAD_SECONDS = 5


class Transport(Protocol):
    server: str
    namespace: str
    """The namespace of the pod, or of the kubeconfig's context."""
    context: str
    """The name of that context. Empty in a pod."""

    async def send(
        self, method: str, target: str, body: Any, headers: Mapping[str, str], timeout: float
    ) -> aiohttp.ClientResponse:
        """Send one request, and return the response, whatever its status. `timeout` covers reading it too."""

    async def renew_credentials(self) -> None: ...


class HttpTransport:
    def __init__(self, login: Login, credentials: Credentials, connect_timeout: float) -> None:
        self.server, self.namespace, self.context = credentials.server, credentials.namespace, credentials.context
        # A later change of the current context must not change who we are.
        self._login = replace(login, context=credentials.context or None)
        self._credentials = credentials
        self._renewing = asyncio.Lock()
        self._reloaded_at = float("-inf")
        self._connect_timeout = connect_timeout
        self._proxy, connector = _route(credentials.proxy)
        self._session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), read_bufsize=_LONGEST_WATCH_EVENT
        )

    async def send(
        self, method: str, target: str, body: Any, headers: Mapping[str, str], timeout: float
    ) -> aiohttp.ClientResponse:
        if clock.now() > self._credentials.expires:
            await self.renew_credentials()
        used = self._credentials.tls
        try:
            return await self._send(method, target, body, headers, timeout)
        except aiohttp.ClientConnectorCertificateError:
            # The cluster's authority may have been rotated. Nothing was sent, so the request can be repeated.
            if self._renewing.locked() or clock.monotonic() - self._reloaded_at > _RELOAD_SECONDS:
                self._reloaded_at = clock.monotonic()
                await self.renew_credentials()
            if self._credentials.tls is used:
                raise
        return await self._send(method, target, body, headers, timeout)

    async def _send(
        self, method: str, target: str, body: Any, headers: Mapping[str, str], timeout: float
    ) -> aiohttp.ClientResponse:
        credentials = self._credentials
        sent = headers if body is None else {"Content-Type": "application/json", **headers}
        try:
            return await self._session.request(
                method,
                URL(self.server + target, encoded=True),
                headers=[*sent.items(), *credentials.headers],
                data=None if body is None else msgspec.json.encode(body),
                ssl=credentials.tls,
                server_hostname=credentials.server_name,
                proxy=self._proxy,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=self._connect_timeout),
            )
        except aiohttp.ClientHttpProxyError as error:  # its message has the proxy's URL, password and all
            raise ConnectionError(f"the proxy answers {error.status}") from None
        except (ProxyError, ProxyConnectionError, ProxyTimeoutError) as error:
            raise ConnectionError(f"the SOCKS proxy failed: {error}") from None

    async def renew_credentials(self) -> None:
        """Load the credentials again. Callers that come while that is under way share the result."""
        outdated = self._credentials
        async with self._renewing:
            if self._credentials is not outdated:
                return
            fresh = await self._login.load()
            if fresh.server != self.server:
                raise errors.LoginError(f"the kubeconfig no longer points at {self.server}")
            self._credentials = fresh

    async def close(self) -> None:
        await self._session.close()


def _route(proxy: str | None) -> tuple[str | None, aiohttp.BaseConnector]:
    """Return the HTTP proxy to name in each request, and the connector. The work queues limit the connections."""
    if not (proxy and proxy.startswith("socks")):
        return proxy, aiohttp.TCPConnector(limit=0)
    url = URL(proxy)
    # As in kubectl, the proxy resolves the server's name.
    return None, ProxyConnector(
        url.host or "", url.port or 1080, ProxyType.SOCKS5, url.user, url.password, True, limit=0
    )
