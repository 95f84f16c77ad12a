import csv
import re
import sys
from enum import StrEnum
from typing import Annotated

import typer

from moorage.audit.views.who import Listing, listings_of
from moorage.base.failure import plain
from moorage.cli.common import Scope
from moorage.cli.flags import Namespace
from moorage.cli.output import Format, Page, print_data
from moorage.cli.reading import Saved, gaps_in, holders_from
from moorage.kube.login import Login
from moorage.pools.pool import NetworkScope

_IN_A_TABLE = ("address", "state", "pool", "namespace", "claim", "machine", "cluster", "since")
_COLUMNS = (*_IN_A_TABLE, "network", "poolKind", "host", "sharedWith")
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@\uff0b\uff0d\uff1d\uff20])")
"""Where a spreadsheet would see one begin. In some locales it splits at semicolons."""

EXAMPLES = """
moorage addresses -n site-a
moorage addresses -o csv > addresses.csv
"""


class ListFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    YAML = "yaml"


def command(
    login: Login,
    namespace: Namespace = "",
    saved: Saved = None,
    network_scope: Scope = NetworkScope.CLUSTER,
    output: Annotated[ListFormat, typer.Option("--output", "-o", help="How to print the result.")] = ListFormat.TABLE,
) -> None:
    """List every address that is held or in use, with its claim, Machine and Cluster."""
    holders = holders_from(login, saved, network_scope, namespace, owners=True)
    snapshot = holders.snapshot
    rows = [_row(each) for each in listings_of(holders) if namespace in ("", each.namespace)]
    if output is ListFormat.TABLE:
        page = Page()
        if rows:
            page.table([each.upper() for each in _IN_A_TABLE], list(map(_cells, rows)))
        else:
            page.line("No addresses found.")
        page.skipped(gaps_in(snapshot))
    elif output is ListFormat.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([_COLUMNS, *([_FORMULA.sub(r"\1'", plain(row[c] or "")) for c in _COLUMNS] for row in rows)])
        if gaps := gaps_in(snapshot):
            print(f"moorage: not checked: {plain('. '.join(gaps))}", file=sys.stderr)
    else:
        print_data({"addresses": rows, "skipped": gaps_in(snapshot)}, Format(output))


def _cells(row: dict[str, str | None]) -> list[str]:
    """A share is for a management cluster, which is shown in place of a Cluster."""
    shown = row | {"cluster": row["sharedWith"] or row["cluster"]}
    return [shown[column] or "-" for column in _IN_A_TABLE]


def _row(holder: Listing) -> dict[str, str | None]:
    own = {"pool": holder.pool.name, "poolKind": holder.pool.kind, "sharedWith": holder.shared_with}
    return {column: own[column] if column in own else getattr(holder, column) for column in _COLUMNS}
