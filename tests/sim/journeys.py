"""What can happen to a whole management cluster in a seeded run: a move, a restore from a backup, a restore of etcd."""

import asyncio
import contextlib

from moorage.kube import errors
from moorage.sandbox.mover import Mover
from tests.support.moving import restore

_BOOKMARK_PERIOD = 60


class _FailingAtTheEnd(Mover):
    """It fails to delete the Cluster, which it deletes last."""

    async def _delete(self, node):
        if node.kind != "Cluster":
            async for step in super()._delete(node):
                yield step


async def move(chance, source, target, *, leaves_the_cluster=False):
    """Move the source user's namespace. If an object goes while it is being copied, the move fails and is run again."""
    mover = _FailingAtTheEnd if leaves_the_cluster else Mover
    while True:
        with contextlib.suppress(errors.NotFound):
            async for _ in mover(source, target, finalizers_first=chance.random() < 0.2).steps():
                await asyncio.sleep(chance.choice([0, 0.05, 0.5]))
            return


def back_up(plane, user):
    """Return the kind and content of every object that the user knows, but for records."""
    kinds = [kind for kind in user.resources if kind not in ("Namespace", "Event", "Lease", "AddressRecord")]
    return [(kind, saved) for kind in kinds for saved in plane.stored(user.resources[kind])]


async def restore_backup(chance, backup, target):
    """Create the objects in any order, without their status. Return each one's new UID, by the old one."""
    chance.shuffle(backup)
    owners, new_uids = chance.choice(["dropped", "remapped"]), {}
    for kind, saved in backup:
        user = target.within(saved["metadata"].get("namespace", ""))
        await restore(user, kind, saved, owners=owners, new_uids=new_uids)
        await asyncio.sleep(chance.choice([0, 0.05, 0.5]))
    return new_uids


async def declare_the_source_gone(target, seconds=90):
    """Open each range that the journey closes. Runs of several clusters are for a source that goes on giving."""
    for _ in range(seconds):
        await asyncio.sleep(1)
        for shared in target.history.now("SharedRange"):
            with contextlib.suppress(errors.KubeError):
                await target.user.delete("SharedRange", shared["metadata"]["name"])


async def restore_etcd(chance, counts, chaos, site, backup):
    """Put etcd back to the backup, under the running operators or with a reboot before or soon after."""
    how = chance.choice(["bumped", "not bumped", "not bumped, and overtaken"])
    counts["etcd restores"] += 1
    counts[f"etcd restores: {how}"] += 1
    gap = site.plane.api.store.revision - backup[0]
    # The outside system is not restored, so it lacks what was released since the backup.
    site.tolerate("lost outside")
    chaos.api_server_restarts += 1
    reboot = chance.choice([None, "before", "before", "after", "on noticing"])
    if reboot == "before":
        await chaos.reboot(site)
    await site.restore_etcd(
        backup,
        bump=how == "bumped",
        others_write=gap + 50 if "overtaken" in how else 0,
        downtime=chance.choice([0.1, 3, 40]),
    )
    if reboot == "after":
        chaos.reboot_in(chance.choice([0.5, 3, 8]) * chance.random(), site)
    elif reboot == "on noticing":
        chaos.reboot_in(chance.random() ** 2, site, once=lambda: any(each.restores_noticed for each in site.operators))


async def send_bookmarks(site):
    while True:
        await asyncio.sleep(_BOOKMARK_PERIOD)
        for watch in site.plane.api.store.open_watches:
            watch.send_bookmark()
