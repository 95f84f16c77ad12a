"""The addresses that machines were given to boot with, and whether each is still held for its machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from moorage.addresses import Block
from moorage.api import metal3, metal3_data
from moorage.api.address_sets import AddressSet
from moorage.api.claims import Claim
from moorage.api.cluster_api import IPAddressClaim
from moorage.api.metal3_data import FromAnnotation, FromPool, Metal3Data, Metal3Machine
from moorage.api.references import ClaimKey, PoolKey
from moorage.audit import kinds
from moorage.audit.read.snapshot import Snapshot, grouped
from moorage.kube.objects import KubeObject


@dataclass(frozen=True, eq=False)
class Rendering:
    consumer: Metal3Data | AddressSet
    pool: PoolKey
    block: Block | None
    """The rendered address. None if the Secret could not be read."""
    expected: ClaimKey
    """The name that its claim would have. Only the owner's UID decides whose a claim is."""
    own_claims: tuple[Claim, ...]
    holder: Claim | None
    """The claim in `own_claims` that has the address."""

    def is_named_for_it(self, claim: Claim) -> bool:
        """Whether a claim that has no owner, as backup tools restore it, is the consumer's by its name or label."""
        if claim.metadata.owner_references or claim.namespace != self.consumer.namespace:
            return False
        return (
            claim.key == self.expected or claim.metadata.labels.get(metal3_data.DATA_NAME_LABEL) == self.consumer.name
        )


