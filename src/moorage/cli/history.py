import asyncio
import math
from pathlib import Path
from typing import Annotated

import typer

from moorage.api.history import End, Interval
from moorage.audit.history import KINDS, Answer, Question, ask_cluster, ask_snapshot
from moorage.audit.read.saved import read_snapshot
from moorage.base import clock
from moorage.base.failure import Failure
from moorage.cli.common import block_named
from moorage.cli.flags import Namespace
from moorage.cli.kind_names import kinds_called
from moorage.cli.output import Format, ListFormat, ListOutput, Page, pool_data, print_csv, print_data, progress
from moorage.cli.reading import Saved, gc_paused
from moorage.cli.times import Period, period_of
from moorage.files import sources
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.pools.pool import NetworkScope

_IN_A_TABLE = ("address", "since", "until", "end", "namespace", "claim", "machine", "cluster", "host", "network")
_COLUMNS = (*_IN_A_TABLE, "pool", "poolKind", "claimKind", "claimUid")
_UNOBSERVED = "Unobserved: no release was seen, so the address may have gone out of use before that interval's end."
_ENDS = {
    End.MOVED: "when it moved to another management cluster, which answers for the time after",
    End.POOL_CHANGED: "when it went to another pool",
    End.NETWORK_CHANGED: "when its pool changed network",
    End.UNOBSERVED: "at the latest; its end was not observed",
}

EXAMPLES = """
moorage history 192.0.2.14
moorage history Cluster/edge-1 --since 30d
moorage history --since 2025-01-01 --until 2025-01-31 -o csv
"""


def _time(help_text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="TIME", help=f"{help_text}: ISO 8601, or a duration ago.")
    return option


def command(
    login: Login,
    subject: Annotated[str, typer.Argument(help="An address, a subnet, or KIND/NAME. Default: all.")] = "",
    since: Annotated[str | None, _time("Leave out what ended before this")] = None,
    until: Annotated[str | None, _time("Leave out what began after this")] = None,
    namespace: Namespace = "",
    saved: Saved = None,
    output: ListOutput = ListFormat.TABLE,
) -> None:
    """List who had which address, and from when to when."""
    first = -math.inf if since is None else period_of("--since", since).first
    last = math.inf if until is None else period_of("--until", until).last
    if first > last:
        raise Failure("--since is later than --until")
    named = _object_named(subject)
    addresses = block_named(subject).span if subject and not named else None
    answer = answer_to(Question(addresses, named, namespace, first, last), login, saved)
    rows = list(map(_row, answer.intervals))
    if output is ListFormat.TABLE:
        page = Page()
        if rows:
            page.table([each.upper() for each in _IN_A_TABLE], [[row[c] or "-" for c in _IN_A_TABLE] for row in rows])
        else:
            page.line(f"No holder is recorded. {_reach(answer)}")
        if any(row["end"] == End.UNOBSERVED for row in rows):
            page.line((_UNOBSERVED, "dim"))
        page.skipped(answer.gaps)
    elif output is ListFormat.CSV:
        print_csv(_COLUMNS, rows, answer.gaps)
    else:
        print_data({"intervals": rows, "keptSince": answer.first_end, "skipped": answer.gaps}, Format(output))


def answer_to(question: Question, login: Login, saved: list[Path] | None) -> Answer:
    async def ask() -> Answer:
        async with Client.connect(login) as client:
            return await ask_cluster(client, question)

    with progress() as report, gc_paused():
        if saved:
            return ask_snapshot(read_snapshot(sources(saved), NetworkScope.CLUSTER, report), question)
        return asyncio.run(ask())


def show_holders(address: str, period: Period, answer: Answer, output: Format) -> None:
    """Print what `who --at` found."""
    if period.first > clock.now() + 1:
        raise Failure(f"--at: nobody can say who will have it {period}")
    if output is not Format.TABLE:
        holders = [_row(each) | {"pool": pool_data(each.pool.key)} for each in answer.intervals]
        found = {"address": address, "at": str(period).removeprefix("at "), "holders": holders}
        print_data(found | {"keptSince": answer.first_end, "skipped": answer.gaps}, output)
        return
    page = Page()
    for interval in answer.intervals:
        page.line(
            (interval.address, "bold cyan"), f" {period}, from {interval.pool.key}, in network {interval.network}"
        )
        end = _ENDS.get(End(interval.end)) if interval.end in set(End) else None
        facts = {
            "Namespace": interval.claim.namespace,
            "Claim": f"{interval.claim.kind} {interval.claim.name}",
            "Machine": interval.machine or "-",
            "Cluster": interval.cluster or "-",
            "Host": interval.host,
            "Since": interval.since,
            "Until": " ".join(filter(None, (interval.until or "now", end))),
        }
        page.facts({name: value for name, value in facts.items() if value}.items())
    if not answer.intervals:
        page.line(f"No holder of {address} is recorded {period}. {_reach(answer)}")
    page.skipped(answer.gaps)


def _reach(answer: Answer) -> str:
    """Say how far back the history goes, if that may be why nothing was found."""
    if answer.first_end is None:
        return "The history has no address that was given back."
    is_before = answer.question.since < clock.moment_of(answer.first_end)
    return f"The history has nothing that ended before {answer.first_end}." if is_before else ""


def _object_named(subject: str) -> frozenset[tuple[str, str]] | None:
    """Read KIND/NAME, and return the name with each kind that it may mean. Return None for an address or a subnet."""
    written, slash, name = subject.partition("/")
    if not slash or ":" in written or not written[:1].isalpha():
        return None
    if not (meant := kinds_called(written, KINDS)) or not name:
        raise Failure(f"{subject!r} is not KIND/NAME, with one of these kinds: {', '.join(k.name for k in KINDS)}")
    return frozenset((kind.name, name) for kind in meant)


def _row(interval: Interval) -> dict[str, str | None]:
    claim, pool = interval.claim, interval.pool
    own = {"namespace": claim.namespace, "claim": claim.name, "claimKind": claim.kind, "claimUid": claim.uid or None}
    own |= {"pool": pool.name, "poolKind": pool.kind}
    return {column: own[column] if column in own else getattr(interval, column) for column in _COLUMNS}
