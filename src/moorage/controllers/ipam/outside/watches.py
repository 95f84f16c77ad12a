"""What the work on outside systems watches, and the keys that each change queues."""

from operator import attrgetter
from typing import cast

from moorage.api.records import AddressRecord, Token
from moorage.api.references import PoolKey
from moorage.backends import BackendError, Exhausted, Refused
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.outside.drift import DriftReconciler
from moorage.controllers.ipam.outside.secret import pools_using
from moorage.controllers.ipam.queues import Queues
from moorage.controllers.ipam.state import State
from moorage.kube.objects import KubeObject, ObjectKey
from moorage.pools.pool import Pool
from moorage.runtime.watches import always, deleted, edited, of_type, watch


class OutsideWatches:
    def __init__(self, state: State, queues: Queues, connections: Connections, drift: DriftReconciler) -> None:
        self._view, self._queues, self._connections, self._drift = state.view, queues, connections, drift
        records, pools, secrets = [state.records], [state.changes.pools], connections.secrets.informers
        backoff, tokens = connections.backoff, of_type(Token)

        watch(records, tokens, lambda token: [cast(Token, token).secret], queues.secrets.add)
        watch(pools, always, _secret_of, queues.secrets.add)
        watch(secrets, always, lambda secret: [secret.object_key], queues.secrets.add)

        watch(records, tokens, lambda token: [token.pool], drift.note_activity)
        watch(pools, always, self._if_outside, self._try_again)
        watch(secrets, _may_have_been_mended, self._pools_needing, self._try_again)
        watch(records, deleted, _pool_of_an_address, self._may_have_room)
        watch(records, edited(attrgetter("state.held")), _pool_of_an_address, self._may_have_room)
        watch(records, deleted, lambda record: [(record.pool, record.name)], lambda key: backoff.forget(*key))
        watch(state.claims.values(), deleted, lambda one: [(one.named_pool, one.key)], lambda key: backoff.forget(*key))

        if self._view.settings.secret_namespaces:
            watch(records, tokens, lambda token: [token.pool.namespace], self._wake_grant)
            watch(pools, always, lambda pool: [key.namespace for key in self._if_outside(pool)], self._wake_grant)
            watch(secrets, always, lambda secret: [secret.namespace], self._wake_grant)

    def start(self) -> None:
        """Queue every pool and Secret. An operator before us may have left creates on their way."""
        view, queues = self._view, self._queues
        for pool in view.tokens.by_pool:
            self._drift.note_activity(pool)
        for pool in (*view.tokens.by_pool, *filter(view.installed.is_outside, view.pools)):
            queues.patrols.add(pool)
        for secret in (*view.tokens.by_secret, *(protected.object_key for protected in self._connections.secrets)):
            queues.secrets.add(secret)
        if view.settings.secret_namespaces is not None:
            # These may have been listed until now, and have a binding that only its finalizer keeps.
            for namespace, _ in view.tokens.by_secret:
                queues.grants.add(namespace)

    def resync(self) -> None:
        """Queue every listed namespace. No watch shows that a binding was replaced, and has lost its finalizer."""
        for namespace in self._view.settings.secret_namespaces or ():
            self._queues.grants.add(namespace)

    def _if_outside(self, pool: Pool) -> list[PoolKey]:
        return [pool.key] if self._view.installed.is_outside(pool.key) else []

    def _pools_needing(self, secret: KubeObject) -> list[PoolKey]:
        key = secret.object_key
        return [
            *(pool.key for pool in pools_using(self._view, key)),
            *(one.pool for one in self._view.tokens.by_secret[key]),
        ]

    def _wake_grant(self, namespace: str) -> None:
        if self._view.settings.reaches_secrets_in(namespace):
            self._queues.grants.add(namespace)

    def _may_have_room(self, pool: PoolKey) -> None:
        self._connections.backoff.retry_now(pool, Exhausted, Refused)

    def _try_again(self, pool: PoolKey) -> None:
        self._connections.backoff.retry_now(pool, BackendError)
        self._queues.patrols.add(pool)


def _secret_of(pool: Pool) -> list[ObjectKey]:
    return [(pool.key.namespace, pool.access.secret)] if pool.access else []


def _pool_of_an_address(record: AddressRecord) -> list[PoolKey]:
    return [record.pool] if record.block else []


def _may_have_been_mended(old: KubeObject | None, new: KubeObject | None) -> bool:
    return old is not None and new is not None and not new.terminating
