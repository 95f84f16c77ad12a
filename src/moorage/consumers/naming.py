"""Finds the name that a claim's address is to have in DNS."""

from collections.abc import Iterable
from typing import NamedTuple

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.address_sets import CONTROL_PLANE_ENDPOINT, AddressSet, Entry
from moorage.api.claims import Claim
from moorage.api.clusters import Cluster
from moorage.consumers.lineage import SET, Lineage, Objects
from moorage.consumers.uses import uses_of


class Naming(NamedTuple):
    text: str
    """As it was written. It may not be valid, and may lack the zone."""
    after: dict[str, str]
    """The `machine` or the `cluster` that gives it. Empty if a user chose it."""

    @classmethod
    def of_machine(cls, name: str) -> "Naming":
        return cls(name, {"machine": name})

    @classmethod
    def of_endpoint(cls, cluster: str) -> "Naming":
        return cls(f"api.{cluster}", {"cluster": cluster})


def naming_of(objects: Objects, claim: Claim, lineage: Lineage) -> Naming | None:
    """Return the name that the claim and its owners ask for. It is known before the claim has an address."""
    entry = entry_of(objects, claim, lineage)
    for chosen in (claim.metadata.annotations.get(keys.DNS_NAME), entry and entry.dns_name):
        if chosen and chosen.strip():
            return Naming(chosen, {})
    if entry and entry.role == CONTROL_PLANE_ENDPOINT and lineage.cluster:
        return Naming.of_endpoint(lineage.cluster)
    return Naming.of_machine(machine) if (machine := lineage.names.get("machine")) else None


def naming_as_an_endpoint(address: Block, lineage: Lineage, clusters: Iterable[Cluster]) -> Naming | None:
    """Return the name of an address that is the endpoint of one of these Clusters.

    A hosted control plane may share its address with others, so it names only a claim of its own.
    """
    candidates = (each for each in clusters if each.name == lineage.cluster or not each.looks_hosted)
    names = [each.name for each in candidates if any(use.port and use.block == address for use in uses_of(each))]
    return Naming.of_endpoint(min(names, key=lambda name: (name != lineage.cluster, name))) if names else None


def entry_of(objects: Objects, claim: Claim, lineage: Lineage) -> Entry | None:
    """Return the entry of an address set that the claim was made for."""
    owner = lineage.owner(SET)
    found = objects.get(SET, claim.namespace, owner.name) if owner else None
    if not isinstance(found, AddressSet):
        return None
    return next((entry for entry in found.spec.addresses if found.claim_name(entry.name) == claim.name), None)
