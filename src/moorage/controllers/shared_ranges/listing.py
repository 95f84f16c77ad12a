"""Keeps `spec.taken` equal to the blocks that the parent holds for this cluster, and that are to stay."""

from collections.abc import Container

from moorage.addresses import SpanSet
from moorage.api import keys
from moorage.api.shares import SharedRange
from moorage.controllers.shared_ranges.caches import Caches
from moorage.controllers.shared_ranges.shares import Share
from moorage.controllers.shared_ranges.stock import Stock
from moorage.records.store import Cause
from moorage.records.withdrawal import WITHDRAWN


async def list_shares(caches: Caches, name: str) -> None:
    """List the shares that are bound, and no others. A replacement from Git may have wiped the list."""
    stock = caches.stock(name)
    if stock is None or _is_current(stock):
        return
    stock = await as_the_server_has_it(caches, stock)
    if stock and not _is_current(stock):
        await _write(caches, stock.shared, _entries(stock.listed))


async def as_the_server_has_it(caches: Caches, stock: Stock) -> Stock | None:
    """Read again before a write. A stale watch may lack a claim, or show one that is being released as alive."""
    return await caches.refresh(stock.shared.name)


async def unlist(caches: Caches, name: str, blocks: Container[str]) -> None:
    """Take the blocks out of the list. It writes even if they are not there, so that no late request lists them."""
    if shared := await caches.ranges.refresh("", name):
        await _write(caches, shared, [entry for entry in shared.taken if entry not in blocks])


async def reinstate_listed(caches: Caches, name: str) -> None:
    """End the rest of withdrawn blocks in listed shares: those that were put back, or were taken again."""
    withdrawn = caches.view.records.by_claim[WITHDRAWN]
    if not withdrawn or (stock := caches.stock(name)) is None:
        return
    network = stock.shared.spec.network
    for record in withdrawn:
        for share in stock.listed:
            covers = share.block and record.block and SpanSet([share.block.span]).covers(record.block.span)
            if covers and record.spec.network == network:
                await confirm_it_stays(caches, share)
                await caches.store.delete(record, Cause.STEP)
                break


async def confirm_it_stays(caches: Caches, share: Share) -> None:
    """Raise Requeue if the claim has been deleted. A withdrawal after that rewrites the record that was read before."""
    await caches.claims.confirm(share.claim)


def _is_current(stock: Stock) -> bool:
    return list(stock.shared.spec.taken) == list(stock.shared.taken) == _entries(stock.listed)


def _entries(shares: list[Share]) -> list[str]:
    return [str(block) for block in sorted({share.block for share in shares if share.block})]


async def _write(caches: Caches, shared: SharedRange, entries: list[str]) -> None:
    annotations = {keys.LISTED: f"{shared.uid}/{shared.revision}"}
    await caches.ranges.patch(shared, {"metadata": {"annotations": annotations}, "spec": {"taken": entries or None}})
