"""The metrics keep their names, types and labels."""

import contextlib

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from moorage.sandbox.processes import LOOPBACK, free_port, operator_process
from moorage.sandbox.waiting import GaveUp, until
from tests.compatibility.surface import assert_still_offered, released
from tests.support.groups import group_of
from tests.support.proxy import failure
from tests.support.tester import KEY, requesting, resting_for


@pytest.fixture
def families():
    return ["in-cluster", "netbox", "pool-groups"]


async def scrape(port):
    with contextlib.suppress(aiohttp.ClientConnectionError):
        async with aiohttp.request("GET", f"http://{LOOPBACK}:{port}/metrics") as answer:
            return set(metric_lines(await answer.text()))
    return set()


def metric_lines(text):
    for family in text_string_to_metric_families(text):
        for sample in family.samples:
            if sample.name.startswith("moorage_") and not sample.name.endswith("_created"):
                name = family.name if family.type == "histogram" else sample.name
                yield f"{name}: {family.type}"
                yield from (f"{name}: label {label}" for label in sample.labels)


async def test_every_metric_keeps_its_name_type_and_labels(site, user, operator, tmp_path):
    """A metric shows its labels only once it has a sample, so each is given cause for one."""

    async def refuse(_request):
        return failure(500)

    async def complete():
        process.require_running()
        seen.update(await scrape(port))
        return all(lines <= seen for lines in released("metrics").values())

    pool = await user.pool("full", "10.0.0.10-10.0.0.11", resting_for("1h"))
    limited = await user.pool("overlapping", metadata={"annotations": {KEY + "max-per-namespace": "5"}})
    await user.bind("grouped", await group_of(user, limited), requesting("10.0.0.19"))
    await user.bind("resting", pool)
    await user.release("resting")
    await operator.crash()
    await user.claim("node", pool)
    await user.create("Secret", "netbox", stringData={"url": f"http://{LOOPBACK}", "token": "unused"})
    await user.create("NetBoxPool", "barred", spec={"credentialsRef": {"name": "netbox"}, "prefix": "10.30.0.0/24"})
    operator.proxy.once("POST ipaddresses/node", refuse)

    port, seen = free_port(), set()
    flags = [
        "--serve=in-cluster,metal3,netbox,pool-groups",
        "--beside=metal3",
        "--allowed-endpoints=",
        "--audit-period=1s",
    ]
    process = operator_process(
        site.plane.kubeconfig_through(operator.proxy),
        tmp_path / "log",
        *flags,
        f"--metrics-bind-address={LOOPBACK}:{port}",
    )
    process.start()
    try:
        await user.bound("node")
        with contextlib.suppress(GaveUp):
            await until(complete, "a sample of every metric")
    finally:
        await process.stop()
    assert_still_offered("metrics", seen)
