"""etcd is put back to a backup while the operator is down, or just before it dies. Only its disk knows the loss."""

import asyncio
import gzip
import json
from dataclasses import replace

import pytest

from moorage.sandbox.processes import operator_process
from moorage.sandbox.waiting import until
from tests.resilience.test_etcd_restore import LEASE, site, with_and_without_a_bump  # noqa: F401
from tests.support.proxy import hang_up
from tests.support.tester import CLAIM, KEY, RECORD, requesting

# ruff: noqa: F811  (the fixture `site`)

simulated = pytest.mark.simulated
VERBS = ["get", "list", "watch", "create", "patch"]
HELD = {"10.0.0.10": "Bound", "10.0.0.11": "Stranded"}


async def lose_an_address(site, user):
    """Bind 10.0.0.10 before a backup and 10.0.0.11 after it, and return the pool and the backup."""
    pool = await user.pool()
    await user.bind("old", pool)
    await site.time_passes(1)
    backup = await site.plane.back_up()
    await user.bind("lost", pool)
    await site.time_passes(1)
    return pool, backup


def said(log_lines, words):
    return [line for line in log_lines if words in line["event"]]


@simulated
@pytest.mark.parametrize(
    "how",
    [{"bump": False}, {"bump": True}, {"bump": False, "others_write": 1000}],
    ids=["not bumped", "bumped", "overtaken"],
)
async def test_an_address_that_was_lost_while_the_operator_was_down_is_held_and_reported(site, user, operator, how):
    pool, backup = await lose_an_address(site, user)
    await operator.crash()
    await site.restore_etcd(backup, **how)
    await user.claim("new", pool)
    await operator.start()

    assert await user.records() == HELD
    assert "moved or restored" in await user.waiting("new", "PoolNotReady")
    await site.time_passes(31)
    assert await user.bound("new") == "10.0.0.12"
    assert "10.0.0.11" in (await user.events("EtcdRestored"))[0]["message"]
    assert [finding.address for finding in await site.findings()] == ["10.0.0.11"]

    await operator.crash()
    await operator.start()
    assert await user.bind("later", pool) == "10.0.0.13"
    assert operator.restores_noticed == 1


@simulated
async def test_a_record_is_written_back_with_its_annotations(site, user, operator):
    await user.cluster()
    pool = await user.pool()
    await site.rest()
    backup = await site.plane.back_up()
    await user.bind("lost", pool, clusterName="cluster")
    await site.time_passes(1)
    (before,) = await user.all(RECORD)
    await operator.crash()
    await site.restore_etcd(backup, bump=True)
    await operator.start()
    (after,) = await user.all(RECORD)
    assert KEY + "given-to" in before["metadata"]["annotations"]
    added = {KEY + "lost-in-restore": "true", KEY + "since": before["metadata"]["creationTimestamp"]}
    assert after["metadata"]["annotations"] == before["metadata"]["annotations"] | added


@simulated
async def test_the_lease_alone_shows_the_restore_although_the_operator_dies_once_it_has_renewed_it(site, user):
    operator = await site.start_operator(lease=LEASE)
    backup = await site.plane.back_up()
    await user.bind("lost", await user.pool())
    await site.time_passes(1)
    await operator.crash()
    await site.restore_etcd(backup, bump=True)
    recover = operator.proxy.always("LIST addressrecords", hang_up)
    await operator.start(wait=False)
    await asyncio.sleep(30)
    assert operator.operator.leads
    await operator.crash()
    recover()
    await operator.start()
    assert await user.records() == {"10.0.0.10": "Stranded"}


@simulated
async def test_the_file_of_an_operator_with_another_lease_is_no_evidence(site, user):
    first = await site.start_operator(lease=LEASE)
    await first.crash()
    second = await site.start_operator(lease=replace(LEASE, name="other"), wait=False)
    await site.grant_everywhere(
        "leases", [{"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": VERBS}]
    )
    site.tolerate("Denied")
    await user.bind("node", await user.pool())
    await site.time_passes(5)
    await second.crash()
    assert second.disk.file().leases
    first.disk.content = second.disk.content
    await first.start()
    assert first.restores_noticed == 0


@simulated
async def test_a_restore_between_two_lists_at_the_start_loses_nothing(site, user, operator):
    _, backup = await lose_an_address(site, user)
    await operator.crash()
    recover = operator.proxy.always("LIST addressrecords", hang_up)
    await operator.start(wait=False)
    await asyncio.sleep(5)
    operator.proxy.hold_watches()
    await site.restore_etcd(backup, bump=True)
    recover()
    await asyncio.sleep(15)
    await operator.proxy.expire_watches()
    await user.records_become(HELD)


