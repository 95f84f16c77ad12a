"""Health, metrics and alerts."""

import contextlib
import re
import signal
import ssl

import aiohttp
import psutil
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from moorage.install import rbac
from moorage.install.monitoring import RULE_FILE
from moorage.install.workload import ARGUMENTS
from moorage.manager.servers import Listener, Ports
from moorage.sandbox.credentials import OPERATOR
from moorage.sandbox.processes import LOOPBACK, free_port, operator_process
from moorage.sandbox.waiting import GaveUp, until
from tests.support.installation import Endpoint, path_of
from tests.support.proxy import failure
from tests.support.tools import PROMTOOL, run

POOL = 'pool="pool",pool_kind="InClusterIPPool",pool_namespace="site-a"'
ALERTS = {each["alert"]: each for each in RULE_FILE["groups"][0]["rules"]}
FORECAST = "MooragePoolFullInTwoWeeks"


async def get(url, token=None, secure=False):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with contextlib.suppress(aiohttp.ClientConnectionError):
        async with aiohttp.request("GET", url, headers=headers, ssl=secure) as answer:
            return answer.status, await answer.text()
    return None, ""


def samples_in(text):
    samples = (each for family in text_string_to_metric_families(text) for each in family.samples)
    spelt = ((each, ",".join(f'{name}="{value}"' for name, value in sorted(each.labels.items()))) for each in samples)
    return {f"{each.name.removeprefix('moorage_')}{{{labels}}}": each.value for each, labels in spelt}


async def metrics_become(port, expected):
    seen = {}

    async def match():
        seen.update(samples_in((await get(f"http://{LOOPBACK}:{port}/metrics"))[1]))
        return expected.items() <= seen.items()

    with contextlib.suppress(GaveUp):
        await until(match, "the metrics")
    assert {name: seen.get(name) for name in expected} == expected
    return seen


async def test_the_metrics_follow_the_cluster(site, user, tmp_path):
    site.tolerate("DuplicateAddress", "UnrecordedAddress", "duplicate")
    pool = await user.old_pool("pool", "10.0.0.10-10.0.0.13")
    await user.plant("leak", pool, "10.0.0.10", claim=False)
    for name in ("twin-a", "twin-b"):
        await user.plant(name, pool, "10.0.0.11")
    port = free_port()
    ports = Ports(diagnostics=Listener(LOOPBACK, port), insecure_diagnostics=True, audit_period=0.1)
    operator = await site.start_operator(ports=ports)

    async def broken(_):
        return failure(500)

    operator.proxy.once("POST ipaddresses/a", broken)
    for name in "ab":
        await user.bind(name, pool)
    await user.claim("c", pool)
    seen = await metrics_become(
        port,
        {
            f"pool_size{{{POOL}}}": 4,
            f"pool_used{{{POOL}}}": 4,
            f"pool_free{{{POOL}}}": 0,
            f"pool_held{{{POOL}}}": 1,
            f'held_records{{{POOL},state="Stranded"}}': 1,
            f"claims_waiting{{{POOL}}}": 1,
            'bind_duration_seconds_count{pool_kind="InClusterIPPool"}': 2,
            'api_errors_total{code="500"}': 1,
            'audit_findings{code="DuplicateAddress",severity="error"}': 1,
            'queue_depth{queue="claims"}': 0,
            "working{}": 1,
        },
    )
    assert f"pool_drained{{{POOL}}}" not in seen
    await user.annotate(pool["kind"], "pool", {"ipam.moorage.dev/draining": "10.0.0.12/31"})
    await metrics_become(port, {f"pool_size{{{POOL}}}": 4, f"pool_drained{{{POOL}}}": 2})
    assert 0 < seen['bind_duration_seconds_sum{pool_kind="InClusterIPPool"}'] < 60
    text = (await get(f"http://{LOOPBACK}:{port}/metrics"))[1]
    alerted_on = {name for each in ALERTS.values() for name in re.findall(r"moorage_\w+", each["expr"])}
    assert alerted_on <= set(re.findall(r"# TYPE (\w+)", text))


