import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from moorage.base.failure import Failure, plain
from moorage.cli.output import counted, warn
from moorage.sheets.columns import Flags
from moorage.sheets.importing import import_files

EXAMPLES = """
moorage import office.xlsx > reservations.yaml
moorage import --network site-b --address-column IP --address-column 'iLO IP' servers.csv | kubectl apply -f -
"""


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, Excel or OpenDocument files.")],
    network: Annotated[str, typer.Option(help="The network whose pools pass over the hosts.")] = "default",
    address_column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="The title, number or letter of a column of addresses, or START:END for ranges. It can be repeated.",
        ),
    ] = None,
    name_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The title, number or letter of the column of names.")
    ] = None,
) -> None:
    """Print AddressReservations for the hosts in a spreadsheet, or in an export of NetBox, phpIPAM or Infoblox."""
    if not re.fullmatch(r"[!-~]{1,320}", network):
        raise Failure(f"--network: {network!r} cannot name one; give it as moorage pools shows it")
    imported = import_files(files, network, Flags(address_column or [], name_column))
    warn(imported.warnings)
    if imported.errors:
        print("\n".join(map(plain, imported.errors)), file=sys.stderr)
        raise Failure(f"nothing was imported, because of {counted(len(imported.errors), 'error')}")
    # As bytes, so that neither the locale nor the platform's line ends change the file.
    sys.stdout.buffer.write(imported.text.encode())
