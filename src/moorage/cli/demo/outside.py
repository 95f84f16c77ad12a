"""Scenarios with a real outside system."""

import asyncio

from moorage.api import keys
from moorage.cli.demo.stage import OUTSIDE_TIMEOUT, Scenario, Stage, await_emptiness, shown_addresses
from moorage.sandbox.delay import late_answers
from moorage.sandbox.netbox import NetBox
from moorage.sandbox.openstack import OpenStack
from moorage.sandbox.outside import PREFIX, PUBLIC_NETWORK, ensure_prefix, put_secret
from moorage.sandbox.processes import SandboxError
from moorage.sandbox.project import CLOUD_NAME, Project, external_network
from moorage.sandbox.user import User
from moorage.sandbox.waiting import until

_QUOTA = 4


async def _neutron(stage: Stage, user: User) -> None:
    stage.say("Starting Keystone and Neutron on loopback...")
    late: list[str] = []

    def attaches(method: str, body: bytes) -> bool:
        late.extend([method] * (b"port_id" in body))
        return b"port_id" in body

    async with (
        OpenStack.running(stage.site.plane.directory / "neutron") as cloud,
        late_answers(cloud.neutron_url, attaches) as slow_url,
    ):
        project = await Project.named(cloud, "demo")
        public = await external_network(cloud, *PUBLIC_NETWORK)
        port = await project.port(await project.private_network("private", public), "api-server")
        await project.set_quota(_QUOTA)
        stage.say(f"The quota is {_QUOTA} floating IPs. Whenever Neutron attaches one, it answers too late.")

        stage.say("A naive client creates one, attaches it, and starts again on any error:")
        await _be_naive(stage, project, slow_url, public, port)
        leaked = await project.floating_ips()
        stage.check(
            len(leaked) == _QUOTA, f"it is left with {len(leaked)} floating IPs and no quota, and knows of none"
        )
        for each in leaked:
            await project.neutron.call("DELETE", f"/floatingips/{each['id']}")

        stage.say("Those are cleared away. Now a claim asks Moorage for the same, through the same delay.")
        late.clear()
        await put_secret(user, "cloud", {"clouds.yaml": project.clouds_yaml(network_endpoint_override=slow_url)})
        spec = {"identityRef": {"name": "cloud", "cloudName": CLOUD_NAME}, "reclaimPolicy": "Delete"}
        pool = await user.create("NeutronFloatingIPPool", "public", spec=spec)
        await user.claim("api-server", pool, {"annotations": {f"{keys.GROUP}/port-id": port}})
        address = (await shown_addresses(user, 1))["api-server"]
        held = [(each["floating_ip_address"], each["port_id"]) for each in await project.floating_ips()]
        stage.check(bool(late), "its create timed out too, and it looked its token up instead of making another")
        stage.check(held == [(address, port)], f"Neutron has {len(held)} floating IP: {address}, on the port")

        await user.delete("IPAddressClaim", "api-server")
        await await_emptiness(user)
        stage.check(not await project.floating_ips(), "once the claim is deleted, Neutron has none")


async def _be_naive(stage: Stage, project: Project, slow_url: str, network: str, port: str) -> None:
    neutron = project.neutron.through(f"{slow_url}/v2.0")
    for attempt in range(1, _QUOTA + 2):
        try:
            made = await neutron.call("POST", "/floatingips", {"floatingip": {"floating_network_id": network}})
            async with asyncio.timeout(OUTSIDE_TIMEOUT):
                await neutron.call("PUT", f"/floatingips/{made['floatingip']['id']}", {"floatingip": {"port_id": port}})
        except TimeoutError:
            stage.say(f"  attempt {attempt}: timed out")
        except SandboxError as error:
            known = [kind for kind in ("FloatingIPPortAlreadyAssociated", "OverQuota") if kind in str(error)]
            stage.say(f"  attempt {attempt}: {f'409 {known[0]}' if known else error}")
        else:
            return


async def _netbox(stage: Stage, user: User) -> None:
    stage.say("Starting NetBox on loopback...")
    async with NetBox.running(stage.site.plane.directory / "netbox") as netbox:

        async def in_netbox() -> dict[str, str]:
            rows = (await netbox.admin.call("GET", "/ipam/ip-addresses/"))["results"]
            return {row["address"].partition("/")[0]: row["dns_name"] for row in rows}

        await ensure_prefix(netbox, PREFIX)
        await netbox.admin.call("POST", "/ipam/ip-addresses/", {"address": "10.30.0.2/24", "dns_name": "printer"})
        stage.say(f"NetBox has the prefix {PREFIX} and a printer at 10.30.0.2. It knows of no gateway.")
        await put_secret(user, "netbox", {"url": netbox.url, "token": netbox.token})
        spec = {
            "credentialsRef": {"name": "netbox"},
            "prefix": PREFIX,
            "gateway": "10.30.0.1",
            "dnsZone": "example.org",
        }
        pool = await user.create("NetBoxPool", "nodes", spec=spec)
        for name in ("node-1", "node-2", "node-3"):
            await user.claim(name, pool)
        shown, recorded = await shown_addresses(user, 3), await in_netbox()
        for name, address in sorted(shown.items()):
            stage.check(recorded.get(address) == f"{name}.example.org", f"{name} has {address}, and NetBox says so")
        stage.check(not {"10.30.0.1", "10.30.0.2"} & set(shown.values()), "none has the gateway or the printer's")

        stage.say("Now the whole namespace is deleted: the claims, the pool and the Secret with the token.")
        await user.delete("Namespace", user.namespace)

        async def gone() -> bool:
            return await user.get("Namespace", user.namespace) is None

        await until(gone, "the namespace to go", 90)
        stage.check(
            await in_netbox() == {"10.30.0.2": "printer"}, "the namespace is gone, and only the printer is left"
        )


SCENARIOS = (
    Scenario(
        "neutron",
        "Neutron answers too late: a naive client leaks, and Moorage ends with one",
        _neutron,
        uses_secrets=True,
    ),
    Scenario(
        "netbox", "addresses come from NetBox, and go back when their namespace is deleted", _netbox, uses_secrets=True
    ),
)
