"""The `moorage` command."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from moorage.cli import check, demo, doctor, manifests, pools, repair, run, sandbox, who
from moorage.cli.common import Failure, plain
from moorage.cli.map import map_pool
from moorage.files import Unreadable
from moorage.kube.errors import KubeError
from moorage.operator.operator import CannotStart
from moorage.repair import Refusal
from moorage.sandbox.processes import SandboxError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(doctor.doctor)
app.command()(repair.repair)
app.command()(pools.pools)
app.command("map")(map_pool)
app.command()(who.who)
app.command()(check.check)
app.command()(run.run)
app.command()(demo.demo)
app.command()(sandbox.sandbox)
app.command()(manifests.manifests)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"moorage {version('moorage')}")
        raise typer.Exit


@app.callback()
def moorage(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """An IP address manager for Kubernetes Cluster API."""


def main() -> None:
    """Exit 0: fine. 1: problems found. 2: could not do the job."""
    try:
        app()
    except (CannotStart, Failure, KubeError, Refusal, SandboxError, Unreadable) as error:
        print(f"moorage: {plain(str(error))}", file=sys.stderr)
        sys.exit(2)
