from typing import Annotated

import msgspec
import typer

from moorage.addresses import Block, Span
from moorage.api.references import PoolKey
from moorage.api.reservations import Reserved
from moorage.audit import HolderTable, Snapshot, kinds
from moorage.audit.clashes import clashes_in
from moorage.audit.findings import Subject
from moorage.audit.history import Question
from moorage.audit.holders import HolderState, ShareKind
from moorage.audit.views.map import AddressState, UsageMaps
from moorage.audit.views.who import Listing, dns_names_in, listings_of
from moorage.cli.common import Scope, block_named
from moorage.cli.flags import Namespace
from moorage.cli.history import answer_to, show_holders
from moorage.cli.output import Format, Output, Page, pool_data, print_data, reserved_data
from moorage.cli.reading import Saved, gaps_in, holders_from
from moorage.cli.times import period_of
from moorage.consumers import uses
from moorage.consumers.uses import Use
from moorage.kube.login import Login
from moorage.kube.objects import Json
from moorage.pools.pool import NetworkScope

EXAMPLES = """
moorage who 192.0.2.14
moorage who 192.0.2.0/28              # every holder in a subnet
moorage who 192.0.2.14 --at 2025-01-31T14:30:00Z
"""


def command(
    login: Login,
    address: Annotated[str, typer.Argument(help="An address in any spelling, or a subnet.")],
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Ask about the past: ISO 8601, or a duration ago.")
    ] = None,
    namespace: Namespace = "",
    saved: Saved = None,
    network_scope: Scope = NetworkScope.CLUSTER,
    output: Output = Format.TABLE,
) -> None:
    """Say who holds an address or a subnet's addresses, and through which Machine and Cluster."""
    wanted = block_named(address)
    if at is not None:
        period = period_of("--at", at)
        answer = answer_to(Question(wanted.span, None, namespace, *period), login, saved)
        show_holders(str(wanted), period, answer, output)
        return
    holders = holders_from(login, saved, network_scope, namespace, owners=True, more=kinds.FOR_NAMES)
    snapshot = holders.snapshot
    everywhere = listings_of(holders, wanted)
    listings = [listing for listing in everywhere if namespace in ("", listing.namespace)]
    users = [use for use in _users_of(holders, wanted) if namespace in ("", use.namespace)]
    states = _states_in_pools(holders, wanted, namespace)
    reserved = snapshot.reserved.on(wanted)
    names = dns_names_in(snapshot)
    named_listings = [(each, names.get((each.namespace, each.claim, each.address))) for each in listings]
    clashes = [
        clash
        for clash in clashes_in(holders)
        if any(map(wanted.overlaps, clash.contested))
        if any(namespace in ("", rival.namespace) for rival in clash.rivals)
    ]

    if output is Format.TABLE:
        page = Page()
        for listing, dns_name in named_listings:
            _show(page, listing, dns_name)
        for one in reserved:
            _show_reserved(page, one)
        if not (listings or reserved):
            page.line(_nobody(snapshot, wanted, namespace, list(states.values()), has_holders=bool(everywhere)))
            for key, state in states.items():
                page.line(f"  {key}: {state}")
        named = {subject for listing in listings for chain in listing.chains for subject in chain}
        for user in users:
            if Subject.of_use(user) not in named:
                page.line(f"{'It' if user.block == wanted else user.block} is in use as {user} shows.")
        if clashes:
            page.line(("An address has two holders in one network. moorage doctor says what to do.", "bold red"))
        page.skipped(gaps_in(snapshot))
    else:
        pools = [pool_data(key) | {"state": state} for key, state in states.items()]
        found = {"address": str(wanted), "holders": [_as_data(*each) for each in named_listings], "pools": pools}
        found["reservations"] = list(map(reserved_data, reserved))
        used_by = msgspec.to_builtins([Subject.of_use(user) for user in users])
        print_data(found | {"usedBy": used_by, "skipped": gaps_in(snapshot)}, output)
    raise typer.Exit(1 if clashes else 0)


def _users_of(holders: HolderTable, wanted: Block) -> list[Use]:
    """Return what uses the block. A pod or service network is left out unless it keeps a block from some pool."""
    index = holders.uses
    users = [use for use in index.on(wanted) if use.kind != uses.ADDRESS]
    for use in index.networks_on(wanted):
        if any(index.counts_for(use, pool, use.block.host_bits) for pool in index.pools_with(use.block)):
            users.append(use)
    return users


def _states_in_pools(holders: HolderTable, wanted: Block, namespace: str) -> dict[PoolKey, AddressState]:
    """Return what the map of each pool around the block shows for it."""
    maps, states = UsageMaps(holders), {}
    for key, pool in holders.snapshot.pools.items():
        is_near = pool.layout and pool.layout.subnets.meets(Span(wanted.first - 1, wanted.last + 1))
        is_asked_for = not namespace or key.namespace in ("", namespace)
        if is_near and is_asked_for and (state := maps.of(pool).use_of(wanted.span)):
            states[key] = state
    return states


def _nobody(snapshot: Snapshot, wanted: Block, namespace: str, states: list[AddressState], has_holders: bool) -> str:
    if has_holders:
        return f"{wanted} has a holder, but not in the namespace {namespace}."
    if not snapshot.sees_all_holders(""):
        return f"No holder of {wanted} can be seen, but it may have one."
    if AddressState.NOT_SHARED in states:
        return f"Nobody holds {wanted} here. It is another management cluster's, so ask the home of its range."
    return f"Nobody holds {wanted}." if states else f"Nobody holds {wanted}, and no pool here hands it out."


def _show(page: Page, holder: Listing, dns_name: str | None) -> None:
    state = holder.state, "green" if holder.state in (HolderState.BOUND, ShareKind.GIVEN, ShareKind.TAKEN) else "yellow"
    page.line((holder.address, "bold cyan"), " ", state, f" from {holder.pool}, in network {holder.network}")
    facts = [("Namespace", holder.namespace), ("Machine", holder.machine), ("Cluster", holder.cluster)]
    if holder.shared_with:
        facts[1:] = [("Share of", holder.shared_with)]
    if holder.host:
        facts.append(("Host", holder.host))
    if dns_name:
        facts.append(("DNS name", dns_name))
    if holder.group:
        facts.append(("Pool group", holder.group.name))
    for number, chain in enumerate(holder.chains):
        facts.append(("Also" if number else "Through", " < ".join(f"{each.kind} {each.name}" for each in chain)))
    page.facts((name, value or "-") for name, value in facts)


def _show_reserved(page: Page, reserved: Reserved) -> None:
    reservation, entry = reserved.reservation, reserved.entry
    where = f" by {reservation.key}, in network {reservation.spec.network}"
    page.line((reserved.addresses, "bold cyan"), " ", ("Reserved", "magenta"), where)
    page.facts((name, value) for name, value in (("Name", entry.name), ("About", entry.description)) if value)


def _as_data(holder: Listing, dns_name: str | None) -> Json:
    fields = ("address", "state", "network", "namespace", "machine", "cluster", "host")
    described = {name: getattr(holder, name) for name in fields}
    described["sharedWith"] = holder.shared_with
    described["dnsName"] = dns_name
    described["chains"] = msgspec.to_builtins(holder.chains)
    return described | {"pool": pool_data(holder.pool), "group": pool_data(holder.group) if holder.group else None}
