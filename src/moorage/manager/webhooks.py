"""Answers the API server's admission and conversion reviews. Every replica does, leading or not."""

import asyncio
import base64
import contextlib
import functools
from collections.abc import AsyncIterator, Mapping
from typing import TypeVar

import msgspec
import structlog
from aiohttp import web

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.address_sets import SETS, AddressSet, Entry
from moorage.api.claims import Address, Claim
from moorage.api.conversion import convert
from moorage.api.groups import GROUPS
from moorage.api.placeholders import FillError
from moorage.api.pools import PoolObject
from moorage.api.references import ClaimKey, PoolKey
from moorage.api.reservations import RESERVATIONS
from moorage.api.set_templates import TEMPLATES
from moorage.api.shares import SHARED_RANGES
from moorage.audit import kinds
from moorage.fill.admission import patch_for
from moorage.kube import errors, events
from moorage.kube.client import Client
from moorage.kube.discovery import RestMapper
from moorage.kube.objects import NAMESPACES, Json, Kind, KubeObject, Model, ObjectMeta
from moorage.pools.kind import PoolKind
from moorage.pools.outside import OutsideKind
from moorage.pools.pool import NetworkScope, Pool
from moorage.validation import address_sets, admission
from moorage.validation.admission import Decision
from moorage.validation.groups import on_group_write
from moorage.validation.reservations import on_reservation_write
from moorage.validation.shared_ranges import on_range_write

log = structlog.get_logger()
T = TypeVar("T")

VALIDATE_PATH = "/validate"
FILL_PATH = "/fill"
CONVERT_PATH = "/convert"
_EDIT_REFUSED = "PoolEditRefused"
_LARGEST_REVIEW = 64 * 2**20
"""A list of pools is converted in one request."""
_SECONDS_FOR_WARNINGS = 2
"""How long to read other objects for the sake of a warning. It is less than any webhook's timeout."""


class _Kind(Model):
    group: str
    kind: str


class _User(Model):
    username: str = ""


class _Admission(Model):
    uid: str
    kind: _Kind
    user_info: _User
    namespace: str = ""
    dry_run: bool = False
    object: Json | None = None
    old_object: Json | None = None

    def decoded(self, model: type[T]) -> tuple[T | None, T | None]:
        """Return the old object and the new."""
        old, new = (msgspec.convert(each, model) if each else None for each in (self.old_object, self.object))
        return old, new


class _AdmissionReview(Model):
    request: _Admission


class _Conversion(Model):
    uid: str
    objects: list[Json]
    version: str = msgspec.field(name="desiredAPIVersion")


class _ConversionReview(Model):
    request: _Conversion


def application(client: Client, scope: NetworkScope = NetworkScope.CLUSTER) -> web.Application:
    app = web.Application(client_max_size=_LARGEST_REVIEW)
    validate = functools.partial(_validate, client, scope)
    app.add_routes([web.post(VALIDATE_PATH, validate), web.post(CONVERT_PATH, _convert)])
    app.add_routes([web.post(FILL_PATH, functools.partial(_fill, client))])
    return app


async def _body_of(incoming: web.Request) -> bytes:
    """Read the review. The API server hangs up when its own client does, which is no error to log."""
    try:
        return await incoming.read()
    except ConnectionResetError:
        raise web.HTTPBadRequest(text="the review is incomplete") from None


async def _validate(client: Client, scope: NetworkScope, incoming: web.Request) -> web.Response:
    try:
        request = msgspec.json.decode(await _body_of(incoming), type=_AdmissionReview).request
        ruling = await _rule_on(client, scope, request)
    except (msgspec.DecodeError, RecursionError) as error:
        raise web.HTTPBadRequest(text=f"not a review of a pool, set or template: {error}") from None
    except errors.KubeError as error:
        log.warning("cannot tell whether a pool is in use", cause=str(error))
        ruling = Decision(f"cannot tell whether the pool is in use; try again: {error}")
    return _answer(request, ruling)


