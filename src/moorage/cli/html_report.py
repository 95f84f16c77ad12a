"""Doctor's report as one page: the findings, and then a map of each pool. It has no script, and loads nothing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from moorage.addresses import Holdings
from moorage.api.references import PoolKey
from moorage.api.reservations import Reserved
from moorage.audit import Finding, HolderTable, Report
from moorage.audit.views.map import AddressState, UsageMaps
from moorage.audit.views.usage import Usage, usage_of
from moorage.audit.views.who import Listing, listings_of
from moorage.cli.html_map import pool_map
from moorage.cli.html_tags import Child, table, tag
from moorage.cli.output import counted, large
from moorage.cli.pools import largest_block

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_MOST_MAPS_OPEN = 12
_MOST_RESERVED_OPEN = 10
_GRAVE = (AddressState.DUPLICATE, AddressState.UNCLAIMED, AddressState.IN_USE, AddressState.LEAKED)


def html_report(report: Report, holders: HolderTable, namespace: str, source: str) -> str:
    """Return the page, in ASCII, so that no shell's encoding can spoil it. `source` names the cluster or the files."""
    snapshot, style = holders.snapshot, Element("style")
    style.text = files(__package__).joinpath("html_report.css").read_text("utf-8")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Moorage address report: {source}"),
        style,
    )
    facts = [
        f"As of {datetime.fromtimestamp(snapshot.taken_at, UTC):%Y-%m-%d %H:%M} UTC",
        f"read from the saved objects in {source}" if snapshot.is_from_files else f"cluster {source}",
        f"compared with {', '.join(report.peers)}" if report.peers else "",
        f"namespace {namespace}" if namespace else "",
    ]
    title = tag("h1", "Address report"), tag("p", ", ".join(filter(None, facts)) + ".", class_="dim")
    body = tag("body", *title, *_findings(report), *_pools(holders, namespace))
    return "<!DOCTYPE html>\n" + tostring(tag("html", head, body, lang="en"), method="html").decode("ascii")


def _findings(report: Report) -> Iterator[Element]:
    yield tag("h2", "Findings")
    yield tag("p", report.tally)
    yield from map(_finding, report.findings)
    if report.skipped:
        items = tag("ul", *(tag("li", each) for each in report.skipped))
        yield tag("details", tag("summary", "Not checked"), items, class_="dim", open="")


def _finding(finding: Finding) -> Element:
    heading = tag("h3", tag("span", finding.severity), f" {finding.code} ", tag("code", finding.address))
    advice = tag("p", tag("b", "Next: "), finding.fix)
    return tag("article", heading, tag("p", finding.message), advice, class_=finding.severity)


def _pools(holders: HolderTable, namespace: str) -> Iterator[Element]:
    maps = UsageMaps(holders)
    usages = [usage for usage in usage_of(holders) if not namespace or usage.pool.namespace in ("", namespace)]
    by_network: defaultdict[str, Holdings[Listing]] = defaultdict(Holdings)
    by_pool: defaultdict[PoolKey, list[Listing]] = defaultdict(list)
    for listing in listings_of(holders):
        if namespace in ("", listing.namespace):
            by_network[listing.network].add(listing.block, listing)
            by_pool[listing.pool].append(listing)

    yield tag("h2", "Pools")
    header = ("Pool", "Network", "Taken", "Total", "Used", "Held", "Free", "Waiting", "Largest free")
    rows = [_overview(number, each) for number, each in enumerate(usages)]
    yield table(header, rows, "table counts") if rows else tag("p", "No pools found.")
    for number, usage in enumerate(usages):
        parts, is_open = list[Element](), len(usages) <= _MOST_MAPS_OPEN
        pool = holders.snapshot.pools.get(usage.pool)
        reserved = holders.snapshot.reserved.in_pool(pool) if pool else []
        if pool:
            parts += pool_map(pool, usage_map := maps.of(pool), by_network[pool.network], reserved)
            is_open = is_open or any(usage_map.uses[state] for state in _GRAVE)
        parts += [tag("p", line) for line in (usage.on_draining, *usage.shares.lines()) if line]
        parts += [_reserved(reserved)] if reserved else []
        parts += [_holders(by_pool[usage.pool])] if by_pool[usage.pool] else []
        summary = tag("summary", str(usage.pool), tag("span", f" in network {usage.network}", class_="dim"))
        # The anchor is inside, so that a browser opens the section when it follows the link.
        content = tag("div", *parts, id=f"pool-{number}")
        yield tag("details", summary, content, class_="pool", **({"open": ""} if is_open else {}))


def _overview(number: int, usage: Usage) -> list[Child]:
    bar: Child = "draining" if usage.drained and not usage.in_service else None
    if usage.percent_taken is not None:
        share = str(usage.percent_taken)
        bar = tag("span", tag("meter", value=share, max="100", low="75", high="90", optimum="0"), f" {share}%")
    counts = (usage.total, usage.used, usage.held, usage.free, usage.waiting)
    link = tag("a", str(usage.pool), href=f"#pool-{number}")
    return [link, usage.network, bar, *("-" if each is None else large(each) for each in counts), largest_block(usage)]


def _reserved(entries: list[Reserved]) -> Element:
    rows = [[one.addresses, one.entry.name, one.entry.description, one.reservation.name] for one in entries]
    listed = table(("Addresses", "Name", "Description", "Reservation"), rows, "table prose")
    opened = {"open": ""} if len(entries) <= _MOST_RESERVED_OPEN else {}
    return tag("details", tag("summary", f"{len(entries):,} reserved"), listed, **opened)


def _holders(holders: list[Listing]) -> Element:
    columns = ("address", "state", "namespace", "claim", "machine", "cluster", "since")
    named = (replace(each, cluster=each.shared_with or each.cluster) for each in holders)
    rows = [[getattr(each, column) for column in columns] for each in named]
    listed = table([each.title() for each in columns], rows, "table")
    return tag("details", tag("summary", counted(len(holders), "holder")), listed)
