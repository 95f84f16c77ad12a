"""What going back needs, and each claim's address. It is kept in the cluster, so that anybody can resume."""

import base64
import gzip
import zlib
from enum import StrEnum

import msgspec

from moorage.api.providers import Provider
from moorage.base.failure import Failure
from moorage.kube.client import Client
from moorage.kube.objects import Json, KubeObject, Model, Resource

NAMESPACE = "kube-system"
"""Where the state is saved: a namespace that outlasts both providers."""
_KEY = "state.json.gz"


class _ConfigMap(KubeObject):
    binary_data: dict[str, bytes] = {}


CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", _ConfigMap)


class Phase(StrEnum):
    TAKING_OVER = "TakingOver"
    TAKEN_OVER = "TakenOver"
    GOING_BACK = "GoingBack"


class Saved(Model):
    phase: Phase
    replicas: dict[str, int] = {}
    """The replica count of each of the provider's Deployments, by `namespace/name`."""
    definitions: list[Json] = []
    webhooks: list[Json] = []
    inventory: list[Json] = []
    addresses: dict[str, str] = {}
    """Each claim's address, by the start of the claim's UID, while a switch is under way."""


def name_for(provider: Provider) -> str:
    return f"moorage-takeover-{provider.family}"


async def load(client: Client, provider: Provider) -> Saved | None:
    found = await client.get(CONFIG_MAPS, NAMESPACE, name_for(provider))
    try:
        return msgspec.json.decode(gzip.decompress(found.binary_data[_KEY]), type=Saved) if found else None
    except (KeyError, OSError, EOFError, zlib.error, msgspec.DecodeError):
        where = f"{NAMESPACE}/{name_for(provider)}"
        raise Failure(f"the ConfigMap {where} is damaged; restore it, or delete it to give up the way back") from None


async def store(client: Client, provider: Provider, saved: Saved) -> None:
    packed = base64.b64encode(gzip.compress(msgspec.json.encode(saved), mtime=0)).decode()
    metadata = {"namespace": NAMESPACE, "name": name_for(provider)}
    await client.apply(CONFIG_MAPS, CONFIG_MAPS.manifest(metadata, binaryData={_KEY: packed}), "moorage")
