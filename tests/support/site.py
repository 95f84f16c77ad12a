"""One control plane with its operators, emptied before a test and judged after it.

To show that nothing happens, a test waits in `rest` until the operators have seen every write and are idle. Then
`judge` fails it for any of these:

- The audit finds an error in the end state (`at_rest.py`).
- Two living claims ever showed one address, a claim showed two, or a record was freed without cause (`history.py`).
- An interval was not stored before its record was deleted or reused, or differs from that record (`intervals.py`).
- Two living machines had one address rendered, a rendered address changed, a claim let go under a running machine, or
  an address was free on its way to another pool (`set_history.py`).
- An outside system does not have exactly one resource for each living claim, or has another that is not held
  (`outside.py`).
- The shipped permissions denied a request.
"""

import contextlib
import copy
import os
from dataclasses import replace
from pathlib import Path

import yaml

from moorage.api import crds, keys, metal3_data
from moorage.api.clusters import MACHINES
from moorage.audit import Severity, Snapshot, take_snapshot
from moorage.catalog import ADDRESS_SETS, KINDS, POOL_GROUPS, own_crds
from moorage.install import rbac
from moorage.install.parts import Choices
from moorage.kube.client import Client
from moorage.kube.discovery import RestMapper
from moorage.kube.login import Login
from moorage.pools.pool import NetworkScope
from moorage.sandbox.control_plane import sandbox_crds
from moorage.sandbox.credentials import OPERATOR
from moorage.sandbox.waiting import until
from tests.support.address_sets import SET_DIALECTS
from tests.support.at_rest import audit
from tests.support.etcd import RestorablePlane
from tests.support.history import CLAIM_KINDS, History
from tests.support.metal3 import DIALECTS
from tests.support.operators import RunningOperator
from tests.support.outside import outside_faults, speaking_to
from tests.support.proxy import Proxy
from tests.support.tester import Tester

NAMESPACES = ("site-a", "site-b")


def crds_under_test():
    """Ours, with any found under the folder MOORAGE_TEST_CRDS in their place."""
    definitions = {each["metadata"]["name"]: each for each in sandbox_crds()}
    if folder := os.environ.get("MOORAGE_TEST_CRDS"):
        files = sorted(Path(folder).rglob("*.yaml"))
        assert files, f"MOORAGE_TEST_CRDS names {folder}, which holds no CRDs"
        own = {each["metadata"]["name"] for each in own_crds()}
        for file in files:
            real = yaml.load(file.read_text(), yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)
            name = real["metadata"]["name"]
            if name in definitions and name not in own:
                # The labels that each project's own manifests add. Metal3's pools have none that moves them.
                ours = definitions[name]["metadata"]["labels"]
                real["metadata"]["labels"] = {keys.CLUSTERCTL: ""} if name.endswith("metal3.io") else ours
                definitions[name] = real
    return list(definitions.values())


def serving_v1beta1_only():
    stand_ins = {each["metadata"]["name"]: each for each in crds.stand_in_crds("v1beta1")}
    for definition in copy.deepcopy(crds_under_test()):
        older = [version for version in definition["spec"]["versions"] if version["name"] == "v1beta1"]
        if older:
            definition["spec"]["versions"] = [older[0] | {"storage": True}]
        yield definition if older else stand_ins.get(definition["metadata"]["name"], definition)


class RealPlane(RestorablePlane):
    """With the methods that a `Site` needs, which the simulator's plane has too."""

    def new_proxy(self):
        return Proxy(self.server, self.credentials.certificate)

    def kubeconfig_through(self, proxy):
        """Return a kubeconfig with the operator's permissions."""
        kubeconfig = self.directory / f"proxied-{proxy.url.rpartition(':')[2]}"
        self.credentials.write_kubeconfig(kubeconfig, proxy.url, OPERATOR)
        return kubeconfig

    def connect(self, proxy, timeout):
        return Client.connect(Login(self.kubeconfig_through(proxy)), timeout)

    def new_history(self, user):
        return History(user)

    async def wipe(self, site):
        user = site.user.within(site.user.namespace)
        find = RestMapper(user.client).find
        unwatched = {each.kind: await find(each.group_kind, each.model) for each in metal3_data.STAND_INS}
        user.resources |= unwatched
        await user.wipe({*await site.history.occupied_kinds(), *unwatched})


