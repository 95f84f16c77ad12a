"""What several commands share."""

import asyncio
import contextlib
import re
import signal
import sys
from collections.abc import Callable, Collection, Coroutine
from datetime import timedelta
from typing import Annotated, Any, TypeVar

import durationpy
import typer

from moorage.addresses import AddressError, Block, parse_address, subnet_of
from moorage.backends.endpoints import Endpoints
from moorage.base.clock import parse_duration
from moorage.base.failure import Failure
from moorage.kube.objects import NAMESPACE_NAME
from moorage.kube.secrets import EVERYWHERE, NOWHERE
from moorage.pools.pool import NetworkScope

T = TypeVar("T")


def duration_option(help_text: str) -> Any:
    def parse(text: str) -> float:
        try:
            return parse_duration(text)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(parser=parse, metavar="DURATION", help=help_text)


def default(seconds: float) -> float:
    """Pass a duration as a flag's default. It is spelt as text, which Typer shows in the help and parses."""
    return durationpy.to_str(timedelta(seconds=seconds))  # type: ignore[return-value]


Scope = Annotated[
    NetworkScope, typer.Option("--network-scope", help="Which pools without a network label share a network.")
]
Beside = Annotated[
    list[str] | None,
    typer.Option(metavar="PROVIDER,...", help="Leave in-cluster or metal3 to its provider until moorage takeover."),
]
OutsideTimeout = Annotated[float, duration_option("How long to wait for each answer from an outside system.")]
AllowedEndpoints = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ENDPOINT,...",
        help="Where a pool's Secret may point: [https://]host[:port][/path], or *.domain. Default: anywhere.",
    ),
]


def block_named(text: str) -> Block:
    """Return the subnet that the text names. After an address within a subnet, the length is ignored."""
    written, _, length = text.partition("/")
    try:
        first = parse_address(written)
    except AddressError as error:
        raise Failure(str(error)) from None
    with contextlib.suppress(ValueError):
        if (subnet := subnet_of(first, int(length))).first == first:
            return subnet
    return Block(first)


def namespace_name(flag: str, text: str) -> str:
    if not re.fullmatch(NAMESPACE_NAME, text):
        raise Failure(f"{flag}: {text!r} cannot name one; use up to 63 lower-case letters, digits, hyphens")
    return text


def listed_namespaces(values: list[str]) -> tuple[str, ...] | None:
    """Parse --secret-namespaces into None for all. Empty, it means none: it may be a variable that failed to expand."""
    names = entries(values)
    for word in (NOWHERE, EVERYWHERE):
        if word in names and len(names) > 1:
            raise Failure(f"--secret-namespaces: {word} cannot be given together with anything else")
    if EVERYWHERE in names:
        return None
    return tuple(namespace_name("--secret-namespaces", name) for name in sorted(names - {NOWHERE}))


def endpoints(values: list[str] | None) -> Endpoints:
    """Parse --allowed-endpoints. Given but empty, it allows nothing: it may be a variable that failed to expand."""
    try:
        return Endpoints.parse(sorted(entries(values))) if values else Endpoints()
    except ValueError as error:
        raise Failure(f"--allowed-endpoints: {error}") from None


def entries(values: list[str]) -> set[str]:
    """Return the values of a flag that can be repeated, and that takes several with commas."""
    return {entry.strip() for value in values for entry in value.split(",")} - {""}


def chosen(flag: str, noun: str, values: list[str], choices: Collection[str]) -> tuple[str, ...]:
    names = entries(values)
    if unknown := names - set(choices):
        raise Failure(f"{flag}: no {noun} is called {min(unknown)!r}; choose from {', '.join(choices)}")
    return tuple(choice for choice in choices if choice in names)


def on_stop_signal(react: Callable[[], object]) -> None:
    if sys.platform == "win32":
        raise Failure("this command needs Linux or macOS")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, react)


def run_until_interrupted(work: Coroutine[Any, Any, T]) -> T | None:
    """Run the work and return its result. A stop signal cancels it, so that it cleans up, and None is returned."""

    async def interruptible() -> T | None:
        task = asyncio.create_task(work)
        on_stop_signal(lambda: task.cancelling() or task.cancel())
        await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    return asyncio.run(interruptible())
