"""What the operator asks of an outside system."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

import msgspec
import requests

from moorage.addresses import Block, parse_address, subnet_of
from moorage.backends import marks
from moorage.backends.errors import Misconfigured


class Spec(msgspec.Struct, rename="camel", omit_defaults=True):
    """The base of a pool's spec and of its parts. The pool's CRD is made from them.

    A field may be a str, int, float, bool, Literal, enum or Spec, or a tuple, list or dict of those.
    Bounds such as `Annotated[float, msgspec.Meta(gt=0, le=1)]` go into the CRD, and `moorage check` applies them.
    """


S = TypeVar("S", bound=Spec)


@dataclass(frozen=True)
class Allocation:
    """One address or block, as the outside system has it."""

    id: str
    address: str
    prefix: int
    gateway: str | None = None
    token: str | None = None
    """The token that it bears. With none it is only lent, to one claim at a time, and is never released."""
    usable: bool = True
    """False if the address turned out not to be the token's alone. Moorage gets another, and then releases this."""
    spare: bool = False
    """Whether it bears the pool's spare mark, and so goes with the pool."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The claim options that it satisfies now."""
    version: str = ""
    """A version for the backend's own use, to make its next write conditional."""
    is_block: bool = False
    """Whether it is a block. `address` is then the block's first, and `prefix` is its length."""
    unfinished: bool = False
    """Whether a create has left it half made. No claim gets it as it is, and its `address` may be empty.

    The next `create` with its token finishes it or makes another, and Moorage releases what is left over.
    """

    def __str__(self) -> str:
        return f"{self.address}/{self.prefix}" if self.is_block else self.address or self.id


def block_of(allocation: Allocation) -> Block | None:
    """Return the addresses of an allocation, or None if it has none yet."""
    if allocation.unfinished and not allocation.address:
        return None
    address = parse_address(allocation.address)
    return subnet_of(address, allocation.prefix) if allocation.is_block else Block(address)


@dataclass(frozen=True)
class Request:
    token: str
    claim_name: str
    address: str | None = None
    """The one address that will do, or the first address of the one block."""
    options: Mapping[str, str] = field(default_factory=dict)
    in_use: int = 0
    """How many addresses the pool's other claims hold."""
    drained: Sequence[tuple[str, str]] = ()
    """The first and last address of ranges that are too large to try one by one. `is_taken` covers these too."""
    is_taken: Callable[[str], bool] = lambda _: False
    """Whether Moorage would turn this address or CIDR down. A backend that can choose should pass those over."""
    prefix_length: int | None = None
    """The length of the block that is asked for. It is only ever set for a backend that `gives_blocks`."""
    lost: Allocation | None = None
    """What the claim has, and the system no longer keeps for it. It is asked for whatever the pool would give now."""
    dns_name: str | None = None
    """The name of the claim's Machine or endpoint, or the one that a user chose. It has not been checked."""

    def accepts(self, allocation: Allocation) -> bool:
        if allocation.unfinished or not allocation.usable:
            return False
        length = allocation.prefix if allocation.is_block else None
        is_as_asked = length == self.prefix_length and self.address in (None, allocation.address)
        return is_as_asked and not self.is_taken(str(allocation))


