"""Whether a pool may be created, edited or deleted."""

from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.references import ClaimKey, PoolKey
from moorage.kube.fields import FieldError
from moorage.pools.layout import FieldErrors, Layout
from moorage.pools.pool import Pool

Holders = Callable[[PoolKey], Awaitable[list[tuple[ClaimKey, Block]]]]
"""Lists the claims and addresses of a pool. It is called only if the answer matters."""

_NAMED = 3
_FAULTS_NAMED = 10
_CASCADES = frozenset(
    {
        "system:serviceaccount:kube-system:generic-garbage-collector",
        "system:serviceaccount:kube-system:namespace-controller",
        "system:kube-controller-manager",
    }
)
"""Users that may delete a pool in use, which its finalizer keeps. A refusal would make them back off for minutes."""


@dataclass(frozen=True)
class Decision:
    refusal: str | None = None
    warnings: tuple[str, ...] = ()

    def warning_of(self, more: Iterable[str | FieldError]) -> "Decision":
        return Decision(self.refusal, (*self.warnings, *map(str, more))[:_FAULTS_NAMED])


async def on_write(old: Pool | None, new: Pool, spec_changed: bool, holders: Holders) -> Decision:
    """Refuse a pool that gains a fault, or whose spec loses addresses in use."""
    decision = on_faults(old.errors if old else (), new.errors, "the pool gives no address")
    if decision.refusal or not spec_changed:
        return decision
    # Of the spec alone, so that a fault in an annotation does not switch this check off.
    before, after = old and _spec_layout(old), _spec_layout(new)
    if old and before and after and (_takes_something_away(before, after) or _names_differ(old, new)):
        in_use = [(claim, block) for claim, block in await holders(new.key) if _gives(before, block, before)]
        if cut_off := [(claim, block) for claim, block in in_use if not _gives(after, block, before)]:
            advice = f"To retire addresses, annotate the pool {keys.DRAINING}, and remove them once they are free"
            return Decision(f"the edit would cut off addresses in use: {_listed(cut_off)}. {advice}")
        if in_use and _names_differ(old, new):
            return Decision(f"spec.namePrefix cannot change while addresses are named after it: {_listed(in_use)}")
    return decision.warning_of(new.warnings)


def on_faults(before: Collection[FieldError], after: Collection[FieldError], consequence: str) -> Decision:
    """Refuse new faults, and warn of those that stay. An object that is invalid already must remain editable."""
    if fresh := [error.message for error in after if error not in before]:
        return Decision(_abridged(fresh, "; ", _FAULTS_NAMED))
    return Decision().warning_of(f"{each}; {consequence} until this is corrected" for each in after)


def overlap_warnings(old: Pool | None, new: Pool, others: Iterable[Pool]) -> list[str]:
    """Warn of each pool that this write makes `new` overlap. One in another namespace is named by its kind only."""
    warnings = []
    for other in others:
        if other.key != new.key and (shared := _shared(new, other)) and not (old and _shared(old, other)):
            is_visible = other.key.namespace in ("", new.key.namespace)
            named = other.key if is_visible else f"a pool of kind {other.key.kind} in another namespace"
            warnings.append(
                f"the pool shares {shared} with {named}, so each can use up the other's addresses. "
                f"If they serve separate networks, give each its own label {keys.NETWORK}"
            )
    return list(dict.fromkeys(warnings))[:_NAMED]


async def on_delete(pool: Pool, username: str, holders: Holders) -> Decision:
    each = pool.object
    is_protected = each.metadata.finalizers and (each.terminating or username in _CASCADES)
    if each.marked_for_move or is_protected or keys.SKIP_DELETE_CHECK in each.metadata.annotations:
        return Decision()
    if in_use := await holders(pool.key):
        advice = f"Delete its claims first, or annotate it {keys.SKIP_DELETE_CHECK} to have it go with the last of them"
        return Decision(f"{pool.key} is in use: {_listed(in_use)}. {advice}")
    return Decision()


def _spec_layout(pool: Pool) -> Layout | None:
    return pool.layout or pool.kind.layout(pool.object, FieldErrors())


def _shared(one: Pool, other: Pool) -> Block | None:
    """Return the lowest address that both pools hand out in one network."""
    if not (one.layout and other.layout) or one.wanted_network != other.wanted_network:
        return None
    common = one.layout.addresses & other.layout.addresses
    return next((Block(span.first) for span in common), None)


def _gives(layout: Layout, block: Block, given_under: Layout) -> bool:
    """Whether the layout would give the block. One that was not of the usual size had its length asked for."""
    return bool(layout.segment_of(block, None if block.host_bits == given_under.host_bits else block.prefix_length))


def _takes_something_away(before: Layout, after: Layout) -> bool:
    return bool(before.addresses - after.addresses) or before.host_bits != after.host_bits


def _names_differ(old: Pool, new: Pool) -> bool:
    return old.address_name("", Block(1)) != new.address_name("", Block(1))


def _listed(holdings: list[tuple[ClaimKey, Block]]) -> str:
    return _abridged([f"{block} ({claim})" for claim, block in holdings], ", ", _NAMED)


def _abridged(items: list[str], separator: str, most: int) -> str:
    return separator.join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")
