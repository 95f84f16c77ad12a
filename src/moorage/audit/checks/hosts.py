"""A host that would not boot from its address set."""

import json

from moorage.api.address_sets import AddressSet
from moorage.audit import codes, kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, finding
from moorage.audit.read import wiring
from moorage.audit.read.snapshot import Snapshot


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    for miswired in wiring.miswired(snapshot):
        if not (snapshot.is_moving_or_paused(miswired.address_set) or snapshot.is_moving_or_paused(miswired.host)):
            yield _of_host(snapshot, miswired)
            yield from snapshot.unchecked("Whether the Secrets that hosts name exist", kinds.SECRET)
    if not snapshot.has(kinds.HOST):
        for address_set in wiring.sets_that_wire(snapshot):
            yield f"Which Secrets hosts name: {snapshot.why_not(kinds.HOST)}"
            yield from _by_its_condition(address_set)


def _of_host(snapshot: Snapshot, miswired: wiring.Miswired) -> Finding:
    host = miswired.host
    gone = {field for field, name in miswired.secrets.items() if _is_gone(snapshot, host.namespace, name)}
    named = (
        f"its {field} from Secret {name}{', which does not exist,' if field in gone else ''}"
        for field, name in sorted(miswired.secrets.items())
    )
    said = f"takes {' and '.join(named)} and not from {miswired.address_set}"
    patch = json.dumps({"spec": dict.fromkeys(sorted(gone or miswired.secrets))})
    clear = f"kubectl patch baremetalhost -n {host.namespace} {host.name} --type merge -p '{patch}'"
    if gone:
        severity, fix = Severity.ERROR, f"Check that Moorage is running. If the host stays so, clear that: {clear}"
    else:
        severity = Severity.WARNING
        fix = (
            "Nothing, while a machine from a data template runs on it. To keep it so for good, set wireHost: false. "
            f"Otherwise, once the host is deprovisioned: {clear}"
        )
    return finding(codes.HOST_NOT_WIRED, severity, None, [host, miswired.address_set], said, fix)


def _is_gone(snapshot: Snapshot, namespace: str, name: str) -> bool:
    if (namespace, name) in snapshot.secrets:
        return snapshot.secrets[namespace, name] is None
    return snapshot.is_from_files and any(saved == namespace for saved, _ in snapshot.secrets)


def _by_its_condition(address_set: AddressSet) -> Results:
    wired = address_set.host_wired
    if wired and wired.status == "False":
        fix = "Once the host is deprovisioned, clear its spec.networkData and spec.metaData. Or set wireHost: false"
        yield finding(
            codes.HOST_NOT_WIRED, Severity.WARNING, None, [address_set], f"has not wired its host: {wired.message}", fix
        )
