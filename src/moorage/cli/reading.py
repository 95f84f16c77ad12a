"""Where the commands that look at a cluster get their snapshot and its holders."""

import asyncio
import contextlib
import gc
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from moorage.audit import HolderTable, Snapshot
from moorage.audit.peers import PeerSource
from moorage.audit.read.gaps import Unlistable, Unread
from moorage.audit.read.live import Progress, Reader
from moorage.audit.read.saved import read_snapshot
from moorage.base.failure import Failure
from moorage.cli.common import duration_option
from moorage.cli.output import progress
from moorage.files import Source, sources
from moorage.kube.client import Client
from moorage.kube.errors import KubeError
from moorage.kube.login import Login
from moorage.kube.objects import Kind, KubeObject
from moorage.pools.pool import NetworkScope

MinAge = Annotated[float, duration_option("How long a new claim or a deletion may take before it is reported.")]
Saved = Annotated[
    list[Path] | None,
    typer.Option(
        "--from",
        metavar="PATH",
        help="Read saved objects instead: a file, a folder, an archive, or - for standard input.",
    ),
]
PeerContexts = Annotated[
    list[str] | None,
    typer.Option("--peer-context", help="Also read the management cluster of this context. It can be repeated."),
]
PeerFiles = Annotated[
    list[Path] | None,
    typer.Option("--peer-from", help="Also read one management cluster's saved objects. It can be repeated."),
]


@contextlib.contextmanager
def gc_paused() -> Iterator[None]:
    """Pause Python's garbage collector while a snapshot loads. It would find nothing, and take most of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def reader_for(client: Client, scope: NetworkScope, namespace: str, report: Progress) -> Reader:
    """Return a reader that falls back on the context's namespace, for a tenant who gave no -n."""
    return Reader(client, scope, namespace, report, home=client.namespace)


def peer_sources(
    login: Login, contexts: list[str] | None, paths: list[Path] | None, scope: NetworkScope, report: Progress
) -> list[PeerSource]:
    """Return a source for each peer. A cluster is read anew each time, and saved objects only once, here."""

    def of_context(context: str) -> PeerSource:
        async def read() -> Snapshot:
            try:
                async with Client.connect(replace(login, context=context)) as client:
                    return await Reader(client, scope, progress=lambda doing: report(f"{context}: {doing}")).snapshot()
            except KubeError as error:
                raise Failure(f"--peer-context {context}: {error}") from None

        return PeerSource(context, read)

    def of_path(path: Path) -> PeerSource:
        snapshot = read_snapshot(map(_opened, sources([path])), scope, report)

        async def read() -> Snapshot:
            return snapshot

        return PeerSource(str(path), read)

    if "" in (contexts or ()):
        raise Failure("--peer-context needs the name of a context; kubectl config get-contexts lists them")
    return [*map(of_context, dict.fromkeys(contexts or ())), *map(of_path, dict.fromkeys(paths or ()))]


def _opened(source: Source) -> Source:
    """Refuse a peer's file that could not be opened. It may have any address, which `repair` must not free."""
    if source.fault:
        raise source.fault
    return source


def holders_from(
    login: Login,
    saved: list[Path] | None,
    scope: NetworkScope,
    namespace: str,
    *,
    owners: bool,
    more: Mapping[Kind, type[KubeObject]] | None = None,
    placeholders: bool = False,
) -> HolderTable:
    async def read_cluster() -> Snapshot:
        async with Client.connect(login) as client:
            reader = reader_for(client, scope, namespace, report)
            snapshot = await reader.snapshot(more, owners=owners)
            if not owners:
                await reader.read_uses(snapshot)
            if placeholders:
                await reader.read_placeholders(snapshot)
            return snapshot

    with progress() as report, gc_paused():
        snapshot = read_snapshot(sources(saved), scope, report) if saved else asyncio.run(read_cluster())
        return HolderTable(snapshot)


def gaps_in(snapshot: Snapshot) -> list[str]:
    """Say what could not be seen. All that the account may not list takes one line."""
    limits = [f"may list only the namespace {snapshot.confined_to}"] if snapshot.confined_to else []
    if denied := [gap for gap in snapshot.unread.values() if isinstance(gap, Unlistable)]:
        where = " in all namespaces" if any(gap.in_all_namespaces for gap in denied) else ""
        limits.append(f"may not list {', '.join(dict.fromkeys(gap.kind.name for gap in denied))}{where}")
    lines = [f"This account {', and '.join(limits)}"] if limits else []
    causes = dict.fromkeys(gap.cause for gap in snapshot.unread.values() if isinstance(gap, Unread))
    return lines + [cause[0].upper() + cause[1:] for cause in causes] + snapshot.unread_files
