"""What claims and addresses have in common, whichever dialect they are written in."""

import contextlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from moorage.addresses import AddressError, Block, parse_address
from moorage.api import keys
from moorage.api.meta import AnnotationValue, Movable, Origin, read_annotation
from moorage.api.references import Assignment, ClaimKey, PoolKey, PoolRef
from moorage.kube.objects import Json, Resource
from moorage.kube.slots import cached_in
from moorage.runtime.outcome import Explanation


class Binding(AnnotationValue):
    """The value of the binding annotation. Users can write it too, so it is checked before use."""

    claim: str
    """The claim's `namespace/name`, so that a copy of the manifest under another name does not inherit the binding."""
    pool: str
    network: str
    assignment: Assignment
    allocated_to: str | None = None
    """The UID under which the address was allocated. None if it was adopted."""
    origin: Origin | None = None
    """Where the claim was last served. Format 2 did not say."""
    moved: bool = False
    """Whether a move brought the claim there."""
    moved_from: str = ""
    """The installation from which it did, if the binding said."""
    reusable: bool = False
    """Whether it brought the address into a range of another home, which holds the address for this cluster."""


class TokenNote(AnnotationValue):
    """The value of the token annotation. Like the binding, it travels with the claim and is checked before use."""

    claim: str
    pool: str
    token: str
    resource: str | None = None
    lent: bool = False
    applied: dict[str, str] = {}
    dns_name: str | None = None


class MemberNote(AnnotationValue):
    """The value of the member annotation. It gives a claim no more than naming that pool itself would."""

    claim: str
    pool: PoolRef

    @classmethod
    def of(cls, claim: ClaimKey, member: PoolKey) -> "MemberNote":
        return cls(f"{claim.namespace}/{claim.name}", PoolRef.to(member))


class PoolUser(Movable):
    """A claim or an IPAddress."""

    @property
    def pool_ref(self) -> PoolKey:
        """The pool or pool group that the spec names."""
        raise NotImplementedError

    @cached_in(1)
    def named_pool(self) -> PoolKey:
        """The pool that the spec names, or that was chosen from the group that it names.

        Users can edit both. The pool that an address came from is in its record.
        """
        return self.member or self.pool_ref

    @property
    def member(self) -> PoolKey | None:
        note = read_annotation(self, keys.MEMBER, MemberNote) if self.pool_ref.is_a_group else None
        return note.pool.seen_from(self.namespace) if note and self._is_its_own(note) else None

    def _is_its_own(self, note: MemberNote) -> bool:
        return True