@simulated
async def test_a_slower_replica_believes_the_write_back_of_one_that_knew_less(site, user):
    faster, slower = await site.start_operator(), await site.start_operator()
    pool, backup = await lose_an_address(site, user)
    await faster.crash()
    await user.bind("known-to-one", pool)
    await site.time_passes(1)
    await slower.crash()
    await site.restore_etcd(backup, bump=True)
    await faster.start()
    await user.annotate(pool["kind"], "pool", {"example.com/note": "no longer older"})
    await slower.start()
    assert await user.records() == HELD | {"10.0.0.12": "Stranded"}


@simulated
async def test_a_replica_that_missed_releases_and_reuse_writes_nothing_back(site, user):
    sleeper, _ = await site.start_operator(), await site.start_operator()
    pool = await user.pool()
    for name in ("reused", "kept", "released"):
        await user.bind(name, pool)
    await site.time_passes(1)
    await sleeper.crash()
    await user.release("reused")
    await user.release("released")
    await site.time_passes(86400)
    assert await user.bind("heir", pool) == "10.0.0.10"
    await sleeper.start()
    await site.time_passes(5)
    assert await user.records() == {"10.0.0.10": "Bound", "10.0.0.11": "Bound"}
    assert (sleeper.restores_noticed, await site.findings()) == (0, [])


@simulated
async def test_a_replica_that_is_back_long_after_a_restore_leaves_what_was_released_since(site, user):
    sleeper, other = await site.start_operator(), await site.start_operator()
    pool = await user.pool()
    await user.bind("released", pool)
    await user.bind("kept", pool)
    await site.time_passes(1)
    backup = await site.plane.back_up()
    await user.bind("lost", pool)
    await site.time_passes(1)
    await sleeper.crash()
    await site.restore_etcd(backup, bump=True)
    await site.time_passes(60)
    assert other.restores_noticed == 1
    await user.release("released")
    await site.time_passes(3600)
    await sleeper.start()
    assert sleeper.restores_noticed == 1
    assert await user.records() == {"10.0.0.11": "Bound", "10.0.0.12": "Stranded"}


@simulated
@with_and_without_a_bump
@pytest.mark.parametrize("was_running", [True, False], ids=["written back from memory", "written back from a file"])
@pytest.mark.parametrize("is_reused", [False, True], ids=["free", "reused"])
async def test_a_replica_that_is_back_after_all_of_the_backup_was_released_adds_only_what_was_lost(
    site, user, bump, was_running, is_reused
):
    sleeper, other = await site.start_operator(), await site.start_operator()
    pool, backup = await lose_an_address(site, user)
    if not was_running:
        await other.crash()
        await user.bind("known-to-one", pool, requesting("10.0.0.15"))
        await site.time_passes(1)
    await sleeper.crash()
    await site.restore_etcd(backup, bump=bump)
    if not was_running:
        await other.start()
    await site.time_passes(90)
    await user.release("old")
    await site.time_passes(3600)
    if is_reused:
        assert await user.bind("heir", pool) == "10.0.0.10"
    before = await user.records()
    await sleeper.start()
    await site.time_passes(60)
    assert await user.records() == before | ({} if was_running else {"10.0.0.15": "Stranded"})
    assert "GivenAgainBeforeRestore" not in [finding.code for finding in await site.findings()]


@simulated
async def test_the_survivor_of_one_restore_says_nothing_of_a_later_one_that_goes_back_further(site, user):
    sleeper, other = await site.start_operator(), await site.start_operator()
    await site.rest()
    empty = await site.plane.back_up()
    _, backup = await lose_an_address(site, user)
    await sleeper.crash()
    await site.restore_etcd(backup, bump=True)
    await site.time_passes(90)
    assert any(KEY + "last-survivor" in record["metadata"].get("annotations", {}) for record in await user.all(RECORD))
    await site.restore_etcd(empty, bump=True)
    await site.time_passes(90)
    assert other.restores_noticed == 2
    assert await user.records() == {"10.0.0.10": "Stranded", "10.0.0.11": "Stranded"}
    assert not any(KEY + "last-survivor" in record["metadata"]["annotations"] for record in await user.all(RECORD))


@simulated
async def test_a_replica_that_was_killed_in_the_quiet_spell_closes_no_pool_a_day_later(site, user, operator):
    pool, backup = await lose_an_address(site, user)
    await site.restore_etcd(backup, bump=True)
    await user.records_become(HELD)
    await site.time_passes(5)
    await operator.crash()
    await asyncio.sleep(86400)
    await operator.start()
    assert await asyncio.wait_for(user.bind("new", pool), 5) == "10.0.0.12"


