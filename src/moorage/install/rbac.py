"""What the operator may do, in a role for each family so that one that is not served grants nothing."""

from collections.abc import Iterable, Iterator

from moorage.api import cluster_api, keys, metal3, metal3_data
from moorage.api.address_sets import SETS
from moorage.api.clusters import CLUSTERS, HOSTS, MACHINES
from moorage.api.dns import DNS_ENDPOINTS
from moorage.api.groups import GROUPS
from moorage.api.handovers import HANDOVERS
from moorage.api.history import HISTORIES
from moorage.api.providers import METAL3, PROVIDERS
from moorage.api.records import RECORDS
from moorage.api.reservations import RESERVATIONS
from moorage.api.set_templates import TEMPLATES
from moorage.api.shares import SHARED_RANGES
from moorage.catalog import ADDRESS_SETS, KINDS, POOL_GROUPS
from moorage.consumers import vsphere
from moorage.install.parts import NAME, Choices, Part, kind, named, wanted
from moorage.kube.access import ACCESS_REVIEWS
from moorage.kube.discovery import DEFINITIONS
from moorage.kube.events import EVENTS
from moorage.kube.objects import NAMESPACES, Json, KubeObject, Resource
from moorage.kube.secrets import SECRET_GRANTS, SECRETS, SECRETS_ROLE
from moorage.kube.workloads import DEPLOYMENTS
from moorage.manager.access import TOKEN_REVIEWS
from moorage.manager.manager import LEASE_NAME
from moorage.pools.outside import OutsideKind
from moorage.runtime.leader import LEASES

_RBAC = "rbac.authorization.k8s.io"
ACCOUNTS = kind("v1", "ServiceAccount")
ROLES, BINDINGS = kind(f"{_RBAC}/v1", "Role"), kind(f"{_RBAC}/v1", "RoleBinding")
CLUSTER_ROLES = kind(f"{_RBAC}/v1", "ClusterRole", namespaced=False)
CLUSTER_BINDINGS = kind(f"{_RBAC}/v1", "ClusterRoleBinding", namespaced=False)

REMOTE_POOL_ROLE = f"{NAME}-remote-pool"
EVERY_SECRET = "Moorage gets rights on every Secret in the cluster"

_READ = "get list watch"
_EDIT = f"{_READ} patch"
_OWN = f"{_EDIT} create delete"
_BELOW_A_MACHINE = (
    "metal3dataclaims metal3datas metal3datatemplates metal3machines openstackmachines openstackservers "
    "proxmoxmachines vspheremachines vspherevms"
)
_WITH_PLACEHOLDERS = {
    "": "configmaps",
    keys.CLUSTER_API: "clusters machinedeployments machinepools machines",
    f"addons.{keys.CLUSTER_API}": "helmchartproxies",
    f"bootstrap.{keys.CLUSTER_API}": "k0sworkerconfigtemplates kubeadmconfigtemplates rke2configtemplates",
    f"controlplane.{keys.CLUSTER_API}": "k0scontrolplanes kubeadmcontrolplanes rke2controlplanes taloscontrolplanes",
    f"infrastructure.{keys.CLUSTER_API}": " ".join(
        f"{provider}{kind}"
        for provider in ("metal3", "openstack", "proxmox", "vsphere")
        for kind in ("clusters", "machinetemplates")
    ),
    f"vmware.infrastructure.{keys.CLUSTER_API}": "vsphereclusters",
}
"""The kinds that usually have placeholders, by group. A set for one of another kind is never freed by a timer."""
_CLAIMS, _ADDRESSES = cluster_api.CLAIMS[0], cluster_api.ADDRESSES[0]


def manifests(choices: Choices) -> list[Json]:
    return [*wanted(parts(choices.namespace), choices), *secrets_bindings(choices)]


