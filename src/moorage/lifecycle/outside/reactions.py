"""Wakes the work on outside systems that a change concerns."""

from moorage.api.records import AddressRecord
from moorage.api.references import PoolKey
from moorage.backends import BackendError, Exhausted, Refused
from moorage.kube.objects import KubeObject
from moorage.lifecycle.context import Context
from moorage.lifecycle.view import secret_of
from moorage.pools.pool import Pool


class OutsideReactions:
    def __init__(self, context: Context) -> None:
        self._view, self._outside = context.view, context.outside
        context.view.records.on_change.append(self._record_changed)
        context.view.secrets.on_change.append(self._secret_changed)

    def start(self) -> None:
        """An operator before us may have left creates on their way. From here on, patrols keep their own time."""
        view = self._view
        for pool in view.tokens_by_pool:
            self._outside.stir(pool)
        for pool in {*view.tokens_by_pool, *filter(view.is_outside, view.pools)}:
            self._outside.patrol_queue.add(pool)
        for secret in {*view.tokens_by_secret, *(each.object_key for each in view.secrets)}:
            self._outside.secret_queue.add(secret)

    def pool_changed(self, key: PoolKey, *states: Pool | None) -> None:
        if self._view.is_outside(key):
            self._look_again(key)
            for pool in states:
                if pool and pool.access:
                    self._outside.secret_queue.add((key.namespace, pool.access.secret))

    def address_came_free(self, pool: PoolKey) -> None:
        self._outside.setbacks.retry_now(pool, after=(Exhausted, Refused))

    def _record_changed(self, old: AddressRecord | None, new: AddressRecord | None) -> None:
        for record in filter(None, (old, new)):
            if secret := secret_of(record):
                self._outside.secret_queue.add(secret)
                self._outside.stir(record.pool)
        if old and new is None:
            self._outside.setbacks.forget(old.pool, old.name)
        if old and not old.is_token and (new is None or new.state.held != old.state.held):
            self.address_came_free(old.pool)

    def _secret_changed(self, old: KubeObject | None, new: KubeObject | None) -> None:
        secret = new or old
        assert secret is not None
        key = secret.object_key
        self._outside.secret_queue.add(key)
        if old and new and not new.terminating:
            pools = {pool.key for pool in self._view.pools_using(key)}
            for pool in pools | {token.pool for token in self._view.tokens_by_secret[key]}:
                self._look_again(pool)

    def _look_again(self, pool: PoolKey) -> None:
        self._outside.setbacks.retry_now(pool, after=BackendError)
        self._outside.patrol_queue.add(pool)
