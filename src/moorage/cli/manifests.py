"""`moorage manifests`"""

import json
import sys
from typing import Annotated

import typer
import yaml

from moorage.api import crds
from moorage.pools.catalog import own_crds


def command(
    crds_only: Annotated[
        bool, typer.Option("--crds-only", help="Only the CRDs of Moorage's own group, ipam.moorage.dev.")
    ] = False,
) -> None:
    """Print the CRDs that Moorage needs beside Cluster API's: its own, and those of the kinds it serves."""
    objects = own_crds() if crds_only else [*own_crds(), *crds.served_crds()]
    # Through JSON, so that parts which the definitions share do not come out as YAML aliases.
    yaml.safe_dump_all(json.loads(json.dumps(objects)), sys.stdout, sort_keys=False, explicit_start=True)
