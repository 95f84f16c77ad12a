"""How a RemotePool reaches a real API server: trust, client certificates, and the advice on missing rights."""

import base64
import uuid

import msgspec
import pytest

from moorage.backends import Misconfigured
from moorage.backends.connection import Connection
from moorage.backends.remote import Remote
from moorage.manager.tls import self_signed
from tests.support.hub import HUB_NAMESPACE, kubeconfig
from tests.support.site import control_plane

pytestmark = pytest.mark.slow
POOL = {"apiGroup": "ipam.cluster.x-k8s.io", "kind": "GlobalInClusterIPPool", "name": "lan"}


def encoded(content):
    return base64.b64encode(content).decode()


async def find(cluster, user, namespace=HUB_NAMESPACE):
    spec = msgspec.convert(
        {"credentialsRef": {"name": "hub"}, "namespace": namespace, "poolRef": POOL}, Remote.spec_type
    )
    return await Connection(Remote, spec, {"kubeconfig": kubeconfig(cluster, user)}).find(str(uuid.uuid4()))


async def test_the_hub_is_verified_and_its_rights_end_at_one_namespace(servers, site):
    way = await servers.way_to(site.plane)
    user, bare = {"token": way.token}, {"server": site.plane.server}
    assert await find(way.cluster, user) == []
    assert await find(bare | {"insecure-skip-tls-verify": True}, user) == []
    stranger = encoded(self_signed("127.0.0.1")[0])
    for cluster in (bare, bare | {"certificate-authority-data": stranger}, way.cluster | {"tls-server-name": "other"}):
        with pytest.raises(Misconfigured, match="check the kubeconfig's certificates"):
            await find(cluster, user)
    with pytest.raises(Misconfigured, match="Bind the ClusterRole moorage-remote-pool to that user"):
        await find(way.cluster, user, "site-a")


async def test_a_client_certificate_logs_in(tmp_path):
    certificate, key = self_signed("site")
    (authority := tmp_path / "clients.crt").write_bytes(certificate)
    async with control_plane() as (plane, _):
        plane.api_server.kill()
        plane.api_server.command += (f"--client-ca-file={authority}",)
        await plane.start_stopped()
        cluster = {
            "server": plane.server,
            "certificate-authority-data": encoded(plane.credentials.certificate.read_bytes()),
        }
        user = {"client-certificate-data": encoded(certificate), "client-key-data": encoded(key)}
        with pytest.raises(Misconfigured, match='User "moorage" cannot list'):
            await find(cluster, user)
