"""Backs up and restores the etcd of a real control plane."""

import asyncio
import base64
import contextlib
import shutil
import signal
import tempfile
from pathlib import Path

import aiohttp

from moorage.sandbox.control_plane import ControlPlane
from moorage.sandbox.waiting import until

_SPARE_KEY = base64.b64encode(b"/moorage-sandbox").decode()


class RestorablePlane(ControlPlane):
    async def back_up(self):
        """Copy etcd's data as a power cut would leave it, and return the copy. It holds every acknowledged write."""
        backup = Path(tempfile.mkdtemp(prefix="backup-", dir=self.directory)) / "etcd"
        self.etcd.send(signal.SIGSTOP)
        try:
            await asyncio.to_thread(
                shutil.copytree, self.directory / "etcd", backup, ignore=shutil.ignore_patterns("*.tmp")
            )
        finally:
            self.etcd.send(signal.SIGCONT)
        return backup

    async def restore(self, backup, *, bump):
        """Stop the control plane, put etcd back to the backup, which is used up, and start it again.

        With `bump`, the revision is raised above any that was served, and all before it is compacted. That is what
        `etcdutl snapshot restore --bump-revision --mark-compacted` leaves, and the sandbox's etcd lacks those flags.
        """
        for process in self.processes[1:]:
            process.kill()
        served = await self._ask_etcd("range", key=_SPARE_KEY)
        self.etcd.kill()
        shutil.rmtree(self.directory / "etcd")
        shutil.move(backup, self.directory / "etcd")
        self.etcd.start()
        revision = await self._ask_etcd("range", key=_SPARE_KEY)
        while bump and revision <= served:
            revision = max(await asyncio.gather(*(self._ask_etcd("put", key=_SPARE_KEY) for _ in range(32))))
        if bump:
            await self._ask_etcd("put", key=_SPARE_KEY)
            await self._ask_etcd("compaction", revision=revision + 1)
        await self.start_stopped()
        if self.garbage_collector:
            self.garbage_collector.start()

    async def _ask_etcd(self, operation, **request):
        """Make a request of etcd's key-value service as soon as it answers, and return its revision."""

        async def answered():
            self.etcd.require_running()
            with contextlib.suppress(aiohttp.ClientError):
                url = f"{self.etcd_url}/v3/kv/{operation}"
                async with aiohttp.request("POST", url, json=request, raise_for_status=True) as answer:
                    return int((await answer.json())["header"]["revision"])
            return None

        return await until(answered, "etcd to answer", 120)
