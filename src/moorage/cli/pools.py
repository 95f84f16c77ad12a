from collections.abc import Iterator
from typing import Annotated

import typer

from moorage.api.references import PoolKey
from moorage.audit.views.usage import ClusterUsage, GroupUsage, Usage, group_usage_of, usage_by_cluster, usage_of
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
moorage pools --by-cluster
moorage pools -n site-a -o json
"""


def command(
    login: Login,
    namespace: Namespace = "",
    by_cluster: Annotated[bool, typer.Option("--by-cluster", help="Also show how much each cluster has.")] = False,
    saved: Saved = None,
    network_scope: Scope = NetworkScope.CLUSTER,
    output: Output = Format.TABLE,
) -> None:
    """Show how much of each pool is in use, and its largest free block."""
    holders = holders_from(login, saved, network_scope, namespace, owners=by_cluster)
    snapshot = holders.snapshot
    usages = [each for each in usage_of(holders) if not namespace or each.pool.namespace in ("", namespace)]
    groups = [each for each in group_usage_of(snapshot, usages) if namespace in ("", each.group.namespace)]
    parts = usage_by_cluster(holders) if by_cluster else {}
    clusters = [
        (usage.pool, part)
        for usage in usages
        for part in parts.get(usage.pool, ())
        if namespace in ("", part.namespace)
    ]
    if output is not Format.TABLE:
        found = {"pools": [_as_data(each) for each in usages], "groups": [_group_as_data(each) for each in groups]}
        found |= {"clusters": [_cluster_as_data(*each) for each in clusters]} if by_cluster else {}
        print_data(found | {"skipped": gaps_in(snapshot)}, output)
        return
    page = Page()
    if usages:
        header = ("NAMESPACE", "NAME", "KIND", "NETWORK", "USE", "TOTAL", "USED", "HELD", "FREE", "WAITING")
        page.table((*header, "LARGEST"), [_row(each) for each in usages])
        for each in (each for each in usages if each.unclaimed):
            page.line((f"In use without a claim, and so not free: {large(each.unclaimed)} in {each.pool}", "yellow"))
        for usage in usages:
            for line in filter(None, [usage.on_draining, *usage.shares.lines()]):
                page.line(f"{usage.pool}: {line}")
    else:
        page.line("No pools found.")
    if groups:
        page.line("")
        rows = [row for each in groups for row in _group_rows(each)]
        page.table(("NAMESPACE", "GROUP", "WAITING", "MEMBER", "USED", "FREE"), rows)
    if clusters:
        page.line("")
        page.table(
            ("POOL", "NAMESPACE", "CLUSTER", "USED", "HELD", "WAITING"), [_cluster_row(*each) for each in clusters]
        )
    page.skipped(gaps_in(snapshot))


def _row(usage: Usage) -> list[Piece]:
    counts = (usage.total, usage.used, usage.held, usage.free, usage.waiting)
    names = (usage.pool.namespace or "-", usage.pool.name, usage.pool.kind, usage.network)
    return [*names, _bar(usage), *("-" if count is None else large(count) for count in counts), largest_block(usage)]


def largest_block(usage: Usage) -> str:
    if usage.free is None:
        return "-"
    return f"/{usage.largest_free.prefix_length}" if usage.largest_free else "none"


def _cluster_row(pool: PoolKey, usage: ClusterUsage) -> list[Piece]:
    name = f"shared with {usage.shared_with}" if usage.shared_with else usage.cluster or "-"
    return [
        f"{pool.kind}/{pool.name}",
        usage.namespace or "-",
        name,
        *map(large, (usage.used, usage.held, usage.waiting)),
    ]


def _group_rows(usage: GroupUsage) -> Iterator[list[Piece]]:
    opening: list[Piece] = [usage.group.namespace, usage.group.name, large(usage.waiting)]
    for pool, used, free in usage.members:
        yield [*opening, f"{pool.kind}/{pool.name}", large(used), "-" if free is None else large(free)]
        opening = ["", "", ""]


def _bar(usage: Usage) -> Piece:
    """Draw the part that new claims cannot get, of what is not drained. Only an unused pool shows empty."""
    if usage.free is None or (percent := usage.percent_taken) is None:
        return ("draining", "yellow") if usage.drained and not usage.in_service else "-"
    taken = usage.in_service - usage.free
    filled = max(min(taken, 1), taken * _BAR_WIDTH // usage.in_service)
    style = "red" if percent >= 90 else "yellow" if percent >= 75 else "green"
    return f"[{'#' * filled}{'.' * (_BAR_WIDTH - filled)}] {percent:>3}%", style


def _as_data(usage: Usage) -> Json:
    fields = ("network", "total", "used", "held", "free", "waiting", "unclaimed")
    more = {"largestFreeBlock": usage.largest_free and usage.largest_free.cidr, "draining": usage.left_to_drain}
    return pool_data(usage.pool) | {name: getattr(usage, name) for name in fields} | more | usage.shares.to_json()


def _cluster_as_data(pool: PoolKey, usage: ClusterUsage) -> Json:
    whose = {"pool": pool_data(pool), "namespace": usage.namespace, "cluster": usage.cluster}
    return whose | {"sharedWith": usage.shared_with, "used": usage.used, "held": usage.held, "waiting": usage.waiting}


def _group_as_data(usage: GroupUsage) -> Json:
    members = [pool_data(each.pool) | {"used": each.used, "free": each.free} for each in usage.members]
    return pool_data(usage.group) | {"waiting": usage.waiting, "members": members}
