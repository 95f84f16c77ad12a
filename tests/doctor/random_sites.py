"""Seeded clusters, as saved objects, in which pools, blocks, records, uses and sets collide in 32 addresses."""

import json
import random
from ipaddress import ip_network

from moorage.addresses import parse_subnet
from moorage.api import keys
from moorage.api.records import record_name
from tests.support.saved import IPAM, bound, changed, cluster, machine, namespace_with, pool, saved, served

OURS = f"{keys.GROUP}/v1alpha1"
INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io/v1beta1"
RANGES = ("10.0.0.32-10.0.0.63", "10.0.0.32-10.0.0.47", "10.0.0.44-10.0.0.63")


class RandomSite:
    def __init__(self, seed):
        self._dice = dice = random.Random(seed)
        self.objects, self.pools = [], []
        self.consumers = []
        """The `kind/name` of each Cluster, Machine and host."""
        self.claimed_for = {}
        """The Machine, Cluster and host that each claim was made for, by the claim's name."""
        self._records = {}
        for number in range(dice.randint(1, 3)):
            network = dice.choice(["default", "default", "lab"])
            metadata = {"namespace": dice.choice(["site-a", "site-a", "site-b"]), "labels": {keys.NETWORK: network}}
            if dice.random() < 0.25:
                metadata["annotations"] = {keys.ALLOWED_NAMESPACES: f"team={metadata['namespace']}"}
            source = pool(f"pool-{number}", [dice.choice(RANGES)], metadata=metadata, **self._keeping_back())
            self.pools.append(served(source, network) if dice.random() < 0.7 else source)
        self.objects += self.pools
        for name in ("site-a", "site-b"):
            endpoint = str(self._block()[0]) if dice.random() < 0.4 else ""
            self._add_consumer("cluster", cluster(f"{name}-edge", endpoint, name))
            self.objects.append(namespace_with(name, {"team": name}))
        makers = [self._vm, self._vm, self._hosts_set, self._block_claim, self._leak, self._held, self._pending]
        makers += [self._unclaimed_use, self._hosted_control_planes]
        # With no claim or IPAddress at all, saved objects are taken to have left those kinds out.
        self._vm("node", self.pools[0])
        for number in range(dice.randint(1, 9)):
            dice.choice(makers)(f"node-{number}", dice.choice(self.pools))
        self.objects += self._records.values()

    def _block(self, length=32):
        return ip_network(f"10.0.0.{self._dice.randint(32, 63)}/{length}", strict=False)

    def _keeping_back(self):
        spec = {}
        if self._dice.random() < 0.3:
            spec["gateway"] = str(self._block()[0])
        if self._dice.random() < 0.4:
            spec["excludedAddresses"] = [str(self._block(self._dice.choice([32, 30, 28])))]
        return spec

    def _add(self, source, *objects):
        self.objects += [changed(made, namespace=source["metadata"]["namespace"]) for made in objects]

    def _add_consumer(self, kind, made):
        self._add(made, made)
        self.consumers.append(f"{kind}/{made['metadata']['name']}")

    def _machine(self, name, source, *addresses, kind="VSphereMachine"):
        namespace = source["metadata"]["namespace"]
        made = machine(name, *addresses, of=f"{namespace}-edge", kind=kind, metadata={"namespace": namespace})
        self._add_consumer("machine", made)
        return made

    def _claim(self, name, source, block, owners=(), consumer=(None, None, None)):
        claim, address = bound(name, source, str(block[0]), owners)
        if block.num_addresses > 1:
            annotations = {keys.PREFIX_LENGTH: str(block.prefixlen)}
            claim, address = changed(claim, annotations=annotations), changed(address, annotations=annotations)
            address["spec"]["prefix"] = block.prefixlen
        self._add(source, claim, address)
        self.claimed_for[name] = consumer
        if self._dice.random() < 0.5:
            self._record(name, source, block, "Bound")

    def _record(self, name, source, block, state):
        network, namespace = source["metadata"]["labels"][keys.NETWORK], source["metadata"]["namespace"]
        given = {"addressName": name, "address": str(block[0]), "prefix": 24}
        if block.num_addresses > 1:
            given |= {"prefix": block.prefixlen, "isBlock": True}
        spec = {
            "network": network,
            "assignment": given,
            "claim": {"kind": "IPAddressClaim", "namespace": namespace, "name": name, "uid": f"IPAddressClaim-{name}"},
            "pool": _reference(source) | {"namespace": namespace},
            "state": state,
        }
        called = record_name(network, parse_subnet(str(block)))
        self._records.setdefault(called, saved(OURS, "AddressRecord", called, spec=spec, metadata={"namespace": ""}))

    def _vm(self, name, source):
        block = self._block()
        node = self._machine(name, source, *self._dice.choice([[], [str(block[0])]]))
        part = saved(INFRASTRUCTURE, "VSphereMachine", f"{name}-infra", [node])
        is_whole = self._dice.random() < 0.5
        vm = saved(INFRASTRUCTURE, "VSphereVM", f"win-{name}" if is_whole else name, [part])
        if is_whole:
            self._add(source, part, vm)
        self._claim(name, source, block, [vm], (name, node["spec"]["clusterName"], None))

    def _hosts_set(self, name, source):
        block, spec, consumer = self._block(), {}, (None, None, name)
        if self._dice.random() < 0.7:
            node = self._machine(f"{name}-metal", source, kind="Metal3Machine")
            spec["consumerRef"] = node["spec"]["infrastructureRef"]
            consumer = (f"{name}-metal", node["spec"]["clusterName"], name)
        host = saved("metal3.io/v1alpha1", "BareMetalHost", name, spec=spec)
        self._add_consumer("host", changed(host, namespace=source["metadata"]["namespace"]))
        entry = {"name": "front", "poolRef": _reference(source)}
        status = {"rendered": [entry | {"address": str(block[0]), "prefix": 24}]}
        address_set = saved(OURS, "AddressSet", name, [host], spec={"addresses": [entry]}, status=status)
        self._add(source, address_set)
        if self._dice.random() < 0.7:
            self._claim(f"{name}-front", source, block, [address_set], consumer)

    def _block_claim(self, name, source):
        self._claim(name, source, self._block(self._dice.choice([28, 29, 30, 31])))

    def _leak(self, name, source):
        _, address = bound(name, source, str(self._block()[0]))
        self._add(source, changed(address, ownerReferences=address["metadata"]["ownerReferences"][1:]))

    def _held(self, name, source):
        state = self._dice.choice(["Resting", "Orphaned", "Stranded", "MovedAway", "Bound"])
        self._record(name, source, self._block(self._dice.choice([32, 32, 30])), state)

    def _pending(self, name, source):
        claim, _ = bound(name, source, "")
        binding = {
            "claim": f"{source['metadata']['namespace']}/{name}",
            "pool": f"InClusterIPPool/{source['metadata']['name']}",
            "network": source["metadata"]["labels"][keys.NETWORK],
            "assignment": {"addressName": name, "address": str(self._block()[0]), "prefix": 24},
        }
        self._add(source, changed(claim, annotations={keys.BINDING: json.dumps(binding)}) | {"status": {}})

    def _unclaimed_use(self, name, source):
        self._machine(name, source, str(self._block()[0]))

    def _hosted_control_planes(self, name, source):
        """Put two on the address of a node, perhaps with one port."""
        self._vm(name, source)
        (address,) = (made for made in self.objects if (made["kind"], made["metadata"]["name"]) == ("IPAddress", name))
        for number in range(2):
            endpoint = {"host": address["spec"]["address"], "port": self._dice.choice([31443, 31444])}
            self._add(source, cluster(f"{name}-hosted-{number}") | {"spec": {"controlPlaneEndpoint": endpoint}})


def _reference(source):
    return {"apiGroup": IPAM, "kind": source["kind"], "name": source["metadata"]["name"]}
