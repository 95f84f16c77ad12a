"""Connections to outside systems. A pool's Secret is read for each piece of work."""

import hashlib
from collections import Counter
from collections.abc import Hashable

import msgspec
from cachetools import TTLCache

from moorage.api import keys
from moorage.api.records import Access
from moorage.api.references import PoolKey
from moorage.backends import Misconfigured
from moorage.backends.connection import Connection
from moorage.base import clock
from moorage.controllers.ipam.outside.backoff import Backoff
from moorage.controllers.ipam.view import View
from moorage.kube import errors
from moorage.kube.secrets import SECRET_NAMES, SECRETS, Secret, out_of_reach
from moorage.runtime.informer import SharedInformers
from moorage.runtime.namespaced import NamespacedInformers


class Connections:
    def __init__(self, view: View, informers: SharedInformers) -> None:
        self._view, self.client, self.backoff = view, informers.client, Backoff()
        reached = view.settings.secret_namespaces if view.installed.outside_kinds else ()
        self.secrets = NamespacedInformers(informers, SECRET_NAMES, keys.CREDENTIALS, reached)
        """Only the metadata, of only those that we protect. No controller waits for this cache."""
        self.failures: Counter[tuple[PoolKey, str]] = Counter()
        self._open: TTLCache[Hashable, Connection] = TTLCache(10_000, 3600, clock.monotonic)

    async def read_secret(self, pool: PoolKey, access: Access) -> Secret:
        """Read the Secret from the API server, so that rotated credentials are used at once."""
        if not self._view.settings.reaches_secrets_in(pool.namespace):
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
        kind, present = self._view.installed.outside_kinds[pool.group_kind], self._view.pools.get(pool)
        spare_mark = present.object.spare_mark if present else None
        identity = pool, hashlib.sha256(msgspec.json.encode([access, secret.data, spare_mark], order="sorted")).digest()
        if (connection := self._open.get(identity)) is None:
            connection = self._open[identity] = Connection(
                kind.backend,
                kind.read_spec(access.pool_spec),
                secret.texts,
                spare_mark=spare_mark,
                endpoints=self._view.settings.allowed_endpoints,
                timeout=self._view.settings.outside_timeout,
                on_failure=lambda error: self.failures.update([(pool, type(error).__name__)]),
            )
        return connection
