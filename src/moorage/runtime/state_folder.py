"""The folder in which a replica keeps a file of its own. All disk access is on one thread, in the order asked."""

import asyncio
import contextlib
import itertools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from filelock import FileLock, Timeout

R = TypeVar("R")

SYSTEM_STATE_DIR = "/var/lib/moorage"
_SUFFIX = ".jsonl.gz"


class Found(NamedTuple):
    path: str
    content: bytes | OSError
    is_own: bool


class StateFolder:
    """Processes that share the folder number their files. Each writes only the one whose lock it holds."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread = ThreadPoolExecutor(1, "state-folder")
        self._name = ""
        self._own: tuple[Path, FileLock] | None = None

    async def open(self, name: str) -> list[Found]:
        """Take the first free file of this name, and return what all files of this name hold."""
        return await self._run(self._open, name)

    async def append(self, content: bytes) -> None:
        """Add to the file. If this raises OSError, a part may have been written."""
        await self._run(self._append, content)

    async def replace(self, chunks: Iterable[bytes]) -> int:
        """Replace the file whole or not at all, and return its size. `chunks` is consumed off the event loop."""
        return await self._run(self._replace, chunks)

    async def remove_abandoned(self) -> None:
        """Remove the other files of this name that no process holds."""
        await self._run(self._remove_abandoned)

    async def _run(self, function: Callable[..., R], *arguments: object) -> R:
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    def _open(self, name: str) -> list[Found]:
        if self._own:
            self._own[1].release()
        self._name, self._own, own = name, None, None
        # A folder that cannot be written may still be read. The first write reports the failure.
        with contextlib.suppress(OSError):
            own = self._own_file()
        return [Found(str(file), _content_of(file), file == own) for file in self._files()]

    def _files(self) -> list[Path]:
        with contextlib.suppress(OSError):
            return sorted(self.path.glob(f"{self._name}.*{_SUFFIX}"))
        return []

    def _own_file(self) -> Path:
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        files = (self.path / f"{self._name}.{number}{_SUFFIX}" for number in itertools.count())
        while self._own is None:
            file = next(files)
            with contextlib.suppress(Timeout):
                (lock := _lock_of(file)).acquire()
                self._own = file, lock
        return self._own[0]

    def _append(self, content: bytes) -> None:
        # Not created if it is gone: changes mean nothing without what came before them.
        with self._own_file().open("r+b") as file:
            file.seek(0, os.SEEK_END)
            file.write(content)
            file.flush()
            os.fsync(file)

    def _replace(self, chunks: Iterable[bytes]) -> int:
        own = self._own_file()
        draft = own.with_suffix(".new")
        try:
            with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file)
                size = file.tell()
            draft.replace(own)
        finally:
            draft.unlink(missing_ok=True)
        folder = os.open(self.path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
        return size

    def _remove_abandoned(self) -> None:
        for file in self._files():
            if file != self._own_file():
                with contextlib.suppress(OSError), _lock_of(file):
                    file.unlink()


def _lock_of(file: Path) -> FileLock:
    return FileLock(file.with_name(file.name.removesuffix(_SUFFIX) + ".lock"), blocking=False, thread_local=False)


def _content_of(file: Path) -> bytes | OSError:
    try:
        return file.read_bytes()
    except OSError as error:
        return error
