"""The `moorage` command."""

import importlib
import io
import sys
from importlib.metadata import version
from typing import Annotated, Any

import structlog
import typer
from typer.core import TyperGroup

from moorage.failure import Failure, plain

_COMMANDS = ("doctor", "repair", "pools", "map", "who", "check", "run", "demo", "sandbox", "manifests", "takeover")


class _Commands(TyperGroup):
    """Each is the function `command` in the module of its name, loaded only when it is wanted: all take seconds."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _COMMANDS:
            return None
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        module = importlib.import_module(f"moorage.cli.{cmd_name}")
        single.command(cmd_name, cls=getattr(module, "PARSER", None))(module.command)
        return typer.main.get_command(single)


app = typer.Typer(cls=_Commands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Standard output is for the result alone.
    structlog.configure(logger_factory=structlog.PrintLoggerFactory(sys.stderr))
    try:
        app()
    except Failure as error:
        print(f"moorage: {plain(str(error))}", file=sys.stderr)
        sys.exit(2)
