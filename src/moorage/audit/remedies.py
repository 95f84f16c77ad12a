"""What `repair` may do about a finding. The objects are as the audit saw them."""

from dataclasses import dataclass

from moorage.addresses import Block
from moorage.api.claims import Address, Claim
from moorage.api.metal3_data import Metal3Data
from moorage.api.records import AddressRecord, Token
from moorage.api.references import ClaimKey
from moorage.backends import Allocation
from moorage.backends.connection import Connection
from moorage.pools.pool import Pool


@dataclass(frozen=True, kw_only=True)
class Remedy:
    doubt: str | None = None
    """Why the address may be in use after all. It is then acted on only if a person names it."""


@dataclass(frozen=True)
class Free(Remedy):
    """Frees an address whose claim is gone."""

    claim: ClaimKey
    namesake: Claim | None
    address: Address | None
    record: AddressRecord | None
    token: Token | None


@dataclass(frozen=True)
class DropClaim(Remedy):
    claim: Claim


@dataclass(frozen=True)
class TakeBack(Remedy):
    """Frees the share of a management cluster that is gone for good."""

    claim: Claim


@dataclass(frozen=True)
class RestoreClaim(Remedy):
    data: Metal3Data
    pool: Pool
    block: Block
    name: ClaimKey
    is_served_by_moorage: bool
    address: Address | None = None
    """An IPAddress that has the rendered address and has lost its claim."""
    claim: Claim | None = None
    """A claim that has the rendered address and has lost its owner, or that an earlier repair left unfinished."""


@dataclass(frozen=True)
class DeleteOutside(Remedy):
    connection: Connection
    allocation: Allocation
    description: str
