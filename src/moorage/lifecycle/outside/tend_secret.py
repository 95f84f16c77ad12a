"""Keeps a Secret while releases need it, and then lets it go."""

from moorage.api import keys
from moorage.api.records import AddressRecord, State
from moorage.kube import errors, events
from moorage.kube.objects import KubeObject, ObjectKey
from moorage.kube.secrets import SECRETS
from moorage.kube.timing import seconds_until
from moorage.lifecycle.context import Context
from moorage.lifecycle.outside import credentials
from moorage.lifecycle.outside.patrol import patrol
from moorage.pools.pool import Pool

_STILL_TO_RELEASE = (State.PENDING, State.BOUND, State.ORPHANED, State.RELEASING)


async def tend_secret(context: Context, key: ObjectKey) -> None:
    view = context.view
    if context.settings.namespace not in ("", key[0]):
        return
    secret = view.secrets.get(*key)
    pools = view.pools_using(key)
    if secret and secret.terminating:
        await _let_go(context, secret, pools)
    elif _unreleased(context, key) or any(pool.object.spare_mark for pool in pools):
        if (secret is None or credentials.lacking_protection(secret)) and (
            live := await context.client.get(SECRETS, *key)
        ):
            await credentials.protect(context, live)
    elif secret and not (pools or view.tokens_by_secret.count(key) or credentials.is_leaving(secret)):
        # A move or restore may have brought it ahead of its pool.
        remaining = seconds_until(secret.metadata.creation_timestamp or "") + context.settings.arrival_quiet
        if remaining > 0:
            context.outside.secret_queue.add_after(key, remaining)
        else:
            await credentials.unprotect(context, secret)


def _unreleased(context: Context, key: ObjectKey) -> list[AddressRecord]:
    return [token for token in context.view.tokens_by_secret[key] if token.state in _STILL_TO_RELEASE]


async def _let_go(context: Context, secret: KubeObject, pools: list[Pool]) -> None:
    key = secret.object_key
    if keys.CREDENTIALS not in secret.metadata.finalizers:
        return
    if keys.DELETE_FOR_MOVE in secret.metadata.annotations:
        await credentials.unprotect(context, secret)
        return
    if _unreleased(context, key) or any(pool.object.terminating and pool.object.spare_mark for pool in pools):
        message = (
            "the Secret is kept until the addresses made with it are released. To rotate credentials, edit it; "
            "if they no longer work, edit it or point the pool at another"
        )
        if context.outside.is_news(secret.uid):
            await events.warn(context.client, SECRETS, secret, "StillNeeded", message)
        return

    # A create that was sent before the last release has this long to land, and is then looked for.
    tokens = context.view.tokens_by_secret[key]
    moments = [secret.metadata.deletion_timestamp, *(token.outside.released for token in tokens)]
    remaining = max(seconds_until(each) for each in moments if each) + context.settings.outside_timeout
    if remaining > 0:
        context.outside.secret_queue.add_after(key, remaining)
        return
    for pool in sorted({token.pool for token in tokens if token.state is State.RELEASED}):
        await patrol(context, pool)
    # Whoever creates makes the record first and reads the Secret next. One of us sees the other.
    await context.view.records.live_list(labels=f"{keys.CREDENTIALS}={secret.namespace}")
    if _unreleased(context, key):
        raise errors.Stale("the Secret is needed after all")
    await credentials.unprotect(context, secret)
