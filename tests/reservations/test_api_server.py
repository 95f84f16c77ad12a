"""With no operator and no webhook, the API server takes an import, and refuses an entry that would reserve nothing."""

import json

import pytest

from moorage.addresses import AddressError
from moorage.api.reservations import MOST_ENTRIES, ReservationEntry
from moorage.kube import errors
from moorage.sheets.columns import Flags
from moorage.sheets.importing import import_files
from tests.support import tools
from tests.support.site import control_plane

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


@pytest.mark.slow
@pytest.mark.nightly
async def test_kubectl_applies_an_import_and_prunes_it_as_the_guide_says(tmp_path):
    sheet = tmp_path / "office.csv"
    pruning = ["--prune", "-l", "ipam.moorage.dev/imported-from=default.office.csv"]
    pruning += ["--prune-allowlist", "ipam.moorage.dev/v1alpha1/AddressReservation"]
    async with control_plane() as (plane, _):
        kubectl = plane.binaries.kubectl, f"--kubeconfig={plane.kubeconfig}", f"--cache-dir={tmp_path}"
        for rows in (3, 1500, 2):
            sheet.write_text("IP,Name\n" + "".join(f"10.0.{n >> 8}.{n & 255},\x1b{'<' * 99}\n" for n in range(rows)))
            printed = import_files([sheet], "default", Flags([], None)).text
            await tools.run(*kubectl, "apply", "-f-", *pruning, input=printed)
            stored = json.loads((await tools.run(*kubectl, "get", "addressreservations", "-ojson")).stdout)["items"]
            assert [each["name"] for one in stored for each in one["spec"]["entries"]] == [f"\x1b{'<' * 99}"] * rows
