"""Audits a cluster that Moorage serves, once the operators have nothing left to do.

It is made of the shipped checks, but `moorage doctor` must allow for work under way and for other providers.
This audit is stricter: nothing may be unfinished, and every bound claim must have Moorage's record and annotation.
It also blames Moorage only for its own work. Damage that only a person can mend is a warning, and these are left out:
the pools' own settings, claims whose owner is gone, and kinds of pool that Moorage does not serve.

An Orphaned record may outlast its time while its address is in use, or its machine is alive. To see that, the snapshot
must have the Machines, or the Metal3Data with their templates and Secrets.
"""

import math
from dataclasses import replace

from moorage.api import keys
from moorage.api.metal3_data import DATA, RenderedSecret
from moorage.api.records import RecordState, Token
from moorage.audit import AuditOptions, Finding, HolderTable, Severity, Snapshot, kinds
from moorage.audit.checks import addresses, claims, deletions, duplicates, records, rendered
from moorage.audit.checks.inputs import CHECK_MOORAGE, CheckInput
from moorage.audit.clashes import overlaps_among
from moorage.audit.findings import finding, findings_among


def audit(snapshot: Snapshot) -> list[Finding]:
    """Return the findings, errors first. An error is Moorage's fault."""
    _add_rendered_secrets(snapshot)
    usual = CheckInput(HolderTable(snapshot), AuditOptions())
    # What Moorage should have done is overdue at any age, even with a timestamp that is ahead of the clock.
    overdue = replace(usual, options=replace(usual.options, min_age=-math.inf))
    served = {kind for kind in kinds.POOLS if snapshot.has(kind)}
    given = [holder for holder in usual.holders.all if holder.address]
    findings = findings_among(
        [
            *(duplicates.of_overlap(snapshot, clash) for clash in overlaps_among(snapshot, given)),
            *rendered.check(overdue),
            *_check_claims(usual, overdue, served),
            *_check_addresses(overdue, served),
            *_as_warnings(deletions.check_other_kinds(usual)),
            *_check_records(replace(usual, options=replace(usual.options, min_age=0))),
        ]
    )
    return [found for found in findings if not found.is_expected]


def _add_rendered_secrets(snapshot):
    """Let the checks read what each Metal3Data rendered, in a snapshot that lists Secrets as it does other kinds."""
    for data in snapshot.all(DATA) if snapshot.has(kinds.SECRET) else ():
        for name in data.spec.by_key.values():
            secret = snapshot.get(kinds.SECRET, data.namespace, name)
            if secret and not isinstance(secret, RenderedSecret):
                secret = RenderedSecret(secret.metadata, secret.data)
            snapshot.secrets[data.namespace, name] = secret


def _as_warnings(results, code=None):
    """Turn the findings with this code, or all of them, into warnings."""
    for each in results:
        if isinstance(each, Finding):
            yield replace(each, severity=Severity.WARNING) if code in (None, each.code) else each


def _check_claims(usual, overdue, served):
    snapshot = usual.snapshot
    for claim in snapshot.claims.values():
        if claim.named_pool[:2] not in served or claim.marked_for_move or snapshot.is_paused(claim):
            continue
        if claim.terminating:
            if claim.consumer_finalizers:
                yield from _as_warnings(deletions.check_claim(usual, claim))
            elif claim.has_provider_finalizer:
                yield from deletions.check_claim(overdue, claim)
        elif (address := snapshot.address_shown_by(claim)) is None:
            results = claims.check_unbound(overdue, claim)
            says_why_it_waits = claim.address_name is None and claim.explanation
            yield from _as_warnings(results) if says_why_it_waits else results
        elif pool := snapshot.pools.get(claim.named_pool):
            yield from claims.check_bound(snapshot, claim, address, pool)


def _check_addresses(overdue, served):
    snapshot = overdue.snapshot
    for address in snapshot.addresses:
        if address.named_pool[:2] not in served:
            continue
        yield from _as_warnings(addresses.check_range(address, snapshot.pools.get(address.named_pool)))
        if snapshot.is_orphan(address) or _is_unadopted(snapshot, address):
            recorded = snapshot.records_of(address.claim, address.block)
            if not (recorded and recorded[0].state.held):
                yield from addresses.check_orphan(overdue, address)


def _is_unadopted(snapshot, address):
    """Whether a waiting claim shares only its name with the address. Other providers adopt by name; Moorage never."""
    claim = snapshot.claims.get(address.claim)
    return claim and not claim.address_name and claim.uid not in address.claim_uids and claim.block != address.block


def _check_records(inputs):
    snapshot = inputs.snapshot
    # A restore of etcd brings back claims whose addresses have gone to others, in an outside system too.
    given_twice = {each.claim for each in snapshot.records if keys.ALSO_GIVEN_TO in each.metadata.annotations}
    for record in (*snapshot.records, *snapshot.tokens):
        claim, claim_kind = snapshot.claims.get(record.claim), kinds.CLAIMS.get(record.claim.kind)
        has_holder = claim is not None and claim.uid == record.claim_uid
        is_paused = snapshot.is_pool_paused(record.pool) or (has_holder and snapshot.is_paused(claim))
        if is_paused or (claim_kind and not snapshot.has(claim_kind)):
            continue
        if isinstance(record, Token) and record.state is RecordState.RELEASING and not record.outside.failure:
            said = f"may have a resource in {record.pool}: its release is not finished"
            yield finding("OrphanedOutside", Severity.ERROR, record.address, [record], said, CHECK_MOORAGE)
        elif claim is None and _has_outlived_its_pool(snapshot, record):
            said = f"is {record.state} but should be free by now"
            yield finding("LeakedRecord", Severity.ERROR, record.block, [record], said, CHECK_MOORAGE)
        else:
            check = records.check_token if isinstance(record, Token) else records.check_record
            results = _as_warnings(check(inputs, record, has_holder), "HeldAddress")
            yield from _as_warnings(results, "TakenOutside") if record.claim in given_twice else results


def _has_outlived_its_pool(snapshot, record):
    """Whether the record keeps an address that was moved away, with no deadline, for an outside pool that is gone."""
    is_kept = record.state is RecordState.MOVED_AWAY and not (isinstance(record, Token) or record.spec.until)
    return is_kept and record.pool.group_kind in kinds.OUTSIDE_POOLS and record.pool not in snapshot.pools
