"""Reconciles the RoleBinding through which the operator reaches one namespace's Secrets.

Deleting a namespace deletes that binding along with the claims, whose releases still need their pool's Secret. A
binding keeps granting for as long as a finalizer holds it.
"""

from moorage.api import keys
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.view import View
from moorage.kube import errors
from moorage.kube.secrets import SECRET_GRANTS, SECRETS_ROLE


async def reconcile_grant(view: View, connections: Connections, namespace: str) -> None:
    """Keep the finalizer on the binding while it is needed. In a namespace that is no longer listed, it never is."""
    client, secrets = connections.client, connections.secrets.within(namespace)
    if not (view.installed.outside_kinds and view.settings.covers(namespace)):
        return
    try:
        binding = await client.get(SECRET_GRANTS, namespace, SECRETS_ROLE)
    except errors.Refused:
        return  # it is gone already, or the rights were given in some other way
    if binding is None:
        return

    def is_needed() -> bool:
        has_pool = any(key.namespace == namespace and view.installed.is_outside(key) for key in view.pools)
        return secrets is not None and (has_pool or any(keys.CREDENTIALS in e.metadata.finalizers for e in secrets))

    finalizers = binding.metadata.finalizers
    if keys.CREDENTIALS not in finalizers:
        if is_needed() and not binding.terminating:
            await client.patch(SECRET_GRANTS, binding, {"metadata": {"finalizers": [*finalizers, keys.CREDENTIALS]}})
    elif not is_needed():
        # Once the binding has gone, a Secret that the cache has missed could never lose its finalizer.
        if secrets:
            await secrets.refresh_all(namespace, keys.CREDENTIALS)
        if not is_needed():
            kept = [each for each in finalizers if each != keys.CREDENTIALS]
            await client.patch(SECRET_GRANTS, binding, {"metadata": {"finalizers": kept}})
