"""Objects as Metal3's own providers leave them, for the demo and the tests of `doctor`."""

import yaml

from moorage.api import keys, metal3_data
from moorage.kube.client import Client
from moorage.kube.objects import Json
from moorage.pools.installed import Installed
from moorage.sandbox.user import User


def owner(each: Json, **flags: bool) -> Json:
    identity = {key: each["metadata"][key] for key in ("name", "uid")}
    return {"apiVersion": each["apiVersion"], "kind": each["kind"], **identity, **flags}


class Metal3User(User):
    def __init__(self, client: Client, installed: Installed, namespace: str = "default") -> None:
        super().__init__(client, installed, namespace)
        self.resources |= {each.kind: each for each in metal3_data.STAND_INS}

    async def leave_address(self, pool: Json, address: str, claim_name: str, claim: Json | None = None) -> Json:
        """Create an IPAddress as Metal3's provider would. With no claim, it is a leak."""
        here = {"namespace": self.namespace}
        owners = [owner(each) for each in (pool, claim) if each]
        metadata = {"finalizers": [keys.METAL3_ADDRESS_FINALIZER], "ownerReferences": owners}
        references = {"pool": here | {"name": pool["metadata"]["name"]}, "claim": here | {"name": claim_name}}
        spec = {"address": address, "prefix": pool["spec"]["prefix"], **references}
        if gateway := pool["spec"].get("gateway"):
            spec["gateway"] = gateway
        name = f"{pool['spec']['namePrefix']}-{address.replace('.', '-').replace(':', '-')}"
        return await self.create("Metal3IPAddress", name, metadata, spec=spec)

    async def leave_claim(self, name: str, pool: Json, address: str, data: Json | None = None) -> None:
        metadata: Json = {"finalizers": [keys.METAL3_CLAIM_FINALIZER]}
        if data:
            metadata["finalizers"].append(metal3_data.CLAIM_FINALIZER)
            metadata["ownerReferences"] = [owner(data, controller=True)]
        given = await self.leave_address(pool, address, name, await self.ip_claim(name, pool, metadata))
        shown = {"namespace": self.namespace, "name": given["metadata"]["name"]}
        await self.patch("IPClaim", name, {"status": {"address": shown}}, "/status")

    async def data_template(self, name: str, network: Json) -> Json:
        networks = {"ipv4": [{"id": "lan", "link": "eno1", **network}]}
        return await self.create(
            "Metal3DataTemplate", name, spec={"clusterName": "cluster", "networkData": {"networks": networks}}
        )

    async def render(self, name: str, template: Json, address: str, metadata: Json | None = None) -> Json:
        """Create a Metal3Data that is ready, and its Secret. It has no claim yet."""
        here, secret = {"namespace": self.namespace}, f"{name}-networkdata"
        references = {"template": template["metadata"]["name"], "claim": name, "networkData": secret}
        data = await self.create(
            "Metal3Data", name, metadata, spec={field: here | {"name": to} for field, to in references.items()}
        )
        content = yaml.safe_dump({"links": [], "networks": [{"id": "lan", "type": "ipv4", "ip_address": address}]})
        owned = {"ownerReferences": [owner(data, controller=True)]}
        await self.create("Secret", secret, owned, type=metal3_data.SECRET_TYPE, stringData={"networkData": content})
        return await self.patch("Metal3Data", name, {"status": {"ready": True}}, "/status")
