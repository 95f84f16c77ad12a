"""Finds the address for each placeholder, and makes the set that it names on first use.

Every placeholder is checked before any set is made. A set's name follows from the placeholder, so a retry or a
second caller finds the same set. Only the operator allocates: this waits until the set has rendered its addresses.

A new set is provisional. Each request notes itself on such a set before it uses the addresses. One that fails
withdraws the set unless another may have used it, and the operator frees any that nothing comes to use.
"""

import asyncio
import contextlib
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from moorage.api import cluster_api, keys, reasons
from moorage.api.address_sets import SETS, AddressSet, Provisional
from moorage.api.claims import Claim
from moorage.api.clusters import CLUSTERS, Cluster
from moorage.api.placeholders import FillError, Placeholder
from moorage.api.set_templates import TEMPLATES
from moorage.base import clock
from moorage.consumers import uses
from moorage.controllers.address_sets.parts import passed_labels
from moorage.fill.examples import example_for
from moorage.fill.objects import Mention, Replaces, ValueOf
from moorage.fill.wanted import Terms, Wanted
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import RestMapper
from moorage.kube.objects import Json

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 3
"""How long a lasting cause must stand. The user may have just mended it, ahead of the operator."""
_LASTING = (reasons.INVALID_SPEC, reasons.PAUSED, reasons.REQUEST_REFUSED, reasons.ADDRESS_CONFLICT)
_MISSING = "does not exist"


