"""The judge of what is still held once every machine and claim is gone, and every grace has passed."""

from datetime import datetime
from urllib.parse import parse_qsl

from moorage.audit.doctor import Doctor
from moorage.audit.read.live import Reader
from moorage.base import clock
from tests.sim.judges import has_arrived, released_claims
from tests.support.history import CLAIM_KINDS, MARK, shown_name
from tests.support.tester import KEY, RECORD


async def unexplained_holds(site, forced_out, vanished_in_place):
    """Return a line for each record whose state has no reason that is still true, or that nothing reports."""
    records = site.history.now(RECORD)
    released = released_claims(site, site.history.departed) - forced_out
    faults, lasting = [], []
    for record in records:
        name, spec = record["metadata"]["name"], record["spec"]
        if spec["state"] == "Released" and datetime.fromisoformat(spec["until"]).timestamp() > clock.now():
            continue  # a token that waits for a late reply, and keeps no address
        if spec["claim"]["uid"] not in vanished_in_place and _has_a_reason(site, spec, released):
            lasting.append(record)
        else:
            faults.append(f"unexplained hold: {name} is {spec['state']} for {spec['claim']['name']}")
    if lasting:
        findings = await doctors_findings(site)
        faults += [
            f"unreported hold: doctor does not mention {record['metadata']['name']}, which is {record['spec']['state']}"
            for record in lasting
            if record["spec"]["state"] != "MovedAway" and not any(_is_about(finding, record) for finding in findings)
        ]
    return faults


async def doctors_findings(site):
    report = await Doctor(Reader(site.user.client), min_age=0, placeholders=False).report()
    return report.to_json()["findings"]


def _has_a_reason(site, spec, released):
    uid = spec["claim"]["uid"]
    match spec["state"]:
        case "Stranded":
            may_have_moved = _was_marked_for_a_move(site, spec["claim"]) or _has_a_stranded_sibling(
                site, spec, released
            )
            return "until" not in spec and (uid not in released or may_have_moved)
        case "MovedAway":
            if spec["pool"]["apiGroup"] == "ipam.moorage.dev" and not _is_here(site, spec["pool"]):
                return False
            if _may_have_been_a_copy(site, uid):
                return True
            return _was_marked_for_a_move(site, spec["claim"]) or _stayed_in_the_former_home(site, spec)
        case "Orphaned" if "outside" not in spec:
            # An address stays for as long as its token cannot be released.
            tokens = (record["spec"] for record in site.history.now(RECORD) if "outside" in record["spec"])
            blocked = (token for token in tokens if token["claim"]["uid"] == uid and token["state"] == "Releasing")
            return any(_has_a_reason(site, token, released) for token in blocked)
        case "Releasing":
            # A move takes the credentials along.
            return bool(spec["outside"].get("failure")) and not _is_here(site, spec["pool"])
    return False


def _has_a_stranded_sibling(site, spec, released):
    """A machine whose Cluster is gone counts as moved if another claim of that Cluster went unreleased."""
    records = site.history.now(RECORD)
    own = next((record for record in records if record["spec"] == spec), None)
    cluster = own and _cluster_of(own)
    if not cluster or any(
        (one["metadata"]["namespace"], one["metadata"]["name"]) == cluster for one in site.history.now("Cluster")
    ):
        return False
    siblings = (record["spec"] for record in records if record is not own and _cluster_of(record) == cluster)
    return any(other["state"] == "Stranded" and other["claim"]["uid"] not in released for other in siblings)


def _cluster_of(record):
    names = dict(parse_qsl(record["metadata"].get("annotations", {}).get(KEY + "given-to", "")))
    return (record["spec"]["claim"]["namespace"], names["cluster"]) if "cluster" in names else None


def _may_have_been_a_copy(site, uid):
    """Whether a move brought the claim, and it was deleted before it was served. A restore of etcd keeps that hold."""
    gone = (claim for claim in site.history.brought_back if claim["metadata"]["uid"] == uid)
    if any(has_arrived(claim) and not shown_name(claim) for claim in gone):
        return True
    states = (claim for peer in site.peers for kind in CLAIM_KINDS for _, claim in peer.history.states_of(kind))
    own = [claim for claim in states if claim["metadata"]["uid"] == uid]
    return any(map(has_arrived, own)) and not any(map(shown_name, own))


def _was_marked_for_a_move(site, holder):
    states = (stored["metadata"] for kind in (*CLAIM_KINDS, "IPAddress") for _, stored in site.history.states_of(kind))
    return any(
        (metadata["namespace"], metadata["name"]) == (holder["namespace"], holder["name"])
        for metadata in states
        if MARK in metadata.get("annotations", {})
    )


def _stayed_in_the_former_home(site, spec):
    states = (stored for kind in CLAIM_KINDS for _, stored in site.history.states_of(kind))
    was_here = any(stored["metadata"]["uid"] == spec["claim"]["uid"] for stored in states)
    return site is not site.peers[0] and not was_here


def _is_here(site, pool):
    present = (stored["metadata"] for stored in site.history.now(pool["kind"]))
    return any((there.get("namespace", ""), there["name"]) == (pool["namespace"], pool["name"]) for there in present)


def _is_about(finding, record):
    """Whether the finding names the record or its address. A token and its address's record share one finding."""
    address = (finding["address"] or "").partition("/")[0]
    names = [subject["name"] for subject in finding["objects"]]
    return record["metadata"]["name"] in names or (address and address == record["spec"]["assignment"]["address"])