@pytest.mark.slow
@pytest.mark.parametrize("dialect", ["neutron"])
async def test_failures_of_an_outside_system_are_counted(site, user, system):
    port = free_port()
    await site.start_operator(ports=Ports(diagnostics=Listener(LOOPBACK, port), insecure_diagnostics=True))

    async def broken(_):
        return failure(500)

    system.proxy.once("POST floatingips", broken)
    await user.bind("node", await user.pool())
    labels = POOL.replace("InClusterIPPool", "NeutronFloatingIPPool")
    seen = await metrics_become(port, {f'backend_errors_total{{error="Unavailable",{labels}}}': 1})
    assert f"pool_free{{{labels}}}" not in seen, "only the outside system knows"


async def test_with_the_shipped_arguments_it_is_ready_and_its_metrics_are_protected(site, user, tmp_path):
    endpoint, health, metrics = Endpoint(tmp_path, LOOPBACK), free_port(), free_port()
    on_loopback = [
        *(f"--webhook-host={LOOPBACK}", f"--webhook-port={endpoint.port}", f"--webhook-cert-dir={tmp_path}"),
        *(f"--health-probe-bind-address={LOOPBACK}:{health}", f"--diagnostics-address={LOOPBACK}:{metrics}"),
    ]
    of_other_managers = [
        *("--insecure-diagnostics=false", "--leader-elect=true", "--v=2", "--kube-api-qps", "20"),
        *("--ippool-concurrency=10", "--tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"),
    ]
    arguments = [*ARGUMENTS, *on_loopback, *of_other_managers]
    operator = operator_process(site.plane.operator_kubeconfig, tmp_path / "log", *arguments)
    binding = rbac.CLUSTER_BINDINGS.manifest(
        {"name": "scraper"},
        roleRef={"apiGroup": rbac.CLUSTER_ROLES.group, "kind": "ClusterRole", "name": "moorage-metrics-reader"},
        subjects=[{"kind": "User", "name": OPERATOR}],
    )
    url, token = f"https://{LOOPBACK}:{metrics}/metrics", site.plane.credentials.token_of(OPERATOR)

    async def answers(url, token=None):
        operator.require_running()
        return (await get(url, token))[0] == 200

    operator.start()
    try:
        await until(lambda: answers(f"http://{LOOPBACK}:{health}/readyz"), "readiness", 120)
        assert await answers(f"http://{LOOPBACK}:{health}/healthz")
        assert [(await get(url, each))[0] for each in (None, "unknown-token", token)] == [401, 401, 403]
        await site.plane.apply([binding])
        await until(lambda: answers(url, token), "the role to take effect")
        await user.client.request("DELETE", path_of(binding))

        other_suite = ssl.create_default_context(cafile=tmp_path / "tls.crt")
        other_suite.maximum_version = ssl.TLSVersion.TLSv1_2
        assert (await get(f"https://{LOOPBACK}:{endpoint.port}/", secure=other_suite))[0] == 404
        other_suite.set_ciphers("ECDHE-ECDSA-AES128-GCM-SHA256")
        assert (await get(f"https://{LOOPBACK}:{endpoint.port}/", secure=other_suite))[0] is None
    finally:
        status = await operator.stop()
    said = operator.log.read_text()
    assert status == 0
    assert "no effect here: --kube-api-qps, --ippool-concurrency" in said
    assert token not in said


async def test_after_sigterm_the_webhooks_answer_on_and_close_each_connection(site, tmp_path):
    endpoint, health = Endpoint(tmp_path, LOOPBACK), free_port()
    flags = [f"--webhook-host={LOOPBACK}", f"--webhook-port={endpoint.port}", f"--webhook-cert-dir={tmp_path}"]
    flags += [f"--health-addr={LOOPBACK}:{health}", "--shutdown-delay=1h"]
    operator = operator_process(site.plane.operator_kubeconfig, tmp_path / "log", *flags)
    review = {"request": {"uid": "1", "desiredAPIVersion": "ipam.cluster.x-k8s.io/v1alpha2", "objects": []}}

    async def readiness_is(status):
        operator.require_running()
        return (await get(f"http://{LOOPBACK}:{health}/readyz"))[0] == status

    async def has_stopped_serving_claims():
        return "stopped" in operator.log.read_text()

    async def call():
        async with session.post(f"https://{LOOPBACK}:{endpoint.port}/convert", json=review, ssl=False) as answer:
            return answer.status, answer.headers.get("Connection")

    operator.start()
    try:
        async with aiohttp.ClientSession() as session:
            await until(lambda: readiness_is(200), "readiness", 120)
            assert await call() == (200, None)
            operator.send(signal.SIGTERM)
            await until(has_stopped_serving_claims, "the controllers to stop")
            assert await readiness_is(503)
            assert [await call(), await call()] == [(200, "close")] * 2
    finally:
        operator.kill()


