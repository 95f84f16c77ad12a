"""How the API server reaches the webhooks, and the CRDs that go with them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from moorage.api import crds, keys
from moorage.api.address_sets import SETS
from moorage.api.groups import GROUPS
from moorage.api.in_cluster import FORMER_POOLS
from moorage.api.providers import MOORAGE, PROVIDERS, Provider
from moorage.api.reservations import RESERVATIONS
from moorage.api.schema import schema_of
from moorage.api.set_templates import TEMPLATES
from moorage.api.shares import SHARED_RANGES
from moorage.catalog import ADDRESS_SETS, FAMILIES, KINDS, POOL_GROUPS
from moorage.install.parts import NAME, NEVER_PRUNED, SELECTOR, Part, kind, named
from moorage.kube.objects import Json, KubeObject, Resource
from moorage.manager.webhooks import CONVERT_PATH, VALIDATE_PATH

SERVICES = kind("v1", "Service")
ISSUERS, CERTIFICATES = kind("cert-manager.io/v1", "Issuer"), kind("cert-manager.io/v1", "Certificate")
VALIDATING = kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", namespaced=False)
MUTATING = kind("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", namespaced=False)

SERVICE = f"{NAME}-webhook"
SECRET = f"{NAME}-webhook-cert"
INJECT_CA = "cert-manager.io/inject-ca-from"

SPEC_CHANGES = "request.operation != 'UPDATE' || object.?spec != oldObject.?spec"
_SETTING_CHANGES = (
    f"object.metadata.?labels[?'{keys.NETWORK}'] != oldObject.metadata.?labels[?'{keys.NETWORK}'] || "
    f"object.metadata.?annotations.orValue({{}}).exists(key, key.startsWith('{keys.GROUP}/') && "
    f"!(key in {[keys.STAMP, keys.SPARE_MARK]}) && "
    "object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])"
)
"""Whether a pool's network changes, or any annotation of Moorage's that Moorage does not write itself."""
_NOT_THE_OPERATOR = f"!request.userInfo.username.matches('^system:serviceaccount:[^:]+:{NAME}$')"
"""For any namespace, since clusterctl would not rewrite one here. A namesake gains nothing: the operator checks too."""


@dataclass(frozen=True)
class Endpoint:
    namespace: str
    port: int = 443
    authority: str | None = None
    """The CA certificate, in base64. cert-manager fills it in, but only after a moment."""

    @property
    def annotations(self) -> dict[str, str]:
        return {INJECT_CA: f"{self.namespace}/{SERVICE}"}

    def at(self, path: str) -> Json:
        service = {"namespace": self.namespace, "name": SERVICE, "port": self.port, "path": path}
        return {"service": service} | ({"caBundle": self.authority} if self.authority else {})


def parts(namespace: str) -> Iterator[Part]:
    endpoint = Endpoint(namespace)
    port = {"name": "webhooks", "port": endpoint.port, "targetPort": "webhooks"}
    yield Part(SERVICES.manifest(named(SERVICE, namespace), spec={"selector": SELECTOR, "ports": [port]}))
    yield Part(ISSUERS.manifest(named(SERVICE, namespace), spec={"selfSigned": {}}))
    certificate = {
        "secretName": SECRET,
        "dnsNames": [f"{SERVICE}.{namespace}.svc"],
        "subject": {"organizations": [NAME]},
        "issuerRef": {"kind": ISSUERS.kind, "name": SERVICE},
    }
    yield Part(CERTIFICATES.manifest(named(SERVICE, namespace), spec=certificate))
    for family in FAMILIES:
        yield Part(validation(family, endpoint), (family,), family if family in PROVIDERS else None)
    yield Part(_range_validation(endpoint), tuple(KINDS))


def validation_name(family: str) -> str:
    return f"{NAME}-{family}"


def validation(family: str, endpoint: Endpoint) -> Json:
    own: dict[str, list[Resource[KubeObject]]] = {ADDRESS_SETS: [SETS, TEMPLATES], POOL_GROUPS: [GROUPS]}
    resources = own.get(family) or [each.resource for each in KINDS[family]]

    # A refused edit to a pool may raise an event.
    webhook = partial(_webhook, family, resources, endpoint, "None" if family in own else "NoneOnDryRun")

    # An edit to metadata alone never depends on the webhook, so finalizers can be changed while it is down.
    if family == POOL_GROUPS:
        webhooks = [webhook("groups", ["CREATE", "UPDATE"], SPEC_CHANGES, "Fail", 10)]
    elif family == ADDRESS_SETS:
        # What a template gives its sets is judged in the template, and a fault that remains shows in their status.
        webhooks = [webhook("sets", ["CREATE", "UPDATE"], f"({SPEC_CHANGES}) && {_NOT_THE_OPERATOR}", "Fail", 10)]
    else:
        webhooks = [
            webhook("pools", ["CREATE", "UPDATE", "DELETE"], SPEC_CHANGES, "Fail", 25),
            webhook("annotations", ["UPDATE"], f"!({SPEC_CHANGES}) && ({_SETTING_CHANGES})", "Ignore", 3),
        ]
    return VALIDATING.manifest(named(validation_name(family), annotations=endpoint.annotations), webhooks=webhooks)


def _range_validation(endpoint: Endpoint) -> Json:
    """Return the webhook of SharedRanges and reservations. One must be able to keep addresses back at any time."""
    family, condition = "shared-ranges", f"({SPEC_CHANGES}) && {_NOT_THE_OPERATOR}"
    webhook = _webhook(
        family, [SHARED_RANGES, RESERVATIONS], endpoint, "None", "ranges", ["CREATE", "UPDATE"], condition, "Ignore", 3
    )
    return VALIDATING.manifest(named(validation_name(family), annotations=endpoint.annotations), webhooks=[webhook])


def _webhook(
    family: str,
    resources: list[Resource[KubeObject]],
    endpoint: Endpoint,
    side_effects: str,
    name: str,
    operations: list[str],
    condition: str,
    failure: str,
    timeout: int,
) -> Json:
    # With one version named, the API server converts a request at another before it asks.
    rule = {
        "apiGroups": [resources[0].group],
        "apiVersions": [resources[0].version],
        "resources": [resource.plural for resource in resources],
        "operations": operations,
        "scope": "*",  # the default, but left out it conflicts with a later server-side apply
    }
    return {
        "name": f"{name}.{family}.{keys.GROUP}",
        "admissionReviewVersions": ["v1"],
        "clientConfig": endpoint.at(VALIDATE_PATH),
        "rules": [rule],
        "matchPolicy": "Equivalent",
        "matchConditions": [{"name": name, "expression": condition}],
        "failurePolicy": failure,
        "sideEffects": side_effects,
        "timeoutSeconds": timeout,
    }


def definitions(provider: Provider, endpoint: Endpoint | None) -> list[Json]:
    """Moorage's CRDs for a provider's kinds. With no endpoint there is no conversion, and so no v1alpha1."""
    names = {each.qualified_name for each in provider.resources}
    former = {each.qualified_name: each for each in FORMER_POOLS}
    found = [each for each in crds.served_crds() if each["metadata"]["name"] in names]
    for each in found:
        name, spec = each["metadata"]["name"], each["spec"]
        annotations = {keys.SERVED_BY: MOORAGE} | NEVER_PRUNED
        if endpoint and name in former:
            older = {
                "name": former[name].version,
                "storage": False,
                "deprecated": True,
                "schema": {"openAPIV3Schema": schema_of(former[name].model)},
            }
            spec["versions"].append(spec["versions"][0] | older)
            webhook = {"conversionReviewVersions": ["v1"], "clientConfig": endpoint.at(CONVERT_PATH)}
            spec["conversion"] = {"strategy": "Webhook", "webhook": webhook}
            annotations |= endpoint.annotations
        each["metadata"] = named(name, labels=each["metadata"]["labels"], annotations=annotations)
    return found
