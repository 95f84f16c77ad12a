"""Giving a Metal3Data back its claim on the address that it rendered."""

import asyncio
import contextlib
from collections.abc import Sequence

import msgspec

from moorage import catalog
from moorage.api import keys
from moorage.api.claims import Address, Claim, Dialect
from moorage.audit.remedies import RestoreClaim
from moorage.kube import errors
from moorage.kube.objects import Json, KubeObject, OwnerReference, Resource
from moorage.repair.repairer import Changed, Repairer

_BIND_SECONDS = 30


async def restore_claim(repairer: Repairer, remedy: RestoreClaim) -> str:
    installed = await catalog.find_installed(repairer.client)
    dialect = next(each for each in installed.dialects if each.claims.kind == remedy.name.kind)
    data = remedy.data
    await repairer.require_unchanged(data)
    resource = await repairer.resource_of(data)
    owner = _reference(resource, data, controller=True)
    claim = remedy.claim
    if claim and not claim.is_owned_by(data):
        await repairer.save(claim)
        await repairer.client.patch(dialect.claims, claim, {"metadata": {"ownerReferences": [owner]}})
        return ""

    manifest = data.claim_manifest(resource, dialect, remedy.name.name, remedy.pool.key, remedy.block)
    if remedy.is_served_by_moorage:
        # Only its record can keep the address from a claim that comes at the same moment.
        return await _await_binding(repairer, dialect, claim or await repairer.client.create(dialect.claims, manifest))
    await _bind_in_its_providers_place(repairer, installed.dialects, dialect, remedy, manifest)
    return ""


async def _await_binding(repairer: Repairer, dialect: Dialect, claim: Claim) -> str:
    current: Claim | None = claim
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_BIND_SECONDS):
            while current and not (current.address_name or current.explanation):
                await asyncio.sleep(0.1)
                current = await repairer.client.get(dialect.claims, *claim.object_key)
    if current and current.address_name:
        return ""
    raise Changed(f"{claim.key} was made, and waits: {(current and current.explanation) or 'is Moorage running?'}")


async def _bind_in_its_providers_place(
    repairer: Repairer, dialects: Sequence[Dialect], dialect: Dialect, remedy: RestoreClaim, manifest: Json
) -> None:
    """Create the IPAddress and then the claim, for a pool that another provider serves.

    Not every provider honours a requested address, but all give a claim the IPAddress that already names it.
    """
    client, pool = repairer.client, remedy.pool
    marks = pool.kind.conventions[remedy.name.kind]
    manifest["metadata"]["finalizers"] = [marks.claim_finalizer]
    pool_owner = _reference(pool.kind.resource, pool.object, controller=False)
    address = remedy.address
    if address is None:
        draft = msgspec.convert(manifest, dialect.claims.model)
        assignment = pool.assign(draft, remedy.block)
        metadata = {
            "namespace": draft.namespace,
            "name": assignment.address_name,
            "labels": pool.kind.address_labels(draft),
            "ownerReferences": [pool_owner],
            "finalizers": [marks.address_finalizer],
        }
        address = await client.create(
            dialect.addresses, dialect.addresses.manifest(metadata, spec=dialect.address_spec(draft, assignment))
        )
        await _withdraw_if_contested(repairer, dialects, address)
    else:
        await repairer.require_unchanged(address)
    claim = remedy.claim or await client.create(dialect.claims, manifest)
    owners = [_reference(dialect.claims, claim, controller=marks.claim_controls_address), pool_owner]
    # The provider may get there first, and writes the same.
    with contextlib.suppress(errors.Conflict):
        await client.patch(dialect.addresses, address, {"metadata": {"ownerReferences": owners}})
    with contextlib.suppress(errors.Conflict):
        if status := dialect.bound_status(claim, address.assignment):
            await client.patch(dialect.claims, claim, {"status": status}, "/status")


async def _withdraw_if_contested(repairer: Repairer, dialects: Sequence[Dialect], made: Address) -> None:
    """Delete the new IPAddress and raise, if the provider has given its address to any claim since the audit."""
    namespace = "" if made.named_pool.is_cluster_scoped else made.namespace
    try:
        for dialect in dialects:
            for other in (await repairer.client.list(dialect.addresses, namespace)).items:
                if (other.named_pool, other.block) == (made.named_pool, made.block) and other.uid != made.uid:
                    raise Changed(f"{made.block} has just been given to {other.claim}")
    except (Changed, errors.KubeError):
        await repairer.delete(made, keys.ADDRESS_FINALIZERS)
        raise


def _reference(resource: Resource[KubeObject], owner: KubeObject, *, controller: bool) -> Json:
    return OwnerReference(resource.api_version, resource.kind, owner.name, owner.uid, controller or None).to_json()
