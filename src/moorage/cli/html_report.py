"""Doctor's report as one page: the findings, and then a map of each pool. It has no script, and loads nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from moorage.addresses import Holdings, format_address
from moorage.api.references import PoolKey
from moorage.audit import Finding, HolderTable, Report
from moorage.audit.views.map import AddressState, UsageMap, UsageMaps
from moorage.audit.views.usage import Usage, usage_of
from moorage.audit.views.who import Listing, listings_of
from moorage.base.failure import plain
from moorage.cli.grid import MARKS, PARTLY_USED, Cell, Grid, caveat_of
from moorage.cli.output import counted, large
from moorage.pools.pool import Pool

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_MOST_MAPS_OPEN = 12
_MOST_NAMED_IN_A_CELL = 4
_GRAVE = (AddressState.DUPLICATE, AddressState.UNCLAIMED, AddressState.IN_USE, AddressState.LEAKED)
_Child = Element | str | None


def html_report(report: Report, holders: HolderTable, namespace: str) -> str:
    """Return the page, in ASCII, so that no shell's encoding can spoil it."""
    snapshot, style = holders.snapshot, Element("style")
    style.text = files(__package__).joinpath("html_report.css").read_text("utf-8")
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", "Moorage address report"),
        style,
    )
    facts = [
        f"As of {datetime.fromtimestamp(snapshot.taken_at, UTC):%Y-%m-%d %H:%M} UTC",
        "read from saved objects" if snapshot.is_from_files else "",
        f"cluster {report.cluster}" if report.cluster else "",
        f"compared with {', '.join(report.peers)}" if report.peers else "",
        f"namespace {namespace}" if namespace else "",
    ]
    title = _tag("h1", "Address report"), _tag("p", ", ".join(filter(None, facts)) + ".", class_="dim")
    body = _tag("body", *title, *_findings(report), *_pools(holders, namespace))
    return "<!DOCTYPE html>\n" + tostring(_tag("html", head, body, lang="en"), method="html").decode("ascii")


def _tag(tag: str, /, *children: _Child, **attributes: str) -> Element:
    """Build an element. Texts and attributes are escaped when it is written."""
    element = Element(tag, {name.strip("_").replace("_", "-"): value for name, value in attributes.items()})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + plain(child)
        elif child:
            element.text = (element.text or "") + plain(child)
    return element


def _table(header: Sequence[str], rows: Sequence[Sequence[_Child]], style: str) -> Element:
    lines = (_tag("tr", *(_tag("td", cell) for cell in row)) for row in rows)
    return _tag("div", _tag("table", _tag("tr", *(_tag("th", each) for each in header)), *lines), class_=style)


def _findings(report: Report) -> Iterator[Element]:
    yield _tag("h2", "Findings")
    yield _tag("p", report.tally)
    yield from map(_finding, report.findings)
    if report.skipped:
        items = _tag("ul", *(_tag("li", each) for each in report.skipped))
        yield _tag("details", _tag("summary", "Not checked"), items, class_="dim", open="")


def _finding(finding: Finding) -> Element:
    heading = _tag("h3", _tag("span", finding.severity), f" {finding.code} ", _tag("code", finding.address))
    advice = _tag("p", _tag("b", "Next: "), finding.fix)
    return _tag("article", heading, _tag("p", finding.message), advice, class_=finding.severity)


