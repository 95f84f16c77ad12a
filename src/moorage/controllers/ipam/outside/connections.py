"""Connections to outside systems. A pool's Secret is read for each piece of work."""

import hashlib
from collections import Counter
from collections.abc import Hashable

import msgspec
from cachetools import TTLCache

from moorage.api import keys
from moorage.api.records import Access, RecordState
from moorage.api.references import PoolKey
from moorage.backends import Misconfigured
from moorage.backends.connection import Connection
from moorage.base import clock
from moorage.controllers.ipam.outside.backoff import Backoff
from moorage.controllers.ipam.view import View
from moorage.kube import errors
from moorage.kube.namespaces import NAMESPACES_WITH_STATUS
from moorage.kube.secrets import SECRET_GRANTS, SECRET_NAMES, SECRETS, SECRETS_ROLE, Secret, explain_refusal
from moorage.runtime.informer import SharedInformers
from moorage.runtime.secret_cache import SecretCache


class Connections:
    def __init__(self, view: View, informers: SharedInformers) -> None:
        self._view, self.client, self.backoff = view, informers.client, Backoff()
        self.namespaces = informers.of(NAMESPACES_WITH_STATUS)
        limit = view.settings.secret_namespaces if view.installed.outside_kinds else ()
        self.secrets = SecretCache(informers, SECRET_NAMES, keys.CREDENTIALS, limit, self._needs_secrets_in)
        """Only the metadata, of only those that we protect."""
        self.grants = [informers.of(SECRET_GRANTS, name=SECRETS_ROLE)] if view.installed.outside_kinds else []
        self.failures: Counter[tuple[PoolKey, str]] = Counter()
        self._open: TTLCache[Hashable, Connection] = TTLCache(10_000, 3600, clock.monotonic)

    def has_pool_in(self, namespace: str) -> bool:
        return any(key.namespace == namespace and self._view.installed.is_outside(key) for key in self._view.pools)

    def _needs_secrets_in(self, namespace: str) -> bool:
        """Whether the namespace has an outside pool or a token, or its deletion waits for a Secret of ours."""
        view = self._view
        if not view.settings.covers(namespace):
            return False
        if self.has_pool_in(namespace):
            return True
        found = view.namespaces.get("", namespace)
        if found is None and self.namespaces.is_whole:
            return False  # tokens outlive their namespace, and its Secrets do not
        if found and found.waits_for_a_secret_with(keys.CREDENTIALS):
            return True
        is_leaving = found is None or found.terminating
        tokens = (token for key in view.tokens.by_secret if key[0] == namespace for token in view.tokens.by_secret[key])
        return any(token.state is not RecordState.RELEASED or not is_leaving for token in tokens)

    async def read_secret(self, pool: PoolKey, access: Access) -> Secret:
        """Read the Secret from the API server, so that rotated credentials are used at once."""
        namespace = self._view.namespaces.get("", pool.namespace)
        is_leaving = namespace is not None and namespace.terminating
        if obstacle := self.secrets.obstacle_in(pool.namespace, is_leaving=is_leaving):
            raise Misconfigured(obstacle)
        if self.secrets.within(pool.namespace) is None:
            raise Misconfigured(f"the Secret {pool.namespace}/{access.secret} has gone with its namespace")
        try:
            secret = await self.client.get(SECRETS, pool.namespace, access.secret)
        except errors.Refused as error:
            raise Misconfigured(explain_refusal(pool.namespace, error, is_leaving=is_leaving)) from None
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
