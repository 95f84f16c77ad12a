"""A pool's Secret: read for each piece of work, and kept for as long as a release may need it."""

import hashlib

import msgspec

from moorage.api import keys
from moorage.api.records import Access
from moorage.api.references import PoolKey
from moorage.backends import Misconfigured
from moorage.backends.connection import Connection
from moorage.kube import errors
from moorage.kube.objects import Json, KubeObject
from moorage.kube.secrets import SECRETS, Secret
from moorage.lifecycle.context import Context

_OURS = "moorage"
"""The value of the labels that we add, by which we know to remove them."""
_LABELS = (keys.CREDENTIALS, keys.MOVE)


async def read_secret(context: Context, pool: PoolKey, access: Access) -> Secret:
    """Live, so that rotated credentials are used at once."""
    try:
        secret = await context.client.get(SECRETS, pool.namespace, access.secret)
    except errors.Refused as error:
        raise Misconfigured(f"the Secret {pool.namespace}/{access.secret} cannot be read: {error}") from None
    if secret is None:
        raise Misconfigured(f"the Secret {pool.namespace}/{access.secret} does not exist; create it")
    return secret


async def connect(context: Context, pool: PoolKey, access: Access, secret: Secret | None = None) -> Connection:
    secret = secret or await read_secret(context, pool, access)
    kind, present = context.view.outside_kinds[pool[:2]], context.view.pools.get(pool)
    spare_mark = present.object.spare_mark if present else None
    identity = pool, hashlib.sha256(msgspec.json.encode([access, secret.data, spare_mark], order="sorted")).digest()
    if (connection := context.outside.connections.get(identity)) is None:
        connection = context.outside.connections[identity] = Connection(
            kind.backend,
            kind.read_spec(access.pool_spec),
            secret.texts,
            spare_mark=spare_mark,
            endpoints=context.settings.allowed_endpoints,
            timeout=context.settings.outside_timeout,
            on_failure=lambda error: context.figures.backend_failures.update([(pool, type(error).__name__)]),
        )
    return connection


async def require_protection(context: Context, secret: Secret) -> None:
    """Nothing is created with credentials that might be gone by the time of its release."""
    if is_leaving(secret):
        raise Misconfigured(f"the Secret {secret.namespace}/{secret.name} is being deleted; point the pool at another")
    await protect(context, secret)


def is_leaving(secret: KubeObject) -> bool:
    return secret.terminating or keys.DELETE_FOR_MOVE in secret.metadata.annotations


def lacking_protection(secret: KubeObject) -> Json:
    metadata = secret.metadata
    lacking: Json = {}
    if labels := {name: _OURS for name in _LABELS if name not in metadata.labels}:
        lacking["labels"] = labels
    if keys.CREDENTIALS not in metadata.finalizers:
        lacking["finalizers"] = [*metadata.finalizers, keys.CREDENTIALS]
    return {} if is_leaving(secret) else lacking


async def protect(context: Context, secret: KubeObject) -> None:
    if lacking := lacking_protection(secret):
        await context.client.patch(SECRETS, secret, {"metadata": lacking})


async def unprotect(context: Context, secret: KubeObject) -> None:
    metadata = secret.metadata
    labels = {name: None for name in _LABELS if metadata.labels.get(name) == _OURS}
    finalizers = [name for name in metadata.finalizers if name != keys.CREDENTIALS]
    if labels or keys.CREDENTIALS in metadata.finalizers:
        await context.view.secrets.patch(secret, {"metadata": {"labels": labels, "finalizers": finalizers}})