async def test_no_port_is_opened_unless_a_flag_asks(site, user, tmp_path):
    operator = operator_process(site.plane.operator_kubeconfig, tmp_path / "log", "--webhook-port=0", "--health-addr=0")
    operator.start()
    try:
        await user.bind("node", await user.pool())
        connections = psutil.Process(operator.pid).net_connections()
        assert connections
        assert [each for each in connections if each.status == psutil.CONN_LISTEN] == []
    finally:
        await operator.stop()


def a_range(name, free, reachable):
    figures = {"free": free, "spare": 8, "parent_reachable": reachable}
    return {f'shared_range_{metric}{{shared_range="{name}"}}': figure for metric, figure in figures.items()}


# For each alert: series that must set it off, and series that must not.
SITUATIONS = {
    "MooragePoolRunningOut": (
        {'pool_free{pool="a"}': 10, 'pool_size{pool="a"}': 100},
        {'pool_free{pool="a"}': 11, 'pool_size{pool="a"}': 100, 'pool_free{pool="b"}': 0, 'pool_size{pool="b"}': 1}
        | {'pool_free{pool="c"}': 8, 'pool_size{pool="c"}': 100, 'pool_takes_shares{pool="c"}': 1}
        | {'pool_free{pool="d"}': 0, 'pool_size{pool="d"}': 31, 'pool_drained{pool="d"}': 31}
        | {'pool_free{pool="e"}': 9, 'pool_size{pool="e"}': 100, 'pool_drained{pool="e"}': 80},
    ),
    "MoorageRangeLowAndCutOff": (a_range("a", 7, reachable=0), a_range("a", 8, reachable=0) | a_range("b", 0, 1)),
    "MoorageRangeLow": (a_range("a", 7, reachable=1), a_range("a", 8, reachable=1) | a_range("b", 0, 0)),
    "MoorageClaimsWaiting": ({"claims_waiting": 1}, {"claims_waiting": 0}),
    "MoorageAddressesStranded": ({'held_records{state="Stranded"}': 1}, {'held_records{state="Resting"}': 9}),
    "MoorageAddressConflict": (
        {'audit_findings{code="DuplicateAddress"}': 1},
        {'audit_findings{code="OutOfRange"}': 1},
    ),
    "MoorageRenderedWithoutClaim": ({'audit_findings{code="RenderedWithoutClaim"}': 1}, {"audit_skipped": 1}),
    "MoorageKindsUnserved": ({'standing_aside{provider_runs="false"}': 1}, {'standing_aside{provider_runs="true"}': 1}),
    "MoorageSecretsRefused": ({'secrets_refused{secret_namespace="a"}': 1}, {"working": 1}),
    "MoorageNotWorking": ({'working{pod="a"}': 0}, {'working{pod="a"}': 0, 'working{pod="b"}': 1}),
}


@pytest.mark.skipif(not PROMTOOL, reason="promtool is not installed; .ci/fetch-prometheus fetches it")
async def test_promtool_accepts_the_alerts_and_each_fires_when_it_should(tmp_path):
    assert {*SITUATIONS, FORECAST} == ALERTS.keys()
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(RULE_FILE))
    await run(PROMTOOL, "check", "rules", tmp_path / "rules.yaml")
    cases = [
        {
            "input_series": [{"series": f"moorage_{name}", "values": f"{value}x40"} for name, value in series.items()],
            "promql_expr_test": [
                {
                    "expr": f'count(ALERTS{{alertname="{alert}",alertstate="firing"}}) or vector(0)',
                    "eval_time": "35m",
                    "exp_samples": [{"labels": "{}", "value": firing}],
                }
            ],
            "interval": "1m",
        }
        for alert, situations in SITUATIONS.items()
        for series, firing in zip(situations, (1, 0), strict=True)
    ]
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": cases}))
    await run(PROMTOOL, "test", "rules", tmp_path / "cases.yaml")