def parts(namespace: str) -> Iterator[Part]:
    yield Part(ACCOUNTS.manifest(named(NAME, namespace)))

    def granted(
        name: str, rules: list[Json], families: tuple[str, ...] = (), within: str = "", more: Iterable[Part] = ()
    ) -> Iterator[Part]:
        roles = ROLES if within else CLUSTER_ROLES
        yield Part(roles.manifest(named(name, within), rules=rules), families, optional_rules=tuple(more))
        yield Part(binding(name, roles, NAME, namespace, within), families)

    lease = [*_allow("create", LEASES), *_allow("get watch patch", LEASES, names=[LEASE_NAME])]
    yield from granted(f"{NAME}-leader-election", lease, within=namespace)
    # In a role that is always there, so that a plain apply or an upgrade by clusterctl takes these rules away.
    yield from granted(NAME, _always(), more=_on_secrets(everywhere=True))
    yield Part(CLUSTER_ROLES.manifest(named(SECRETS_ROLE), rules=[]), optional_rules=_on_secrets(everywhere=False))
    yield from granted(f"{NAME}-audit", _audit())
    yield from granted(f"{NAME}-claims", _claims(), tuple(KINDS))
    yield from granted(f"{NAME}-uses", _uses(), tuple(KINDS))
    yield from granted(f"{NAME}-dns", _allow(_OWN, DNS_ENDPOINTS), tuple(KINDS), within=namespace)
    for family in KINDS:
        yield from granted(f"{NAME}-{family}", _pools(family), (family,))
    yield from granted(f"{NAME}-{ADDRESS_SETS}", _address_sets(), (ADDRESS_SETS,))
    yield from granted(f"{NAME}-{POOL_GROUPS}", _groups(), (POOL_GROUPS,))
    reading_metrics = [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]
    yield Part(CLUSTER_ROLES.manifest(named(f"{NAME}-metrics-reader"), rules=reading_metrics))
    yield Part(_tenant_role())
    yield Part(_remote_pool_role())


def binding(role: str, roles: Resource[KubeObject], account: str, namespace: str, within: str = "") -> Json:
    """Return what gives a role to the ServiceAccount in `namespace`: `within` one namespace, or else in all."""
    return (BINDINGS if within else CLUSTER_BINDINGS).manifest(
        named(role, within),
        roleRef={"apiGroup": _RBAC, "kind": roles.kind, "name": role},
        subjects=[{"kind": ACCOUNTS.kind, "name": account, "namespace": namespace}],
    )


def secrets_binding(namespace: str, within: str) -> Json:
    return binding(SECRETS_ROLE, CLUSTER_ROLES, NAME, namespace, within)


def secrets_bindings(choices: Choices) -> list[Json]:
    """Return a RoleBinding for each listed namespace. A variable of clusterctl's stands for names not known yet."""
    return [secrets_binding(choices.namespace, each) for each in choices.secret_namespaces or () if "$" not in each]


def _on_secrets(*, everywhere: bool) -> tuple[Part, ...]:
    """Return the rules on Secrets, each with the families that need it."""
    outside = tuple(name for name, kinds in KINDS.items() if any(isinstance(each, OutsideKind) for each in kinds))
    needs = [
        (_allow("list watch", SECRETS), tuple(KINDS)),  # what each Metal3Data rendered
        (_allow("get", SECRETS), (METAL3.family,)),  # the same, for the audit
        (_allow(_EDIT, SECRETS), outside),
        (_allow(_OWN, SECRETS), (ADDRESS_SETS,)),
        # For the finalizer that keeps this very binding while its namespace is being deleted.
        (_allow("get patch", SECRET_GRANTS, names=[SECRETS_ROLE]), outside),
    ]
    return tuple(
        Part(rule, families, is_for_every_secret=everywhere) for rules, families in needs for rule in rules if families
    )


def _tenant_role() -> Json:
    """Return the role that shows tenants why their claims wait. It writes nothing, and has no record or history."""
    pools = (each.resource for kinds in KINDS.values() for each in kinds)
    rules = _allow(_READ, _CLAIMS, _ADDRESSES, metal3.CLAIMS, metal3.ADDRESSES, SETS, TEMPLATES, GROUPS, *pools)
    rules += _allow(_READ, SHARED_RANGES)
    labels = {f"{_RBAC}/aggregate-to-{role}": "true" for role in ("view", "edit", "admin")}
    return CLUSTER_ROLES.manifest(named(f"{NAME}-tenant", labels=labels), rules=rules)


def _remote_pool_role() -> Json:
    """Return the role that another cluster's RemotePool needs here. It is bound in that cluster's namespace."""
    rules = [*_allow("list create patch delete", _CLAIMS), *_allow("list", _ADDRESSES)]
    return CLUSTER_ROLES.manifest(named(REMOTE_POOL_ROLE), rules=rules)