class Backend(ABC, Generic[S]):
    """One pool's view of an outside system. Methods block, and are called one at a time, in a thread.

    Any call may be the last before a crash, may be made again, and may take effect long after it failed.
    An instance is dropped at any time, and always when the spec or the Secret changes.

    Do not wait on the network inside a `functools.cached_property`. In Python 3.11 all instances share its lock,
    so one slow pool would stall the others.
    """

    kind: ClassVar[str]
    """The pool's kind, in the group ipam.moorage.dev."""
    spec_type: type[S]
    claim_options: ClassVar[tuple[str, ...]] = ()
    """Annotations under `ipam.moorage.dev/` that are passed on from a claim."""
    gives_blocks: ClassVar[bool] = False
    """Whether `create` heeds `Request.prefix_length`."""
    puts_back: ClassVar[bool] = False
    """Whether `create` heeds `Request.lost`: it gives that address again, or raises Taken if another has it."""

    def __init__(self, spec: S, secret: Mapping[str, str], http: requests.Session, spare_mark: str | None) -> None:
        self.spec = spec
        self.http = http
        """The session for requests. It has timeouts and `--allowed-endpoints`, trusts `cacert`, and never redirects.

        A network failure raises Unavailable. A backend that connects in another way must see to all this itself.
        """
        self.spare_mark = spare_mark
        """What this pool's spares bear. It is set before `keep` is first called."""
        self.confidential = {value for key, value in secret.items() if key != "url"}
        """Texts that are cut out of every error message. Add any credential that you parse out of a larger one."""
        self._secret = secret

    def credential(self, key: str) -> str:
        """Return a value of the pool's Secret. A tenant writes it, so never take it for a file, module or command."""
        if not (value := self._secret.get(key, "").strip()):
            raise Misconfigured(f"the Secret {self.secret_name(self.spec)} has no key {key!r}")
        self.confidential |= set() if key == "url" else {value}
        return value

    @classmethod
    @abstractmethod
    def secret_name(cls, spec: S) -> str:
        """The Secret with the credentials, in the pool's namespace."""

    @classmethod
    def faults(cls, spec: S) -> Sequence[str]:
        """Return what is wrong with a spec, without sending a request. Each message names its field."""
        return ()

    @classmethod
    def network(cls, spec: S) -> str | None:
        """A name for the address space, if the spec puts the pool in one of its own."""
        return None

    @classmethod
    def known_ranges(cls, spec: S) -> Sequence[str]:
        """The addresses, ranges and CIDRs that the pool draws from, if the spec tells.

        The pool then honours the exclusions of the pools that it shares an address with.
        """
        return ()

    @classmethod
    def known_exclusions(cls, spec: S) -> Sequence[str]:
        """The addresses, ranges and CIDRs that the spec excludes. They bind the pools that it overlaps."""
        return ()

    @classmethod
    def known_gateway(cls, spec: S) -> str | None:
        """The gateway, if the spec tells. No other pool of the network then gives it."""
        return None

    @classmethod
    def known_preallocations(cls, spec: S) -> Sequence[str]:
        """The addresses that the spec keeps for this pool. No other pool of the network then gives them."""
        return ()

    @classmethod
    def how_marked(cls, spec: S, token: str) -> str:
        """Say how a resource bears the token, for a person who is told to "make it again, ..."."""
        return f"described as {marks.describe(token)}"

    @abstractmethod
    def find(self, token: str) -> Sequence[Allocation]:
        """Return every allocation that bears exactly this token, wherever the spec points now. Raise if in doubt."""

    @abstractmethod
    def create(self, request: Request) -> Allocation:
        """Allocate an address or a block, with the token in the same request, or return one to lend.

        Never resend the request after a failure. Give `request.address` if it is set, or raise Refused.
        Never delete what `find` would report as usable, since another replica may have chosen it.

        The system must give nobody else an address inside a block. Raise Exhausted if no block of that size is free,
        or ever could be, so that a SharedRange asks for a smaller one.
        """

    @abstractmethod
    def release(self, allocation: Allocation) -> None:
        """Delete the allocation by its id. It is not an error if it is already gone."""

    @abstractmethod
    def list(self) -> Sequence[Allocation]:
        """Return every allocation in the pool that bears any token, and every one that the pool may lend."""

    def warnings(self) -> Sequence[str]:
        """Return what only the system can tell is amiss with the pool. Raise Misconfigured if it can serve no claim.

        The pool shows the warnings in its condition `OutsideWarning`.
        """
        return ()

    @classmethod
    def retains(cls, spec: S) -> bool:
        """Whether what a claim gives back goes to `keep` instead of `release`."""
        return False

    def keep(self, allocation: Allocation, options: Mapping[str, str]) -> None:
        """Make an allocation fit to lend: undo what `options` asked for, and replace any token by the spare mark.

        `list` then shows it with `spare=True`, and it is released with the pool.
        """
        raise NotImplementedError

    def apply(self, allocation: Allocation, options: Mapping[str, str]) -> None:
        """Make a committed claim's allocation satisfy its options. It is not called if the allocation shows them."""
        raise NotImplementedError