def after(day, amount, days=0.01):
    """Take so many addresses, evenly over the days that begin then."""
    return lambda now: amount * min(1, max(0, (now - day) / days))


def weekdays(now):
    return now // 7 * 5 + min(now % 7, 5)


DAYS, SAMPLES_A_DAY, RETENTION_DAYS = 24, 24, 15
# What is free on each day, and the days from which and until which the alert is to fire. A pool begins on day 0.
COURSES = {
    "growing": (lambda day: 150 - 5 * day, (16, DAYS)),
    "growing-from-the-start": (lambda day: 100 - 5 * day, (8, 20)),
    "growing-on-weekdays": (lambda day: 150 - 7 * weekdays(day), (16, DAYS)),
    "a-cluster-a-week": (lambda day: 100 - 20 * ((day + 5) // 7), (17, DAYS)),
    "extended": (lambda day: 100 - 5 * day + after(12, 200)(day), (8, 12)),
    "growing-slowly": (lambda day: 200 - day, None),
    "steady": (lambda day: 12, None),
    "busy-by-day": (lambda day: 60 - 50 * (day % 1 < 0.5), None),
    "busy-on-weekdays": (lambda day: 60 - 10 * (day % 7) * (day % 7 < 5), None),
    "rollouts": (lambda day: 12 - 10 * (day > 15 and day % 2 < 0.1), None),
    "first-fill": (lambda day: 254 - after(0.1, 220)(day), None),
    "slow-first-fill": (lambda day: 254 - after(0, 220, 3)(day), None),
    "first-fill-and-a-trickle": (lambda day: 254 - after(0.1, 200)(day) - day, None),
    "filled-later": (lambda day: 254 - after(8, 220, 1)(day), None),
    "drained": (lambda day: 24 - after(10, 24)(day), None),
    "drained-in-parts": (lambda day: 150 - 10 * (day // 2), None),
    "takes-shares": (lambda day: 100 - 4 * day, None),
}


@pytest.mark.skipif(not PROMTOOL, reason="promtool is not installed; .ci/fetch-prometheus fetches it")
async def test_the_forecast_fires_two_weeks_ahead_and_only_for_lasting_growth(tmp_path):
    alert = ALERTS[FORECAST]
    assert max(map(int, re.findall(r"offset (\d+)d", alert["expr"]))) < RETENTION_DAYS
    moments = [number / SAMPLES_A_DAY for number in range(DAYS * SAMPLES_A_DAY + 1)]
    courses = {("free", pool): free for pool, (free, _) in COURSES.items()}
    courses |= {("drained", "drained-in-parts"): lambda day: 10 + 10 * (day // 2)}
    courses |= {("takes_shares", "takes-shares"): lambda _: 1}
    # The leader changes every two days.
    series = [
        {
            "series": f'moorage_pool_{metric}{{pool="{pool}",pod="{pod}"}}',
            "values": " ".join(str(max(0, int(course(day)))) if day // 2 % 2 == pod else "_" for day in moments),
        }
        for (metric, pool), course in courses.items()
        for pod in (0, 1)
    ]
    checks = []
    for hour in range(0, DAYS * 24, 8):
        # It has a day and a half for each change.
        spans = {pool: span for pool, (_, span) in COURSES.items() if span}
        unsure = [pool for pool, span in spans.items() if any(0 <= hour / 24 - edge < 1.5 for edge in span)]
        firing = [pool for pool, (start, end) in spans.items() if start <= hour / 24 < end and pool not in unsure]
        query = f'count by (pool) (ALERTS{{alertstate="firing",pool!~"{"|".join(unsure)}"}})'
        expected = [{"labels": f'{{pool="{pool}"}}', "value": 1} for pool in firing]
        checks.append({"expr": query, "eval_time": f"{hour}h", "exp_samples": expected})
    case = {"interval": "1h", "input_series": series, "promql_expr_test": checks}
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "forecast", "rules": [alert]}]}))
    cases = {"rule_files": ["rules.yaml"], "evaluation_interval": "1h", "tests": [case]}
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump(cases))
    await run(PROMTOOL, "test", "rules", tmp_path / "cases.yaml")