async def _fill(client: Client, incoming: web.Request) -> web.Response:
    try:
        request = msgspec.json.decode(await _body_of(incoming), type=_AdmissionReview).request
        new, old = request.object or {}, request.old_object
        patch, warnings = await patch_for(client, request.namespace, new, old, dry_run=request.dry_run)
    except (msgspec.DecodeError, RecursionError) as error:
        raise web.HTTPBadRequest(text=f"not a review of an object: {error}") from None
    except FillError as error:
        return _answer(request, Decision(str(error)))
    changes = {"patchType": "JSONPatch", "patch": base64.b64encode(msgspec.json.encode(patch)).decode()}
    return _answer(request, Decision().warning_of(warnings), **(changes if patch else {}))


def _answer(request: _Admission, ruling: Decision, **more: str) -> web.Response:
    response: Json = {"uid": request.uid, "allowed": ruling.refusal is None, "warnings": ruling.warnings, **more}
    if ruling.refusal:
        response["status"] = {"code": 403, "message": ruling.refusal}
    return web.json_response({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})


async def _rule_on(client: Client, scope: NetworkScope, request: _Admission) -> Decision:
    kind = Kind(request.kind.group, request.kind.kind)
    if kind == SETS.group_kind:
        return await _rule_on_set(client, scope, request)
    if kind == TEMPLATES.group_kind:
        return await _rule_on_template(client, request)
    if kind == kinds.GROUP:
        old_group, new_group = request.decoded(GROUPS.model)
        return on_group_write(old_group, new_group) if new_group else Decision()
    if kind == RESERVATIONS.group_kind:
        old_reservation, reservation = request.decoded(RESERVATIONS.model)
        return on_reservation_write(old_reservation, reservation) if reservation else Decision()
    if kind == SHARED_RANGES.group_kind:
        old_range, new_range = request.decoded(SHARED_RANGES.model)
        return on_range_write(old_range, new_range) if new_range else Decision()
    if kind in kinds.POOLS:
        return await _rule_on_pool(client, scope, kinds.POOLS[kind], request)
    return Decision(f"this Moorage does not know the kind {kind.name}; install its backend")


async def _rule_on_set(client: Client, scope: NetworkScope, request: _Admission) -> Decision:
    old, new = request.decoded(SETS.model)
    if new is None:
        return Decision()
    fitting = [entry for entry in new.in_other_pools if await _may_have_its_address(client, scope, new, entry)]
    return address_sets.on_set_write(old, new, fitting)


async def _may_have_its_address(client: Client, scope: NetworkScope, address_set: AddressSet, entry: Entry) -> bool:
    """Whether the entry names a group, or a pool whose ranges have its address. The operator checks the rest."""
    key, block = entry.pool_ref.seen_from(address_set.namespace), address_set.rendered[entry.name].block
    if (kind := kinds.POOLS.get(key.group_kind)) is None or isinstance(kind, OutsideKind):
        return key.is_a_group
    stored = await client.get(kind.resource, key.namespace, key.name)
    return bool(stored and block and Pool.read(kind, stored, scope).own_range.covers(block.span))


async def _rule_on_template(client: Client, request: _Admission) -> Decision:
    old, new = request.decoded(TEMPLATES.model)
    if new is None:
        return Decision()
    sets, others = [], []
    # Two entries with one role that slip through here are refused when a cluster comes to use one.
    async with _for_a_warning():
        if new.endpoint_entries:
            others = (await client.list(TEMPLATES, request.namespace, skip=lambda _: None)).items
        if old:
            listed = (await client.list(SETS, request.namespace, skip=lambda _: None)).items
            sets = [each for each in listed if each.template_name == old.name and not each.is_deselected]
    return address_sets.on_template_write(old, new, sets, others)


async def _rule_on_pool(client: Client, scope: NetworkScope, kind: PoolKind, request: _Admission) -> Decision:
    old, new = (Pool.read(kind, each, scope) if each else None for each in request.decoded(kind.resource.model))
    holders = functools.partial(_holders, client)
    if new is None:
        return await admission.on_delete(old, request.user_info.username, holders) if old else Decision()
    spec_changed = old is None or (request.old_object or {}).get("spec") != (request.object or {}).get("spec")
    decision = await admission.on_write(old, new, spec_changed, holders)
    if decision.refusal and old and not request.dry_run:
        await _report_refusal(client, old, decision.refusal)
    if decision.refusal or not new.layout:
        return decision
    return decision.warning_of(await _overlap_warnings(client, scope, old, new))


