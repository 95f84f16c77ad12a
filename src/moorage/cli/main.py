"""The `moorage` command."""

import importlib
import io
import sys
import textwrap
from typing import Annotated, Any

import structlog
import typer
from typer.core import TyperGroup

from moorage.base.failure import Failure, plain
from moorage.cli import version

_COMMANDS = (
    "doctor",
    "repair",
    "share",
    "pools",
    "map",
    "who",
    "why",
    "addresses",
    "history",
    "check",
    "fill",
    "import",
    "run",
    "demo",
    "sandbox",
    "manifests",
    "takeover",
    "version",
)


class _Commands(TyperGroup):
    """Loads each command, the function `command` in the module of its name, on demand. Loading all takes seconds."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _COMMANDS:
            return None
        from moorage.cli.flags import name_the_values, with_shared_flags

        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        module = importlib.import_module(f"moorage.cli.{cmd_name}")
        examples = "\b\nExamples:\n" + textwrap.indent(module.EXAMPLES.strip(), "  ")
        function = with_shared_flags(module.command)
        parser = getattr(module, "PARSER", None)
        # Without a short help, the list of commands cuts each summary off at the end of the line.
        single.command(cmd_name, cls=parser, epilog=examples, short_help=function.__doc__)(function)
        name_the_values(command := typer.main.get_command(single), function)
        return command


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        version.command()
        raise typer.Exit


@app.callback()
def moorage(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """An IP address manager for Kubernetes Cluster API."""


def main() -> None:
    """Run the command. Exit with 0 if all is well, 1 if it found problems, and 2 if it could not do the job."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Standard output is for the result alone.
    structlog.configure(logger_factory=structlog.PrintLoggerFactory(sys.stderr))
    try:
        app()
    except Failure as error:
        print(f"moorage: {plain(str(error))}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("moorage: out of memory; give it less input at a time, or more memory", file=sys.stderr)
        sys.exit(2)
