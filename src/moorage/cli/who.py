import contextlib
from typing import Annotated

import msgspec
import typer

from moorage.addresses import AddressError, Block, Span, parse_address, subnet_of
from moorage.audit import Snapshot
from moorage.audit.findings import Subject
from moorage.audit.holders import Holder, have_a_clash, holders_of
from moorage.audit.use_index import UseIndex
from moorage.audit.views.map import UsageMaps
from moorage.base.failure import Failure
from moorage.cli.common import Scope
from moorage.cli.flags import Namespace
from moorage.cli.output import Format, Output, Page, pool_data, print_data
from moorage.cli.reading import Saved, gaps_in, snapshot_from
from moorage.consumers import uses
from moorage.kube.login import Login
from moorage.kube.objects import Json
from moorage.pools.pool import NetworkScope

EXAMPLES = """
moorage who 192.0.2.14
moorage who 192.0.2.0/28              # every holder in a subnet
"""


def command(
    login: Login,
    address: Annotated[str, typer.Argument(help="An address in any spelling, or a subnet.")],
    namespace: Namespace = "",
    saved: Saved = None,
    network_scope: Scope = NetworkScope.CLUSTER,
    output: Output = Format.TABLE,
) -> None:
    """Say who holds an address or a subnet's addresses, and through which Machine and Cluster."""
    wanted = _parse(address)
    snapshot = snapshot_from(login, saved, network_scope, namespace, owners=True)
    index = UseIndex(snapshot)
    everywhere = holders_of(index, wanted)
    holders = [each for each in everywhere if namespace in ("", each.namespace)]
    users = [use for use in index.on(wanted) if use.kind != uses.ADDRESS and namespace in ("", use.namespace)]
    nearby = [
        pool
        for key, pool in snapshot.pools.items()
        if pool.layout and pool.layout.subnets.meets(Span(wanted.first - 1, wanted.last + 1))
        if not namespace or key.namespace in ("", namespace)
    ]
    maps = UsageMaps(index)
    states = {pool.key: use for pool in nearby if (use := maps.of(pool).use_of(wanted.span))}

    if output is Format.TABLE:
        page = Page()
        for holder in holders:
            _show(page, holder)
        if not holders:
            page.line(_nobody(snapshot, wanted, namespace, bool(states), has_holders=bool(everywhere)))
            for key, use in states.items():
                page.line(f"  {key}: {use}")
        named = {each for holder in holders for each in holder.objects}
        for user in (each for each in users if Subject.of_use(each) not in named):
            page.line(f"{'It' if user.block == wanted else user.block} is in use as {user} shows.")
        page.skipped(gaps_in(snapshot))
    else:
        pools = [pool_data(key) | {"state": use} for key, use in states.items()]
        found = {"address": str(wanted), "holders": [_as_data(each) for each in holders], "pools": pools}
        used_by = msgspec.to_builtins([Subject.of_use(each) for each in users])
        print_data(found | {"usedBy": used_by, "skipped": gaps_in(snapshot)}, output)
    raise typer.Exit(1 if have_a_clash(holders) else 0)


def _parse(text: str) -> Block:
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


def _nobody(snapshot: Snapshot, wanted: Block, namespace: str, is_in_a_pool: bool, has_holders: bool) -> str:
    if has_holders:
        return f"{wanted} has a holder, but not in the namespace {namespace}."
    if not snapshot.sees_all_holders(""):
        return f"No holder of {wanted} can be seen, but it may have one."
    return f"Nobody holds {wanted}." if is_in_a_pool else f"Nobody holds {wanted}, and no pool here hands it out."


def _show(page: Page, holder: Holder) -> None:
    state = holder.state, "green" if holder.state == "Bound" else "yellow"
    page.line((holder.address, "bold cyan"), " ", state, f" from {holder.pool}, in network {holder.network}")
    facts = [("Namespace", holder.namespace), ("Machine", holder.machine), ("Cluster", holder.cluster)]
    facts += [("Pool group", holder.group.name)] if holder.group else []
    for number, chain in enumerate(holder.chains):
        facts.append(("Also" if number else "Through", " < ".join(f"{each.kind} {each.name}" for each in chain)))
    for name, value in facts:
        page.line((f"  {name:<11}", "dim"), value or "-")


def _as_data(holder: Holder) -> Json:
    fields = ("address", "state", "network", "namespace", "machine", "cluster")
    described = {name: getattr(holder, name) for name in fields}
    described["chains"] = msgspec.to_builtins(holder.chains)
    return described | {"pool": pool_data(holder.pool), "group": pool_data(holder.group) if holder.group else None}
