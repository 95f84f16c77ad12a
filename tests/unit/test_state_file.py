"""The state file on a real disk: its size, its format, and a folder that is shared or cannot be written."""

import gzip
import json
import random
import uuid
from urllib.parse import urlencode

import msgspec
import pytest

from moorage.api import keys
from moorage.api.records import RECORDS
from moorage.api.shares import SHARED_RANGES
from moorage.kube.client import WatchEvent
from moorage.records.known import Known
from moorage.records.saving import Disk, Saver
from moorage.records.state_file import StateFile
from moorage.runtime.informer import Informer
from moorage.runtime.restores import RestoreDetector
from moorage.runtime.state_folder import StateFolder


class Replica:
    """A cache of records that is fed by hand, and the saver that follows it."""

    def __init__(self, folder, is_outside=False):
        self.folder, self.disk = folder, Disk(folder)
        restores = RestoreDetector()
        self.records = Informer(None, RECORDS)
        known, ranges = Known(self.records, restores), Known(Informer(None, SHARED_RANGES), restores)
        self.saver = Saver(self.disk, "cluster", known, ranges, [self.records], restores, 0)
        self._chance, self._revision, self._is_outside = random.Random(0), 123_456_789, is_outside
        self._bound = {}

    def bind(self, number):
        cluster = f"workload-cluster-{number // 20:03}"
        machine = f"{cluster}-md-0-{self._uid()[:5]}-{self._uid()[:5]}"
        address, name, namespace = f"10.20.{number // 250}.{number % 250}", f"{machine}-0-0", f"team-{number // 100}"
        claim = {"kind": "IPAddressClaim", "namespace": namespace, "name": name, "uid": self._uid()}
        pool = {"apiGroup": "ipam.cluster.x-k8s.io", "kind": "InClusterIPPool", "namespace": namespace, "name": "nodes"}
        assignment = {"addressName": name, "address": address, "prefix": 16, "gateway": "10.20.255.254"}
        spec = {"network": "default", "assignment": assignment, "claim": claim, "pool": pool, "state": "Bound"}
        uids = {"keepers": f"{self._uid()},{self._uid()}", "cluster-uid": uuid.uuid5(uuid.NAMESPACE_DNS, cluster)}
        given_to = {keys.GIVEN_TO: urlencode({"machine": machine, "cluster": cluster} | uids)}
        records = [({"name": "default." + address.replace(".", "-"), "annotations": given_to}, spec)]
        if self._is_outside:
            access = {"secret": "cloud", "poolSpec": {"credentialsRef": {"name": "cloud"}, "network": "public"}}
            records.append(({"name": claim["uid"]}, spec | {"outside": {"access": access, "resource": self._uid()}}))
        self._bound[number] = [{"metadata": metadata | {"uid": self._uid()}, "spec": of} for metadata, of in records]
        for record in self._bound[number]:
            self._send("ADDED", record)

    def release(self, number):
        address, *tokens = self._bound.pop(number)
        self._send("DELETED", address)
        for token in tokens:
            self._send("MODIFIED", token | {"spec": token["spec"] | {"state": "Released"}})

    def _uid(self):
        return str(uuid.UUID(int=self._chance.getrandbits(128), version=4))

    def _send(self, event, record):
        self._revision += self._chance.randint(5, 5000)
        metadata = record["metadata"] | {"resourceVersion": str(self._revision)}
        typed = msgspec.convert(record | {"metadata": metadata}, RECORDS.model)
        self.records._apply(WatchEvent(event, self._revision, typed))


async def started(path, **options):
    await (folder := StateFolder(path)).open("cluster")
    return Replica(folder, **options)


def addresses_in(file):
    return {str(record.block) for record in StateFile(file.read_bytes(), "cluster").records({}) if record.block}


