import asyncio
import time
from pathlib import Path
from typing import Annotated

import typer

from moorage.audit import codes
from moorage.audit.checks.outside import BackendReader
from moorage.audit.doctor import Doctor
from moorage.audit.options import MIN_AGE
from moorage.base.failure import Failure
from moorage.cli.common import (
    AllowedEndpoints,
    OutsideTimeout,
    Scope,
    default,
    endpoints,
    entries,
)
from moorage.cli.flags import Namespace
from moorage.cli.output import Format, Output, Page, counted, print_data, progress
from moorage.cli.reading import MinAge, PeerContexts, PeerFiles, peer_sources, reader_for
from moorage.files import sources
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.pools.pool import NetworkScope
from moorage.repair import Backup, Outcome, Repairer, Step, carry_out, plan, read_report
from moorage.settings import Settings

_WORDS = {
    Outcome.PLANNED: ("would", "cyan"),
    Outcome.DONE: ("done", "green"),
    Outcome.GONE: ("gone", "dim"),
    Outcome.LEFT: ("left", "yellow"),
    Outcome.FAILED: ("FAILED", "bold red"),
}

EXAMPLES = """
moorage doctor -o json > report.json
moorage repair report.json            # show what it would do
moorage repair report.json --apply
"""


def command(
    login: Login,
    report: Annotated[Path, typer.Argument(help="The output of moorage doctor -o json, or - for standard input.")],
    apply: Annotated[
        bool, typer.Option("--apply", help="Make the changes. Without this, they are only shown.")
    ] = False,
    free: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ADDRESS,...", help="Also free these addresses. Name one only if you know that nothing uses it."
        ),
    ] = None,
    backup: Annotated[
        Path | None, typer.Option(help="Where to save what is deleted. Default: moorage-repair-<time>.yaml, here.")
    ] = None,
    namespace: Namespace = "",
    peer_contexts: PeerContexts = None,
    peer_files: PeerFiles = None,
    min_age: MinAge = default(MIN_AGE),
    network_scope: Scope = NetworkScope.CLUSTER,
    outside_timeout: OutsideTimeout = default(Settings.outside_timeout),
    allowed_endpoints: AllowedEndpoints = None,
    output: Output = Format.TABLE,
) -> None:
    """Show what would mend the findings in a report, or with --apply do it."""
    if report.is_dir():
        raise Failure(f"{report} is a folder; name the file that moorage doctor -o json wrote")
    saved, allowed = read_report(next(sources([report]))), endpoints(allowed_endpoints)
    kept = Backup(backup or Path(time.strftime("moorage-repair-%Y%m%dT%H%M%SZ.yaml", time.gmtime())))
    page, steps = Page(), list[Step]()

    async def work() -> list[str]:
        async with Client.connect(login) as client:
            with progress() as doing:
                reader = reader_for(client, network_scope, namespace, doing)
                is_outside = saved.has(codes.ORPHANED_OUTSIDE, codes.MISSING_OUTSIDE)
                backend_reader = BackendReader(reader, allowed, outside_timeout) if is_outside else None
                peers = peer_sources(login, peer_contexts, peer_files, network_scope, doing)
                before_a_move = saved.has(codes.LEFT_BEHIND_BY_MOVE)
                fresh = await Doctor(reader, min_age, backend_reader, before_a_move, peers=peers).report()
            repairer = Repairer(client, reader.mapper, kept)
            for planned in plan(saved, fresh, entries(free or [])):
                if planned.finding.concerns(namespace):
                    steps.append(await carry_out(repairer, planned) if apply else planned)
                    if output is Format.TABLE:
                        show_step(page, steps[-1])
            return fresh.skipped

    try:
        skipped = asyncio.run(work())
    except OSError as error:
        raise Failure(f"cannot save to {kept.path}, so nothing more is deleted: {error.strerror}") from None
    if output is Format.TABLE:
        page.skipped(skipped)
        _conclude(page, steps, kept)
    else:
        listed = [
            {"outcome": each.outcome, "message": each.message, "finding": each.finding.to_json()} for each in steps
        ]
        saved_in = str(kept.path) if kept.is_used else None
        print_data({"applied": apply, "backup": saved_in, "steps": listed, "skipped": skipped}, output)
    raise typer.Exit(1 if any(step.leaves_a_problem for step in steps) else 0)


def show_step(page: Page, step: Step) -> None:
    word, style = _WORDS[step.outcome]
    about = f"{step.finding.code}: {step.finding.message}"
    is_action = step.outcome not in (Outcome.LEFT, Outcome.GONE)
    page.line((word.ljust(7), style), step.message if is_action else about)
    if step.outcome is Outcome.LEFT:
        page.line(("       Next: ", "dim"), step.message)


def _conclude(page: Page, steps: list[Step], kept: Backup) -> None:
    if planned := sum(step.outcome is Outcome.PLANNED for step in steps):
        page.line(f"Nothing was changed. Add --apply to take {counted(planned, 'step')}.")
    elif kept.is_used:
        page.line(f"What was deleted or changed is saved in {kept.path}.")
    elif all(step.outcome in (Outcome.GONE, Outcome.LEFT) for step in steps):
        page.line("There is nothing that repair can do.")
