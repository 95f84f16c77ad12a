"""Two clusters whose every address comes from pools."""

import itertools

import yaml

from moorage.addresses import parse_subnet
from moorage.api import keys
from moorage.api.address_sets import SETS
from moorage.api.set_templates import TEMPLATES
from moorage.audit import HolderTable
from moorage.audit.views.map import usage_map_of
from moorage.cli.demo.stage import Scenario, Stage, await_emptiness, shown_addresses
from moorage.cli.map import draw
from moorage.cli.output import Page
from moorage.files import Source
from moorage.fill.files import fill_files
from moorage.fill.text import ManifestFile
from moorage.fill.wanted import Terms
from moorage.kube.objects import Json
from moorage.sandbox.leftovers import owner
from moorage.sandbox.user import User
from moorage.sandbox.waiting import until

_CLUSTERS = ("edge-1", "edge-2")
_NODES = 3
_POOLS: dict[str, Json] = {
    "lan": {"addresses": ["198.18.7.0/25"], "prefix": 25, "gateway": "198.18.7.1"},
    "pods": {"addresses": ["100.64.0.0/15"], "prefix": 15, "allocateReservedIPAddresses": True},
}
_ENTRIES = {"endpoint": ("lan", None), "lb": ("lan", 28), "pods": ("pods", 18)}
_MANIFEST = """\
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: NAME
  annotations: {example.com/load-balancer-range: lb.net.NAME.moorage.invalid}
spec:
  controlPlaneEndpoint: {host: endpoint.net.NAME.moorage.invalid, port: 6443}
  clusterNetwork: {pods: {cidrBlocks: [pods.net.NAME.moorage.invalid]}}
"""


async def _cluster(stage: Stage, user: User) -> None:
    network = {"labels": {keys.NETWORK: user.namespace}}
    pools = {name: await user.create("InClusterIPPool", name, network, spec=spec) for name, spec in _POOLS.items()}
    entries = [_entry(name, *source) for name, source in _ENTRIES.items()]
    await user.create(TEMPLATES.kind, "net", spec={"template": {"addresses": entries}})
    stage.say("Each Cluster's manifest has placeholders, such as endpoint.net.edge-1.moorage.invalid.")

    given: list[str] = []
    for name in _CLUSTERS:
        text, values = await _fill(user, name)
        stage.say(f"{name}: endpoint {values['endpoint']}, load balancers {values['lb']}, pods {values['pods']}")
        given += values.values()
        await _create(user, text, pools["lan"])
        stage.check((await _fill(user, name))[0] == text, f"filling {name} again gives the same manifest")
    shown = await shown_addresses(user, len(_CLUSTERS) * (len(_ENTRIES) + _NODES))
    given += [address for claim, address in shown.items() if "-node-" in claim]
    spans = sorted(parse_subnet(each if "/" in each else f"{each}/32").span for each in given)
    is_apart = all(one.last < other.first for one, other in itertools.pairwise(spans))
    stage.check(is_apart, f"no two of the {len(spans)} endpoints, ranges, pod networks and nodes overlap")

    snapshot = await user.snapshot()
    for key, pool in snapshot.pools.items():
        if key.namespace == user.namespace:
            print()
            draw(Page(), pool, usage_map_of(HolderTable(snapshot), pool))
    print()
    for name in _CLUSTERS:
        await user.delete("Cluster", name)
    await await_emptiness(user)
    stage.say("The Clusters are deleted, and all their addresses are back.")


def _entry(name: str, pool: str, length: int | None) -> Json:
    reference = {"apiGroup": "ipam.cluster.x-k8s.io", "kind": "InClusterIPPool", "name": pool}
    return {"name": name, "poolRef": reference} | ({"prefixLength": length} if length else {})


async def _fill(user: User, name: str) -> tuple[str, dict[str, str]]:
    """Do what `moorage fill` does. Return the manifest, and each entry's value."""
    file = ManifestFile(Source(name, _MANIFEST.replace("NAME", name).encode(), 0), user.namespace)
    text, answer = await fill_files(user.client, [file], Terms(timeout=60))
    return text, {placeholder.entry: value for (_, placeholder), value in answer.values.items()}


async def _create(user: User, text: str, node_pool: Json) -> None:
    """Create the Cluster, and the claims that a machine provider would make for its nodes."""
    manifest = yaml.safe_load(text)
    name = manifest["metadata"]["name"]
    cluster = await user.create("Cluster", name, manifest["metadata"], spec=manifest["spec"])
    for number in range(_NODES):
        await user.claim(f"{name}-node-{number}", node_pool, {"ownerReferences": [owner(cluster)]}, clusterName=name)

    async def owned() -> bool:
        found = await user.client.get(SETS, user.namespace, f"{name}-net")
        return bool(found and found.metadata.owner_references)

    await until(owned, f"Cluster {name} to own its set")


SCENARIOS = (Scenario("cluster", "two clusters get their endpoints, ranges and networks from pools", _cluster),)
