"""One address with two holders, whatever their pools, kinds and spellings."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.references import PoolKey
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, Subject
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.renderings import Rendering

_NAMED = 5


class _Holder(NamedTuple):
    block: Block
    pool: PoolKey
    words: str
    subjects: tuple[Subject, ...]


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    rendered = defaultdict(list)
    for each in inputs.renderings.unheld:
        # A claim that is only being released or restored still has the address for it.
        has_it = any(a.claim == c.key for a in snapshot.addresses_with(each.block) for c in each.own_claims)
        if each.block and not has_it and not snapshot.is_paused(each.consumer):
            rendered[each.block].append(each)
    return check_holders(snapshot, rendered)


def check_holders(snapshot: Snapshot, rendered: Mapping[Block, list[Rendering]]) -> Results:
    """Report the clashes among all IPAddresses and the given addresses that were rendered without a claim."""

    for blocks in _overlapping_runs(sorted({*snapshot.addresses_by_block, *rendered}, key=_widest_first)):
        if len(blocks) == 1 and len(snapshot.addresses_with(blocks[0])) + len(rendered.get(blocks[0], ())) == 1:
            continue
        networks = defaultdict(list)
        for block in blocks:
            users = {snapshot.network_of_pool(each.pool) for each in rendered.get(block, ())}
            for address in snapshot.addresses_with(block):
                network, claim = snapshot.network_of(address), snapshot.claims.get(address.claim)
                # What has lost its claim, or whose claim has lost its owner, may be just what that machine had.
                if network in users and (
                    snapshot.is_orphan(address)
                    or (claim and snapshot.has_lost_its_metal3_data(claim))
                    or (claim and any(each.is_named_for_it(claim) for each in rendered[block]))
                ):
                    continue
                words = f"{address.claim} from {address.named_pool}"
                subjects = tuple(Subject.of(each) for each in (address, claim) if each)
                networks[network].append(_Holder(block, address.named_pool, words, subjects))
            for each in rendered.get(block, ()):
                subject = Subject.of(each.consumer)
                holder = _Holder(block, each.pool, f"{subject}, which rendered it", (subject,))
                networks[snapshot.network_of_pool(each.pool)].append(holder)
        for network, holders in networks.items():
            yield from _clashes(network, holders)


def _widest_first(block: Block) -> tuple[int, int]:
    return block.first, -block.host_bits


def _overlapping_runs(blocks: list[Block]) -> list[list[Block]]:
    """Group sorted blocks, so that each group is one block and the blocks inside it."""
    runs: list[list[Block]] = []
    end = -1
    for block in blocks:
        if block.first <= end:
            runs[-1].append(block)
        else:
            runs.append([block])
            end = block.last
    return runs


def _clashes(network: str, holders: list[_Holder]) -> Results:
    by_block = defaultdict(list)
    for holder in holders:
        by_block[holder.block].append(holder)
    for run in _overlapping_runs(list(by_block)):
        rivals = sorted((holder for block in run for holder in by_block[block]), key=lambda each: each.subjects)
        if len(rivals) == 1:
            continue
        named = "; ".join(each.words for each in rivals[:_NAMED]) + ("; ..." if rivals[_NAMED:] else "")
        fix = "Replace all but one of the machines. Keep one that has a claim, so that no other claim gets the address"
        if len({each.pool for each in rivals}) > 1:
            fix += (
                ". If the pools serve separate networks, "
                f"give each its own label {keys.NETWORK}, or see --network-scope"
            )
        subjects = tuple(dict.fromkeys(subject for each in rivals for subject in each.subjects))
        message = f"{run[0]} has {len(rivals)} holders in network {network!r}: {named}"
        yield Finding("DuplicateAddress", Severity.ERROR, str(run[0]), subjects, message, fix)
