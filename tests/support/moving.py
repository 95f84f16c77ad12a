"""Setting up moves, and running them with our mover or with the real clusterctl."""

import asyncio
import os
import subprocess

from moorage.sandbox.mover import Mover
from tests.support.tester import CLUSTER_LABEL, owner, requesting

MOVE_LABEL = {"labels": {"clusterctl.cluster.x-k8s.io/move": ""}}
MOVERS = ["stepwise", *(["clusterctl"] if os.environ.get("CLUSTERCTL") else [])]
ADDRESSES = {"db": "10.0.0.10", "web": "10.0.0.12"}
"""A new claim would get db's address, and web would get another than its own."""


async def belonging(user, in_cluster):
    """The metadata that makes a claim move."""
    if not in_cluster:
        return MOVE_LABEL
    cluster = await user.get("Cluster", "cluster") or await user.cluster()
    return {"labels": {CLUSTER_LABEL: "cluster"}, "ownerReferences": [owner(cluster)]}


async def populate(user, pool, in_cluster, addresses=ADDRESSES):
    for name, address in addresses.items():
        await user.bind(name, pool, await belonging(user, in_cluster) | (requesting(address) if address else {}))
        await user.annotate(user.claim_kind, name, dict.fromkeys(requesting("")["annotations"]))


async def shown(user, names=ADDRESSES):
    return {name: await user.address_of(name) for name in names}


async def move(source, target, how="stepwise"):
    """Our mover lets both operators finish reacting to each step, which gives them every chance to err."""
    await source.rest()
    if how == "clusterctl":
        await clusterctl(source, "--to-kubeconfig", target.plane.kubeconfig)
    else:
        async for _ in Mover(source.user, target.user, finalizers_first=how == "as before 1.9.5").steps():
            await source.rest()
            await target.rest()


async def move_until(last_step, source, target):
    """Returns the remaining steps."""
    await source.rest()
    steps = Mover(source.user, target.user).steps()
    async for step in steps:
        await source.rest()
        await target.rest()
        if step == last_step:
            return steps
    raise AssertionError(f"the move has no step {last_step!r}")


async def finish(steps):
    async for _ in steps:
        pass


async def clusterctl(site, *flags):
    condition = {"type": "ControlPlaneInitialized", "status": "True", "reason": "Initialized", "message": ""}
    provisioned = {
        "initialization": {"infrastructureProvisioned": True},
        "conditions": [condition | {"lastTransitionTime": "2025-01-01T00:00:00Z"}],
    }
    for cluster in await site.user.all("Cluster"):
        await site.user.patch("Cluster", cluster["metadata"]["name"], {"status": provisioned}, "/status")
    for machine in await site.user.all("Machine") if "Machine" in site.user.resources else ():
        await site.user.patch(
            "Machine", machine["metadata"]["name"], {"status": {"nodeRef": {"name": "node"}}}, "/status"
        )
    where = [] if "--from-directory" in flags else ["--kubeconfig", site.plane.kubeconfig, "-n", site.user.namespace]
    home = str(site.plane.directory)
    # Its version check would call out to the internet.
    environment = {"CLUSTERCTL_DISABLE_VERSIONCHECK": "true", "HOME": home, "XDG_CONFIG_HOME": home}
    command = [os.environ["CLUSTERCTL"], "move", *where, *flags]
    result = await asyncio.to_thread(subprocess.run, command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


async def restore(user, kind, saved, *, owners="dropped", finalizers=True, new_uids=None, by_velero=False):
    """Owners are "dropped", left "dangling", or "remapped" to those already restored. `by_velero` names the restore."""
    new_uids = {} if new_uids is None else new_uids
    metadata = saved["metadata"]
    kept = {part: metadata.get(part) for part in ("labels", "annotations", *(["finalizers"] if finalizers else []))}
    if kind == "AddressHistory":
        by_velero = by_velero or "backup"  # so that the judge can tell its intervals from those of this cluster
    if by_velero:
        kept["labels"] = (kept["labels"] or {}) | {"velero.io/restore-name": by_velero}
    references = metadata.get("ownerReferences", [])
    if owners == "dangling":
        kept["ownerReferences"] = references
    elif owners == "remapped":
        kept["ownerReferences"] = [
            each | {"uid": new_uids[each["uid"]]} for each in references if each["uid"] in new_uids
        ]
    if await user.get(kind, metadata["name"]) is None:
        content = {part: saved[part] for part in ("spec", "data", "type") if part in saved}
        new_uids[metadata["uid"]] = (await user.create(kind, metadata["name"], kept, **content))["metadata"]["uid"]
