"""The dashboard's queries, on a real Prometheus that scrapes the operator."""

import contextlib
import json
import re

import aiohttp
import pytest
import yaml
from typer.testing import CliRunner

from moorage.cli.main import app
from moorage.manager.servers import Listener, Ports
from moorage.sandbox.processes import LOOPBACK, Process, free_port
from moorage.sandbox.waiting import GaveUp, until
from tests.support.proxy import failure
from tests.support.tester import KEY
from tests.support.tools import PROMETHEUS

DASHBOARD = json.loads(CliRunner().invoke(app, ["manifests", "--dashboard"]).stdout)
SHARE = {"annotations": {KEY + "prefix-length": "28", KEY + "shared-with": "edge"}}
TARGETS = {each["title"]: each["targets"][0] for each in DASHBOARD["panels"]}


@pytest.fixture
def families():
    return ["in-cluster", "netbox"]


@pytest.fixture
async def prometheus(site, tmp_path):
    """Start the operator and Prometheus. Yields what runs a query as Grafana would, for a choice of pools."""
    port, web = free_port(), f"{LOOPBACK}:{free_port()}"
    await site.start_operator(ports=Ports(diagnostics=Listener(LOOPBACK, port), audit_period=0.2))
    job = {
        "job_name": "moorage",
        "scheme": "https",
        "authorization": {"credentials": site.plane.credentials.token_of("admin")},
        "tls_config": {"insecure_skip_verify": True},
        "static_configs": [{"targets": [f"{LOOPBACK}:{port}"]}],
    }
    settings = {"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]}
    (tmp_path / "prometheus.yaml").write_text(yaml.safe_dump(settings))
    flags = f"--config.file={tmp_path}/prometheus.yaml", f"--storage.tsdb.path={tmp_path}/data"
    command = [PROMETHEUS, *flags, f"--web.listen-address={web}"]
    server = Process("prometheus", command, tmp_path / "prometheus.log")

    async def query(expression, pools=".*"):
        server.require_running()
        parameters = {"query": expression.replace("$pool", pools)}
        with contextlib.suppress(aiohttp.ClientConnectionError):
            async with aiohttp.request("GET", f"http://{web}/api/v1/query", params=parameters) as answer:
                if answer.status != 503:  # it is starting
                    assert answer.status == 200, await answer.text()
                    return [(e["metric"], float(e["value"][1])) for e in (await answer.json())["data"]["result"]]
        return []

    server.start()
    yield query
    server.kill()


def test_no_two_panels_overlap_and_clusterctl_finds_no_variable():
    places = [each["gridPos"] for each in DASHBOARD["panels"]]
    cells = [(e["x"] + x, e["y"] + y) for e in places for x in range(e["w"]) for y in range(e["h"])]
    assert len(cells) == len(set(cells))
    assert max(x for x, _ in cells) == 23
    assert "${" not in json.dumps(DASHBOARD)


@pytest.mark.slow
@pytest.mark.skipif(not PROMETHEUS, reason="Prometheus is not installed; .ci/fetch-prometheus fetches it")
async def test_every_panel_shows_what_the_cluster_has(site, user, prometheus):
    site.tolerate("HeldAddress", "ClaimWithoutAddress", "OrphanedAddress")

    async def shown(title, pools=".*"):
        """Return the panel's values by their legends. Every label in a legend must be there."""
        legend = TARGETS[title]["legendFormat"]
        series = await prometheus(TARGETS[title]["expr"], pools)
        return {re.sub(r"{{(\w+)}}", lambda found, e=labels: e[found[1]], legend): value for labels, value in series}

    async def panels_become(expected):
        seen = {}

        async def match():
            seen.update({title: await shown(title) for title in expected})
            return seen == expected

        with contextlib.suppress(GaveUp):
            await until(match, "the panels", 60)
        assert seen == expected

    quiet = (
        "Claims waiting",
        "Stranded addresses",
        "Errors in the last audit",
        "Unreadable objects",
        "Restores of etcd",
    )
    await panels_become({"Serving": {"": 1}} | {title: {"": 0} for title in quiet})

    pool = await user.pool(addresses="10.0.0.10-10.0.0.19", metadata={"annotations": {KEY + "max-per-namespace": "4"}})
    await user.bind("a", pool)
    await until(lambda: prometheus("moorage_bind_duration_seconds_count"), "a scrape between two binds")

    async def broken(_):
        return failure(500)

    site.operators[0].proxy.once("POST ipaddresses/b", broken)
    for name in "bc":
        await user.bind(name, pool)
    # This comes after the binds: an IPAddress with no claim looks like a restore, and closes the pool for a while.
    await user.plant("leak", pool, "10.0.0.19", claim=False)
    await user.records_become({f"10.0.0.{n}": "Bound" for n in (10, 11, 12)} | {"10.0.0.19": "Stranded"})
    await user.claim("over-quota", pool)
    closed_port = {"url": f"http://{LOOPBACK}:{free_port()}", "token": "none"}
    await user.create("Secret", "netbox", stringData=closed_port)
    await user.create("NetBoxPool", "netbox", spec={"credentialsRef": {"name": "netbox"}, "prefix": "10.4.0.0/24"})

    name, outside = "InClusterIPPool site-a/pool", "NetBoxPool site-a/netbox"
    await panels_become(
        {
            "Claims waiting": {"": 1},
            "Stranded addresses": {"": 1},
            "How full each pool is": {name: pytest.approx(0.4)},
            "Addresses that claims have": {name: 3, outside: 0},
            "Claims with no address": {name: 1, outside: 0},
            "Held addresses": {f"{name} Stranded": 1},
            "How much of its quota each namespace has": {"site-a in pool": 1},
        }
    )
    await user.bind("moorage-share-edge", await user.pool("lan", "10.1.0.0/24"), SHARE)
    parent = {"apiGroup": "ipam.moorage.dev", "kind": "NetBoxPool", "namespace": user.namespace, "name": "netbox"}
    await user.create("SharedRange", "far", spec={"range": "10.4.0.0/24", "shares": ["10.4.0.0/30"], "from": parent})
    await panels_become(
        {
            "Free addresses in shares": {"far": 4},
            "Parents within reach": {"far": 0},
            "Shares that this cluster has": {"far": 1},
            "Addresses shared with other clusters": {"edge in lan": 16},
        }
    )
    for title in TARGETS:
        await until(lambda title=title: shown(title), f"the panel {title!r} to show something", 60)
    assert 0 < (await shown("Time to bind a claim"))["InClusterIPPool"] < 60
    assert list(await shown("Failed calls to outside systems")) == [f"{outside} Unavailable"]
    assert await shown("Addresses that claims have", "netbox|other") == {outside: 0}

    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", DASHBOARD["templating"]["list"][1]["query"]).groups()
    assert {labels[label] for labels, _ in await prometheus(metric)} == {"pool", "netbox", "lan"}
