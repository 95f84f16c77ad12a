"""What the operator asks of an outside system."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

import msgspec
import requests

from moorage.backends.errors import Misconfigured


class Spec(msgspec.Struct, rename="camel", omit_defaults=True):
    """The base of a pool's spec and of its parts. The pool's CRD is made from them."""


S = TypeVar("S", bound=Spec)


@dataclass(frozen=True)
class Allocation:
    """One address, as the outside system has it."""

    id: str
    address: str
    prefix: int
    gateway: str | None = None
    token: str | None = None
    """The token that it bears. With none it is only lent to a claim, and is not deleted with it."""
    usable: bool = True
    """Whether the claim may use it. False if the address turned out not to be the token's alone."""
    spare: bool = False
    """Whether it bears the pool's spare mark, and so goes with the pool."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The claim options that it satisfies now."""
    version: str = ""
    """A version for the backend's own use, to make its next write conditional."""


@dataclass(frozen=True)
class Request:
    token: str
    claim_name: str
    address: str | None = None
    """The one address that will do."""
    options: Mapping[str, str] = field(default_factory=dict)
    in_use: int = 0
    """How many addresses the pool's other claims hold."""
    drained: Sequence[tuple[str, str]] = ()
    """The first and last address of each range that is being drained. `is_taken` covers these too."""
    is_taken: Callable[[str], bool] = lambda _: False
    """Whether Moorage would turn this address down. A backend that can choose should pass those over."""

    def accepts(self, allocation: Allocation) -> bool:
        return (
            allocation.usable and self.address in (None, allocation.address) and not self.is_taken(allocation.address)
        )


class Backend(ABC, Generic[S]):
    """One pool's view of an outside system. Methods block, and are called one at a time, in a thread.

    Any call may be the last before a crash, may be made again, and may take effect long after it failed.
    """

    kind: ClassVar[str]
    """The pool's kind, in the group ipam.moorage.dev."""
    spec_type: type[S]
    claim_options: ClassVar[tuple[str, ...]] = ()
    """Annotations under `ipam.moorage.dev/` that are passed on from a claim."""

    def __init__(self, spec: S, secret: Mapping[str, str], http: requests.Session, spare_mark: str | None) -> None:
        self.spec = spec
        self.http = http
        """The session for requests. It has timeouts and `--allowed-endpoints`, trusts `cacert`, and never redirects."""
        self.spare_mark = spare_mark
        """What this pool's spares bear. It is set before `keep` is first called."""
        self.confidential = {value for key, value in secret.items() if key != "url"}
        """Texts that are cut out of every error message."""
        self._secret = secret

    def credential(self, key: str) -> str:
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
    def known_gateway(cls, spec: S) -> str | None:
        """The gateway, if the spec tells. No other pool of the network then gives it."""
        return None

    @classmethod
    def known_preallocations(cls, spec: S) -> Sequence[str]:
        """The addresses that the spec keeps for this pool. No other pool of the network then gives them."""
        return ()

    @abstractmethod
    def find(self, token: str) -> Sequence[Allocation]:
        """Return every allocation that bears exactly this token, wherever the spec points now. Raise if in doubt."""

    @abstractmethod
    def create(self, request: Request) -> Allocation:
        """Allocate an address, with the token in the same request, or return one to lend.

        Never resend the request after a failure.
        """

    @abstractmethod
    def release(self, allocation: Allocation) -> None:
        """Delete the allocation by its id. It is not an error if it is already gone."""

    @abstractmethod
    def list(self) -> Sequence[Allocation]:
        """Return every allocation in the pool that bears any token, and every one that the pool may lend."""

    @classmethod
    def retains(cls, spec: S) -> bool:
        """Whether what a claim gives back goes to `keep` instead of `release`."""
        return False

    def keep(self, allocation: Allocation, options: Mapping[str, str]) -> None:
        """Make an allocation fit to lend: undo what `options` asked for, and replace any token by the spare mark."""
        raise NotImplementedError

    def apply(self, allocation: Allocation, options: Mapping[str, str]) -> None:
        """Make a claim's allocation satisfy its options."""
        raise NotImplementedError
