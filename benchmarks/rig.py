"""A fresh control plane, the provider under test, and a watch that sees claims being bound."""

import asyncio
import contextlib
import json
import re
import shlex
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from benchmarks import features
from benchmarks.bare import ADDRESSES, METAL3, SETUP, Bare, Json
from moorage.api.crds import dns_endpoint_stand_in
from moorage.api.shares import TAKEN_SHARE
from moorage.base.failure import Failure
from moorage.sandbox.control_plane import ControlPlane, sandbox_crds
from moorage.sandbox.credentials import ADMIN, OPERATOR
from moorage.sandbox.processes import LOOPBACK, Process, operator_process
from moorage.sandbox.waiting import until

_NAME = re.compile(rb'"name":"([^"]+)","namespace"')
_SHOWN = re.compile(rb'"address(Ref)?":\{"name"')
_PATIENCE = 1800


@dataclass(frozen=True)
class Subject:
    command: str | None = None
    """Of another provider, with {kubeconfig} in it. None for Moorage."""
    metal3: bool = False
    ip_claims: bool = False
    every_feature: bool = False


def cpu_of(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def megabytes(process: psutil.Process) -> float:
    return float(process.memory_info().rss / 1e6)


class Onlooker:
    """It scans events rather than parse them, to take little CPU from what it times."""

    def __init__(self) -> None:
        self.first_change: float | None = None
        """When the first claim got a finalizer, with which every provider begins."""
        self.explanations = 0
        """The writes to claims that have none yet. They say why a claim waits, as during a long start."""
        self.bound: dict[str, float] = {}
        self.deleted = 0
        self._news = asyncio.Event()

    async def watch(self, bare: Bare, revision: str) -> None:
        """The API server ends a watch that falls behind, so it goes on from the last event."""
        while True:
            last = None
            async with bare.session.get(
                bare.claims_path, params={"watch": "true", "resourceVersion": revision}
            ) as answer:
                async for last in answer.content:
                    self._note(last)
            revision = json.loads(last)["object"]["metadata"]["resourceVersion"] if last else revision

    def _note(self, line: bytes) -> None:
        now = time.perf_counter()
        if line.startswith(b'{"type":"ERROR"'):
            raise Failure(f"the watch on claims failed: {line.decode()}")
        if line.startswith(b'{"type":"MODIFIED"') and b'"finalizers"' not in line:
            self.explanations += 1
        elif line.startswith(b'{"type":"MODIFIED"'):
            self.first_change = self.first_change or now
            if _SHOWN.search(line) and (name := _NAME.search(line)) and not name[1].startswith(SETUP.encode()):
                self.bound.setdefault(name[1].decode(), now)
        self.deleted += line.startswith(b'{"type":"DELETED"')
        self._news.set()

    async def sees(self, condition: Callable[[], object], patience: float = _PATIENCE) -> None:
        async with asyncio.timeout(patience):
            while not condition():
                self._news.clear()
                await self._news.wait()


class Rig:
    def __init__(self, plane: ControlPlane, bare: Bare, subject: Subject) -> None:
        self.plane, self.bare, self.subject = plane, bare, subject
        if subject.ip_claims:
            bare.claims_path = f"{METAL3}/ipclaims"

    @classmethod
    @contextlib.asynccontextmanager
    async def fresh(
        cls, subject: Subject, directory: Path | None = None, has_dns: bool = False
    ) -> AsyncIterator["Rig"]:
        definitions = [*sandbox_crds(), dns_endpoint_stand_in()] if has_dns or subject.every_feature else None
        async with ControlPlane.running(directory, definitions) as plane, Bare.connect(plane) as bare:
            rig = cls(plane, bare, subject)
            await rig.quiet()
            yield rig

    async def pool(self, name: str, number: int) -> Json:
        """Return what the subject's claims are to name: a new pool, or with every feature a group that has it."""
        pool = await self.bare.pool(name, number, metal3=self.subject.metal3)
        return await features.switch_on_all(self.bare, pool) if self.subject.every_feature else pool

    @contextlib.asynccontextmanager
    async def provider(
        self, server: str | None = None, *flags: str, may_end: bool = False
    ) -> AsyncIterator[psutil.Process]:
        directory, command = self.plane.directory, self.subject.command
        kubeconfig, log = directory / "provider-kubeconfig", directory / "provider.log"
        self.plane.credentials.write_kubeconfig(kubeconfig, server or self.plane.server, ADMIN if command else OPERATOR)
        words = [each.replace("{kubeconfig}", str(kubeconfig)) for each in shlex.split(command or "")]
        process = Process("the provider", words, log) if words else operator_process(kubeconfig, log, *flags)

        async def guard() -> None:
            while not may_end:
                process.require_running()
                await asyncio.sleep(1)

        process.start()
        try:
            async with asyncio.TaskGroup() as tasks:
                guarding = tasks.create_task(guard())
                yield psutil.Process(process.pid)
                guarding.cancel()
        finally:
            process.kill()

    @contextlib.asynccontextmanager
    async def onlooker(self) -> AsyncIterator[Onlooker]:
        onlooker = Onlooker()
        revision = json.loads(await self.bare.send("GET", f"{self.bare.claims_path}?limit=1"))["metadata"][
            "resourceVersion"
        ]
        async with asyncio.TaskGroup() as tasks:
            watching = tasks.create_task(onlooker.watch(self.bare, revision))
            yield onlooker
            watching.cancel()

    async def quiet(self, *others: psutil.Process) -> None:
        """Until the servers, and these, have finished whatever came before."""
        processes = [*(psutil.Process(each.pid) for each in self.plane.processes), *others]

        async def idle() -> bool:
            before = sum(map(cpu_of, processes))
            await asyncio.sleep(0.5)
            return bool(sum(map(cpu_of, processes)) - before < 0.08)

        await until(idle, "the machine to be quiet", 300)

    async def require_no_duplicates(self) -> None:
        """A share that was taken from a parent begins at an address that a claim may have."""
        path = f"{METAL3}/ipaddresses" if self.subject.ip_claims else ADDRESSES
        items = json.loads(await self.bare.send("GET", path))["items"]
        addresses = [item["spec"]["address"] for item in items if not item["metadata"]["name"].startswith(TAKEN_SHARE)]
        if repeated := len(addresses) - len(set(addresses)):
            raise Failure(f"{self.subject.command or 'Moorage'} gave {repeated} addresses twice")

    @contextlib.asynccontextmanager
    async def delayed(self, seconds: float) -> AsyncIterator[str]:
        """Yields a URL at which all that is sent reaches the API server so much later. TLS passes through."""
        port = urlsplit(self.plane.server).port
        loop = asyncio.get_running_loop()
        connections = set[asyncio.Task[None]]()

        async def pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
            """It goes on reading while it waits, or requests that share a connection would wait twice."""
            waiting = deque[bytes]()
            with contextlib.suppress(OSError), contextlib.closing(sink):
                while data := await source.read(2**16):
                    waiting.append(data)
                    loop.call_later(delay, lambda: sink.is_closing() or sink.write(waiting.popleft()))
                await asyncio.sleep(delay + 0.01)

        async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            answers, requests = await asyncio.open_connection(LOOPBACK, port)
            await asyncio.gather(pump(reader, requests, seconds), pump(answers, writer, 0))

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            connections.add(asyncio.create_task(relay(reader, writer)))

        with contextlib.closing(await asyncio.start_server(accept, LOOPBACK, 0)) as server:
            try:
                yield f"https://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
            finally:
                for each in connections:
                    each.cancel()
