from collections.abc import Iterator

from moorage.audit.views.usage import GroupUsage, Usage, group_usage_of, usage_of
from moorage.cli.common import Scope
from moorage.cli.flags import Namespace
from moorage.cli.output import Format, Output, Page, Piece, large, pool_data, print_data
from moorage.cli.reading import Saved, gaps_in, holders_from
from moorage.kube.login import Login
from moorage.kube.objects import Json
from moorage.pools.pool import NetworkScope

_BAR_WIDTH = 20

EXAMPLES = """
moorage pools
moorage pools -n site-a -o json
"""


def command(
    login: Login,
    namespace: Namespace = "",
    saved: Saved = None,
    network_scope: Scope = NetworkScope.CLUSTER,
    output: Output = Format.TABLE,
) -> None:
    """Show how much of each pool is in use."""
    holders = holders_from(login, saved, network_scope, namespace, owners=False)
    snapshot = holders.snapshot
    usages = [each for each in usage_of(holders) if not namespace or each.pool.namespace in ("", namespace)]
    groups = [each for each in group_usage_of(snapshot, usages) if namespace in ("", each.group.namespace)]
    if output is not Format.TABLE:
        found = {"pools": [_as_data(each) for each in usages], "groups": [_group_as_data(each) for each in groups]}
        print_data(found | {"skipped": gaps_in(snapshot)}, output)
        return
    page = Page()
    if usages:
        header = ("NAMESPACE", "NAME", "KIND", "NETWORK", "USE", "TOTAL", "USED", "HELD", "FREE", "WAITING")
        page.table(header, [_row(each) for each in usages])
        for each in (each for each in usages if each.unclaimed):
            page.line((f"In use without a claim, and so not free: {large(each.unclaimed)} in {each.pool}", "yellow"))
        for usage in usages:
            for line in usage.shares.lines():
                page.line(f"{usage.pool}: {line}")
    else:
        page.line("No pools found.")
    if groups:
        page.line("")
        rows = [row for each in groups for row in _group_rows(each)]
        page.table(("NAMESPACE", "GROUP", "WAITING", "MEMBER", "USED", "FREE"), rows)
    page.skipped(gaps_in(snapshot))


def _row(usage: Usage) -> list[Piece]:
    counts = (usage.total, usage.used, usage.held, usage.free, usage.waiting)
    names = (usage.pool.namespace or "-", usage.pool.name, usage.pool.kind, usage.network)
    return [*names, _bar(usage), *("-" if count is None else large(count) for count in counts)]


def _group_rows(usage: GroupUsage) -> Iterator[list[Piece]]:
    opening: list[Piece] = [usage.group.namespace, usage.group.name, large(usage.waiting)]
    for pool, used, free in usage.members:
        yield [*opening, f"{pool.kind}/{pool.name}", large(used), "-" if free is None else large(free)]
        opening = ["", "", ""]


def _bar(usage: Usage) -> Piece:
    """Draw the part that new claims cannot get. Only an unused pool shows empty, and only a full one full."""
    if usage.free is None or not usage.own:
        return "-"
    taken = usage.own - usage.free
    filled = max(min(taken, 1), taken * _BAR_WIDTH // usage.own)
    percent = taken * 100 // usage.own
    style = "red" if percent >= 90 else "yellow" if percent >= 75 else "green"
    return f"[{'#' * filled}{'.' * (_BAR_WIDTH - filled)}] {percent:>3}%", style


def _as_data(usage: Usage) -> Json:
    fields = ("network", "total", "used", "held", "free", "waiting", "unclaimed")
    return pool_data(usage.pool) | {name: getattr(usage, name) for name in fields} | usage.shares.to_json()


def _group_as_data(usage: GroupUsage) -> Json:
    members = [pool_data(each.pool) | {"used": each.used, "free": each.free} for each in usage.members]
    return pool_data(usage.group) | {"waiting": usage.waiting, "members": members}
