"""Connections to outside systems. A pool's Secret is read for each piece of work."""

import hashlib
from collections.abc import Hashable

import msgspec
from cachetools import TTLCache

from moorage.api.records import Access
from moorage.api.references import PoolKey
from moorage.backends import Misconfigured
from moorage.backends.connection import Connection
from moorage.base import clock
from moorage.controllers.ipam.metrics import Metrics
from moorage.controllers.ipam.sources.outside.backoff import Backoff
from moorage.controllers.ipam.state import State
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.secrets import SECRETS, Secret, out_of_reach


class Connections:
    def __init__(self, state: State, client: Client, metrics: Metrics) -> None:
        self.client, self.backoff = client, Backoff()
        self._state, self._failures = state, metrics.backend_failures
        self._open: TTLCache[Hashable, Connection] = TTLCache(10_000, 3600, clock.monotonic)

    async def read_secret(self, pool: PoolKey, access: Access) -> Secret:
        """Read the Secret from the API server, so that rotated credentials are used at once."""
        if not self._state.settings.reaches_secrets_in(pool.namespace):
            raise Misconfigured(out_of_reach(pool.namespace, access.secret))
        try:
            secret = await self.client.get(SECRETS, pool.namespace, access.secret)
        except errors.Refused as error:
            raise Misconfigured(f"the Secret {pool.namespace}/{access.secret} cannot be read: {error}") from None
        if secret is None:
            raise Misconfigured(f"the Secret {pool.namespace}/{access.secret} does not exist; create it")
        return secret

    async def connect(self, pool: PoolKey, access: Access, secret: Secret | None = None) -> Connection:
        secret = secret or await self.read_secret(pool, access)
        kind, present = self._state.outside_kinds[pool.group_kind], self._state.pools.get(pool)
        spare_mark = present.object.spare_mark if present else None
        identity = pool, hashlib.sha256(msgspec.json.encode([access, secret.data, spare_mark], order="sorted")).digest()
        if (connection := self._open.get(identity)) is None:
            connection = self._open[identity] = Connection(
                kind.backend,
                kind.read_spec(access.pool_spec),
                secret.texts,
                spare_mark=spare_mark,
                endpoints=self._state.settings.allowed_endpoints,
                timeout=self._state.settings.outside_timeout,
                on_failure=lambda error: self._failures.update([(pool, type(error).__name__)]),
            )
        return connection
