"""A management cluster is lost and restored the way Velero does it, or its etcd is put back to a backup."""

import asyncio
import contextlib

from moorage.kube import errors
from tests.sim import journeys
from tests.support.tester import ADDRESS, CLAIM

_NOT_BACKED_UP = ("Namespace", "Event", "Lease")
_RETRY_OF_A_FULL_DISK = 32


def back_up(management):
    """Return the namespaces' names, and the kind and content of every object, as Velero would restore it."""
    kinds = [kind for kind in management.site.user.resources if kind not in _NOT_BACKED_UP]
    objects = [(kind, stored) for kind in kinds for stored in management.stored(kind)]
    return [stored["metadata"]["name"] for stored in management.stored("Namespace")], objects


async def restore(chance, management, backup, name):
    namespaces, objects = backup
    user = management.user()
    for namespace in namespaces:
        with contextlib.suppress(errors.AlreadyExists):
            await user.create("Namespace", namespace)
    # Velero passes over what was being deleted.
    objects = [
        (kind, _labelled(saved, name)) for kind, saved in objects if "deletionTimestamp" not in saved["metadata"]
    ]
    new_uids = await journeys.restore_backup(chance, objects, user)
    for kind, saved in objects:
        metadata = saved["metadata"]
        owners = [owner for owner in metadata.get("ownerReferences", ()) if owner["uid"] in new_uids]
        # The providers adopt their objects again. An IPAddress is left to the operator.
        if owners and kind != ADDRESS:
            references = [owner | {"uid": new_uids[owner["uid"]]} for owner in owners]
            there = management.user(metadata["namespace"])
            await there.patch(kind, metadata["name"], {"metadata": {"ownerReferences": references}})


def _labelled(saved, name):
    labels = saved["metadata"].get("labels", {}) | {"velero.io/restore-name": name}
    return saved | {"metadata": saved["metadata"] | {"labels": labels}}


async def restore_etcd(chance, counts, world, management, backup):
    """Put etcd back once the operators know all there is to lose. The machines that it forgets run on."""
    site, chaos = management.site, management.chaos
    # A restore is noticed only if something is older afterwards.
    await management.user().annotate("GlobalInClusterIPPool", "witness", {"example.com/edited": str(backup[0])})
    await chaos.end()
    await asyncio.sleep(_RETRY_OF_A_FULL_DISK)
    await site.rest(600)
    await asyncio.sleep(3)
    chaos.resume(site)
    await journeys.restore_etcd(chance, counts, chaos, site, backup)
    for cluster in world.clusters_in(management):
        if not management.find("Cluster", cluster.namespace, cluster.name):
            world.clusters.remove(cluster)
    for machine in world.machines_in(management):
        if not management.find(CLAIM, machine.namespace, machine.name) and not machine.is_released:
            counts["machines lost by a restore of etcd"] += 1
            world.machines.remove(machine)
