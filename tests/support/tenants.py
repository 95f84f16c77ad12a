"""What a careless tenant does."""

import json

from tests.support.proxy import failure
from tests.support.tester import KEY


async def copy(tenant, kind, original, name=None, **changes):
    """Apply another object's manifest as `kubectl get -o yaml` prints it, with only its name or namespace changed."""
    metadata = {part: original["metadata"].get(part) for part in ("annotations", "labels", "finalizers")}
    return await tenant.create(kind, name or original["metadata"]["name"], metadata, spec=original["spec"] | changes)


async def bring_from_another_cluster(tenant, name, pool, address):
    """Create a claim with the binding that another cluster gave it, as a restore that drops finalizers would."""
    binding = {
        "claim": f"{tenant.namespace}/{name}",
        "pool": f"{pool['kind']}/{pool['metadata']['name']}",
        "network": "default",
        "assignment": {"addressName": name, "address": address, "prefix": 24},
        "allocatedTo": "a-uid-in-another-cluster",
    }
    metadata = {"annotations": {KEY + "binding": json.dumps(binding)}}
    await tenant.claim(name, pool, metadata)


def refuse_updates(operator, namespace):
    """Answer as an admission policy would. Returns a function that lifts it."""

    async def policy(request):
        is_refused = request.method == "PATCH" and f"/namespaces/{namespace}/" in request.target
        return failure(422, "Invalid") if is_refused else None

    operator.proxy.interceptors.insert(0, policy)
    return lambda: operator.proxy.interceptors.remove(policy)
