"""What the people of a run know: the management clusters, the ranges, and which cluster manages which machine."""

import ipaddress
from dataclasses import dataclass, field

from tests.support.tester import GLOBAL_POOL, POOL

NAMESPACES = ("site-a", "site-b")
GLOBAL, NAMESPACED, PROXMOX = "global", "namespaced", "proxmox"
_FIRST_HOST = 16


@dataclass(eq=False)
class Management:
    """A management cluster. A restore from a backup gives it another site."""

    name: str
    site: object = None
    chaos: object = None
    is_cut_off: bool = False
    """Whether nothing reaches it from outside."""

    def __str__(self):
        return self.name

    def user(self, namespace=NAMESPACES[0]):
        return self.site.user.within(namespace)

    def stored(self, kind):
        """Return the objects of a kind at once, with no request."""
        return self.site.plane.stored(self.site.user.resources[kind])

    def find(self, kind, namespace, name):
        resource = self.site.user.resources[kind]
        key = namespace if resource.namespaced else "", name
        return self.site.plane.api.store.get((resource.group, resource.plural), key)


@dataclass(eq=False)
class Range:
    """The addresses of one global pool, of one namespaced pool, or of the pools that Proxmox makes for each Cluster."""

    form: str
    subnet: str
    """The first three bytes."""
    size: int
    from_git: bool
    """Whether every cluster has the pool, even one that does not use it."""
    namespaces: tuple
    """Those that claim from it."""
    linked: list
    """Its first home, and the clusters that a move or a share has linked to that."""
    renamed: int = 0
    keeps_its_name: bool = False
    """A RemotePool names the pool."""

    def __str__(self):
        return f"the {self.form} range {self.subnet}.0/24"

    @property
    def pool_kind(self):
        return GLOBAL_POOL if self.form == GLOBAL else POOL

    def pool_name(self, cluster=None):
        return f"{cluster.name}-v4-icip" if self.form == PROXMOX else f"{self.form}-{self.renamed}"

    @property
    def spec(self):
        entry = f"{self.subnet}.{_FIRST_HOST}-{self.subnet}.{_FIRST_HOST + self.size - 1}"
        return {"addresses": [entry], "prefix": 24, "gateway": f"{self.subnet}.1"}

    @property
    def addresses(self):
        first = int(ipaddress.ip_address(f"{self.subnet}.{_FIRST_HOST}"))
        return set(range(first, first + self.size))

    def is_named_in(self, text):
        return f"{self.subnet}." in text

    def link(self, management):
        if management not in self.linked:
            self.linked.append(management)


@dataclass(eq=False)
class Cluster:
    """A workload cluster."""

    name: str
    namespace: str
    at: Management
    has_an_endpoint: bool = False
    is_paused: bool = False
    brought: str = ""
    """What its annotations said of ranges when it was last copied."""


@dataclass(eq=False)
class Machine:
    """Whatever runs on a claim's address. The claim has its name, and no name is used twice."""

    name: str
    namespace: str
    at: Management
    range: Range
    cluster: Cluster | None = None
    has_an_object: bool = False
    """Whether a Machine object stands for it. It then runs until that is deleted, even without its claim."""
    stays_behind: bool = False
    is_in_transit: bool = False
    is_released: bool = False


@dataclass(eq=False)
class Move:
    """One that has begun, and was neither finished nor given up."""

    source: Management
    target: Management
    namespace: str
    clusters: list
    machines: list
    rests_on_a_pool: bool = False
    """Whether it takes no Cluster's claim along, or a pool still has the offer."""
    has_paused: bool = False
    has_deleted: bool = False
    copied: list = field(default_factory=list)
    """The kind and name of each object that the target was given."""


@dataclass
class World:
    managements: list
    ranges: list
    clusters: list = field(default_factory=list)
    machines: list = field(default_factory=list)
    move: Move | None = None

    def machines_in(self, management, namespace=None):
        here = (machine for machine in self.machines if machine.at is management)
        return [machine for machine in here if namespace in (None, machine.namespace)]

    def clusters_in(self, management, namespace=None):
        here = (cluster for cluster in self.clusters if cluster.at is management)
        return [cluster for cluster in here if namespace in (None, cluster.namespace)]
