"""The webhook that fills placeholders, and the policy that keeps any from being stored."""

from collections.abc import Iterator

from moorage.api import cluster_api, keys, metal3, openstack
from moorage.api.placeholders import CONFIG_MAP, SUFFIX
from moorage.catalog import ADDRESS_SETS
from moorage.fill.admission import WAIT_SECONDS
from moorage.install.admission import MUTATING, Endpoint
from moorage.install.parts import NAME, NEVER_PRUNED, Part, kind, named
from moorage.kube.objects import Json
from moorage.manager.webhooks import FILL_PATH

POLICIES = kind("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", namespaced=False)
POLICY_BINDINGS = kind("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", namespaced=False)
POLICY = f"{NAME}-placeholders"
WEBHOOK = f"00-{NAME}-fill"
"""Webhooks run in the order of their names, and Cluster API's would check a variable's format on the placeholder."""

_CONTENT = "{0}.?spec.orValue({0}.?data.orValue({{}}))"
_NEW, _OLD = _CONTENT.format("object"), _CONTENT.format("oldObject")
_HAS_A_PLACEHOLDER = f"'%s'.format([{_NEW}]).lowerAscii().contains('{SUFFIX}')"
_CHANGES = f"(request.operation != 'UPDATE' || {_NEW} != {_OLD})"
_IS_OF_CLUSTER_API = f"('.' + request.kind.group).endsWith('.{keys.CLUSTER_API}')"
_IS_FILLED = f"({_IS_OF_CLUSTER_API} || (request.kind.group == '' && request.kind.kind == '{CONFIG_MAP.name}'))"
_LACKS_AN_ENDPOINT = " && ".join(
    (
        f"request.operation == 'CREATE' && request.kind.kind == '{openstack.CLUSTER.name}'",
        *(
            f"object.?spec.?{field}.orValue({default}) == {default}"
            for field, default in {
                "controlPlaneEndpoint.?host": "''",
                "apiServerFloatingIP": "''",
                "apiServer.?floatingIP": "''",
                "disableAPIServerFloatingIP": "false",
                "apiServer.?enableFloatingIP": "true",
                "disableExternalNetwork": "false",
                "enableExternalNetwork": "true",
            }.items()
        ),
    )
)
_MAY_BE_MENDED = (
    # A provider may refuse any change to a field. The object must still be able to lose its finalizers.
    "!has(object.metadata.deletionTimestamp) && object.metadata.?finalizers == oldObject.metadata.?finalizers"
)
_BUSY_GROUPS = [
    "",
    "apps",
    "batch",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    keys.GROUP,
    metal3.GROUP,
]


def _rule(groups: list[str], resources: list[str]) -> Json:
    operations = ["CREATE", "UPDATE"]
    return {
        "apiGroups": groups,
        "apiVersions": ["*"],
        "resources": resources,
        "operations": operations,
        "scope": "Namespaced",
    }


# A rule cannot name a group's subgroups, so a condition picks them.
_RULES = [_rule(["*"], ["*"])]
_EXCLUDED = [
    _rule(_BUSY_GROUPS, ["*"]),
    _rule([cluster_api.CLAIMS[0].group], [cluster_api.CLAIMS[0].plural, cluster_api.ADDRESSES[0].plural]),
]
"""They spare the API server the policy's condition on its most frequent writes, a bind's among them."""


def parts(namespace: str) -> Iterator[Part]:
    yield Part(_webhooks(Endpoint(namespace)), (ADDRESS_SETS,))
    message = (
        f"the spec has a placeholder ({SUFFIX}), which must not be stored. Pass the manifest through moorage fill, "
        f"or label the namespace {keys.FILL}=true where Moorage is installed, or write the real address"
    )
    policy = {
        "failurePolicy": "Fail",
        # The defaults are spelt out, since they would conflict with a later server-side apply.
        "matchConstraints": {
            "resourceRules": _RULES,
            "excludeResourceRules": _EXCLUDED,
            "matchPolicy": "Equivalent",
            "namespaceSelector": {},
            "objectSelector": {},
        },
        # An object that got its placeholder before the policy came can still lose its finalizers.
        "matchConditions": [{"name": "spec-changes", "expression": f"{_IS_OF_CLUSTER_API} && {_CHANGES}"}],
        "validations": [{"expression": f"!({_HAS_A_PLACEHOLDER})", "message": message, "reason": "Forbidden"}],
    }
    # They outlast an uninstall, after which the next apply would roll the control plane onto the placeholder.
    metadata = named(POLICY, annotations=NEVER_PRUNED)
    yield Part(POLICIES.manifest(metadata, spec=policy))
    yield Part(POLICY_BINDINGS.manifest(metadata, spec={"policyName": POLICY, "validationActions": ["Deny"]}))


def _webhooks(endpoint: Endpoint) -> Json:
    def webhook(name: str, condition: str, failure: str) -> Json:
        return {
            "name": f"{name}.{keys.GROUP}",
            "admissionReviewVersions": ["v1"],
            "clientConfig": endpoint.at(FILL_PATH),
            "rules": _RULES,
            "namespaceSelector": {"matchLabels": {keys.FILL: "true"}},
            # One expression, since the API server evaluates each even if another is false.
            "matchConditions": [{"name": name, "expression": f"{_IS_FILLED} && {condition}"}],
            "failurePolicy": failure,
            "sideEffects": "NoneOnDryRun",
            "reinvocationPolicy": "IfNeeded",
            "timeoutSeconds": WAIT_SECONDS + 5,
        }

    webhooks = [
        webhook("fill", f"{_CHANGES} && ({_HAS_A_PLACEHOLDER} || {_LACKS_AN_ENDPOINT})", "Fail"),
        # For a placeholder that was stored while the webhook and the policy were away, as in clusterctl upgrade.
        webhook("mend", f"!{_CHANGES} && {_MAY_BE_MENDED} && {_HAS_A_PLACEHOLDER}", "Ignore"),
    ]
    return MUTATING.manifest(named(WEBHOOK, annotations=endpoint.annotations), webhooks=webhooks)