@dataclass
class Answer:
    values: dict[tuple[str, Placeholder], str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    clusters: defaultdict[str, dict[str, Cluster]] = field(default_factory=lambda: defaultdict(dict))
    """Those that the placeholders name and that exist, by namespace and name."""

    def within(self, namespace: str) -> ValueOf:
        return lambda placeholder: self.values[namespace, placeholder]


class _Slow(FillError):
    """An outside system has yet to answer. Its set is not withdrawn, or a slow one could never serve a retry."""


class Resolver:
    """Serves one command or one admission request."""

    def __init__(self, client: Client, terms: Terms) -> None:
        self._client, self._terms, self._mapper = client, terms, RestMapper(client)
        self._request = uuid.uuid4().hex

    @contextlib.asynccontextmanager
    async def resolving(self, mentions: Iterable[Mention]) -> AsyncIterator[Answer]:
        """Yield a value for every placeholder, or raise FillError. A block that raises keeps nothing either."""
        deadline, answer = clock.monotonic() + self._terms.timeout, Answer()
        everything = [Wanted(each) for each in _by_set(mentions)]
        for wanted in everything:
            await self._read(wanted)
            if why := wanted.why_not_from_its_template(self._terms):
                # The template may be in the same batch, which a dry run does not store.
                if not self._terms.dry_run:
                    raise wanted.error(why)
                answer.warnings.append(why)
        asked = [] if self._terms.dry_run else everything
        try:
            for wanted in asked:
                await self._ask(wanted)
            for wanted in asked:
                await self._await_addresses(wanted, deadline)
            for wanted in everything:
                _note_values(wanted, answer)
            yield answer
        except _Slow:
            raise
        except Exception:
            for wanted in asked:
                with contextlib.suppress(errors.KubeError):  # the operator then frees it, a little later
                    await self._annotate(wanted, self._withdrawal)
            raise
        if self._terms.admitted is None:
            for wanted in asked:
                await self._annotate(wanted, _confirmation)

    async def _read(self, wanted: Wanted) -> None:
        namespace, placeholder = wanted.namespace, wanted.first
        await self._mapper.find(SETS.group_kind, SETS.model)  # so that a cluster without Moorage says so
        # The set first: an owner that it names is then older than our read of the Cluster.
        wanted.address_set = await self._client.get(SETS, namespace, placeholder.set_name)
        wanted.template = await self._client.get(TEMPLATES, namespace, placeholder.template)
        clusters = await self._mapper.find(CLUSTERS[0].group_kind, Cluster)
        wanted.cluster = await self._client.get(clusters, namespace, placeholder.cluster)
        wanted.check(self._terms)
        is_doubtful = wanted.address_set is None and wanted.replaces(Replaces.PERHAPS_AN_ADDRESS)
        if is_doubtful and await self._seems_to_have_lost_its_set(wanted):
            raise wanted.renumbering(self._terms)

    async def _seems_to_have_lost_its_set(self, wanted: Wanted) -> bool:
        """Whether the Cluster runs on an endpoint that no set has."""
        if not (endpoints := {use.block for use in uses.uses_of(wanted.cluster)} if wanted.cluster else None):
            return False
        sets = (await self._client.list(SETS, wanted.namespace, skip=lambda _: None)).items
        return endpoints.isdisjoint(use.block for each in sets for use in uses.uses_of(each))

    async def _ask(self, wanted: Wanted) -> None:
        """Make the set, or bring it up to date and note this request on it."""
        while not wanted.is_going:
            try:
                if wanted.address_set is None:
                    wanted.address_set = await self._client.create(SETS, self._manifest(wanted))
                    wanted.made = wanted.address_set.uid
                elif changes := self._changes(wanted, wanted.address_set):
                    wanted.address_set = await self._client.patch(SETS, wanted.address_set, changes)
            except errors.Stale:
                await self._read(wanted)
            else:
                wanted.noted_on = wanted.address_set.uid
                return

    def _manifest(self, wanted: Wanted) -> Json:
        """Return the set. It names no Cluster, since its claims would wait for one."""
        if why := wanted.why_not_from_its_template(self._terms):
            raise wanted.error(why)
        assert wanted.template is not None
        labels = passed_labels(wanted.template, None) | {keys.FILLED_FROM: wanted.template.name}
        metadata = {
            "namespace": wanted.namespace,
            "name": wanted.first.set_name,
            "labels": labels | ({keys.KEEP: "true"} if self._terms.keep else {}),
            "annotations": {keys.PROVISIONAL: self._noted(Provisional(""))},
        }
        spec = replace(wanted.template.set_spec(wanted.first.cluster, None), secret_name=None)
        return SETS.manifest(metadata, spec=spec.to_json())

    def _noted(self, note: Provisional) -> str:
        objects = dict.fromkeys(filter(None, (*note.objects, self._terms.admitted)))
        return Provisional(self._request, tuple(objects)).encode()

    def _changes(self, wanted: Wanted, address_set: AddressSet) -> Json:
        """Return the patch that a set needs. The operator passes a template's edits on only once the Cluster exists."""
        metadata: Json = {}
        spec: Json = {}
        if address_set.provisional and (wanted.noted_on != address_set.uid or address_set.is_withdrawn):
            metadata["annotations"] = {keys.PROVISIONAL: self._noted(address_set.provisional), keys.RELEASE: None}
        if self._terms.keep and not address_set.is_kept:
            labels = dict.fromkeys((keys.TEMPLATE, keys.DESELECTED_BY, keys.CLUSTER_NAME))
            metadata["labels"] = labels | {keys.FILLED_FROM: wanted.first.template, keys.KEEP: "true"}
            spec["clusterName"] = None
        if wanted.lacking and wanted.template:
            rendered = {name: entry for name, entry in address_set.entries.items() if name in address_set.rendered}
            entries = {each.name: each for each in wanted.template.content_for(address_set).addresses} | rendered
            if entries != address_set.entries:
                spec["addresses"] = [each.to_json() for each in entries.values()]
        return {name: part for name, part in (("metadata", metadata), ("spec", spec)) if part}

    async def _await_addresses(self, wanted: Wanted, deadline: float) -> None:
        began = clock.monotonic()
        while wanted.lacking:
            now = clock.monotonic()
            is_stuck = now > began + _GRACE_SECONDS and await self._is_stuck(wanted)
            if is_stuck or now > deadline:
                raise self._giving_up(wanted, is_stuck)
            await asyncio.sleep(max(_POLL_SECONDS, min(1, (now - began) / 5)))
            await self._read(wanted)
            await self._ask(wanted)  # a request beside this one may have withdrawn the set

    def _giving_up(self, wanted: Wanted, is_stuck: bool) -> FillError:
        assert wanted.address_set is not None
        ready, entries = wanted.address_set.ready, wanted.address_set.spec.addresses
        if ready is None or wanted.is_going:
            return wanted.error(f"{wanted} is not being served; check that Moorage is running and serves address-sets")
        cause = f"{wanted} has no addresses yet: {ready.message}"
        if not is_stuck and any(each.pool_ref.api_group == keys.GROUP for each in entries):
            return _Slow(f"{wanted.error(cause)}. Try again within a few minutes, which takes the same set up")
        order = self._terms.order_of_applying if _MISSING in cause else ""
        return wanted.error(f"{cause}. Mend that, and try again{order}")

    async def _is_stuck(self, wanted: Wanted) -> bool:
        """Whether the set waits for something that only a person can bring about."""
        address_set = wanted.address_set
        ready = address_set.ready if address_set and not wanted.is_going else None
        if address_set is None or ready is None or ready.observed_generation != address_set.metadata.generation:
            return False
        if ready.reason in _LASTING:
            return True
        with contextlib.suppress(errors.Refused):  # an account that may not read claims waits the full time
            claims = await self._mapper.find(cluster_api.CLAIMS[0].group_kind, cluster_api.CLAIMS[0].model)
            for name in map(address_set.claim_name, address_set.entries):
                claim = await self._client.get(claims, address_set.namespace, name)
                # Only once the set quotes the claim, since the set's message is the one that is shown.
                if claim and _waits_for_a_person(claim) and (claim.explanation or "") in (ready.message or ""):
                    return True
        return False

    async def _annotate(self, wanted: Wanted, decide: Callable[[Wanted, AddressSet | None], Json]) -> None:
        """Write the annotations that `decide` returns for the set, and decide again if it has changed meanwhile."""
        address_set = wanted.address_set
        while (annotations := decide(wanted, address_set)) and address_set:
            try:
                await self._client.patch(SETS, address_set, {"metadata": {"annotations": annotations}})
            except errors.Stale:
                address_set = await self._client.get(SETS, *address_set.object_key)
            else:
                return

    def _withdrawal(self, wanted: Wanted, address_set: AddressSet | None) -> Json:
        """Withdraw a provisional set that has no addresses yet, or that no other request has come for."""
        if address_set is None or address_set.provisional is None or address_set.uid != wanted.noted_on:
            return {}
        is_ours_alone = address_set.uid == wanted.made and address_set.provisional.request == self._request
        return {keys.RELEASE: "true"} if is_ours_alone or not address_set.rendered else {}


def _confirmation(wanted: Wanted, address_set: AddressSet | None) -> Json:
    """End the set's provisional state before the command prints its addresses, since they may then be in Git."""
    if address_set is None or address_set.uid != wanted.noted_on or address_set.terminating:
        raise wanted.error(f"{wanted} was deleted meanwhile; try again")
    return dict.fromkeys((keys.PROVISIONAL, keys.RELEASE)) if address_set.provisional else {}


def _by_set(mentions: Iterable[Mention]) -> list[list[Mention]]:
    groups = defaultdict(list)
    for each in dict.fromkeys(mentions):
        groups[each.namespace, each.placeholder.cluster, each.placeholder.template].append(each)
    return list(groups.values())


def _waits_for_a_person(claim: Claim) -> bool:
    if claim.address_name or not claim.explanation:
        return False
    if claim.reason == reasons.POOL_NOT_READY:
        return _MISSING in claim.explanation
    # An outside system that fails is asked again.
    return (
        claim.reason != reasons.ALLOCATION_FAILED or claim.named_pool.group != keys.GROUP or claim.named_pool.is_a_group
    )


def _note_values(wanted: Wanted, answer: Answer) -> None:
    if wanted.cluster:
        answer.clusters[wanted.namespace][wanted.cluster.name] = wanted.cluster
    entries = {each.name: each for each in wanted.template.spec.template.addresses} if wanted.template else {}
    for mention in sorted(wanted.mentions, key=lambda each: not each.needs_a_cidr):
        name, key = mention.placeholder.entry, (wanted.namespace, mention.placeholder)
        if name in wanted.rendered:
            answer.values[key] = wanted.rendered[name].text
        elif key not in answer.values:
            answer.values[key] = example_for(mention, entries.get(name), len(answer.values))
            answer.warnings.append(f"{mention.placeholder} has no address yet; this dry run shows {answer.values[key]}")
