"""Works out a SharedRange's status."""

from moorage.api import reasons
from moorage.api.references import PoolKey
from moorage.api.shares import SharedRangeStatus
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.status import trouble_of
from moorage.controllers.ipam.view import View
from moorage.controllers.shared_ranges.needs import Need, latest_for, next_attempt, was_refused
from moorage.controllers.shared_ranges.stock import Stock
from moorage.kube.conditions import Condition, examples_of, summarize, with_condition
from moorage.pools import coverage
from moorage.runtime.outcome import Explanation

_OF_THE_PARENT = {
    reasons.OUTSIDE_UNREACHABLE: reasons.PARENT_UNREACHABLE,
    reasons.OUTSIDE_MISCONFIGURED: reasons.PARENT_MISCONFIGURED,
}
_LARGEST_COUNT = 2**63 - 1
_GOES_ON = "Claims are still served from the shares that this cluster has"


def status_of(stock: Stock, needs: list[Need], failure: str | None = None) -> SharedRangeStatus:
    shared = stock.shared
    why = Explanation(reasons.REQUEST_REFUSED, f"a request keeps failing: {failure}") if failure else None
    if why := why or _trouble(stock, needs):
        ready = Condition(
            "Ready", "False", why.reason, why.message + _remark(stock), observed_generation=shared.metadata.generation
        )
    else:
        source = f"takes shares from {shared.spec.parent.key}" if shared.spec.parent else "gives only from its shares"
        message = f"In this range of network {shared.spec.network!r}, this cluster {source}{_remark(stock)}"
        ready = Condition("Ready", "True", "Serving", message, observed_generation=shared.metadata.generation)
    return SharedRangeStatus(
        shares=stock.share_count,
        total=min(stock.own.size, _LARGEST_COUNT),
        free=min(stock.free.size, _LARGEST_COUNT),
        retiring=sum(
            1 for share in stock.shares if share.is_bound and not share.may_be_listed(shared, stock.addresses)
        ),
        waiting=_waiting(stock),
        conditions=with_condition(shared.status.conditions if shared.status else (), ready),
    )


def _waiting(stock: Stock) -> int | None:
    """Count the claims that wait, unless several shards write the status. Each knows only its own claims."""
    settings = stock.view.settings
    is_a_shard = settings.namespace or settings.watch_filter
    return None if is_a_shard and stock.shared.spec.parent is None else stock.waiting


def _remark(stock: Stock) -> str:
    """Return a sentence about the pools that is no failure, or nothing."""
    if partial := coverage.partly_governed(stock.shared, stock.pools):
        pool = partial[0]
        return (
            f". It governs only a part of {pool.key}, and this cluster gives all of {coverage.open_part(pool)}. "
            "If the home has those addresses too, widen spec.range or set spec.wholePools"
        )
    if stock.takes_shares and not (stock.knows_what_to_take or stock.missed_pools):
        return ". It governs no pool yet, and takes its first share once it does"
    return ""


def _trouble(stock: Stock, needs: list[Need]) -> Explanation | None:
    if stock.shared.faults:
        return Explanation(reasons.INVALID_SPEC, summarize(stock.shared.faults))
    if stock.missed_pools:
        pool = stock.missed_pools[0]
        message = (
            f"it governs no pool. {pool.key} overlaps the range but is in network {pool.network!r}, so it gives all "
            "of its addresses. Set spec.network to that, unless the pool is on a separate wire"
        )
        return Explanation(reasons.WRONG_NETWORK, message)
    if stock.shared.spec.parent:
        return cut_off(stock) or _unprotected(stock) or _lack(stock, needs)
    if (waiting := _waiting(stock)) or not stock.own:
        lack = "claims wait, and no address is free for them" if waiting else "this cluster has no share"
        advice = "Run `moorage share` against the range's home to give this cluster addresses, or set spec.from"
        return Explanation(reasons.NEEDS_SHARE, f"{lack}. {advice}", failure=bool(waiting))
    return None


