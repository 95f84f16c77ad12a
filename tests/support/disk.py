"""A state folder in memory, whose writes take time, can be cut short by a crash, and can find the disk full."""

import asyncio
import errno
import random

from moorage.records.state_file import StateFile
from moorage.runtime.state_folder import Found


class MemoryFolder:
    """It has the interface of `StateFolder`, for one process at a time."""

    path = "memory"

    def __init__(self):
        self.files = {}
        self.is_full = False
        self.longest_write = 0
        """In seconds."""
        self.chance = random.Random(0)
        self.writes = self.finished_writes = 0
        self._name = None

    @property
    def content(self):
        return self.files.get(self._name, b"")

    @content.setter
    def content(self, content):
        self.files[self._name] = content

    @property
    def lost_writes(self):
        return self.writes - self.finished_writes

    def file(self):
        """Return what a replica would read if it started now."""
        return StateFile(self.content, (self._name or "").partition(".")[0])

    async def open(self, name):
        self._name = name
        return [Found(name, self.content, is_own=True)] if name in self.files else []

    async def append(self, content):
        try:
            await self._flush()
        except (OSError, asyncio.CancelledError):
            # A file system may have made the file longer without storing the bytes.
            part = content[: self.chance.randrange(len(content))]
            self.content += self.chance.choice([part, part.ljust(len(content), b"\0")])
            raise
        self.content += content

    async def replace(self, chunks):
        await self._flush()
        self.content = b"".join(chunks)
        return len(self.content)

    async def remove_abandoned(self):
        pass

    async def _flush(self):
        self.writes += 1
        if self.longest_write:
            await asyncio.sleep(self.longest_write * self.chance.random())
        if self.is_full:
            raise OSError(errno.ENOSPC, "No space left on device")
        self.finished_writes += 1