@simulated
async def test_what_one_cluster_lost_is_not_written_into_another(site, user, operator):
    await lose_an_address(site, user)
    memory, controller = operator.operator.memory, operator.controllers[0]
    await memory.note_restore(controller, "evidence")
    assert memory.lost
    await memory.open("another-cluster")
    assert memory.lost is None


@simulated
async def test_a_disk_that_hangs_at_the_start_delays_it_by_a_minute(site, user, operator, log_lines):
    pool = await user.pool()
    await operator.crash()
    answers = asyncio.Event()
    operator.disk.open, operator.disk.longest_write = lambda _name: answers.wait(), 1e6
    await operator.start(wait=False)
    await asyncio.sleep(61)
    assert await asyncio.wait_for(user.bind("node", pool), 5) == "10.0.0.10"
    assert operator.operator.memory.disk.is_failing
    assert len(said(log_lines, "the disk does not answer")) == 1
    answers.set()


@simulated
@pytest.mark.parametrize("was_down", [False, True], ids=["noticed while running", "noticed at the start"])
async def test_a_crash_before_the_write_back_loses_nothing_although_the_evidence_goes(site, user, operator, was_down):
    pool, backup = await lose_an_address(site, user)
    recover = operator.proxy.always("POST addressrecords", hang_up)
    if was_down:
        await operator.crash()
    await site.restore_etcd(backup, bump=True)
    if was_down:
        await operator.start(wait=False)
    await asyncio.sleep(30)
    assert operator.restores_noticed == 1
    await operator.crash()
    await user.annotate(pool["kind"], "pool", {"example.com/note": "no longer older"})
    recover()
    await operator.start()
    assert await user.records() == HELD


@simulated
@pytest.mark.parametrize("keeps_its_disk", [True, False], ids=["the same pod", "a new pod"])
async def test_the_pools_stay_closed_through_a_restart_in_the_quiet_spell(site, user, operator, keeps_its_disk):
    pool, backup = await lose_an_address(site, user)
    await site.restore_etcd(backup, bump=True)
    await user.records_become(HELD)
    await site.time_passes(5)
    await operator.crash()
    if not keeps_its_disk:
        operator.disk.files.clear()
    await operator.start()
    await user.claim("new", pool)
    assert "moved or restored" in await user.waiting("new", "PoolNotReady")
    await site.time_passes(31)
    assert await user.bound("new") == "10.0.0.12"


@simulated
async def test_the_quiet_spell_outlasts_a_restart_of_a_replica_that_had_nothing_to_write_back(site, user, operator):
    pool = await user.pool()
    await site.rest()
    backup = await site.plane.back_up()
    await user.annotate(pool["kind"], "pool", {"example.com/note": "the restore takes this back"})
    await site.restore_etcd(backup, bump=True)
    await asyncio.sleep(15)
    await operator.crash()
    await operator.start()
    await user.claim("new", pool)
    assert "moved or restored" in await user.waiting("new", "PoolNotReady")
    await site.time_passes(31)


@pytest.mark.slow_in_memory
@simulated
@with_and_without_a_bump
@pytest.mark.parametrize("dialect", ["neutron", "netbox"])
async def test_a_lost_token_is_written_back_and_the_file_has_no_credential(site, user, operator, system, bump):
    pool = await user.pool()
    await site.rest()
    backup = await site.plane.back_up()
    address = await user.bind("lost", pool)
    await site.time_passes(1)
    await operator.crash()
    text = gzip.decompress(operator.disk.content).decode()
    assert address in text
    assert not [value for value in system.secret().values() if json.dumps(value)[1:-1] in text]
    await site.restore_etcd(backup, bump=bump)
    await operator.start()
    await site.time_passes(3 * 86400)
    assert await system.addresses() == [address]
    assert (await user.records(), await user.tokens()) == ({address: "Stranded"}, {"lost": "Stranded"})


@simulated
@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_written_back_address_that_is_released_outside_is_promised_no_grace(site, user, operator, system):
    ours = "ipam.cluster.x-k8s.io/ReleaseAddress"
    pool = await user.pool()
    await site.rest()
    await operator.crash()
    await user.claim("node", pool, {"finalizers": ["example.com/machine", ours]})
    backup = await site.plane.back_up()
    await operator.start()
    address = await user.bound("node")
    await site.time_passes(1)
    await operator.crash()
    await site.restore_etcd(backup, bump=True)
    await user.delete(CLAIM, "node")
    await operator.start()
    await site.time_passes(100)
    assert await user.records() == {address: "Stranded"}
    await user.patch(CLAIM, "node", {"metadata": {"finalizers": [ours]}})
    await site.time_passes(10)
    assert (await user.records(), await system.addresses(), await user.events("Orphaned")) == ({}, [], [])