def _always() -> list[Json]:
    return [
        *_allow(_READ, DEFINITIONS, CLUSTERS[0]),
        *_allow(_READ, NAMESPACES),
        *_allow("list watch", SECRET_GRANTS, names=[SECRETS_ROLE]),
        *_allow("get create", EVENTS),
        *_allow("create", TOKEN_REVIEWS, ACCESS_REVIEWS),
    ]


def _audit() -> list[Json]:
    pools = (each.resource for kinds in KINDS.values() for each in kinds)
    claims = _CLAIMS, _ADDRESSES, metal3.CLAIMS, metal3.ADDRESSES
    rules = _allow(
        "list",
        RECORDS,
        SHARED_RANGES,
        HANDOVERS,
        RESERVATIONS,
        SETS,
        GROUPS,
        *pools,
        *claims,
        *metal3_data.STAND_INS,
        MACHINES[0],
        HOSTS,
    )
    return [*rules, _on_named("list", metal3_data.GROUP, "openstackclusters proxmoxclusters")]


def _claims() -> list[Json]:
    return [
        *_allow(_OWN, RECORDS, HISTORIES, SHARED_RANGES, HANDOVERS, _ADDRESSES),
        *_allow("patch", SHARED_RANGES, part="status"),
        *_allow(_READ, RESERVATIONS),
        *_allow("patch", CLUSTERS[0]),  # for the handover annotation
        *_reconcile(_CLAIMS),
        *_allow("create delete", _CLAIMS),  # those of the shares that a SharedRange takes
        *_allow("update", _CLAIMS, part="finalizers"),
    ]


def _uses() -> list[Json]:
    """To see which machine uses which address, and to give a Metal3Data a claim on what it has rendered."""
    owners, others = (
        (MACHINES[0], vsphere.VMS[0], SETS, metal3_data.DATAS[0]),
        (metal3.ADDRESSES, metal3_data.TEMPLATES[0]),
    )
    return [*_allow(_READ, *owners), *_allow("list watch", *others), *_allow("create", _CLAIMS)]


def _pools(family: str) -> list[Json]:
    pools = [each.resource for each in KINDS[family]]
    rules = _reconcile(*pools)
    if provider := PROVIDERS.get(family):
        rules += [*_allow("list watch", DEPLOYMENTS), *_allow("list watch", LEASES, names=[provider.lease])]
    # Under OwnerReferencesPermissionEnforcement, a reference that blocks its owner's deletion takes this.
    rules += _allow("update", *pools, part="finalizers")
    if metal3.POOLS not in pools:
        return rules
    # No pool is ever deleted, but that plugin asks this of whoever gives an object an owner.
    rules += _allow("delete", metal3.POOLS)
    return [*rules, *_reconcile(metal3.CLAIMS), *_allow("create", metal3.CLAIMS), *_allow(_OWN, metal3.ADDRESSES)]


def _address_sets() -> list[Json]:
    return [
        *_allow(_OWN, SETS, _CLAIMS),
        *_allow(_EDIT, TEMPLATES, HOSTS),
        *_allow("patch", SETS, TEMPLATES, part="status"),
        *_allow(_READ, _ADDRESSES, MACHINES[0], metal3.POOLS),
        *(_on_named("get", group, plurals) for group, plurals in _WITH_PLACEHOLDERS.items()),
    ]


def _groups() -> list[Json]:
    """To choose a member, it follows a claim's owners up to the Machine, through the machine providers' kinds."""
    owners = _on_named("get", metal3_data.GROUP, _BELOW_A_MACHINE)
    return [*_allow(_READ, GROUPS), *_allow("patch", GROUPS, part="status"), *_allow(_READ, HOSTS), owners]


def _reconcile(*resources: Resource[KubeObject]) -> list[Json]:
    return [*_allow(_EDIT, *resources), *_allow("patch", *resources, part="status")]


def _on_named(verb: str, group: str, plurals: str) -> Json:
    return {"apiGroups": [group], "resources": plurals.split(), "verbs": [verb]}


def _allow(verbs: str, *resources: Resource[KubeObject], part: str = "", names: Iterable[str] = ()) -> list[Json]:
    plurals: dict[str, list[str]] = {}
    for each in resources:
        plurals.setdefault(each.group, []).append(f"{each.plural}/{part}" if part else each.plural)
    limits = {"resourceNames": list(names)} if names else {}
    return [
        {"apiGroups": [group], "resources": each, **limits, "verbs": verbs.split()} for group, each in plurals.items()
    ]
