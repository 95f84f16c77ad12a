"""`moorage fill` and admission on a real API server, with the shipped webhook and policy."""

import asyncio
import itertools
import json
import string
from pathlib import Path

import pytest
import yaml

from moorage.sandbox.waiting import until
from tests.support.address_sets import SET, WORKER
from tests.support.filling import (
    CONTROL_PLANES,
    command,
    created,
    endpoint,
    kubectl,
    placeholder,
    until_owned,
    values_of,
)
from tests.support.installation import refusal
from tests.support.tester import KEY

pytestmark = pytest.mark.slow

TEMPLATES = {each.stem: each.read_text() for each in sorted((Path(__file__).parent / "templates").glob("*.yaml"))}
ENTRIES = {"ENDPOINT": "endpoint", "RANGE": "lb", "PODS": "pods"}


def generated(template, cluster, values=None):
    """What `clusterctl generate cluster` prints."""
    values = values or {entry: placeholder(entry, cluster) for entry in ENTRIES.values()}
    variables = {variable: values[entry] for variable, entry in ENTRIES.items()}
    return string.Template(TEMPLATES[template]).substitute(variables, CLUSTER=cluster)


def with_a_spec(text):
    return [each for each in yaml.safe_load_all(text) if "spec" in each]


async def test_every_template_passes_through_the_command(installation, user):
    text = "---\n".join(generated(name, name) for name in TEMPLATES)
    result = (await command(installation, user, text)).stdout
    assert result == "---\n".join([generated(name, name, await values_of(user, f"{name}-net")) for name in TEMPLATES])
    for each in reversed(list(yaml.safe_load_all(result))):
        await created(user, each)
    for name in TEMPLATES:
        await until_owned(user, await user.get("Cluster", name))
    assert (await command(installation, user, text)).stdout == result


async def test_a_command_that_fails_prints_no_manifest_and_makes_no_set(installation, user):
    text = f"{generated('vsphere', 'good')}---\n{generated('vsphere', 'bad').replace('pods.net', 'pod.net')}"
    result = await command(installation, user, text, check=False)
    assert (result.returncode, result.stdout, await user.all(SET)) == (2, "", [])
    assert result.stderr.endswith("has no entry pod; it has endpoint, lb, pods\n")


@pytest.mark.parametrize("template", TEMPLATES)
async def test_a_template_passes_through_admission_in_any_order(user, template):
    async def apply(cluster, order):
        objects = with_a_spec(generated(template, cluster))
        stored = {index: await created(user, objects[index]) for index in order}
        values = await values_of(user, f"{cluster}-net")
        expected = with_a_spec(generated(template, cluster, values))
        assert [stored[index]["spec"] for index in sorted(order)] == [each["spec"] for each in expected]
        await until_owned(user, stored[0])
        return list(values.values())

    orders = itertools.permutations(range(len(with_a_spec(generated(template, "edge")))))
    given = await asyncio.gather(*(apply(f"edge-{number}", order) for number, order in enumerate(orders)))
    assert len(set(itertools.chain(*given))) == len(given) * len(ENTRIES)


@pytest.mark.parametrize("side", [(), ("--server-side",)], ids=["client-side", "server-side"])
async def test_applying_the_placeholder_again_changes_nothing_and_shows_no_diff(installation, user, side):
    text = generated("metal3", "edge") + f"  names: [localhost, {placeholder()}]\n"

    async def stored():
        """The Cluster has two managers, which the API server sorts by the time of their last request."""
        found = [await user.get(each["kind"], "edge") for each in with_a_spec(text)]
        found[0]["metadata"] |= {"managedFields": None, "resourceVersion": None}
        return found

    async def carries_its_ranges():
        written = (await user.get("Cluster", "edge"))["metadata"].get("annotations", {}).get(KEY + "handover", "{}")
        offers = json.loads(written).get("ranges", ())
        return len(offers) == 2 and not any("leftBehind" in offer for offer in offers)

    await kubectl(installation, user, "apply", *side, text=text)
    await until(carries_its_ranges, "the operator's own annotation on the Cluster")
    before = await stored()
    assert await kubectl(installation, user, "diff", *side, text=text) == ""
    await kubectl(installation, user, "apply", *side, text=text)
    assert await stored() == before
    assert "moorage.invalid" not in json.dumps([each["spec"] for each in before])


async def test_a_dry_run_passes_before_its_template_and_allocates_nothing(installation, user):
    text = generated("vsphere", "edge").replace(".net.", ".to-come.")
    cluster, infrastructure, _ = [await created(user, each, dryRun="All") for each in with_a_spec(text)]
    assert cluster["spec"]["clusterNetwork"]["pods"]["cidrBlocks"] == ["198.51.100.0/24"]
    assert infrastructure["spec"]["controlPlaneEndpoint"]["host"] == "192.0.2.1"
    assert (
        "moorage.invalid" not in (await command(installation, user, generated("vsphere", "edge"), "--dry-run")).stdout
    )
    assert "to-come does not exist" in await refusal(created(user, with_a_spec(text)[0]))
    assert await user.all(SET) == []


async def test_an_update_neither_allocates_nor_renumbers(installation, user):
    assert "names the cluster edge" in await refusal(user.create("Cluster", "copy", spec=endpoint(placeholder())))
    await user.create("VSphereCluster", "edge", spec=endpoint("10.20.3.3"))
    again = {"spec": endpoint(placeholder())}
    assert "edge-net does not exist" in await refusal(user.patch("VSphereCluster", "edge", again))
    assert await user.all(SET) == []

    await installation.plane.allow_secrets_in(user.namespace)  # the set of a selected Cluster has a Secret
    await user.create("Cluster", "edge", WORKER, spec={})
    await user.rendered("edge-net")
    assert "has another address" in await refusal(user.patch("VSphereCluster", "edge", again))


async def test_a_placeholder_is_never_stored_and_only_a_placeholder_needs_moorage(installation, user):
    elsewhere = user.within("site-b")
    odd = {"text": "x" * 1_200_000, "number": 1.5, "none": [None], "name": "moorage.invalid"}
    assert "must not be stored" in await refusal(elsewhere.create("Cluster", "edge", spec=endpoint(placeholder())))
    nested = {"files": [{"content": f"vip:\n\t{placeholder()}\n"}]}
    assert "must not be stored" in await refusal(elsewhere.create(CONTROL_PLANES.kind, "edge", spec=nested))
    await installation.stop()
    try:
        await user.create("Cluster", "plain", spec=endpoint("10.0.0.5") | {"text": odd.pop("text")})
        await user.patch("Cluster", "plain", {"spec": odd | {"paused": True, "text": None}})
        await user.create("Cluster", "bare")
        assert "failed calling webhook" in await refusal(user.create("Cluster", "edge", spec=endpoint(placeholder())))
    finally:
        await installation.start()
