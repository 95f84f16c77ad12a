"""The finalizer and labels that keep a pool's Secret for as long as a release may need it."""

from moorage.api import keys
from moorage.backends import Misconfigured
from moorage.kube.client import Client
from moorage.kube.objects import Json, KubeObject
from moorage.kube.secrets import SECRETS
from moorage.runtime.informer import Informer

_OURS = "moorage"
"""The value of the labels that we add, by which we know to remove them."""
_LABELS = (keys.CREDENTIALS, keys.MOVE)


async def require_protection(client: Client, secret: KubeObject) -> None:
    """Protect the Secret, or fail. Nothing is created with credentials that might be gone before its release."""
    if is_leaving(secret):
        raise Misconfigured(f"the Secret {secret.namespace}/{secret.name} is being deleted; point the pool at another")
    await protect(client, secret)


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


async def protect(client: Client, secret: KubeObject) -> None:
    if lacking := lacking_protection(secret):
        await client.patch(SECRETS, secret, {"metadata": lacking})


async def unprotect(secrets: Informer[KubeObject], secret: KubeObject) -> None:
    metadata = secret.metadata
    labels = {name: None for name in _LABELS if metadata.labels.get(name) == _OURS}
    finalizers = [name for name in metadata.finalizers if name != keys.CREDENTIALS]
    if labels or keys.CREDENTIALS in metadata.finalizers:
        await secrets.patch(secret, {"metadata": {"labels": labels, "finalizers": finalizers}})
