"""Host names that stand for an entry of a Cluster's address set: `<entry>.<template>.<cluster>.moorage.invalid`."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from moorage.api import keys
from moorage.base.failure import Failure
from moorage.kube.objects import Kind

SUFFIX = ".moorage.invalid"
CONFIG_MAP = Kind("", "ConfigMap")

_LABEL = "[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
_PLACEHOLDER = re.compile(rf"({_LABEL})\.({_LABEL})\.((?=.{{1,79}}$){_LABEL}(?:\.{_LABEL})*){re.escape(SUFFIX)}")
# It begins only where a name does, which keeps the search linear.
_TOKEN = re.compile(rf"(?<![\w.-])[\w.-]*{re.escape(SUFFIX)}[a-z0-9]*", re.IGNORECASE)
_GOES_ON = re.compile(r"[-_]|\.\w")


class FillError(Failure):
    """A placeholder cannot be replaced."""


class Placeholder(NamedTuple):
    entry: str
    template: str
    cluster: str

    @property
    def set_name(self) -> str:
        return f"{self.cluster}-{self.template}"

    def __str__(self) -> str:
        return ".".join(self) + SUFFIX


def is_of_cluster_api(group: str) -> bool:
    return f".{group}".endswith(f".{keys.CLUSTER_API}")


def filled_field(kind: Kind) -> str | None:
    """Return the field of such an object that is filled at admission, if one is."""
    return "data" if kind == CONFIG_MAP else "spec" if is_of_cluster_api(kind.group) else None


def has_suffix(text: str) -> bool:
    """Whether the text has a placeholder, or something that was meant to be one."""
    return SUFFIX in text.lower()


def placeholders_in(text: str) -> list[Placeholder]:
    """Return the placeholders in a text. Raise FillError for any other name that has their suffix."""
    return [placeholder for placeholder, _, _ in _occurrences(text)]


def replaced(text: str, value_of: Callable[[Placeholder], str]) -> str:
    """Return the text with an address or a CIDR in place of each placeholder."""
    pieces, position = [], 0
    for placeholder, start, end in _occurrences(text):
        value, after = value_of(placeholder), text[end : end + 2]
        if "/" in value and re.fullmatch(r"/\d", after):
            raise FillError(f"{placeholder} stands for the block {value}; take off the length that follows it")
        if _GOES_ON.match(after) and re.search("[:/]", value):
            raise FillError(f"{placeholder} stands for {value}, but only an IPv4 address can begin a longer name")
        if ":" in value and "/" not in value and (text.endswith("://", 0, start) or re.fullmatch(r":[\d${]", after)):
            value = f"[{value}]"
        pieces += [text[position:start], value]
        position = end
    return "".join([*pieces, text[position:]])


def has_other_addresses(stored: str, text: str) -> bool:
    """Whether `stored` is `text` with any addresses in place of its placeholders."""
    pattern = r"[][0-9a-fA-F:./]{3,51}".join(map(re.escape, replaced(text, lambda _: "\0").split("\0")))
    return re.fullmatch(pattern, stored) is not None


def pattern_for(addresses: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern that finds these addresses wherever a placeholder may have stood."""
    return re.compile(rf"(?<!\d)({'|'.join(map(re.escape, addresses))})(?!\d)")


def _occurrences(text: str) -> Iterator[tuple[Placeholder, int, int]]:
    if not has_suffix(text):
        return
    for found in _TOKEN.finditer(text):
        name = found[0].lstrip("-").removeprefix(".")  # as in ${VIP:-placeholder} and *.placeholder.example.com
        parts = _PLACEHOLDER.fullmatch(name) if name.lower().count(SUFFIX) == 1 else None
        if parts is None:
            raise FillError(
                f"{found[0][-200:]!r} is not a placeholder; write <entry>.<template>.<cluster>{SUFFIX}, "
                "in lower case and with every variable expanded"
            )
        yield Placeholder(*parts.groups()), found.end() - len(name), found.end()
