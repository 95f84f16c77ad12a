"""A namespace whose Secrets the operator needs, and has no rights on. Only a live cluster can tell."""

from collections import defaultdict
from collections.abc import AsyncIterator

from moorage.api import keys, metal3_data
from moorage.api.providers import OWN_LABEL
from moorage.api.records import RecordState
from moorage.audit import codes, kinds
from moorage.audit.findings import Finding, Severity, Subject, some_of
from moorage.audit.read.snapshot import Snapshot
from moorage.kube import errors
from moorage.kube.access import is_allowed
from moorage.kube.client import Client
from moorage.kube.namespaces import Namespace
from moorage.kube.objects import Json, KubeObject
from moorage.kube.secrets import SECRET_NAMES, how_to_grant
from moorage.kube.workloads import DEPLOYMENTS, Deployment


async def check(client: Client, snapshot: Snapshot) -> AsyncIterator[Finding | str]:
    needs = _needs(snapshot)
    if not needs:
        return
    try:
        operators = (await client.list(DEPLOYMENTS, labels=f"{keys.PROVIDER}={OWN_LABEL}")).items
        for account in map(_account_of, operators):
            for namespace, subjects in sorted(needs.items()):
                if not await is_allowed(client, "list", SECRET_NAMES, namespace, account):
                    yield _lacking(snapshot, namespace, sorted(subjects), account["user"])
    except (errors.Refused, errors.Unavailable):
        yield "Moorage's rights on Secrets: this account cannot list Deployments, or create SubjectAccessReviews"


def _needs(snapshot: Snapshot) -> dict[str, set[Subject]]:
    """Return what needs the operator to reach Secrets, by namespace."""
    needs: defaultdict[str, set[Subject]] = defaultdict(set)
    for address_set in snapshot.sets:
        if address_set.spec.secret_name and not address_set.filled_for:
            needs[address_set.namespace].add(Subject.of(address_set))
    for data in snapshot.all(metal3_data.DATA):
        needs[data.namespace].add(Subject.of(data))
    for pool in snapshot.pools.values():
        if pool.access:
            needs[pool.key.namespace].add(Subject.of(pool))
    for token in snapshot.tokens:
        # Tokens outlive their namespace, and its Secrets do not.
        home: KubeObject | None = snapshot.get(kinds.NAMESPACE, "", token.pool.namespace)
        if home and (token.state is not RecordState.RELEASED or not home.terminating):
            needs[home.name].add(Subject.of(token))
    for namespace in snapshot.all(kinds.NAMESPACE):
        if isinstance(namespace, Namespace) and namespace.waits_for_a_secret_with(keys.CREDENTIALS):
            needs[namespace.name].add(Subject.of(namespace, kinds.NAMESPACE))
    return needs


def _account_of(operator: Deployment) -> Json:
    name = operator.spec.template.spec.service_account_name
    groups = ["system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{operator.namespace}"]
    return {"user": f"system:serviceaccount:{operator.namespace}:{name}", "groups": groups}


def _lacking(snapshot: Snapshot, namespace: str, subjects: list[Subject], user: str) -> Finding:
    found: KubeObject | None = snapshot.get(kinds.NAMESPACE, "", namespace)
    message = f"Moorage has no rights on the Secrets of {namespace}, and needs them for {some_of(subjects)}"
    fix = how_to_grant(user, namespace, is_leaving=found is not None and found.terminating)
    return Finding(
        codes.SECRETS_REFUSED, Severity.WARNING, None, tuple(subjects[:3]), message, fix, namespace=namespace
    )