@contextlib.asynccontextmanager
async def control_plane(definitions=None, secret_namespaces=None):
    """Yields the plane and a tester in its first namespace. Tests make namespaces freely, so by default all count."""
    definitions = crds_under_test() if definitions is None else definitions
    async with RealPlane.running(definitions=definitions) as plane, Client.connect(plane.login) as client:
        tester = await Tester.of(client, NAMESPACES[0])
        for name in NAMESPACES:
            await tester.create("Namespace", name)
        await plane.apply(rbac.manifests(Choices(secret_namespaces=secret_namespaces)))
        yield plane, tester


def narrowed(user, *families):
    """Every kind that is watched costs time in each test, so most tests leave out a family that they do not use."""
    kinds = tuple(kind for kind in user.installed.kinds if any(kind in KINDS.get(family, ()) for family in families))
    dialects = tuple(
        each for each in user.installed.dialects if any(each.claims.kind in kind.conventions for kind in kinds)
    )
    sets = user.installed.address_sets if ADDRESS_SETS in families else None
    groups = user.installed.groups if POOL_GROUPS in families else None
    installed = replace(user.installed, kinds=kinds, dialects=dialects, address_sets=sets, groups=groups)
    return Tester(user.client, installed, user.namespace)


class Site:
    def __init__(self, plane, user, clock):
        self.plane = plane
        self.user = user
        self.clock = clock
        self.operators = []
        self.history = plane.new_history(user)
        self.scope = NetworkScope.CLUSTER
        self.families = [family for family, kinds in KINDS.items() if any(k in user.installed.kinds for k in kinds)]
        self.families += [ADDRESS_SETS] if user.installed.address_sets else []
        self.families += [POOL_GROUPS] if user.installed.groups else []
        self.peers = [self]
        """The sites that share the outside system."""
        self.judged = False
        self._tolerated, self._freed_by_hand = set(), []

    @classmethod
    @contextlib.asynccontextmanager
    async def opened(cls, plane, user, clock, dialect="in-cluster", system=None):
        site = cls(plane, user.speaking(speaking_to(system) if system else (DIALECTS | SET_DIALECTS)[dialect]), clock)
        site.system = system
        await site.history.start()
        site._first_revision = site.history.complete_until
        try:
            yield site
        finally:
            for operator in site.operators:
                await operator.close()
            try:
                await plane.wipe(site)
            finally:
                await site.history.stop()

    async def start_operator(self, *, wait=True, **options):
        operator = RunningOperator(self.plane, **{"families": self.families} | options)
        self.scope = options.get("network_scope", self.scope)
        self.operators.append(operator)
        await operator.start(wait=wait)
        return operator

    def tolerate(self, *faults):
        """Accept these audit codes, or kinds of violation in the history, which the test brings about on purpose."""
        self._tolerated |= set(faults)

    def tolerate_freeing(self, record):
        """Accept one free of this record, which the test does by hand. Any other still fails the test."""
        self._freed_by_hand.append(record)
        self.history.deleted_by_hand.add(record)

    async def rest(self, timeout=60):
        """Wait until every operator has seen all there is, and has nothing left to do about it."""
        await until(self.is_at_rest, "the operators to come to rest", timeout)

    async def is_at_rest(self):
        def idle():
            return all(operator.is_idle() for operator in self.operators)

        def requests():
            return [len(operator.proxy.requests) for operator in self.operators]

        if not idle():
            return False
        before = requests()
        active = [each for each in self.operators if each.alive and not each.frozen]
        return await self.history.is_seen_by(active) and idle() and requests() == before

    async def time_passes(self, seconds):
        await self.time_passes_in([self], seconds)

    @staticmethod
    async def time_passes_in(sites, seconds):
        for site in sites:
            await site.rest()
        await sites[0].clock.advance(seconds, [operator for site in sites for operator in site.operators])
        for site in sites:
            await site.rest()

    async def grant(self, verb, resource):
        """More than the shipped permissions, in the test's namespace and from now on."""
        metadata = {"namespace": self.user.namespace, "name": f"{verb}-{resource}"}
        rules = [{"apiGroups": [""], "resources": [resource], "verbs": [verb]}]
        role = {"apiGroup": rbac.ROLES.group, "kind": rbac.ROLES.kind, "name": metadata["name"]}
        binding = rbac.BINDINGS.manifest(metadata, roleRef=role, subjects=[{"kind": "User", "name": OPERATOR}])
        await self.plane.apply([rbac.ROLES.manifest(metadata, rules=rules), binding])

    async def grant_everywhere(self, name, rules):
        role = {"apiGroup": rbac.ROLES.group, "kind": rbac.CLUSTER_ROLES.kind, "name": name}
        subjects = [{"kind": "User", "name": OPERATOR}]
        binding = rbac.CLUSTER_BINDINGS.manifest({"name": name}, roleRef=role, subjects=subjects)
        await self.plane.apply([rbac.CLUSTER_ROLES.manifest({"name": name}, rules=rules), binding])

    async def restart_api_server(self, *flags):
        self.tolerate("Denied")  # it serves before it has read the roles
        self.plane.api_server.kill()
        self.plane.api_server.command += flags
        await self.plane.start_stopped()

    async def restore_etcd(self, backup, *, bump, **details):
        """Judge the history so far, put etcd back to the backup, and begin a new history from there."""
        await self.history.catch_up()
        await self.history.stop()
        assert not (
            faults := [each for each in self.history.violations() if not each.startswith((*self._tolerated,))]
        ), faults[0]
        self.tolerate("Denied")  # it serves before it has read the roles
        for operator in self.operators:
            operator.process_at_restore = operator.operator
        await self.plane.restore(backup, bump=bump, **details)
        departed = [each for _, how, each in self.history.events if how == "DELETED" and each["kind"] in CLAIM_KINDS]
        being_released = self.history.being_released()
        self.history = self.plane.new_history(self.user)
        self.history.released_earlier = being_released
        await self.history.start()
        back = {each["metadata"]["uid"] for _, _, each in self.history.events}
        self.history.departed = [each for each in departed if each["metadata"]["uid"] not in back]
        self.history.brought_back = [each for each in departed if each["metadata"]["uid"] in back]
        self._first_revision = self.history.complete_until

    async def replay_history(self):
        """After a restart the history has gaps. Without its cache, the API server replays all from etcd.

        A claim of each dialect must have been bound last of all, so that one can tell when the replay is over.
        """
        await self.history.stop()
        await self.restart_api_server("--watch-cache=false")
        self.history = History(self.user)
        await self.history.start(since=self._first_revision)

    def share_with(self, other):
        self.peers = other.peers = [self, other]

    async def findings(self):
        return audit(await take_snapshot(self.user.client, self.user.installed, self.scope))

    async def judge(self):
        """The end state and the whole history."""
        for operator in self.operators:
            if not operator.frozen:
                await operator.proxy.release_watches()
        await self.rest()
        await self.history.catch_up()
        assert self.history.gaps == 0
        self.last_snapshot = Snapshot(self.history.typed(), {}, self.scope)
        findings = audit(self.last_snapshot)
        if any(each.code == "LeakedRecord" for each in findings):
            # The history may lack the Machine that keeps an orphan.
            machines = {MACHINES[0].group_kind: (await self.user.client.list(MACHINES[0])).items}
            confirmed = set(map(str, audit(Snapshot(machines | self.history.typed(), {}, self.scope))))
            findings = [each for each in findings if each.code != "LeakedRecord" or str(each) in confirmed]
        faults = [str(each) for each in findings if each.severity is Severity.ERROR]
        faults += self.history.violations()
        faults += [f"Denied: {said}" for operator in self.operators for said in operator.proxy.denied]
        if self.system:
            for peer in self.peers:
                await peer.history.catch_up()
            faults += await outside_faults(self.system, self.peers)
        for record in self._freed_by_hand:
            freed = [each for each in faults if each.startswith("wrong free") and f" {record} " in each]
            faults = [each for each in faults if each not in freed[:1]]
        faults = [fault for fault in faults if not fault.startswith(tuple(self._tolerated))]
        assert not faults, "\n".join(faults[:10])
        return findings
