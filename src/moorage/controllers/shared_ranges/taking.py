"""Makes the claims on a parent, and deletes those that got no block and are no longer wanted."""

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.cluster_api import IPAddressClaim
from moorage.api.records import RecordState, Token
from moorage.api.shares import SharedRange, TakenFor, is_taken_share
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.moves import age_of
from moorage.controllers.shared_ranges.caches import Caches
from moorage.controllers.shared_ranges.listing import as_the_server_has_it
from moorage.controllers.shared_ranges.needs import Need, latest_for, needs_of, next_attempt, was_refused
from moorage.controllers.shared_ranges.shares import Share, next_name
from moorage.controllers.shared_ranges.stock import Stock
from moorage.runtime.outcome import Requeue

START_OVER_SECONDS = 600
"""After this, a need for which the parent refused every block that was named asks for them all again."""


async def take(caches: Caches, name: str) -> None:
    """Make one claim, if one is needed. Its watch event brings the next reconcile."""
    stock = caches.stock(name)
    if stock is None or not _may_ask(stock) or not (_lost(stock) or _next(stock)):
        return
    stock = await as_the_server_has_it(caches, stock)
    if stock is None or not _may_ask(stock):
        return
    shared = stock.shared
    if has_an_unlisted_share(stock):
        raise Requeue("a share has yet to be listed")
    if keys.SHARES not in shared.metadata.finalizers:
        await protect(caches, shared)
        raise Requeue("the SharedRange has its finalizer now")
    if token := _lost(stock):
        assert token.address is not None
        note = TakenFor(name, shared.spec.network, str(token.address))
        await _create(caches, shared, token.claim.name, note, token.address.prefix_length, token.address)
    elif found := _next(stock):
        need, attempt = found
        host_bits, block = need.asks[attempt]
        note = TakenFor(name, shared.spec.network, need.name, attempt)
        await _create(caches, shared, next_name(shared, stock.shares), note, stock.width - host_bits, block)


def has_an_unlisted_share(stock: Stock) -> bool:
    """Whether a share is bound and not yet counted as free. It may be all that is needed."""
    return any(str(share.block) not in stock.shared.taken for share in stock.listed)


async def protect(caches: Caches, shared: SharedRange) -> None:
    await caches.ranges.patch(shared, {"metadata": {"finalizers": [*shared.metadata.finalizers, keys.SHARES]}})


async def dismiss(caches: Caches, name: str) -> None:
    """Delete the claims that have no block, and that a later one has replaced or that nothing needs."""
    asking = [share for share in caches.shares(name) if not (share.block or share.claim.terminating)]
    if not asking:
        return
    stock = caches.stock(name)
    wanted = [latest_for(stock, need) for need in needs_of(stock)] if stock else []
    for share in asking:
        is_ours = caches.view.settings.selects(share.claim) and caches.view.installed.serves(share.claim)
        if is_ours and not _is_recovering(caches, share) and _is_over(share, is_wanted=share in wanted):
            await _delete(caches, share)


async def _delete(caches: Caches, share: Share) -> None:
    """Delete the claim, unless it has come back. Another replica then sees a need, and would make it again at once."""
    key = share.claim.key, share.note.need, share.note.attempt
    if caches.dismissed.get(key, share.claim.uid) == share.claim.uid:
        caches.dismissed[key] = share.claim.uid
        await caches.claims.delete(share.claim)


def _is_over(share: Share, *, is_wanted: bool) -> bool:
    if is_wanted:
        has_one_place = share.claim.requested_address is not None
        return has_one_place and was_refused(share) and age_of(share.claim) >= START_OVER_SECONDS
    return True


def _is_recovering(caches: Caches, share: Share) -> bool:
    return any(_is_stranded(token) for token in caches.view.tokens.by_claim[share.claim.key])


def _is_stranded(token: Token) -> bool:
    return token.state is RecordState.STRANDED and token.address is not None and not token.is_given_up


def _may_ask(stock: Stock) -> bool:
    """Whether the parent is here and open. A claim on one that does not answer keeps trying by itself."""
    parent = stock.shared.spec.parent
    if parent is None or not stock.takes_shares or stock.shared.terminating:
        return False
    view = stock.view
    return view.installed.is_outside(parent.key) and gates.closed(view, parent.key, parent.namespace) is None


def _next(stock: Stock) -> tuple[Need, int] | None:
    for need in needs_of(stock):
        if (attempt := next_attempt(stock, need)) is not None:
            return need, attempt
    return None


def _lost(stock: Stock) -> Token | None:
    """Return a share that the parent still holds, and whose claim was forced out or lost in a restore of etcd."""
    assert stock.shared.spec.parent is not None
    for token in stock.view.tokens.by_pool[stock.shared.spec.parent.key]:
        is_here = (
            token.address and is_taken_share(token.claim, token.pool) and stock.addresses.meets(token.address.span)
        )
        if is_here and _is_stranded(token) and stock.view.claims.get(token.claim) is None:
            return token
    return None


async def _create(
    caches: Caches, shared: SharedRange, name: str, note: TakenFor, length: int, block: Block | None
) -> None:
    """Create a share's claim. It has no owner and names no Cluster, so that no move takes it along."""
    assert shared.spec.parent is not None
    annotations = {keys.TAKEN_FOR: note.encode(), keys.PREFIX_LENGTH: str(length)}
    if block:
        annotations[keys.REQUESTED_ADDRESS] = str(block)
    metadata = {
        "namespace": shared.spec.parent.namespace,
        "name": name,
        "labels": {key: value for key, value in shared.metadata.labels.items() if key == keys.WATCH_FILTER},
        "annotations": annotations,
        "finalizers": [keys.SHARES],
    }
    spec = caches.view.installed.dialect_of[IPAddressClaim.KIND].claim_spec(shared.spec.parent.key)
    await caches.claims.create_or_get(caches.claims.resource.manifest(metadata, spec=spec))
