"""Tells which pools a Metal3Data has rendered addresses from, and whether anything but its Secrets says which."""

from moorage.api.groups import GROUP_CLAIM_KIND
from moorage.api.metal3_data import FromAnnotation, FromPool, Metal3Data
from moorage.api.records import AddressRecord
from moorage.api.references import ClaimKey, PoolKey
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool
from moorage.records import holds


def pools_at_risk(view: View, data: Metal3Data, source: FromPool | FromAnnotation) -> list[Pool]:
    """Return the pools that could give away what the data rendered from this source."""
    candidates = pools_for(view, data, source)
    if any(_is_accounted_for(view, data, named, pool) for named, pool in candidates):
        return []
    labels = view.labels_of(data.namespace)
    # An outside system keeps track of its addresses itself.
    return [pool for _, pool in candidates if pool.layout and not pool.limits.excludes(labels)]


def _is_accounted_for(view: View, data: Metal3Data, named: PoolKey, pool: Pool) -> bool:
    """Whether a record or an IPAddress keeps an address of the pool for the data."""

    def has_an_address(name: ClaimKey) -> bool:
        records = (record for record in view.records.by_claim[name] if _was_given_before(view, record))
        pools = [*(record.pool for record in records), *(shown.named_pool for shown in view.addresses.by_claim[name])]
        return pool.key in pools

    if has_an_address(usual_name(view, data, named)):
        return True
    if any(claim.is_owned_by(data) and has_an_address(claim.key) for claim in view.claims.by_pool[pool.key]):
        return True
    held = (record for record in view.records.by_tenant[pool.key, data.namespace] if record.state.held)
    return any(data.uid in holds.keepers_of(holds.holds_of(record)) for record in held)


def _was_given_before(view: View, record: AddressRecord) -> bool:
    """A pending record is for a new address, unless its claim was made to get the rendered one back."""
    claim = view.holder_of(record) if record.is_pending else None
    return not record.is_pending or bool(claim and record.block and claim.requested_address == record.block.first)


def pools_for(view: View, data: Metal3Data, source: FromPool | FromAnnotation) -> list[tuple[PoolKey, Pool]]:
    """Return what the template may name, each with the pool that it means, the likeliest first.

    Some releases of the provider ignore the pool's kind.
    """
    if isinstance(source, FromAnnotation):
        named = [pool for key, pool in view.pools.items() if key.namespace == data.namespace and pool.layout]
        return [(pool.key, pool) for pool in named if pool.key.group_kind == data.DEFAULT_POOL_KIND]
    meant = [(key, key) for key in (source.pool(data.namespace), FromPool(source.name).pool(data.namespace))]
    if (group_key := meant[0][0]).is_a_group and view.groups:
        recorded = [each.pool for each in view.records.by_claim[usual_name(view, data, group_key)]]
        members = group.pools if (group := view.group(group_key)) else []
        meant = [(group_key, key) for key in (*recorded, *sorted(members, key=view.installed.is_outside))]
    return [(name, pool) for name, key in dict.fromkeys(meant) if (pool := view.pools.get(key)) and not pool.errors]


def usual_name(view: View, data: Metal3Data, named: PoolKey) -> ClaimKey:
    kind = GROUP_CLAIM_KIND if named.is_a_group else next(iter(view.installed.pool_kinds[named.group_kind].conventions))
    return ClaimKey(kind, data.namespace, f"{data.name}-{named.name}")