class Claim(PoolUser):
    KIND: ClassVar[str]
    NEEDS_ITS_CLUSTER: ClassVar[bool] = True
    """Whether it gets no address while the Cluster that it names is missing."""
    TAKES_DNS_SERVERS: ClassVar[bool] = False
    MAY_BE_READ_STALE: ClassVar[bool] = True
    """Whether Metal3's machine provider believes a cached claim of the right name without checking its owner."""

    @property
    def address_name(self) -> str | None:
        """The IPAddress that the status shows."""
        raise NotImplementedError

    @property
    def explanation(self) -> str | None:
        """What the status says about why the claim is not served."""
        raise NotImplementedError

    @property
    def reason(self) -> str | None:
        """The reason that goes with the explanation, in a dialect that has reasons."""
        return None

    @property
    def defect(self) -> str | None:
        """What in its own spec keeps the claim from being given an address."""
        return None

    @property
    def key(self) -> ClaimKey:
        return ClaimKey(self.KIND, self.metadata.namespace, self.metadata.name)

    @property
    def requested_address(self) -> int | None:
        """The address that it asks for, or the start of the block, if that can be read."""
        for text in filter(None, map(self.metadata.annotations.get, keys.ADDRESS_REQUESTS)):
            with contextlib.suppress(AddressError):
                return parse_address(text.partition("/")[0])
        return None

    @property
    def prefix_length(self) -> int | None:
        """The length of the block that it asks for, if it does and that can be read."""
        text = self.metadata.annotations.get(keys.PREFIX_LENGTH, "").strip().removeprefix("/")
        return int(text) if text.isascii() and text.isdigit() and len(text) <= 3 else None

    @property
    def asks_for_a_block(self) -> bool:
        return bool(self.metadata.annotations.get(keys.PREFIX_LENGTH, "").strip())

    @property
    def has_provider_finalizer(self) -> bool:
        return not keys.CLAIM_FINALIZERS.isdisjoint(self.metadata.finalizers)

    @property
    def may_have_had_an_address(self) -> bool:
        """Whether it has a provider's finalizer, other than one that came with a token of its own."""
        return self.has_provider_finalizer and not (self.token_note and self.token_note.token == self.uid)

    @property
    def consumer_finalizers(self) -> set[str]:
        return set(self.metadata.finalizers) - keys.CLAIM_FINALIZERS - keys.GARBAGE_COLLECTOR_FINALIZERS

    @property
    def releasable(self) -> bool:
        """Whether the claim is deleted and no consumer's finalizer protects it. Once true, it stays true."""
        return self.terminating and not self.consumer_finalizers

    @property
    def binding(self) -> Binding | None:
        """The claim's binding annotation. None if it is absent, unreadable, or was written for another claim."""
        written = self._written_binding
        return written if written and (written.claim, written.pool) == self._binding_subject else None

    @property
    def is_a_copy(self) -> bool:
        """Whether its annotations were written for a claim of another name or namespace."""
        written = self._written_binding or read_annotation(self, keys.TOKEN, TokenNote)
        return written is not None and written.claim != self._binding_subject[0]

    @property
    def former_pool(self) -> str | None:
        """The `kind/name` of the pool that its annotations say it was bound to."""
        written = self._written_binding or read_annotation(self, keys.TOKEN, TokenNote)
        return written.pool if written and written.claim == self._binding_subject[0] else None

    @property
    def former_pool_kind(self) -> str | None:
        """The kind of pool that it was bound to, if it has since been edited to name another."""
        kind = self.former_pool.partition("/")[0] if self.former_pool else None
        return None if kind == self.named_pool.kind else kind

    @property
    def binding_is_unreadable(self) -> bool:
        if keys.BINDING not in self.metadata.annotations:
            return False
        return self._written_binding is None or (self.binding is not None and self.block is None)

    @cached_in(0)
    def block(self) -> Block | None:
        """The address or prefix that the binding annotation names."""
        return binding.assignment.block(self.named_pool) if (binding := self.binding) else None

    @property
    def allocated_here(self) -> bool:
        """Whether the address was first given to this very object, not one it was copied from."""
        return (binding := self.binding) is not None and binding.allocated_to == self.uid

    @property
    def has_arrived(self) -> bool:
        """Whether the claim itself shows that a move or restore brought it. Status never travels.

        A copy was not brought, unless a backup tool is restoring it to another namespace.
        """
        if self.marked_for_move:
            return False
        binding = self.binding
        if self.restore_name or (binding and binding.allocated_to not in (None, self.uid)):
            return True
        if self.address_name or self.terminating or self.is_a_copy:
            return False
        return binding.allocated_to is None if binding else self.may_have_had_an_address

    def bind(self, network: str, assignment: Assignment, allocated_to: str | None) -> Binding:
        return Binding(*self._binding_subject, network, assignment, allocated_to)

    @property
    def token_note(self) -> TokenNote | None:
        note = read_annotation(self, keys.TOKEN, TokenNote)
        return note if note and (note.claim, note.pool) == self._binding_subject else None

    def note_token(self, token: str) -> TokenNote:
        return TokenNote(*self._binding_subject, token)

    def _is_its_own(self, note: MemberNote) -> bool:
        return note.claim == f"{self.namespace}/{self.name}"

    @property
    def _binding_subject(self) -> tuple[str, str]:
        return f"{self.namespace}/{self.name}", f"{self.named_pool.kind}/{self.named_pool.name}"

    @property
    def _written_binding(self) -> Binding | None:
        return read_annotation(self, keys.BINDING, Binding)


class Address(PoolUser):
    CLAIM_KIND: ClassVar[str]

    @property
    def claim(self) -> ClaimKey:
        raise NotImplementedError

    @property
    def assignment(self) -> Assignment:
        raise NotImplementedError

    @cached_in(0)
    def block(self) -> Block | None:
        return self.assignment.block(self.named_pool)

    @property
    def is_block(self) -> bool:
        """The spec cannot tell: a block's first address and length could be one address and its subnet's."""
        return keys.PREFIX_LENGTH in self.metadata.annotations

    @property
    def claim_uids(self) -> list[str]:
        """The claim's UID, from the owner references and the annotation. After a move the two disagree."""
        uids = [owner.uid for owner in self.metadata.owner_references if owner.kind == self.CLAIM_KIND]
        if annotated := self.metadata.annotations.get(keys.CLAIM_UID):
            uids.append(annotated)
        return uids

    @property
    def arrived_uids(self) -> list[str]:
        """Its own UID and its claim's, if they came by a move or restore. Serving them can erase every other sign."""
        written = self.metadata.annotations.get(keys.ARRIVED)
        return written.split(",") if written else []

    def was_made_in(self, installation: str) -> bool:
        """Whether Moorage made it there, and so with the label and with owners. A restore drops the owners."""
        return self.metadata.labels.get(keys.INSTALLATION) == installation and bool(self.metadata.owner_references)

    @property
    def label(self) -> str:
        return f"IPAddress {self.namespace}/{self.name}"


@dataclass(frozen=True)
class Dialect(ABC):
    """One way of writing claims and addresses, at the versions a cluster serves."""

    claims: Resource[Claim]
    addresses: Resource[Address]

    @abstractmethod
    def claim_spec(self, pool: PoolKey) -> Json: ...

    @abstractmethod
    def address_spec(self, claim: Claim, assignment: Assignment) -> Json: ...

    @abstractmethod
    def bound_status(self, claim: Claim, assignment: Assignment) -> Json | None:
        """Return the patch that makes the status show the address, or None if it already does."""

    @abstractmethod
    def waiting_status(self, claim: Claim, why: Explanation) -> Json | None:
        """Return the patch that makes the status explain a wait, or None if there is nothing to change."""
