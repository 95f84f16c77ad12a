"""The outside systems that a sandbox can have, each with something to hand out and a Secret to reach it."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from moorage.kube import errors
from moorage.sandbox.netbox import NetBox
from moorage.sandbox.openstack import OpenStack
from moorage.sandbox.processes import Process
from moorage.sandbox.project import CLOUD_NAME, Project, external_network
from moorage.sandbox.user import User

PUBLIC_NETWORK = ("public", "203.0.113.0/24")
PREFIX = "10.30.0.0/24"


@dataclass(frozen=True)
class Started:
    processes: list[Process]
    summary: str


@dataclass(frozen=True)
class OutsideSystem:
    prepare: Callable[[], Awaitable[object]]
    running: Callable[[Path, User], contextlib.AbstractAsyncContextManager[Started]]


async def put_secret(user: User, name: str, texts: dict[str, str]) -> None:
    try:
        await user.create("Secret", name, stringData=texts)
    except errors.AlreadyExists:
        await user.patch("Secret", name, {"stringData": texts})


async def ensure_prefix(netbox: NetBox, prefix: str) -> None:
    if not (await netbox.admin.call("GET", "/ipam/prefixes/", prefix=prefix))["results"]:
        await netbox.admin.call("POST", "/ipam/prefixes/", {"prefix": prefix})


@contextlib.asynccontextmanager
async def _neutron(directory: Path, user: User) -> AsyncIterator[Started]:
    async with OpenStack.running(directory) as cloud:
        project = await Project.named(cloud, "demo")
        network = await project.private_network("private", await external_network(cloud, *PUBLIC_NETWORK))
        port = await project.port(network, "demo")
        await put_secret(user, "cloud-credentials", {"clouds.yaml": project.clouds_yaml()})
        (directory / "clouds.yaml").write_text(project.clouds_yaml())
        summary = (
            f"Neutron is at {cloud.neutron_url}, with the external network {PUBLIC_NETWORK[0]} and the port {port}.\n"
            f"The Secret cloud-credentials has the cloud {CLOUD_NAME}, and so has {directory / 'clouds.yaml'}."
        )
        yield Started(cloud.processes, summary)


@contextlib.asynccontextmanager
async def _netbox(directory: Path, user: User) -> AsyncIterator[Started]:
    async with NetBox.running(directory) as netbox:
        await ensure_prefix(netbox, PREFIX)
        await put_secret(user, "netbox", {"url": netbox.url, "token": netbox.token})
        summary = f"NetBox's API is at {netbox.url}/api/, with the prefix {PREFIX}. The Secret netbox has its token."
        yield Started(netbox.processes, summary)


SYSTEMS = {"neutron": OutsideSystem(OpenStack.prepare, _neutron), "netbox": OutsideSystem(NetBox.prepare, _netbox)}
