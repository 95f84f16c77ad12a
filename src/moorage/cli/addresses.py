from typing import Annotated

import typer

from moorage.addresses import is_ipv4
from moorage.api.reservations import Reserved
from moorage.audit import HolderTable
from moorage.audit.read.naming import key_called, namespace_of_cluster
from moorage.audit.views.who import Listing, listings_of
from moorage.cli.common import Scope
from moorage.cli.flags import Namespace
from moorage.cli.output import Format, ListFormat, ListOutput, Page, print_csv, print_data
from moorage.cli.reading import Saved, gaps_in, holders_from
from moorage.kube.login import Login
from moorage.pools.pool import NetworkScope

_IN_A_TABLE = ("address", "state", "pool", "namespace", "claim", "machine", "cluster", "since")
_COLUMNS = (*_IN_A_TABLE, "network", "poolKind", "host", "sharedWith", "reservation", "description")

EXAMPLES = """
moorage addresses -n site-a
moorage addresses --pool nodes --cluster edge-1
moorage addresses -o csv > addresses.csv
"""


def command(
    login: Login,
    namespace: Namespace = "",
    pool: Annotated[
        str | None, typer.Option("--pool", help="List only what this pool or group has: NAME, or KIND/NAME.")
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option("--cluster", help="List only what this Cluster has, or this management cluster's shares."),
    ] = None,
    saved: Saved = None,
    network_scope: Scope = NetworkScope.CLUSTER,
    output: ListOutput = ListFormat.TABLE,
) -> None:
    """List every address that is held, in use or reserved, with its claim, Machine and Cluster."""
    holders = holders_from(login, saved, network_scope, namespace, owners=True)
    snapshot = holders.snapshot
    listings, reserved = _chosen(holders, namespace, pool, cluster)
    listed = [(each.block.first, _row(each)) for each in listings]
    listed += [(each.span.first, _reserved_row(each)) for each in reserved]
    rows = [row for _, row in sorted(listed, key=lambda pair: (not is_ipv4(pair[0]), pair[0]))]
    if output is ListFormat.TABLE:
        page = Page()
        if rows:
            page.table([each.upper() for each in _IN_A_TABLE], list(map(_cells, rows)))
        else:
            page.line("No addresses found.")
        page.skipped(gaps_in(snapshot))
    elif output is ListFormat.CSV:
        print_csv(_COLUMNS, rows, gaps_in(snapshot))
    else:
        print_data({"addresses": rows, "skipped": gaps_in(snapshot)}, Format(output))


def _chosen(
    holders: HolderTable, namespace: str, pool: str | None, cluster: str | None
) -> tuple[list[Listing], list[Reserved]]:
    """Return what the flags leave. A reserved entry is in no namespace and no cluster, but may be in a pool's range."""
    snapshot, gaps = holders.snapshot, gaps_in(holders.snapshot)
    listings = [each for each in listings_of(holders) if namespace in ("", each.namespace)]
    reserved = [] if namespace else snapshot.reserved.all
    pools = {*snapshot.pools, *snapshot.groups, *(each.pool for each in listings)}
    clusters = {*snapshot.clusters, *((each.namespace, each.cluster) for each in listings)}
    if cluster is not None and (shares := [each for each in listings if each.shared_with == cluster]):
        # A workload cluster that was pivoted may have the name of the management cluster that it became.
        listings = shares + [each for each in listings if each.cluster == cluster and each.shared_with != cluster]
    elif cluster is not None:
        place = namespace_of_cluster(clusters, cluster, namespace, gaps)
        listings = [each for each in listings if (each.namespace, each.cluster) == (place, cluster)]
    if pool is not None:
        key = key_called(sorted(pools), pool, namespace, gaps)
        listings = [each for each in listings if key in (each.pool, each.group)]
        reserved = snapshot.reserved.in_pool(snapshot.pools[key]) if key in snapshot.pools else []
    return listings, reserved if cluster is None else []


def _cells(row: dict[str, str | None]) -> list[str]:
    """A share's management cluster is shown in place of a Cluster, and a reserved host in place of a Machine."""
    shown = row | {"cluster": row["sharedWith"] or row["cluster"]}
    shown |= {"claim": row["reservation"], "machine": row["host"]} if row["reservation"] else {}
    return [shown[column] or "-" for column in _IN_A_TABLE]


def _row(holder: Listing) -> dict[str, str | None]:
    own = {"pool": holder.pool.name, "poolKind": holder.pool.kind, "sharedWith": holder.shared_with}
    return {column: own[column] if column in own else getattr(holder, column, None) for column in _COLUMNS}


def _reserved_row(reserved: Reserved) -> dict[str, str | None]:
    entry, reservation = reserved.entry, reserved.reservation
    return dict.fromkeys(_COLUMNS) | {
        "address": reserved.addresses,
        "state": "Reserved",
        "network": reservation.spec.network,
        "host": entry.name or None,
        "reservation": reservation.name,
        "description": entry.description or None,
    }