def _pools(holders: HolderTable, namespace: str) -> Iterator[Element]:
    maps = UsageMaps(holders)
    usages = [usage for usage in usage_of(holders) if not namespace or usage.pool.namespace in ("", namespace)]
    by_network: defaultdict[str, Holdings[Listing]] = defaultdict(Holdings)
    by_pool: defaultdict[PoolKey, list[Listing]] = defaultdict(list)
    for listing in listings_of(holders):
        if namespace in ("", listing.namespace):
            by_network[listing.network].add(listing.block, listing)
            by_pool[listing.pool].append(listing)

    yield _tag("h2", "Pools")
    header = ("Pool", "Network", "Taken", "Total", "Used", "Held", "Free", "Waiting")
    rows = [_overview(number, each) for number, each in enumerate(usages)]
    yield _table(header, rows, "table counts") if rows else _tag("p", "No pools found.")
    for number, usage in enumerate(usages):
        parts, is_open = list[Element](), len(usages) <= _MOST_MAPS_OPEN
        if pool := holders.snapshot.pools.get(usage.pool):
            parts += _map(pool, usage_map := maps.of(pool), by_network[pool.network])
            is_open = is_open or any(usage_map.uses[state] for state in _GRAVE)
        parts += [_tag("p", line) for line in usage.shares.lines()]
        parts += [_holders(by_pool[usage.pool])] if by_pool[usage.pool] else []
        summary = _tag("summary", str(usage.pool), _tag("span", f" in network {usage.network}", class_="dim"))
        # The anchor is inside, so that a browser opens the section when it follows the link.
        content = _tag("div", *parts, id=f"pool-{number}")
        yield _tag("details", summary, content, class_="pool", **({"open": ""} if is_open else {}))


def _overview(number: int, usage: Usage) -> list[_Child]:
    bar = None
    if usage.own and usage.free is not None:
        share = str((usage.own - usage.free) * 100 // usage.own)
        bar = _tag("span", _tag("meter", value=share, max="100", low="75", high="90", optimum="0"), f" {share}%")
    counts = (usage.total, usage.used, usage.held, usage.free, usage.waiting)
    link = _tag("a", str(usage.pool), href=f"#pool-{number}")
    return [link, usage.network, bar, *("-" if each is None else large(each) for each in counts)]


def _map(pool: Pool, usage_map: UsageMap, lookup: Holdings[Listing]) -> Iterator[Element]:
    grid, parts = Grid(usage_map), []
    for row in grid.rows():
        if isinstance(row, str):
            parts += [_tag("code", "..."), _tag("span", row, class_="gap")]
        else:
            parts += [_tag("code", format_address(row[0].block.first)), *(_cell(each, lookup) for each in row)]
    yield _tag("div", *parts, class_="map")
    present = (each for each in AddressState if usage_map.uses[each])
    keys = (_tag("span", _swatch(each, _mark(each)), f" {each} {large(usage_map.count(each))}") for each in present)
    yield _tag("p", *keys, class_="legend")
    if notes := " ".join(filter(None, (caveat_of(pool), grid.scale))):
        yield _tag("p", notes, class_="dim")


def _cell(cell: Cell, lookup: Holdings[Listing]) -> Element:
    if cell.state is None:
        return _tag("i")
    holders = sorted(lookup.overlapping(cell.block), key=lambda holder: holder.block.first)
    lines = [f"{cell.block}: {'partly used' if cell.is_partly_used else cell.state}"]
    lines += [_described(each, cell) for each in holders[:_MOST_NAMED_IN_A_CELL]]
    lines += [f"and {more} more"] if (more := len(holders[_MOST_NAMED_IN_A_CELL:])) else []
    mark = PARTLY_USED if cell.is_partly_used else _mark(cell.state)
    return _swatch(cell.state, mark, aria_label="\n".join(map(plain, lines)), **({"tabindex": "0"} if holders else {}))


def _described(holder: Listing, cell: Cell) -> str:
    facts = {"Machine": holder.machine, "Cluster": holder.cluster, "share of": holder.shared_with}
    facts["namespace"] = holder.namespace
    claim = f", claim {holder.claim}" if holder.claim and not holder.machine else ""
    place = "" if holder.block == cell.block else f"{holder.address}: "
    return place + ", ".join(f"{name} {value}" for name, value in facts.items() if value) + claim


def _mark(state: AddressState) -> str:
    """Return the letter that tells a state without its colour. The two common states need none."""
    return "" if state in (AddressState.USED, AddressState.FREE) else MARKS[state]


def _swatch(state: AddressState, mark: str, **attributes: str) -> Element:
    return _tag("i", mark, class_=state.name.lower(), **attributes)


def _holders(holders: list[Listing]) -> Element:
    columns = ("address", "state", "namespace", "claim", "machine", "cluster", "since")
    rows = [[getattr(each, column) for column in columns] for each in holders]
    table = _table([each.title() for each in columns], rows, "table")
    return _tag("details", _tag("summary", counted(len(holders), "holder")), table)