@pytest.mark.parametrize("is_outside", [False, True], ids=["own ranges", "outside"])
async def test_the_file_stays_under_300_bytes_for_each_address(tmp_path, is_outside, record_property):
    replica, file, sizes = await started(tmp_path, is_outside=is_outside), tmp_path / "cluster.0.jsonl.gz", []
    for number in range(600):
        replica.bind(number)
    for turn in range(500):
        replica.release(turn)
        if turn % 4:
            replica.bind(turn)
        assert await replica.saver.save()
        sizes.append(file.stat().st_size / len(replica._bound))
    assert addresses_in(file) == {str(record.block) for record in replica.records if record.block}
    for number in list(replica._bound)[50:]:
        replica.release(number)
    await replica.saver.save()
    sizes.append(file.stat().st_size / 50)
    record_property("state file, most bytes for an address", {"outside" if is_outside else "own": round(max(sizes))})
    assert max(sizes) < 300


async def test_a_file_that_is_torn_anywhere_in_its_last_line_reads_as_it_was_before(tmp_path):
    replica, file = await started(tmp_path), tmp_path / "cluster.0.jsonl.gz"
    for number in range(50):
        replica.bind(number)
    await replica.saver.save()
    before = file.read_bytes()
    replica.bind(50)
    await replica.saver.save()
    after = file.read_bytes()
    assert after.startswith(before)
    assert "10.20.0.50" in addresses_in(file)
    assert {StateFile(after[:end], "cluster").readable for end in range(len(before), len(after))} == {before}


async def test_processes_in_one_folder_write_files_of_their_own_and_read_only_their_clusters(tmp_path):
    replicas = [await started(tmp_path), await started(tmp_path)]
    for number, replica in enumerate(replicas):
        replica.bind(number)
        await replica.saver.save()
    assert [addresses_in(file) for file in sorted(tmp_path.glob("*.gz"))] == [{"10.20.0.0"}, {"10.20.0.1"}]
    assert [found.is_own for found in await StateFolder(tmp_path).open("cluster")] == [False, False]
    assert await StateFolder(tmp_path).open("other") == []


async def test_a_folder_that_cannot_be_made_is_tried_again(tmp_path, log_lines):
    (tmp_path / "state").touch()
    replica = await started(tmp_path / "state")
    replica.bind(0)
    assert [await replica.saver.save() for _ in range(3)] == [False] * 3
    assert [line["level"] for line in log_lines] == ["warning"]
    (tmp_path / "state").unlink()
    assert await replica.saver.save()
    assert addresses_in(tmp_path / "state" / "cluster.0.jsonl.gz") == {"10.20.0.0"}


async def test_a_write_that_fails_midway_leaves_the_file_as_it_was(tmp_path):
    def fills_the_disk():
        yield b"half"
        raise OSError("No space left on device")

    await (folder := StateFolder(tmp_path)).open("cluster")
    await folder.replace([b"whole"])
    with pytest.raises(OSError, match="No space"):
        await folder.replace(fills_the_disk())
    assert [file.read_bytes() for file in tmp_path.glob("*.jsonl.*")] == [b"whole"]


def test_a_file_of_the_first_format_opens():
    """These lines are stored data. Never change them."""
    spec = {
        "network": "default",
        "assignment": {"addressName": "node", "address": "10.0.0.10", "prefix": 24},
        "claim": {"kind": "IPAddressClaim", "namespace": "site-a", "name": "node", "uid": "claim"},
        "pool": {"apiGroup": "ipam.cluster.x-k8s.io", "kind": "InClusterIPPool", "namespace": "site-a", "name": "pool"},
        "state": "Bound",
    }
    records = [{"metadata": {"name": uid, "uid": uid, "resourceVersion": "7"}, "spec": spec} for uid in "ab"]
    lines = [
        {"format": 1, "installation": "cluster"},
        {"records": records},
        {"caches": {"addressrecords.ipam.moorage.dev": {"position": 9, "added": [7], "ahead": {"/c": 11}}}},
        {"leases": {"moorage-system/moorage": 8}},
        {"gone": ["a"], "settlesAt": 1800000000.5, "restored": "why"},
    ]
    file = StateFile(b"".join(gzip.compress(json.dumps(line).encode()) for line in lines), "cluster")
    assert [(record.uid, str(record.block)) for record in file.records({})] == [("b", "10.0.0.10")]
    assert (file.leases, file.settles_at, file.restored) == ({"moorage-system/moorage": 8}, 1800000000.5, "why")
    assert "were at 9" in file.caches["addressrecords.ipam.moorage.dev"].contradiction(Informer(None, RECORDS), [], 8)