class Renderings:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.skipped: list[str] = []
        self.unchecked: set[str] = set()
        """The namespaces where a Metal3Data may have rendered anything."""
        self.all = [rendering for address_set in snapshot.sets for rendering in self._of_set(address_set)]
        self.all += [rendering for data in snapshot.all(metal3_data.DATA) for rendering in self._of_data(data)]
        self._unknown_by_pool = grouped((found.pool, found) for found in self.all if not (found.holder or found.block))
        for kind in (metal3_data.DATA, kinds.SET):
            self.skipped += snapshot.unchecked(f"What each {kind.name} rendered", kind)

    def may_be_blind_to(self, pool: PoolKey) -> bool:
        unread = not self._snapshot.unread.keys().isdisjoint((metal3_data.DATA, kinds.SET))
        return unread or (bool(self.unchecked) if pool.is_cluster_scoped else pool.namespace in self.unchecked)

    def perhaps_using(self, pool: PoolKey) -> list[Rendering]:
        """Return the renderings from this pool whose address is unknown, and is not held for its machine."""
        groups = (key for key, group in self._snapshot.groups.items() if pool in group.pools)
        return [rendering for key in (pool, *groups) for rendering in self._unknown_by_pool.get(key, [])]

    @cached_property
    def _claims_by_owner(self) -> dict[str, list[Claim]]:
        claims = self._snapshot.claims.values()
        return grouped((owner.uid, claim) for claim in claims for owner in claim.metadata.owner_references)

    def _rendering(
        self, consumer: Metal3Data | AddressSet, pool: PoolKey, block: Block | None, expected: ClaimKey
    ) -> Rendering:
        owned = self._claims_by_owner.get(consumer.uid, [])
        # Some releases of the machine provider ignore the kind of pool, and an annotation may name another by now.
        own = [
            claim
            for claim in owned
            if pool.name in (claim.pool_ref.name, claim.named_pool.name) or (block and self._has(claim, block))
        ]
        if isinstance(consumer, AddressSet):
            own = [claim for claim in own if claim.key == expected]
        holder = next((claim for claim in own if not claim.releasable and self._has(claim, block)), None)
        origin = self._snapshot.pool_with(own[0].named_pool if own else pool, block)
        return Rendering(consumer, origin, block, expected, tuple(own), holder)

    def _has(self, claim: Claim, block: Block | None) -> bool:
        """Whether the claim has the address. After a move its status is empty, but the IPAddress still names it."""
        if claim.address_name:
            shown = self._snapshot.address_shown_by(claim)
            addresses = [shown] if shown else []
        else:
            addresses = self._snapshot.addresses_with(block)
        return any(
            (address.claim, address.pool_ref) == (claim.key, claim.pool_ref) and block in (None, address.block)
            for address in addresses
        )

    def _of_set(self, address_set: AddressSet) -> Iterator[Rendering]:
        for rendered in address_set.note.addresses:
            pool = rendered.pool(address_set.namespace)
            name = ClaimKey(IPAddressClaim.KIND, address_set.namespace, address_set.claim_name(rendered.name))
            yield self._rendering(address_set, pool, rendered.block, name)

    def _of_data(self, data: Metal3Data) -> Iterator[Rendering]:
        snapshot, names = self._snapshot, data.spec.by_key
        if data.terminating or not self._has_rendered(data):
            return
        template = snapshot.get(metal3_data.DATA_TEMPLATE, *data.template_key)
        if template is None:
            self.unchecked.add(data.namespace)
            why = "is gone" if snapshot.has(metal3_data.DATA_TEMPLATE) else "could not be read"
            self.skipped.append(
                f"What was rendered from Metal3DataTemplate {data.namespace}/{data.spec.template.name}, which {why}"
            )
            return
        machine: Metal3Machine | None = snapshot.get(metal3_data.METAL3_MACHINE, data.namespace, data.spec.claim.name)
        overridden = {key for key, name in (machine.spec.by_key if machine else {}).items() if name != names.get(key)}
        values = {key: self._values(data, key, name) for key, name in names.items()}
        found: dict[tuple[str, str, str], Block | None] = {}
        for key, place, source in template.places:
            pool = source if isinstance(source, FromPool) else FromPool(self._annotation(data, machine, source))
            known = values.get(key)
            if not pool.name or key in overridden or (known is not None and place not in known):
                continue
            named = (pool.api_group or metal3.GROUP, pool.kind or metal3.POOLS.kind, pool.name)
            found[named] = found.get(named) or (known[place] if known else None)
        for (group, kind, name), block in found.items():
            pool_key = PoolKey.seen_from(data.namespace, group, kind, name)
            claim_kind = metal3.CLAIMS.kind if (group, kind) == metal3.POOLS.group_kind else IPAddressClaim.KIND
            yield self._rendering(data, pool_key, block, ClaimKey(claim_kind, data.namespace, f"{data.name}-{name}"))

    def _has_rendered(self, data: Metal3Data) -> bool:
        """Whether the Metal3Data has rendered its Secrets.

        A move drops the status, so the Secrets are checked first. A Secret of that name may be a predecessor's.
        """
        secrets, wanted = self._snapshot.secrets, [(data.namespace, name) for name in data.spec.by_key.values()]
        if not wanted:
            return data.is_ready
        if any(key not in secrets for key in wanted):
            self.skipped.append(f"Which addresses each Metal3Data rendered: {self._snapshot.why_not(kinds.SECRET)}")
            if not data.is_ready:
                self.unchecked.add(data.namespace)
            return data.is_ready
        return all((secret := secrets[key]) and not secret.is_a_predecessors(data) for key in wanted)

    def _values(self, data: Metal3Data, key: str, name: str) -> dict[str, Block] | None:
        """Return the addresses in one Secret, by metadata key or by network id. None if it cannot be read."""
        secret = self._snapshot.secrets.get((data.namespace, name))
        if secret is None:
            return None
        if key not in secret.contents:
            self.skipped.append(f"The addresses in Secret {data.namespace}/{name}, whose {key} cannot be read")
        return secret.contents.get(key)

    def _annotation(self, data: Metal3Data, machine: Metal3Machine | None, source: FromAnnotation) -> str:
        carrier: KubeObject | None = machine
        if machine and source.object.lower() == "machine":
            owners = [owner for owner in machine.metadata.owner_references if owner.group_kind == kinds.MACHINE]
            carrier = self._snapshot.owner(machine, owners[0]) if owners else None
        elif machine and source.object.lower() == kinds.HOST.name.lower():
            namespace, _, name = machine.metadata.annotations.get(metal3_data.HOST_ANNOTATION, "").rpartition("/")
            carrier = self._snapshot.get(kinds.HOST, namespace or data.namespace, name)
        pool = carrier.metadata.annotations.get(source.annotation, "") if carrier else ""
        if not pool:
            self.unchecked.add(data.namespace)
            self.skipped.append(
                f"Pools named by the annotation {source.annotation}, where its {source.object} could not be read"
            )
        return pool
