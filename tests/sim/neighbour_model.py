"""What each pool of a run with neighbours may give, worked out from the stored objects with plain sets.

It shares no code with the product. All addresses are in 10.0.0.0/24, and a host is the last number of one.
"""

import asyncio
from ipaddress import ip_network

from tests.e2e.stand_in import kinds
from tests.support.tester import KEY

GLOBAL_POOLS = kinds.kind("ipam.cluster.x-k8s.io/v1alpha2", "GlobalInClusterIPPool", namespaced=False)
NAMESPACES = kinds.kind("v1", "Namespace", namespaced=False)
POOL_KINDS = (kinds.IN_CLUSTER_POOLS, GLOBAL_POOLS, kinds.METAL3_POOLS)
SURELY_SEEN_AFTER = 90
"""Seconds after which no stalled watch and no late request goes by an earlier state."""
_WATCHED = (*POOL_KINDS, NAMESPACES, kinds.CLUSTERS, kinds.MACHINES, kinds.RECORDS, kinds.CLAIMS)


def hosts(text):
    if "/" in text:
        return {int(address) & 255 for address in ip_network(text)}
    ends = [int(end.rpartition(".")[2]) for end in text.split("-")]
    return set(range(ends[0], ends[-1] + 1))


def _all_hosts(texts):
    return {host for text in texts if text for host in hosts(text)}


def _hosts_of(record):
    given = record["spec"]["assignment"]
    return hosts(f"{given['address']}/{given['prefix']}" if given.get("isBlock") else given["address"])


class ModelPool:
    def __init__(self, stored):
        metadata, spec = stored["metadata"], stored["spec"]
        self.stored, self.name, self.namespace = stored, metadata["name"], metadata.get("namespace")
        self.network = metadata["labels"][KEY + "network"]
        self.allowed_team = metadata.get("annotations", {}).get(KEY + "allowed-namespaces", "").partition("=")[2]
        self.written = _all_hosts(spec.get("addresses") or [f"{one['start']}-{one['end']}" for one in spec["pools"]])
        self.gateway = _all_hosts([spec.get("gateway")])
        self.excluded = _all_hosts(spec.get("excludedAddresses", ()))
        self.preallocations = {name: hosts(text) for name, text in spec.get("preAllocations", {}).items()}
        self.preallocated = set().union(*self.preallocations.values())
        self.addresses = self.written - self.gateway - self.excluded


