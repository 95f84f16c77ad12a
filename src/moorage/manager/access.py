"""Who may read the metrics. As in other providers, the API server decides."""

import hashlib

import msgspec
from aiohttp import web
from cachetools import TTLCache

from moorage.kube import errors
from moorage.kube.access import ACCESS_REVIEWS
from moorage.kube.client import Client
from moorage.kube.objects import Json, KubeObject, Resource

TOKEN_REVIEWS = Resource("authentication.k8s.io", "v1", "TokenReview", "tokenreviews", KubeObject, False)
_REMEMBERED_SECONDS = 60


class MetricsAuthorizer:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._admitted: TTLCache[tuple[bytes, str], bool] = TTLCache(64, _REMEMBERED_SECONDS)

    async def admit(self, request: web.Request) -> None:
        """Raise the HTTP error to answer with, unless the caller may get this path."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (token.strip() and token.isascii()):
            raise web.HTTPUnauthorized(text="send a bearer token that the API server knows\n")
        caller = hashlib.sha256(token.encode()).digest(), request.path
        if caller in self._admitted:
            return
        known = await self._review(TOKEN_REVIEWS, {"token": token.strip()})
        if not known.get("authenticated"):
            raise web.HTTPUnauthorized(text="the API server does not know this token\n")
        user = known["user"]
        who = {"user": user["username"]} | {name: user[name] for name in ("uid", "groups", "extra") if name in user}
        what = {"nonResourceAttributes": {"verb": "get", "path": request.path}}
        if not (await self._review(ACCESS_REVIEWS, who | what)).get("allowed"):
            raise web.HTTPForbidden(text="bind this account to the ClusterRole moorage-metrics-reader\n")
        self._admitted[caller] = True

    async def _review(self, resource: Resource[KubeObject], spec: Json) -> Json:
        try:
            answer = await self._client.request("POST", resource.path(), resource.manifest({}, spec=spec))
        except errors.KubeError as error:
            # The cause is left out, since it might quote the token.
            raise web.HTTPServiceUnavailable(text=f"the {resource.kind} failed ({type(error).__name__})\n") from None
        status: Json = msgspec.json.decode(answer).get("status", {})
        return status
