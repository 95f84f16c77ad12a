from typing import Annotated

import msgspec
import typer

from moorage.api.clusters import HOSTS
from moorage.audit import AuditOptions, Snapshot, kinds
from moorage.audit.findings import Subject, some_of
from moorage.audit.views.why import Answer, Standing, Step, explain
from moorage.base.failure import Failure
from moorage.cli.common import Scope
from moorage.cli.doctor import show_finding
from moorage.cli.flags import Namespace
from moorage.cli.kind_names import kinds_called
from moorage.cli.output import Format, Output, Page, pool_data, print_data
from moorage.cli.reading import Saved, gaps_in, holders_from
from moorage.kube.login import Login
from moorage.kube.objects import Json, Kind
from moorage.pools.pool import NetworkScope

_KINDS = (kinds.MACHINE, kinds.CLUSTER, kinds.HOST, *kinds.CLAIMS.values(), kinds.SET)
_WITHOUT_A_POOL = {Standing.IN_USE: " with no claim of its own", Standing.UNMANAGED: ": it comes from no pool"}

EXAMPLES = """
moorage why machine/edge-1-md-0-x7k2p
moorage why cluster/edge-1 -n site-a
moorage why host/rack-a-07 --from support-bundle.tar.gz
"""


def command(
    login: Login,
    name: Annotated[str, typer.Argument(metavar="KIND/NAME", help="KIND is machine, cluster, host, claim or set.")],
    namespace: Namespace = "",
    saved: Saved = None,
    network_scope: Scope = NetworkScope.CLUSTER,
    output: Output = Format.TABLE,
) -> None:
    """Show the addresses of a Machine, Cluster, host, claim or set, or why it waits and what to do."""
    kind, _, name = name.rpartition("/")
    if not (wanted := kinds_called(kind, _KINDS)):
        raise Failure("name the object as KIND/NAME, where KIND is machine, cluster, host, claim or set")
    more = {kinds.HOST: HOSTS.model}
    holders = holders_from(login, saved, network_scope, namespace, owners=True, more=more, placeholders=True)
    snapshot = holders.snapshot
    answer = explain(holders, _choose(snapshot, wanted, name, namespace), AuditOptions(now=snapshot.taken_at))
    if output is Format.TABLE:
        _show(page := Page(), answer, is_whole=not gaps_in(snapshot))
        page.skipped(gaps_in(snapshot))
    else:
        found = {"object": msgspec.to_builtins(answer.subject), "waits": answer.waits}
        found |= {
            "steps": [_as_data(each) for each in answer.steps],
            "findings": [f.to_json() for f in answer.findings],
        }
        print_data(found | {"skipped": gaps_in(snapshot)}, output)
    raise typer.Exit(1 if answer.waits else 0)


def _choose(snapshot: Snapshot, wanted: list[Kind], name: str, namespace: str) -> Subject:
    named = (Subject.of(each) for kind in wanted for each in snapshot.all(kind) if each.name == name)
    found = [each for each in named if namespace in ("", each.namespace)]
    if found[1:]:
        raise Failure(f"{name!r} could be {some_of(found, 4)}; give -n, or the full name of the kind")
    if found:
        return found[0]
    label = f"{' or '.join(each.name for each in wanted)} {name!r}"
    if unseen := [kind for kind in wanted if kind in snapshot.unread or not any(map(snapshot.has, wanted))]:
        raise Failure(f"cannot see {label}: {snapshot.why_not(unseen[0])}")
    place = namespace or snapshot.confined_to
    raise Failure(f"there is no {label}" + (f" in the namespace {place}" if place else ""))


def _show(page: Page, answer: Answer, is_whole: bool) -> None:
    if answer.waits:
        page.line((f"{answer.subject} waits.", "bold yellow"))
    elif answer.steps:
        page.line((f"{answer.subject} waits for no address{'' if is_whole else ', as far as can be seen'}.", "bold"))
    else:
        page.line((f"{answer.subject} has no claim{'' if is_whole else ' that can be seen'}.", "bold"))
        page.line("If it should have one, look at its template and at its provider's log.")
    for step in answer.steps:
        page.line()
        state = step.state, "green" if step.state in (Standing.BOUND, Standing.UNMANAGED) else "yellow"
        source = f" from {step.pool}" if step.pool else _WITHOUT_A_POOL.get(step.state, "")
        page.line((f"{step.address} " if step.address else "", "bold cyan"), state, source)
        if len(step.chain) > 1:
            for depth, link in enumerate(step.chain, 1):
                page.line(("  " * depth + f"{link.kind} {link.name}", "dim"))
        if step.cause:
            page.line(("  Cause: ", "dim"), step.cause)
        if step.fix:
            page.line(("  Next: ", "dim"), step.fix)
    for finding in answer.findings:
        page.line()
        show_finding(page, finding)


def _as_data(step: Step) -> Json:
    fields = {"state": step.state, "address": step.address, "pool": pool_data(step.pool) if step.pool else None}
    return fields | {"chain": msgspec.to_builtins(step.chain), "cause": step.cause, "fix": step.fix}