class NeighbourModel:
    """Judges each new record by what has been true for so long that every operator must know it."""

    def __init__(self, plane):
        self.faults, self.judged = [], 0
        self._plane = plane
        self._since = {}
        """When each of the `facts` last became true."""
        self._watched = {(kind.group, kind.plural): kind for kind in _WATCHED}
        plane.api.store.listeners.append(self._changed)

    def pools(self):
        return [ModelPool(stored) for kind in POOL_KINDS for stored in self._plane.stored(kind)]

    def free(self, pool):
        """Return the hosts that an ordinary claim can get."""
        records = [record for record in self._plane.stored(kinds.RECORDS) if record["spec"]["network"] == pool.network]
        taken = {host for record in records for host in _hosts_of(record)}
        kept = {host for name, why, host in self.facts() if name == pool.name and why not in _NOT_FOR_SINGLES}
        return pool.addresses - pool.preallocated - taken - kept

    def facts(self):
        """Yield a pool's name, a reason, and a host that it must not give or a namespace that it must not serve."""
        pools, labels = self.pools(), self._labels()
        uses, records = list(self._uses()), self._plane.stored(kinds.RECORDS)
        for pool in pools:
            kept = [pair for other in pools if other.name != pool.name for pair in _withheld(other, pool)]
            for record in records:
                if record["spec"]["network"] == pool.network:
                    kept.append(("a given gateway", _all_hosts([record["spec"]["assignment"].get("gateway")])))
            for namespace, why, used, backed_in in uses:
                counting = {host for host in used if _counts(namespace, labels[namespace], host, pool, pools)}
                if backed_in in (None, pool.network) and (why != "a pod network" or used < pool.written):
                    kept.append((why, counting))
            yield from ((pool.name, why, host) for why, part in kept for host in part)
            yield from ((pool.name, "shut out", name) for name in labels if _shuts_out(pool, labels[name]))

    def _labels(self):
        return {one["metadata"]["name"]: one["metadata"].get("labels", {}) for one in self._plane.stored(NAMESPACES)}

    def _uses(self):
        """Yield each use's namespace, what it is, its hosts, and the network of its own claim if that has them."""
        for cluster in self._plane.stored(kinds.CLUSTERS):
            namespace, spec = cluster["metadata"]["namespace"], cluster["spec"]
            if "clusterNetwork" in spec:
                yield namespace, "a pod network", _all_hosts(spec["clusterNetwork"]["pods"]["cidrBlocks"]), None
            else:
                used = hosts(spec["controlPlaneEndpoint"]["host"])
                why = "an endpoint" if spec["controlPlaneEndpoint"]["port"] == 6443 else "a port"
                yield namespace, why, used, self._backing(cluster, used)
        for machine in self._plane.stored(kinds.MACHINES):
            used = _all_hosts(reported["address"] for reported in machine.get("status", {}).get("addresses", ()))
            yield machine["metadata"]["namespace"], "a Machine's", used, self._backing(machine, used)

    def _backing(self, user, used):
        """The claim that is made for a Cluster or a Machine has its name."""
        living = {claim["metadata"]["uid"] for claim in self._plane.stored(kinds.CLAIMS)}
        for record in self._plane.stored(kinds.RECORDS):
            spec = record["spec"]
            is_its = spec["claim"]["name"] == user["metadata"]["name"] and spec["claim"]["uid"] in living
            if is_its and spec["state"] == "Bound" and _hosts_of(record) == used:
                return spec["network"]
        return None

    def _changed(self, change):
        if (kind := self._watched.get(change.kind)) is None:
            return
        now = asyncio.get_running_loop().time()
        if kind is kinds.RECORDS and change.old is None and change.new["spec"]["state"] == "Pending":
            self._judge(change.new, {fact for fact, since in self._since.items() if now - since > SURELY_SEEN_AFTER})
        self._since = {fact: self._since.get(fact, now) for fact in self.facts()}

    def _judge(self, record, known):
        self.judged += 1
        claim, pool, given = record["spec"]["claim"], record["spec"]["pool"]["name"], _hosts_of(record)
        # A claim may request what its own Cluster uses. Ordinary claims have a number for a name.
        excused = {"an endpoint"} if claim["name"].startswith("edge-") else set()
        if claim["name"] == "db" or self._has_a_request(claim):
            excused.add("a port")
        if len(given) == 1:
            excused.add("a pod network")
        for name, why, subject in sorted(known, key=str):
            if name == pool and why not in excused and subject in (*given, claim["namespace"]):
                self.faults.append(f"given away: {pool} gave {sorted(given)} to {claim['name']}; {subject} is {why}")

    def _has_a_request(self, holder):
        """One that has gone may have had one."""
        stored = (claim["metadata"] for claim in self._plane.stored(kinds.CLAIMS))
        metadata = next((metadata for metadata in stored if metadata["uid"] == holder["uid"]), None)
        return metadata is None or KEY + "requested-address" in metadata.get("annotations", {})


_NOT_FOR_SINGLES = ("a pod network", "shut out")


def _withheld(other, pool):
    if other.network == pool.network:
        yield "a neighbour's gateway", other.gateway
        yield "pre-allocated by a neighbour", other.preallocated - pool.preallocated
        if other.addresses & pool.addresses:
            yield "excluded by a neighbour", other.excluded - pool.preallocated


def _shuts_out(pool, labels):
    return bool(pool.allowed_team) and labels.get("team") != pool.allowed_team


def _counts(namespace, labels, host, pool, pools):
    pinned = labels.get(KEY + "network")
    networks = {pinned or "default", *(own.network for own in pools if own.namespace == namespace)}
    for shared in pools:
        if shared.namespace is None and host in shared.addresses and not (pinned or _shuts_out(shared, labels)):
            networks.add(shared.network)
    return pool.network in networks and not _shuts_out(pool, labels)
