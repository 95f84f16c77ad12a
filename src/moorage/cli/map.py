import asyncio
import contextlib
from typing import Annotated

import typer

from moorage.addresses import format_address
from moorage.api.reservations import Reserved
from moorage.audit.read.live import Reader
from moorage.audit.read.naming import pool_called
from moorage.audit.views.map import AddressState, UsageMap, usage_map_of
from moorage.audit.views.shares import shares_of
from moorage.cli.common import Scope
from moorage.cli.flags import Namespace, login_from
from moorage.cli.grid import MARKS, PARTLY_USED, Cell, Grid, caveat_of
from moorage.cli.output import Format, Output, Page, Piece, large, pool_data, print_data, reserved_data
from moorage.cli.reading import Saved, gaps_in, holders_from
from moorage.kube.client import Client
from moorage.kube.errors import KubeError
from moorage.kube.login import Login
from moorage.kube.objects import Json
from moorage.pools.pool import NetworkScope, Pool

_GROUP = 8
_MOST_RESERVED_SHOWN = 50
_STYLES = {
    AddressState.DUPLICATE: "bold red",
    AddressState.UNCLAIMED: "bold red",
    AddressState.IN_USE: "bold yellow",
    AddressState.LEAKED: "red",
    AddressState.HELD: "yellow",
    AddressState.USED: "cyan",
    AddressState.SHARED: "blue",
    AddressState.WITHDRAWN: "yellow",
    AddressState.OTHER_POOL: "blue",
    AddressState.PREALLOCATED: "magenta",
    AddressState.GATEWAY: "bold",
    AddressState.RESERVED: "magenta",
    AddressState.EXCLUDED: "magenta",
    AddressState.OWN_EXCLUSION: "dim",
    AddressState.DRAINING: "yellow",
    AddressState.NOT_SHARED: "dim",
    AddressState.UNSEEN: "dim",
    AddressState.FREE: "green",
}
_NOT_IN_POOL = ("-", "dim")

EXAMPLES = """
moorage map nodes
moorage map IPPool/nodes -n site-a
"""


def _pool_names(context: typer.Context, incomplete: str) -> list[str]:
    async def read() -> list[str]:
        async with Client.connect(login_from(context.params), 3) as client:
            return await Reader(client, namespace=context.params.get("namespace") or "").pool_names()

    with contextlib.suppress(KubeError):
        return [name for name in asyncio.run(read()) if name.startswith(incomplete)]
    return []


def command(
    login: Login,
    pool: Annotated[str, typer.Argument(help="NAME, or KIND/NAME.", autocompletion=_pool_names)],
    namespace: Namespace = "",
    saved: Saved = None,
    network_scope: Scope = NetworkScope.CLUSTER,
    output: Output = Format.TABLE,
) -> None:
    """Draw a pool, with the state of each address."""
    holders = holders_from(login, saved, network_scope, namespace, owners=True)
    snapshot = holders.snapshot
    chosen = pool_called(snapshot, pool, namespace, gaps_in(snapshot))
    usage_map, shares = usage_map_of(holders, chosen), shares_of(holders, chosen)
    reserved = snapshot.reserved.in_pool(chosen)
    if output is Format.TABLE:
        page = Page()
        draw(page, chosen, usage_map)
        for line in shares.lines():
            page.line(line)
        if reserved:
            page.line()
            page.table(("RESERVED", "NAME", "DESCRIPTION"), list(map(_cells, reserved[:_MOST_RESERVED_SHOWN])))
        if more := len(reserved[_MOST_RESERVED_SHOWN:]):
            page.line(f"{more:,} more entries are reserved; moorage addresses lists them")
        page.skipped(gaps_in(snapshot))
        return
    spans = sorted((span, use) for use, addresses in usage_map.uses.items() for span in addresses)
    ranges = [
        {"first": format_address(span.first), "last": format_address(span.last), "state": use} for span, use in spans
    ]
    drawn: Json = {"pool": pool_data(chosen.key), "network": chosen.network, "ranges": ranges}
    drawn["reservations"] = list(map(reserved_data, reserved))
    print_data(drawn | shares.to_json() | {"skipped": gaps_in(snapshot)}, output)


def _cells(reserved: Reserved) -> list[str]:
    return [reserved.addresses, reserved.entry.name or "-", reserved.entry.description]


def draw(page: Page, pool: Pool, usage_map: UsageMap) -> None:
    page.line((str(pool.key), "bold"), f" in network {pool.network}")
    if caveat := caveat_of(pool):
        page.line((caveat, "yellow"))
    grid = Grid(usage_map)
    rows = [_row(each) for each in grid.rows()]
    width = max((len(label) for label, _ in rows), default=0)
    page.line()
    for label, pieces in rows:
        page.line(f"{label:<{width}}  ", *pieces)
    page.line()
    legend: list[Piece] = []
    for use in (each for each in AddressState if usage_map.uses[each]):
        legend += [(MARKS[use], _STYLES[use]), f" {use} {large(usage_map.count(use))}   "]
    page.line(*legend, _NOT_IN_POOL, " not handed out")
    if grid.scale:
        page.line(grid.scale)


def _row(row: list[Cell] | str) -> tuple[str, list[Piece]]:
    if isinstance(row, str):
        return "...", [(row, "dim")]
    pieces: list[Piece] = []
    for column, (_, use, is_partly_used) in enumerate(row):
        if column and column % _GROUP == 0:
            pieces.append(" ")
        pieces.append((PARTLY_USED if is_partly_used else MARKS[use], _STYLES[use]) if use else _NOT_IN_POOL)
    return format_address(row[0].block.first), pieces
