"""What the work on outside systems watches, and the keys that each change queues."""

from operator import attrgetter
from typing import cast

from moorage.api import keys
from moorage.api.records import AddressRecord, Token
from moorage.api.references import PoolKey
from moorage.backends import BackendError, Exhausted, Refused
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.outside.drift import DriftReconciler
from moorage.controllers.ipam.outside.secret import pools_using
from moorage.controllers.ipam.queues import Queues
from moorage.controllers.ipam.state import State
from moorage.kube.namespaces import Namespace
from moorage.kube.objects import KubeObject, ObjectKey
from moorage.pools.pool import Pool
from moorage.runtime.watches import always, changed, deleted, edited, either, its, of_type, watch


class OutsideWatches:
    def __init__(self, state: State, queues: Queues, connections: Connections, drift: DriftReconciler) -> None:
        self._view, self._queues, self._connections, self._drift = state.view, queues, connections, drift
        records, pools, secrets = [state.records], [state.changes.pools], [connections.secrets]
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

        review = connections.secrets.review
        watch(records, tokens, its("pool.namespace"), review)
        watch(pools, always, self._namespace_if_outside, review)
        watch([state.namespaces], always, self._if_it_has_tokens, review)
        watch([state.namespaces], changed(_waits_for_a_secret), its("name"), review)
        connections.secrets.on_rights_change.append(self._rights_changed)

        watch(connections.grants, always, its("namespace"), queues.grants.add)
        watch(pools, always, self._namespace_if_outside, queues.grants.add)
        watch(secrets, always, its("namespace"), queues.grants.add)
        watch([state.namespaces], either(_waits_for_a_secret), its("name"), queues.grants.add)

    def start(self) -> None:
        """Queue every pool and Secret. An operator before us may have left creates on their way."""
        view, queues = self._view, self._queues
        for pool in view.tokens.by_pool:
            self._drift.note_activity(pool)
        for pool in (*view.tokens.by_pool, *filter(view.installed.is_outside, view.pools)):
            queues.patrols.add(pool)
        for secret in (*view.tokens.by_secret, *(protected.object_key for protected in self._connections.secrets)):
            queues.secrets.add(secret)
        for binding in (binding for grants in self._connections.grants for binding in grants):
            queues.grants.add(binding.namespace)
        for namespace in filter(_waits_for_a_secret, view.namespaces):
            queues.grants.add(namespace.name)

    def _rights_changed(self, namespace: str) -> None:
        """Queue all that waited for the namespace's Secrets, or must now say that it lacks them."""
        view = self._view
        for pool in (*view.tokens.by_pool, *filter(view.installed.is_outside, view.pools)):
            if pool.namespace == namespace:
                self._try_again(pool)
        for secret in (*view.tokens.by_secret, *(protected.object_key for protected in self._connections.secrets)):
            if secret[0] == namespace:
                self._queues.secrets.add(secret)
        self._queues.grants.add(namespace)

    def _namespace_if_outside(self, pool: Pool) -> list[str]:
        return [key.namespace for key in self._if_outside(pool)]

    def _if_it_has_tokens(self, namespace: KubeObject) -> list[str]:
        return [namespace.name] if any(key[0] == namespace.name for key in self._view.tokens.by_secret) else []

    def _if_outside(self, pool: Pool) -> list[PoolKey]:
        return [pool.key] if self._view.installed.is_outside(pool.key) else []

    def _pools_needing(self, secret: KubeObject) -> list[PoolKey]:
        key = secret.object_key
        return [
            *(pool.key for pool in pools_using(self._view, key)),
            *(one.pool for one in self._view.tokens.by_secret[key]),
        ]

    def _may_have_room(self, pool: PoolKey) -> None:
        self._connections.backoff.retry_now(pool, Exhausted, Refused)

    def _try_again(self, pool: PoolKey) -> None:
        self._connections.backoff.retry_now(pool, BackendError)
        self._queues.patrols.add(pool)


def _waits_for_a_secret(namespace: Namespace) -> bool:
    return namespace.waits_for_a_secret_with(keys.CREDENTIALS)


def _secret_of(pool: Pool) -> list[ObjectKey]:
    return [(pool.key.namespace, pool.access.secret)] if pool.access else []


def _pool_of_an_address(record: AddressRecord) -> list[PoolKey]:
    return [record.pool] if record.block else []


def _may_have_been_mended(old: KubeObject | None, new: KubeObject | None) -> bool:
    return old is not None and new is not None and not new.terminating