def parent_trouble(view: View, key: PoolKey) -> Explanation | None:
    """Say why the pool cannot be asked for a share, as its own state shows."""
    if (parent := view.pools.get(key)) is None:
        return Explanation(reasons.PARENT_NOT_FOUND, gates.missing_pool(view, key).explanation.message)
    if why := trouble_of(view, parent, None):
        return Explanation(_OF_THE_PARENT.get(why.reason, reasons.PARENT_NOT_READY), why.message, why.failure)
    return None


def cut_off(stock: Stock) -> Explanation | None:
    """Say why the parent cannot be asked. A claim on it may know that before its next drift check."""
    assert stock.shared.spec.parent is not None
    why = parent_trouble(stock.view, stock.shared.spec.parent.key)
    for share in stock.asked:
        if why is None and share.claim.reason == reasons.POOL_NOT_READY and not share.block:
            why = Explanation(reasons.PARENT_UNREACHABLE, share.claim.explanation or "")
    return why._replace(message=f"{why.message}. {_GOES_ON}") if why and stock.own else why


def _unprotected(stock: Stock) -> Explanation | None:
    """Say which addresses the parent may give although this cluster may have them."""
    assert stock.shared.spec.parent is not None
    parent = stock.shared.spec.parent.key
    if lost := [str(share.block) for share in stock.shares if share.is_lost]:
        message = (
            f"{parent} has lost {examples_of(lost, 3)} and has not given it again, so no new address comes from it. "
            "The parent may give what is bound there to others. Moorage keeps asking, and gives up a share that is "
            "empty. `moorage doctor --peer-context HOME` shows what both clusters have"
        )
        return Explanation(reasons.SHARE_LOST, message)
    if stock.outside_shares:
        pool = next(pool.key for pool in stock.pools if pool.own_range.meets(stock.outside_shares[0].span))
        named = f"{pool.name} -n {pool.namespace}" if pool.namespace else pool.name
        message = (
            f"claims here have {examples_of(map(str, stock.outside_shares), 3)}, in no share, so {parent} may give "
            "the same. Moorage asks for the shares around them. If this lasts, record them by running this against "
            f"the home: moorage share {named} --size 1 --to-kubeconfig THIS_CLUSTER --apply"
        )
        return Explanation(reasons.ADDRESSES_OUTSIDE_SHARES, message)
    return None


def _lack(stock: Stock, needs: list[Need]) -> Explanation | None:
    """Say why a parent that answers does not meet a need."""
    assert stock.shared.spec.parent is not None
    parent = stock.shared.spec.parent.key
    if stock.outside and needs:
        blocks = examples_of((str(share.block) for share in stock.outside), 3)
        message = f"{parent} gave {blocks}, outside the range, and has yet to give a block inside it"
        return Explanation(reasons.SHARE_OUTSIDE_RANGE, f"{message}. If this lasts, correct spec.range or spec.from")
    for need in needs:
        if not need.asks:
            message = f"no further share could {need.words}: the range has no such block left that a pool would give"
            return Explanation(reasons.SHARES_DO_NOT_HELP, f"{message}. Check the pools' addresses, and spec.range")
        if need.is_hopeless:
            blocks = examples_of((str(share.block) for share in need.useless), 3)
            message = f"the shares {blocks} did not {need.words}, so no more is taken for that"
            return Explanation(reasons.SHARES_DO_NOT_HELP, f"{message}. `moorage map` shows what is in the way")
        latest = latest_for(stock, need)
        if latest and latest.claim.explanation and next_attempt(stock, need) is None:
            said = f"{latest.claim.key} says: {latest.claim.explanation}"
            if latest.claim.reason == reasons.POOL_EXHAUSTED:
                message = f"the parent gives no free block, however small, to {need.words}; {said}"
                return Explanation(reasons.PARENT_FULL, message)
            message = f"no share was given to {need.words}; {said}"
            return Explanation(reasons.SHARE_REFUSED, message, failure=was_refused(latest))
    return None
