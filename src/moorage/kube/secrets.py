"""Secrets."""

import re
import shlex

from moorage.kube import errors
from moorage.kube.objects import KubeObject, Resource


class Secret(KubeObject):
    data: dict[str, bytes] | None = None

    def __repr__(self) -> str:
        return f"Secret({self.namespace}/{self.name})"

    @property
    def texts(self) -> dict[str, str]:
        return {key: _decode(value) for key, value in (self.data or {}).items()}


def _decode(value: bytes) -> str:
    """Decode a value. A Secret is often made from a file, with whatever byte order mark its editor wrote."""
    return value.decode("utf-16" if value[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")


SECRETS = Resource("", "v1", "Secret", "secrets", Secret)
SECRET_NAMES = Resource("", "v1", "Secret", "secrets", KubeObject)
SECRET_GRANTS = Resource("rbac.authorization.k8s.io", "v1", "RoleBinding", "rolebindings", KubeObject)
SECRETS_ROLE = "moorage-secrets"
"""The name of the ClusterRole for Secrets, and of its RoleBinding in each namespace that needs it."""
NOWHERE, EVERYWHERE = "none", "all"
"""What `--secret-namespaces` takes for no namespace, and for every one."""

_DENIED_TO = re.compile(r'is forbidden: User "([^"\\]+)" cannot ')


def denied_user(refusal: errors.Refused) -> str | None:
    """Return the account that the API server named, if it refused a request for lack of a right."""
    found = _DENIED_TO.search(str(refusal))
    return found[1] if found else None


def explain_refusal(namespace: str, refusal: errors.Refused, *, is_leaving: bool = False) -> str:
    """Say what to do about a refused request for a Secret. For a missing right, it is the same for every request."""
    if user := denied_user(refusal):
        advice = how_to_grant(user, namespace, is_leaving=is_leaving)
        return f"Moorage has no rights on the Secrets of {namespace}. {advice}"
    return f"the Secrets of {namespace} cannot be read: {refusal}"


def how_to_grant(user: str, namespace: str, *, is_leaving: bool) -> str:
    """Say how to give the user Moorage's rights on the Secrets of a namespace. The command comes last."""
    account = user.removeprefix("system:serviceaccount:")
    subject = ["--user", user] if account == user else ["--serviceaccount", account]
    grant = shlex.join(["--clusterrole", SECRETS_ROLE, *subject])
    if is_leaving:
        return (
            "A namespace that is being deleted takes no RoleBinding, so grant them everywhere, and delete that binding "
            f"once it has gone. Run: kubectl create clusterrolebinding {SECRETS_ROLE} {grant}"
        )
    return f"Run: kubectl create rolebinding {SECRETS_ROLE} -n {namespace} {grant}"


def with_last_resort(failure: str, last_resort: str) -> str:
    """Add a way to give up to a failure, unless that ends with the command that mends it."""
    return failure if f" --clusterrole {SECRETS_ROLE} " in failure else f"{failure}. {last_resort}"


def out_of_reach(namespace: str) -> str:
    return f"Moorage was told not to use the Secrets of {namespace}; add {namespace} to its --secret-namespaces"
