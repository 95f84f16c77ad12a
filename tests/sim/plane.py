"""A control plane in memory, with the CRDs and the operator's permissions that a sandbox has."""

import contextlib
import functools
import random

from moorage.install import rbac
from moorage.install.parts import NAMESPACE, Choices
from moorage.kube.client import Client
from moorage.kube.objects import NAMESPACES
from moorage.kube.secrets import SECRETS_ROLE
from moorage.sandbox.control_plane import sandbox_crds
from tests.sim.api_server import ApiServer
from tests.sim.collector import Collector
from tests.sim.kinds import BINDINGS
from tests.sim.link import Link
from tests.sim.loop import server_time
from tests.support.history import History


class MemoryPlane:
    def __init__(self, namespaces=(), definitions=None):
        self.api = ApiServer(random.Random(random.getrandbits(64)))
        self.admin = Link(self.api)
        self.client = Client(self.admin)
        for name in ("kube-system", "default", NAMESPACE, *namespaces):
            self.api.apply(NAMESPACES.manifest({"name": name}))
        for definition in _shipped_crds() if definitions is None else definitions:
            self.api.apply(definition)
        self.collector = Collector(self.api)
        self._granted = set(_shipped_permissions(None))

    def close(self):
        self.collector.stop()

    async def apply(self, manifests):
        for each in manifests:
            if each["apiVersion"].startswith(rbac.ROLES.group):
                self._granted |= set(permissions_in(each))
            else:
                self.api.apply(each)

    install = apply

    async def back_up(self):
        return self.api.store.back_up()

    async def restore(self, backup, *, bump, **details):
        lag = self.collector.lag
        self.collector.stop()
        await self.api.restore(backup, 10**9 * bump, **details)
        self.collector = Collector(self.api)
        self.collector.lag = lag

    def revoke(self, resource):
        """Take away all that the operator may do with a kind."""
        self._granted = {each for each in self._granted if each[:2] != (resource.group, resource.plural)}

    def install_by_default(self):
        """Leave the operator no rights on Secrets but those that a RoleBinding gives. It starts with all."""
        self._granted -= _shipped_permissions(None) - _shipped_permissions(())

    async def allow_secrets_in(self, namespace):
        self.api.apply(rbac.secrets_binding(NAMESPACE, namespace))

    def stored(self, resource):
        """Return the objects of a kind at once, with no request."""
        return [each.new for each in self.api.store.latest[resource.group, resource.plural].values()]

    def new_proxy(self):
        link = Link(self.api, self._permits)
        link.namespace = NAMESPACE
        return link

    def connect(self, proxy, timeout):
        return contextlib.nullcontext(Client(proxy, timeout))

    def new_history(self, user):
        return MemoryHistory(user, self)

    async def wipe(self, _site):
        """Nothing to do: each test has a plane of its own."""

    def _permits(self, asked):
        verb, group, resource, namespace, name = asked
        granting = (group, resource, verb, None), (group, resource, verb, name), (group, "*", verb, None)
        if not resource or not self._granted.isdisjoint(granting):
            return True
        is_bound = self.api.store.get(BINDINGS.id, (namespace, SECRETS_ROLE))
        return bool(is_bound) and not _permissions_on_secrets().isdisjoint(granting)


class MemoryHistory(History):
    """Told of each write as it happens, so it is never behind."""

    def __init__(self, user, plane):
        super().__init__(user)
        self._plane = plane
        self._by_kind = {(each.group, each.plural): each for each in self._resources}

    async def start(self):
        store = self._plane.api.store
        self.complete_until = self._began_at = store.revision
        for kind in self._by_kind:
            for change in store.latest[kind].values():
                self._changed(change)
        store.listeners.append(self._changed)

    async def stop(self):
        with contextlib.suppress(ValueError):
            self._plane.api.store.listeners.remove(self._changed)

    async def catch_up(self):
        pass

    async def is_seen_by(self, operators):
        return self._plane.collector.is_idle and all(
            each.proxy.has_delivered() and each.is_watching() for each in operators
        )

    def _changed(self, change):
        if resource := self._by_kind.get(change.kind):
            self.times[change.revision] = server_time()
            self._note(resource, change.revision, change.type, change.object)


_shipped_crds = functools.cache(sandbox_crds)


@functools.cache
def _permissions_on_secrets():
    (role,) = (each for each in rbac.manifests(Choices()) if each["metadata"]["name"] == SECRETS_ROLE)
    return frozenset(permissions_in(role))


@functools.cache
def _shipped_permissions(secret_namespaces):
    manifests = rbac.manifests(Choices(secret_namespaces=secret_namespaces))
    bound = {each["roleRef"]["name"] for each in manifests if "roleRef" in each}
    return frozenset(each for role in manifests if role["metadata"]["name"] in bound for each in permissions_in(role))


def permissions_in(role):
    return [
        (group, resource, verb, name)
        for rule in role.get("rules", ())
        for group in rule.get("apiGroups", ())
        for resource in rule["resources"]
        for verb in rule["verbs"]
        for name in rule.get("resourceNames", [None])
    ]