@simulated
async def test_a_full_disk_stops_nothing_is_said_once_and_is_caught_up_with(site, user, operator, log_lines):
    operator.disk.is_full = True
    pool, backup = await lose_an_address(site, user)
    await site.time_passes(300)
    assert len(said(log_lines, "cannot write the state file")) == 1
    assert operator.operator.memory.disk.is_failing

    operator.disk.is_full = False
    await site.time_passes(31)
    assert not operator.operator.memory.disk.is_failing
    await operator.crash()
    operator.disk.is_full = True
    await site.restore_etcd(backup, bump=True)
    await operator.start()
    await site.time_passes(31)
    assert await user.bind("new", pool) == "10.0.0.12"


@simulated
async def test_a_bind_waits_for_no_disk_and_an_idle_operator_writes_to_none(site, user):
    operator = await site.start_operator(lease=LEASE)
    pool = await user.pool()
    await site.time_passes(5)
    writes = operator.disk.writes
    await site.time_passes(60)
    assert operator.disk.writes == writes

    operator.disk.longest_write = 1e6
    for number in range(3):
        await asyncio.wait_for(user.bind(f"node-{number}", pool), 1)
        await site.time_passes(1)
    assert operator.disk.file().records({}) == []


@simulated
@pytest.mark.parametrize("damage", ["garbage", "cut short", "a flipped bit", "another cluster's", "a later format"])
async def test_a_file_that_cannot_be_used_stops_nothing_and_holds_nothing(site, user, operator, damage):
    pool, backup = await lose_an_address(site, user)
    await operator.crash()
    content, text = operator.disk.content, gzip.decompress(operator.disk.content)

    def edited(old, new):
        return b"".join(gzip.compress(line) for line in text.replace(old, new).splitlines())

    operator.disk.content = {
        "garbage": b"\0\xff" * 100,
        "cut short": content[:150],
        "a flipped bit": content[:150] + bytes([content[150] ^ 1]) + content[151:],
        "another cluster's": edited(b'"installation":"', b'"installation":"other-'),
        "a later format": edited(b'"format":1', b'"format":2'),
    }[damage]
    await site.restore_etcd(backup, bump=True)
    await operator.start()
    assert await user.bind("new", pool) == "10.0.0.11"


@pytest.mark.slow
async def test_operator_processes_that_share_a_folder_hold_what_was_lost_while_they_were_dead(site, user, tmp_path):
    folder = tmp_path / "state"
    flags = f"--state-dir={folder}", "--serve=in-cluster", "--arrival-quiet=2s"
    processes = [operator_process(site.plane.operator_kubeconfig, tmp_path / f"{name}.log", *flags) for name in "ab"]

    async def both_have_saved():
        files = list(folder.glob("*.gz"))
        try:
            texts = [gzip.decompress(file.read_bytes()) for file in files]
        except EOFError:
            return False
        return len(files) == 2 and all(b"10.0.0.11" in text for text in texts)

    async def is_counted():
        return (await user.get(pool["kind"], "pool"))["status"]["ipAddresses"]["used"] == 2

    try:
        for process in processes:
            process.start()
        pool = await user.pool()
        await user.claim("old", pool)
        await until(lambda: user.address_of("old"), "an operator to serve", 120)
        backup = await site.plane.back_up()
        assert await user.bind("lost", pool) == "10.0.0.11"
        await until(is_counted, "the pool's status")
        await until(both_have_saved, "both files to have the address", 120)
        await asyncio.sleep(1)  # the longest that a change takes to reach the file
        for process in processes:
            process.kill()
        await site.restore_etcd(backup, bump=True)
        assert await user.get(CLAIM, "lost") is None
        await user.claim("new", pool)
        processes[1].start()
        assert await until(lambda: user.address_of("new"), "the operator to serve again", 120) == "10.0.0.12"
    finally:
        for process in processes:
            await process.stop()
    assert await user.records() == HELD | {"10.0.0.12": "Bound"}
    assert "10.0.0.11" in (await user.events("EtcdRestored"))[0]["message"]
    assert [file.stat().st_mode & 0o777 for file in folder.glob("*.gz")] == [0o600]
