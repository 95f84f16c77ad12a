"""Asks the API server what an account may do. Nothing is stored."""

import msgspec

from moorage.kube.client import Client
from moorage.kube.objects import Json, KubeObject, Resource

_GROUP = "authorization.k8s.io"
ACCESS_REVIEWS = Resource(_GROUP, "v1", "SubjectAccessReview", "subjectaccessreviews", KubeObject, False)
OWN_ACCESS_REVIEWS = Resource(_GROUP, "v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews", KubeObject, False)
"""Kubernetes lets every account create these."""


async def is_allowed(
    client: Client, verb: str, resource: Resource[KubeObject], namespace: str = "", account: Json | None = None
) -> bool:
    """Whether the client, or else an `account` with its user and groups, may do that. No namespace stands for all."""
    reviews = ACCESS_REVIEWS if account else OWN_ACCESS_REVIEWS
    asked = {"verb": verb, "group": resource.group, "resource": resource.plural, "namespace": namespace}
    review = reviews.manifest({}, spec={"resourceAttributes": asked, **(account or {})})
    return bool(msgspec.json.decode(await client.request("POST", reviews.path(), review))["status"]["allowed"])