async def _report_refusal(client: Client, pool: Pool, refusal: str) -> None:
    """Raise an event on a pool that a controller writes, and on its owner. Only that controller's log has the cause."""
    async with _for_a_warning():
        # The stored pool, since any pod can send a review that names any owner.
        stored = await client.get(pool.kind.resource, *pool.object.object_key)
        owner = next((each for each in stored.metadata.owner_references if each.controller), None) if stored else None
        if stored and owner:
            message = f"an edit to {pool.key}, which {owner} manages, was refused: {refusal}"
            await events.warn(client, pool.kind.resource, stored, _EDIT_REFUSED, message)
            subject = KubeObject(ObjectMeta(owner.name, stored.namespace, owner.uid))
            owners = await RestMapper(client).find(owner.group_kind, KubeObject)
            await events.warn(client, owners, subject, _EDIT_REFUSED, message)


async def _overlap_warnings(client: Client, scope: NetworkScope, old: Pool | None, new: Pool) -> list[str]:
    """Compare the pool with as many others as can be read in time, each in the network that its namespace pins."""
    pools: list[Pool] = []
    labels: dict[str, Mapping[str, str]] = {}

    def read(kind: PoolKind, each: PoolObject) -> Pool:
        return Pool.read(kind, each, scope, labels.get(each.namespace))

    async with _for_a_warning():
        with contextlib.suppress(errors.KubeError):
            labels = {each.name: each.metadata.labels for each in (await client.list(NAMESPACES, "", keys.NETWORK))[0]}
        for kind in (each for each in kinds.POOLS.values() if not isinstance(each, OutsideKind)):
            with contextlib.suppress(errors.KubeError):  # most often, the kind is not installed
                for each in (await client.list(kind.resource, skip=lambda _: None)).items:
                    pools.append(read(kind, each))
                    await asyncio.sleep(0)  # the controllers share this loop
    return admission.overlap_warnings(old and read(old.kind, old.object), read(new.kind, new.object), pools)


@contextlib.asynccontextmanager
async def _for_a_warning() -> AsyncIterator[None]:
    """Give up on reads that fail or are slow. A missing warning is better than a refused request."""
    with contextlib.suppress(TimeoutError, errors.KubeError):
        async with asyncio.timeout(_SECONDS_FOR_WARNINGS):
            yield


async def _holders(client: Client, pool: PoolKey) -> list[tuple[ClaimKey, Block]]:
    """List the pool's addresses. A replica has no cache while it starts, nor of kinds that it leaves to others."""
    directory, found = RestMapper(client), set()
    for claim_kind in kinds.POOLS[Kind(pool.group, pool.kind)].conventions:
        for kind in (kinds.CLAIMS[claim_kind], kinds.ADDRESSES[claim_kind]):
            with contextlib.suppress(errors.UnknownKind):
                resource = await directory.find(kind, kinds.MODELS[kind])
                for each in (await client.list(resource, pool.namespace)).items:
                    if isinstance(each, (Claim, Address)) and each.named_pool == pool and each.block:
                        found.add((each.key if isinstance(each, Claim) else each.claim, each.block))
    return sorted(found, key=lambda each: (each[1], each[0]))


async def _convert(incoming: web.Request) -> web.Response:
    try:
        request = msgspec.json.decode(await _body_of(incoming), type=_ConversionReview).request
    except (msgspec.DecodeError, RecursionError) as error:
        raise web.HTTPBadRequest(text=f"not a conversion review: {error}") from None
    response: Json = {"uid": request.uid}
    try:
        converted = [convert(each, request.version) for each in request.objects]
        response |= {"result": {"status": "Success"}, "convertedObjects": converted}
    except (ValueError, msgspec.ValidationError) as error:
        response["result"] = {"status": "Failure", "message": str(error)}
    return web.json_response(
        {"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "response": response}
    )
