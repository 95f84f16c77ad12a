"""The pool kind that a backend brings."""

import re
from dataclasses import dataclass
from typing import Any

import msgspec

from moorage.addresses import Block, SpanSet, parse_entry
from moorage.api.pools import OutsidePool, PoolObject
from moorage.api.records import Access, Token
from moorage.backends import Backend, Misconfigured, Spec
from moorage.kube.fields import SPEC, FieldError
from moorage.kube.objects import Json
from moorage.pools.kind import PoolKind
from moorage.pools.layout import FieldErrors

_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
_PATH = re.compile(rf"spec((?:{_STEP.pattern})*)")


@dataclass(frozen=True)
class OutsideKind(PoolKind):
    backend: type[Backend[Any]]

    def read_spec(self, written: Json) -> Spec:
        try:
            spec: Spec = msgspec.convert(written, self.backend.spec_type)
        except msgspec.ValidationError as error:
            raise Misconfigured(f"spec: {error}") from None
        return spec

    def layout(self, pool: PoolObject, problems: FieldErrors) -> None:
        try:
            spec = self.read_spec(written := self.access(pool).pool_spec)
            problems.errors += map(_field_error, self.backend.faults(spec))
            # The backend has named any fault in these.
            known = FieldErrors()
            known.gateway(SPEC, self.backend.known_gateway(spec))
            problems.gateways += known.gateways
            for text in self.backend.known_preallocations(spec):
                if (address := known.address(SPEC, text)) is not None:
                    problems.preallocated.append(Block(address).span)
            exclusions = list(self.backend.known_exclusions(spec))
            problems.excluded += known.entries(SPEC, exclusions).values()
            problems.readable += known.entries(SPEC, self.backend.known_ranges(spec)).values()
            field = next((SPEC / name for name, value in written.items() if value == exclusions), SPEC)
            problems.warn_of_host_bits(field, exclusions, SpanSet(problems.readable))
        except Exception as error:  # a backend's own code makes only its own pool invalid
            problems.errors.append(FieldError(SPEC, str(error) or type(error).__name__))

    def network(self, pool: PoolObject) -> str | None:
        try:
            return self.backend.network(self.read_spec(_written_spec(pool)))
        except Exception:
            return None

    def access(self, pool: PoolObject) -> Access:
        written = _written_spec(pool)
        return Access(self.backend.secret_name(self.read_spec(written)), written)

    def lists(self, access: Access, block: Block | None) -> bool:
        """Whether the spec tells that its list has this address. One that is only found by its token is misplaced."""
        ranges = self.backend.known_ranges(self.read_spec(access.pool_spec))
        return block is not None and SpanSet(map(parse_entry, ranges)).covers(block.span)

    def has_come_to(self, token: Token, access: Access) -> bool:
        """Whether the token belongs to this access once its own leads nowhere, as when a prefix has changed VRF."""
        return access.secret == token.outside.access.secret and self.lists(access, token.address)

    def how_marked(self, token: Token) -> str:
        return self.backend.how_marked(self.read_spec(token.outside.access.pool_spec), token.name)


def _field_error(fault: str) -> FieldError:
    """Convert what a backend says. The public interface has plain texts, which begin with their field."""
    field = SPEC
    if path := _PATH.match(fault):
        for name, position in _STEP.findall(path[1]):
            field /= name or int(position)
    return FieldError(field, fault)


def _written_spec(pool: PoolObject) -> Json:
    assert isinstance(pool, OutsidePool)
    return pool.spec
