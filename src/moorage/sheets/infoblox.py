"""The hosts in Infoblox's CSV, where each row begins with its type, and each type has a header of its own."""

from moorage.addresses import AddressError
from moorage.sheets import notation, titles
from moorage.sheets.columns import Flags, Layout, Source
from moorage.sheets.model import Findings, Row, Sheet
from moorage.sheets.tables import SUBNET

_HEADER = "header-"
_ADDRESSES = ("addresses", "ipv6addresses", "address", "ipaddress")
_NAMES = ("dname", "fqdn", "parent", "name")


def is_export(sheet: Sheet) -> bool:
    """Whether a header is followed by a row of its type."""
    types = {row.at(0).lower() for row in sheet.rows}
    return any(each.startswith(_HEADER) and each.removeprefix(_HEADER) in types for each in types)


def read(sheet: Sheet, flags: Flags, findings: Findings) -> None:
    layouts: dict[str, Layout] = {}
    without_address: list[tuple[int, str]] = []
    for row in sheet.rows:
        kind = row.at(0).lower()
        if kind.startswith(_HEADER):
            layouts[kind.removeprefix(_HEADER)] = _layout(row, flags)
        elif not (layout := layouts.get(kind)):
            if layouts or notation.mentions_a_host(" , ".join(row.cells)):
                findings.error(sheet, row.line, f"no row above it begins with {_HEADER + kind[:40]!r}")
        elif "network" in kind:
            findings.skip(sheet, row.line, SUBNET)
        elif not layout.sources:
            findings.skip(sheet, row.line, "its type has no column of addresses")
        elif kind == "hostrecord" and not layout.written(row):
            without_address.append((row.line, row.first_of(layout.names)))
        else:
            try:
                layout.read(row, findings)
            except AddressError as error:
                findings.error(sheet, row.line, str(error))
    # A host record may leave its addresses to rows of the type hostaddress.
    named = {host.name for host in findings.hosts} - {""}
    for line, name in without_address:
        if name not in named:
            findings.error(sheet, line, "the row has no address")


def _layout(header: Row, flags: Flags) -> Layout:
    keys = [titles.key_of(title) for title in header.cells]
    sources: list[Source] = [(column,) for column in titles.columns(keys, _ADDRESSES)]
    sources += filter(None, [tuple(titles.columns(keys, ("startaddress", "endaddress")))])
    sources += flags.sources(keys)
    names = flags.names(keys) or titles.columns(keys, _NAMES)
    comments, views = titles.columns(keys, ("comment",)), titles.columns(keys, titles.VRFS)
    return Layout(sources, names, comments, views, masks=[])
