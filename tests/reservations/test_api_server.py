"""With no operator and no webhook, the API server refuses an entry that would reserve nothing."""

import pytest

from moorage.addresses import AddressError
from moorage.api.reservations import MOST_ENTRIES, ReservationEntry
from moorage.kube import errors

WRITTEN = [
    *("10.0.0.3", " 10.0.0.3 ", "10.0.0.3/22", "10.0.0.0 / 24", "10.0.0.3 - 10.0.0.9", "FD00::1", "fd00::/64"),
    *("fd00::1-fd00::ffff", "fd00::ffff:1", "::ffff:1:2:3", "64:ff9b::10.0.0.3", "0.0.0.0/0"),
    *("", "dhcp", "10.0.0.100-199", "10.0.0.300", "010.0.0.3", "10.0.0.0/024", "10.0.0.0/33", "10.0.0.3,10.0.0.4"),
    *("10.0.0.3\t", "10.0.0.3\xa0", "::ffff:10.0.0.3", "0:0:0:0:0:ffff:a00:3", "fe80::1%eth0", "10.0.0.1-10.0.0.2-"),
]


def is_read(text):
    try:
        return bool(ReservationEntry(text).span)
    except AddressError:
        return False


async def test_the_api_server_takes_what_moorage_reads(user):
    taken = []
    for number, text in enumerate(WRITTEN):
        try:
            await user.reserve(text, name=f"case-{number}")
            taken.append(text)
        except errors.Refused as error:
            assert "must be an address" in str(error)  # noqa: PT017
    assert taken == list(filter(is_read, WRITTEN))


async def test_the_largest_reservation_is_within_the_servers_budget_for_rules(user):
    ranges = [f"fd00:1234:5678:9abc::{n:x}:1-fd00:1234:5678:9abc::{n:x}:9" for n in range(MOST_ENTRIES + 1)]
    await user.reserve(*ranges[1:])
    with pytest.raises(errors.Refused, match="at most"):
        await user.reserve(*ranges, name="too-large")
