"""Lets a RemotePool in one site reach a pool in another, its hub.

    way = await servers.way_to(hub.plane)
    remote = await way.remote_pool(site.user, pool_at_the_hub)

The site must serve the family "remote". `way.proxy` takes the usual faults, such as `once` and `always`.
"""

import base64
import contextlib
import json

from moorage.install import rbac
from moorage.kube import errors
from moorage.kube.client import Client
from tests.support.proxy import Proxy, hang_up

REMOTE_POOL = "RemotePool"
HUB_NAMESPACE = "site-b"
"""Where a RemotePool makes its claims at the hub, by default."""


def kubeconfig(cluster, user):
    context = {"name": "hub", "context": {"cluster": "hub", "user": "site"}}
    sections = {"clusters": [{"name": "hub", "cluster": cluster}], "users": [{"name": "site", "user": user}]}
    return json.dumps({"current-context": "hub", "contexts": [context], **sections})


def remote_spec(pool, secret="hub", namespace=HUB_NAMESPACE):
    group = pool["apiVersion"].partition("/")[0]
    reference = {"apiGroup": group, "kind": pool["kind"], "name": pool["metadata"]["name"]}
    return {"credentialsRef": {"name": secret}, "namespace": namespace, "poolRef": reference}


class Way:
    """A subclass has `url`, `token` and `proxy`."""

    def secret(self, token=None):
        return {"kubeconfig": kubeconfig({"server": self.url}, {"token": token or self.token})}

    direct_secret = secret
    """One that leads past the proxy, where there is a real one."""

    async def remote_pool(self, user, pool, name="hub", metadata=None, namespace=HUB_NAMESPACE, texts=None):
        """Create a RemotePool for the hub's pool, and a Secret of the same name."""
        with contextlib.suppress(errors.AlreadyExists):
            await user.create("Secret", name, stringData=texts or self.secret())
        return await user.create(REMOTE_POOL, name, metadata, spec=remote_spec(pool, name, namespace))

    def cut(self):
        """Drop every request, until the function that this returns is called."""
        return self.proxy.always("", hang_up)


class RealWay(Way):
    """Its account has the shipped role in `HUB_NAMESPACE`, and nothing else."""

    ACCOUNT = "site"

    @classmethod
    async def to(cls, plane, stack):
        way = cls()
        role = rbac.binding(rbac.REMOTE_POOL_ROLE, rbac.CLUSTER_ROLES, cls.ACCOUNT, HUB_NAMESPACE, HUB_NAMESPACE)
        await plane.apply([rbac.ACCOUNTS.manifest({"name": cls.ACCOUNT, "namespace": HUB_NAMESPACE}), role])
        way.proxy = Proxy(plane.server, plane.credentials.certificate)
        await way.proxy.start()
        stack.push_async_callback(way.proxy.stop)
        way.url = way.proxy.url
        authority = base64.b64encode(plane.credentials.certificate.read_bytes()).decode()
        way.cluster = {"server": plane.server, "certificate-authority-data": authority}
        async with Client.connect(plane.login) as client:
            path = f"{rbac.ACCOUNTS.path(HUB_NAMESPACE, cls.ACCOUNT)}/token"
            asked = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}}
            way.token = json.loads(await client.request("POST", path, asked))["status"]["token"]
        return way

    def direct_secret(self, token=None):
        return {"kubeconfig": kubeconfig(self.cluster, {"token": token or self.token})}
