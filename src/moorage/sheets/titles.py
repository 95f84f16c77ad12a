"""What the title of a column says about it."""

import re
import unicodedata
from collections.abc import Sequence

from moorage.sheets import notation


def key_of(title: str) -> str:
    """Return the title's letters and digits, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", title[:100]).casefold()))


def _keys(words: str) -> tuple[str, ...]:
    return tuple(key_of(word) for word in words.split())


_IP = (
    "(?:ip(?:v[46])?)?(?:address(?:es)?|addr|adressen?|adres|direccion|endereco|indirizzo|range)?(?:ip(?:v[46])?|ips)?"
)
ADDRESS = re.compile(f"(?=.)(?:host|static|fixed)?{_IP}(?<!host)(?<!static)(?<!fixed)")
START = re.compile(f"(?:dhcp|pool)?{_IP}(?:start|first|from|begin|von|debut){_IP}")
END = re.compile(f"(?:dhcp|pool)?{_IP}(?:end|last|to|stop|bis|ende|fin){_IP}")

NAMES = _keys(
    "hostname dns-name fqdn name host device device-name server server-name machine vm vm-name virtual-machine "
    "computer computer-name node system rechnername gerät nom nom-d'hôte nom-dns nombre nombre-de-host nombre-dns nome "
    "naam hostnaam"
)
"""The first that a row fills is its name."""
DESCRIPTIONS = _keys(
    "description desc beschreibung descripción descrição descrizione omschrijving purpose comment comments kommentar "
    "commentaire note notes remark remarks bemerkung"
)
"""Only the first that a table has is copied."""
VRFS = _keys("vrf network-view")
MASKS = _keys("mask netmask subnet-mask prefix-length prefix cidr subnetzmaske maske masque")
SUBNETS = _keys("subnet network prefix cidr parent subnetz netz réseau sous-réseau subred")
_SETTING = re.compile(
    r"(?:default|standard)?(?:gateway|gw|router|passerelle)(?:ip)?(?:address)?|broadcast(?:address)?|wildcard(?:mask)?"
    r"|(?:primary|secondary)?(?:dns|ntp|nameserver)(?:server)?s?\d?|nat(?:inside|outside)|(?:network|subnet)(?:address|id)"
    r"|(?:firmware|software|os)?version|firmware"
)


def is_setting(key: str) -> bool:
    """Whether the column's addresses are not the row's own, as with a gateway."""
    return bool(_SETTING.fullmatch(key)) or (key in MASKS and key not in SUBNETS)


def is_for_addresses(key: str) -> bool:
    return bool(ADDRESS.fullmatch(key) or START.fullmatch(key) or END.fullmatch(key))


def is_known(title: str) -> bool:
    key = key_of(title)
    return key in (*NAMES, *DESCRIPTIONS, *VRFS, *SUBNETS) or is_setting(key) or is_for_addresses(key)


def is_header(cells: Sequence[str], given: Sequence[str] = ()) -> bool:
    """Whether the row has no address, and a known or given title for a column of them."""
    if any(re.match(r"\d+\.\d", cell) for cell in cells) or any(map(notation.is_addresses, cells)):
        return False
    keys = list(filter(None, map(key_of, cells)))
    is_titled = any(key in given or ADDRESS.fullmatch(key) for key in keys) or bool(ranges(keys))
    return is_titled and not notation.mentions_a_host(" , ".join(cells))


def ranges(keys: Sequence[str]) -> list[tuple[int, ...]]:
    """Return each pair of columns that has the start and the end of a range."""
    starts, ends = ([at for at, key in enumerate(keys) if each.fullmatch(key)] for each in (START, END))
    return list(zip(starts, ends, strict=False))


def columns(keys: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Return the columns that have these titles, in the order of `wanted`."""
    return [keys.index(key) for key in wanted if key in keys]
