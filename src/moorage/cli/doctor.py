import asyncio
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from moorage.audit import AuditOptions, Finding, HolderTable, Report, Severity
from moorage.audit.checks import move, run_checks
from moorage.audit.checks.outside import BackendReader
from moorage.audit.doctor import Doctor
from moorage.audit.findings import some_of
from moorage.audit.options import MIN_AGE
from moorage.audit.peers import read_peers
from moorage.audit.read.saved import read_snapshot
from moorage.base.failure import Failure
from moorage.cli.common import AllowedEndpoints, OutsideTimeout, Scope, default, endpoints
from moorage.cli.flags import Namespace
from moorage.cli.html_report import html_report
from moorage.cli.output import Format, Page, print_data, progress
from moorage.cli.reading import MinAge, PeerContexts, PeerFiles, Saved, gc_paused, peer_sources, reader_for
from moorage.files import sources
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.pools.pool import NetworkScope
from moorage.settings import Settings

STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "yellow"}

EXAMPLES = """
moorage doctor
moorage doctor -o html > report.html
moorage doctor --from support-bundle.tar.gz
moorage doctor -n site-a --before-move
moorage doctor --peer-context edge-1 --peer-from edge-2.yaml
"""


class ReportFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    YAML = "yaml"
    HTML = "html"


def command(
    login: Login,
    namespace: Namespace = "",
    saved: Saved = None,
    outside: Annotated[bool, typer.Option("--outside", help="Also compare with Neutron and NetBox.")] = False,
    before_a_move: Annotated[
        bool, typer.Option("--before-move", help="Also say what clusterctl move would leave behind or renumber.")
    ] = False,
    peer_contexts: PeerContexts = None,
    peer_files: PeerFiles = None,
    min_age: MinAge = default(MIN_AGE),
    network_scope: Scope = NetworkScope.CLUSTER,
    outside_timeout: OutsideTimeout = default(Settings.outside_timeout),
    allowed_endpoints: AllowedEndpoints = None,
    output: Annotated[
        ReportFormat, typer.Option("--output", "-o", help="How to print the result.")
    ] = ReportFormat.TABLE,
) -> None:
    """Find leaks and clashes, whichever provider runs the cluster. It only reads."""
    allowed = endpoints(allowed_endpoints)
    if saved and outside:
        raise Failure("--outside compares with the cluster as it is now, so it cannot be used with --from")
    if Path("-") in (saved or ()) and Path("-") in (peer_files or ()):
        raise Failure("--from and --peer-from cannot both read standard input")

    async def examine_cluster() -> tuple[Report, HolderTable, str]:
        with progress() as doing:
            async with Client.connect(login) as client:
                reader = reader_for(client, network_scope, namespace, doing)
                backend_reader = BackendReader(reader, allowed, outside_timeout) if outside else None
                peers = peer_sources(login, peer_contexts, peer_files, network_scope, doing)
                doctor = Doctor(reader, min_age, backend_reader, before_a_move, peers=peers)
                return *await doctor.report_with_holders(), client.context or client.server

    def examine_files(paths: list[Path]) -> tuple[Report, HolderTable, str]:
        with progress() as doing:
            snapshot = read_snapshot(sources(paths), network_scope, doing)
            peers = asyncio.run(read_peers(peer_sources(login, peer_contexts, peer_files, network_scope, doing)))
            doing("Checking")
            options = AuditOptions(min_age, snapshot.taken_at)
            further = list(move.check(snapshot)) if before_a_move else []
            holders = HolderTable(snapshot)
            names = ("standard input" if path == Path("-") else path.absolute().name for path in paths)
            return run_checks(holders, options, further, peers), holders, some_of(names)

    with gc_paused():
        report, holders, source = examine_files(saved) if saved else asyncio.run(examine_cluster())
    report = replace(report, findings=[each for each in report.findings if each.concerns(namespace)])
    if output is ReportFormat.TABLE:
        show_report(Page(), report)
    elif output is ReportFormat.HTML:
        with gc_paused():
            print(html_report(report, holders, namespace, source))
    else:
        print_data(report.to_json(), Format(output))
    raise typer.Exit(1 if report.has_errors else 0)


def show_finding(page: Page, each: Finding) -> None:
    page.line((each.severity, STYLES[each.severity]), " ", (each.code, "bold"), " ", (each.address or "", "cyan"))
    page.line(f"  {each.message}")
    page.line(("  Next: ", "dim"), each.fix)


def show_report(page: Page, report: Report) -> None:
    for each in report.findings:
        show_finding(page, each)
        page.line()
    page.skipped(report.skipped)
    if report.peers:
        page.line(f"Compared with {', '.join(report.peers)}.")
    page.line((report.tally, "bold" if report.findings or report.unread else "bold green"))
    if report.cluster and any(each.remedy for each in report.findings):
        page.line("To see what can be mended, save the report with -o json and give it to moorage repair.")
