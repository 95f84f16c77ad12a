"""Moorage's own records: those that hold an address back, and those that should be gone."""

from dataclasses import replace

from moorage.api import keys, metal3_data
from moorage.api.records import AddressRecord, RecordSpec, RecordState, Token
from moorage.api.shares import WITHDRAWN
from moorage.audit import codes, kinds
from moorage.audit.checks import departures, freeing
from moorage.audit.checks.inputs import CHECK_MOORAGE, CheckInput
from moorage.audit.findings import Finding, Results, Severity, finding
from moorage.audit.holders import share_kind
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.remedies import Remedy
from moorage.backends import marks
from moorage.consumers.lineage import KEEPERS
from moorage.records import holds

_RESUME = "Its claim gets it back once Moorage serves that claim. Lift any pause, and read its status"


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    yield from snapshot.unchecked("Moorage's records", kinds.RECORD)
    for record in (*snapshot.records, *snapshot.tokens):
        holder = snapshot.claim_of(record)
        if snapshot.is_pool_paused(record.pool) or (holder and snapshot.is_paused(holder)):
            continue
        claim_kind = kinds.CLAIMS.get(record.claim.kind)
        if claim_kind and not snapshot.has(claim_kind):
            yield f"Whether records have their claims: {snapshot.why_not(claim_kind)}"
        elif isinstance(record, Token):
            yield from check_token(inputs, record, holder is not None)
        else:
            address = snapshot.address_of(record)
            is_orphan = address is not None and snapshot.is_orphan(address)
            # In these states, the record of an orphan is part of the address's finding.
            if not (is_orphan and record.state in (RecordState.PENDING, RecordState.BOUND, RecordState.STRANDED)):
                yield from check_record(inputs, record, holder is not None)


def check_record(inputs: CheckInput, record: AddressRecord, has_holder: bool) -> Results:
    snapshot, block = inputs.snapshot, record.block
    claim, pool = snapshot.claims.get(record.claim), snapshot.pools.get(record.pool)
    if (lost := holds.lost_holder(record)) and lost != record.spec:
        yield _given_again(record, lost)

    if pool and pool.settled and record.spec.network != pool.network and record.claim != WITHDRAWN:
        yield _leaked(record, f"is not in the network of {pool.key}")
    elif record.state.held:
        if claim is None and _is_overdue(inputs, record):
            yield _leaked(record, f"is {record.state} but should be free by now")
        elif record.state is not RecordState.RESTING and not _was_just_released(inputs, record):
            yield _held(inputs, record, has_holder)
    elif not has_holder:
        fix, remedy = (CHECK_MOORAGE, None) if snapshot.address_of(record) else freeing.of(inputs, None, record)
        yield _leaked(record, f"keeps {block} for {record.claim}, which is gone", fix, remedy)
    elif claim and claim.address_name and claim.block not in (None, block):
        yield _leaked(record, f"keeps {block} for {claim.key}, which has {claim.block}")


def _leaked(record: AddressRecord, said: str, fix: str = CHECK_MOORAGE, remedy: Remedy | None = None) -> Finding:
    return finding(codes.LEAKED_RECORD, Severity.ERROR, record.address, [record], said, fix, remedy)


def _given_again(record: AddressRecord, lost: RecordSpec) -> Finding:
    other = f"{lost.claim.kind} {lost.claim.namespace}/{lost.claim.name}"
    said = (
        f"keeps {record.block} for {record.claim}, but after the backup that etcd was restored from it went to {other}"
    )
    fix = (
        f"Two machines may have the address. Find the one that runs on it. If that is the restored claim's, "
        f"run: kubectl annotate addressrecord {record.name} {keys.ALSO_GIVEN_TO}-. Otherwise delete that claim"
    )
    return finding(codes.GIVEN_AGAIN_BEFORE_RESTORE, Severity.WARNING, record.block, [record], said, fix)


