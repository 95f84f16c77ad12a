"""The claims and IPAddresses of one namespace in the hub's API server."""

from collections.abc import Iterator
from time import sleep
from typing import Any, TypeVar

import msgspec
import requests

from moorage.api.cluster_api import ADDRESSES, CLAIMS, IPAddress, IPAddressClaim
from moorage.backends.errors import Misconfigured, Refused, Unavailable
from moorage.kube.login import Credentials
from moorage.kube.objects import Json, KubeObject, Resource

T = TypeVar("T", bound=KubeObject)

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 1.0


class Stale(Unavailable):
    """A 404 or a 409: the object is not as it was read, or exists already."""


class Hub:
    """Every read is a list, so a 404 can only mean that the version is not served, and never that a claim is gone."""

    def __init__(self, credentials: Credentials, namespace: str, http: requests.Session) -> None:
        self._server, self._namespace, self._http = credentials.server, namespace, http
        self._headers = {**dict(credentials.headers), "Accept": "application/json"}
        self._versions = list(zip(CLAIMS, ADDRESSES, strict=True))
        """The version that was last served comes first."""

    def claims(self, label: str) -> list[IPAddressClaim]:
        return self._list(IPAddressClaim, labelSelector=label)

    def claim(self, name: str) -> IPAddressClaim | None:
        return next(iter(self._list(IPAddressClaim, fieldSelector=f"metadata.name={name}")), None)

    def addresses(self, name: str | None = None) -> list[IPAddress]:
        return self._list(IPAddress, **({"fieldSelector": f"metadata.name={name}"} if name else {}))

    def create(self, metadata: Json, spec: Json) -> None:
        claims = self._resource(IPAddressClaim)
        self._call("POST", claims.path(self._namespace), claims.manifest(metadata, spec=spec))

    def annotate(self, claim: IPAddressClaim, annotations: dict[str, str]) -> IPAddressClaim:
        """Annotate the claim, if nothing has changed it since it was read."""
        metadata = {"resourceVersion": claim.metadata.resource_version, "annotations": annotations}
        return msgspec.convert(self._call("PATCH", self._path_of(claim), {"metadata": metadata}), IPAddressClaim)

    def delete(self, claim: IPAddressClaim) -> None:
        """Delete the claim as it was read.

        A late request then hits no later claim of that name, and the server cannot overlook a finalizer that the hub's
        operator is just adding.
        """
        unchanged = {"uid": claim.uid, "resourceVersion": claim.metadata.resource_version}
        self._call("DELETE", self._path_of(claim), {"preconditions": unchanged})

    def _resource(self, model: type[KubeObject]) -> Resource[KubeObject]:
        claims, addresses = self._versions[0]
        return claims if model is IPAddressClaim else addresses

    def _path_of(self, claim: IPAddressClaim) -> str:
        return self._resource(IPAddressClaim).path(self._namespace, claim.name)

    def _list(self, model: type[T], **query: str) -> list[T]:
        for _ in range(len(self._versions)):
            try:
                listed = self._call("GET", self._resource(model).path(self._namespace), None, **query)
            except Stale:
                self._versions.append(self._versions.pop(0))
            else:
                return [msgspec.convert(item, model) for item in listed["items"]]
        raise Misconfigured("the hub serves no IPAddressClaims; check the kubeconfig's server, and the hub's CRDs")

    def _call(self, method: str, path: str, body: Json | None = None, **query: str) -> Any:
        form = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = self._headers | {"Content-Type": form}
        response = self._http.request(method, self._server + path, params=query, json=body, headers=headers)
        status = response.status_code
        if status >= 500 or status in (408, 429):
            raise Unavailable(f"the hub answers {status}")
        if status in (404, 409):
            raise Stale(f"the hub answers {status}")
        if status == 401:
            raise Misconfigured("the hub refuses the kubeconfig's credentials (401); put valid ones in the Secret")
        try:
            answer = response.json()
        except ValueError:
            raise Misconfigured(
                f"the answer ({status}) is not from Kubernetes; check the kubeconfig's server"
            ) from None
        if status < 300:
            return answer
        cause = f"the hub answers {status}: {answer.get('message', '')}"
        if status == 403 and "forbidden: User" in cause:
            cause += f". Bind the ClusterRole moorage-remote-pool to that user, in the namespace {self._namespace}"
        raise Misconfigured(cause) if status == 403 else Refused(cause)


def polling(seconds: float) -> Iterator[None]:
    """Yield at once, and then after growing pauses, until those add up to so many seconds."""
    pause = _FIRST_PAUSE_SECONDS
    yield
    while seconds > 0:
        sleep(pause)
        seconds, pause = seconds - pause, min(pause * 2, _LONGEST_PAUSE_SECONDS)
        yield
