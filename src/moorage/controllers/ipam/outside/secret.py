"""Reconciles a pool's Secret: keeps it while releases need it, and then lets it go."""

from moorage.api import keys
from moorage.api.records import RecordState, Token
from moorage.base.clock import seconds_until
from moorage.controllers.ipam.outside import credentials
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.outside.drift import DriftReconciler
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.kube.objects import KubeObject, ObjectKey, unblock_owners
from moorage.kube.secrets import SECRETS
from moorage.pools.pool import Pool
from moorage.records import holds
from moorage.runtime.informer import Informer
from moorage.runtime.outcome import Requeue

_STILL_NEEDED = (
    "the Secret is kept until the addresses made with it are released. To rotate credentials, edit it; "
    "if they no longer work, edit it or point the pool at another"
)


def is_still_to_release(token: Token) -> bool:
    """Whether Moorage will release the token's resource without being told to."""
    is_active = token.state in (RecordState.PENDING, RecordState.BOUND, RecordState.RESTING, RecordState.RELEASING)
    return is_active or holds.waits_for_its_machine(token)


def pools_using(view: View, secret: ObjectKey) -> list[Pool]:
    return [pool for pool in view.pools.values() if pool.access and (pool.key.namespace, pool.access.secret) == secret]


class SecretReconciler:
    def __init__(self, state: State, connections: Connections, drift: DriftReconciler) -> None:
        self._state, self._view, self._drift = state, state.view, drift
        self._client, self._secrets = connections.client, connections.secrets

    async def reconcile(self, key: ObjectKey) -> float | None:
        state, secrets = self._state, self._secrets.within(key[0])
        if secrets is None or secrets.refusal or not state.view.settings.covers(key[0]):
            return None
        secret, pools = secrets.get(*key), pools_using(state.view, key)
        if secret and secret.terminating:
            is_protected = keys.CREDENTIALS in secret.metadata.finalizers
            return await self._finalize(secrets, secret, pools) if is_protected else None
        if self._has_unreleased(key) or any(pool.object.spare_mark for pool in pools):
            is_unprotected = secret is None or credentials.lacking_protection(secret)
            if is_unprotected and (live := await self._client.get(SECRETS, *key)):
                await credentials.protect(self._client, live)
        elif secret and not (pools or state.view.tokens.by_secret.count(key) or credentials.is_leaving(secret)):
            # A move or restore may have brought it ahead of its pool.
            if (
                remaining := seconds_until(secret.metadata.creation_timestamp or "") + state.view.settings.arrival_quiet
            ) > 0:
                return remaining
            await credentials.unprotect(secrets, secret)
        return None

    def _has_unreleased(self, key: ObjectKey) -> bool:
        return any(map(is_still_to_release, self._view.tokens.by_secret[key]))

    async def _finalize(self, secrets: Informer[KubeObject], secret: KubeObject, pools: list[Pool]) -> float | None:
        state, key = self._state, secret.object_key
        if keys.DELETE_FOR_MOVE not in secret.metadata.annotations:
            if self._has_unreleased(key) or any(pool.object.terminating and pool.object.spare_mark for pool in pools):
                if self._drift.news.is_new(secret.uid):
                    await secrets.warn(secret, "StillNeeded", _STILL_NEEDED)
                # An address may be held for the very Cluster that owns the Secret, and is deleted in the foreground.
                if unblocking := unblock_owners(secret):
                    await secrets.patch(secret, unblocking)
                return None
            # A create that was sent before the last release has this long to land, and is then looked for.
            tokens = state.view.tokens.by_secret[key]
            moments = [secret.metadata.deletion_timestamp, *(token.outside.released for token in tokens)]
            if (
                remaining := max(seconds_until(each) for each in moments if each) + state.view.settings.outside_timeout
            ) > 0:
                return remaining
            for pool in sorted({token.pool for token in tokens if token.state is RecordState.RELEASED}):
                await self._drift.check(pool)
            # Whoever creates makes the record first and reads the Secret next. One of us sees the other.
            await state.records.refresh_all(labels=f"{keys.CREDENTIALS}={secret.namespace}")
            if self._has_unreleased(key):
                raise Requeue("the Secret is needed after all")
        await credentials.unprotect(secrets, secret)
        return None
