"""Reconciles the RoleBinding through which the operator reaches one namespace's Secrets.

Deleting a namespace deletes that binding along with the claims, whose releases still need their pool's Secret. A
binding keeps granting for as long as a finalizer holds it.
"""

from moorage.api import keys
from moorage.api.reasons import RELEASE_BLOCKED
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.view import View
from moorage.kube.secrets import SECRETS_ROLE

_DELETION_SETTLES_SECONDS = 30
"""Kubernetes brings the status of a namespace that is being deleted up to date only every few seconds."""
_EVENT_RENEWAL_SECONDS = 600
"""An event expires, and is then recorded again."""


async def reconcile_grant(view: View, connections: Connections, namespace: str) -> float | None:
    if not connections.grants or not view.settings.covers(namespace):
        return None
    await _keep_binding(connections, namespace)
    return await _report_blocked_deletion(connections, namespace)


async def _report_blocked_deletion(connections: Connections, name: str) -> float | None:
    """Tell a namespace whose deletion waits for a Secret that we cannot reach. Nothing in it may be left to tell."""
    namespace = connections.namespaces.get("", name)
    if not (namespace and namespace.waits_for_a_secret_with(keys.CREDENTIALS)):
        return None
    if (obstacle := connections.secrets.obstacle_in(name, is_leaving=True)) is None:
        return None
    if (remaining := _DELETION_SETTLES_SECONDS - connections.secrets.unlisted_for(name)) > 0:
        return remaining
    message = f"the namespace waits for a Secret with the finalizer {keys.CREDENTIALS}. {obstacle}"
    await connections.namespaces.warn(namespace, RELEASE_BLOCKED, message)
    return _EVENT_RENEWAL_SECONDS


async def _keep_binding(connections: Connections, namespace: str) -> None:
    """Keep the finalizer on the binding while it is needed. Outside of `--secret-namespaces`, it never is."""
    (grants,), secrets = connections.grants, connections.secrets.within(namespace)
    binding = grants.get(namespace, SECRETS_ROLE)
    # A binding that gives us nothing is another account's, or too new for the API server to honour.
    if binding is None or (secrets and not secrets.synced.is_set()):
        return

    def is_needed() -> bool:
        if secrets is None:
            return False
        protected = (secret for secret in secrets if keys.CREDENTIALS in secret.metadata.finalizers)
        return connections.has_pool_in(namespace) or any(secret.namespace == namespace for secret in protected)

    finalizers = binding.metadata.finalizers
    if keys.CREDENTIALS not in finalizers:
        if is_needed() and not binding.terminating:
            await grants.patch(binding, {"metadata": {"finalizers": [*finalizers, keys.CREDENTIALS]}})
    elif not is_needed():
        # Once the binding has gone, a Secret that the cache has missed could never lose its finalizer.
        if secrets:
            await secrets.refresh_all(namespace, keys.CREDENTIALS)
        if not is_needed():
            await grants.drop_finalizers(binding, frozenset({keys.CREDENTIALS}))