def _held(inputs: CheckInput, record: AddressRecord, has_holder: bool) -> Finding:
    block, address = record.block, inputs.snapshot.address_of(record)
    if holds.lost_holder(record) == record.spec:
        said = f"keeps {block} for {record.claim}, which got it after the backup that etcd was restored from"
        fix = _RESUME
    else:
        why = "".join(f", which {hold.reason.words}" for hold in holds.holds_of(record)[:1])
        said = f"keeps {block} {record.state} for {record.claim}{why}"
        fix = "Finish the move. Deleting either copy of the claim would free the address under its machine"
    remedy = None
    if not has_holder:
        fix, remedy = freeing.of(inputs, address, record)
    if record.spec.until and not inputs.keeper_of(record):
        fix += f". Otherwise it is freed at {record.spec.until[:19]}Z"
    needs_a_person = record.state is RecordState.STRANDED and not holds.waits_for_its_machine(record)
    severity = Severity.ERROR if needs_a_person else Severity.WARNING
    found = finding(codes.HELD_ADDRESS, severity, block, [record, address], said, fix, remedy)
    return replace(found, is_expected=_has_moved_cleanly(inputs, record) and not departures.is_unused(inputs, record))


def _has_moved_cleanly(inputs: CheckInput, record: AddressRecord) -> bool:
    """Whether the address is another cluster's now, and nothing here has its claim's name or uses it."""
    if record.state is not RecordState.MOVED_AWAY or record.claim in inputs.snapshot.claims:
        return False
    # A share that has lost its claim can no longer be returned in the usual way.
    is_a_share = share_kind(record.claim, record.pool, record.block) is not None
    return not (is_a_share or holds.lost_holder(record) or inputs.keeper_of(record))


def _was_just_released(inputs: CheckInput, record: AddressRecord) -> bool:
    """Whether the record waits for a machine that may just be stopping. Most claims go a moment before it has."""
    options = inputs.options
    released = holds.with_reason(holds.holds_of(record), holds.Reason.STILL_IN_USE)
    return any(hold.since and options.now - hold.since < options.min_age for hold in released)


def _is_overdue(inputs: CheckInput, record: AddressRecord) -> bool:
    """Whether a held record should be free by now. Some holds outlast their time while a machine may need them."""
    if not (record.spec.until and inputs.options.has_lasted(record.spec.until)):
        return False
    standing = holds.holds_of(record)
    if any(hold.reason.lasts is holds.Lasts.UNTIL_A_PERSON_ACTS for hold in standing):
        return False
    if all(hold.reason.lasts is not holds.Lasts.WHILE_NEEDED for hold in standing):
        return True
    return _sees_all_users(inputs.snapshot, bool(holds.keepers_of(standing))) and not inputs.keeper_of(record)


def _sees_all_users(snapshot: Snapshot, has_keepers: bool) -> bool:
    """Whether the snapshot would show a machine that needs a held address."""
    if not snapshot.unread.keys().isdisjoint((*KEEPERS, kinds.CLUSTER, kinds.SET, kinds.SECRET)):
        return False
    has_machines, has_data = snapshot.has(kinds.MACHINE), snapshot.has(metal3_data.DATA)
    if snapshot.is_from_files:
        return has_machines and (has_data or not has_keepers)
    return has_machines or has_data or not has_keepers


def check_token(inputs: CheckInput, token: Token, has_holder: bool) -> Results:
    block = token.address
    if token.taken_outside and not token.is_given_up:
        said = f"keeps {block} for {token.claim}, but the outside system of {token.pool} has it for another"
        fix = (
            "Two machines may have the address. If that entry is not needed, delete it, and Moorage puts its own back. "
            f"If it is for this claim, describe it as {marks.describe(token.name)}. Otherwise replace the machine"
        )
        yield finding(codes.TAKEN_OUTSIDE, Severity.ERROR, block, [token], f"{said}: {token.taken_outside}", fix)
    if token.state is RecordState.RELEASING:
        if token.outside.failure:
            said = f"may have a resource in {token.pool}: {token.outside.failure}"
            fix = f"Restore access to the outside system of {token.pool}. Moorage keeps trying to release it"
            yield finding(codes.ORPHANED_OUTSIDE, Severity.ERROR, block, [token], said, fix)
    elif not (has_holder or token.state.held):
        yield _leaked(token, f"keeps a token for {token.claim}, which is gone")
    elif token.state is RecordState.STRANDED and not inputs.snapshot.records_of(token.claim, block):
        said = f"may have a resource in {token.pool}, for {token.claim}"
        yield finding(codes.HELD_ADDRESS, Severity.ERROR, block, [token], said, *freeing.of(inputs, None, token))
