"""Compares the stored history of addresses with what the watches showed. It shares no code with the operator."""

import base64
import gzip
import ipaddress
import json
import math
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import parse_qsl

_KEY = "ipam.moorage.dev/"
_IN_USE = ("Bound", "Orphaned", "Stranded")
_MARK = "clusterctl.cluster.x-k8s.io/delete-for-move"
_GZIP = "H4sI"
"""In base64. A test may damage a page."""
_SLACK = 2
"""In seconds. A time is cut to a whole one, and the operator knows the server's clock to within another."""


def intervals_on(page):
    return [json.loads(line) for line in gzip.decompress(base64.b64decode(page["spec"]["intervals"])).splitlines()]


@dataclass
class _Run:
    """The states in which one record kept its address for one claim."""

    key: tuple
    earliest: float
    """Before this, the address was not that claim's."""
    began: float
    states: list = field(default_factory=list)
    ended: float = math.inf
    stored: list = field(default_factory=list)


class IntervalJudge:
    def __init__(self, times, deleted_by_hand):
        """`times` has the server's time for each revision. Without it, only the order of the writes is judged."""
        self._times, self._deleted_by_hand, self._found = times, deleted_by_hand, []
        self._open, self._runs = {}, {}
        self._holder_since, self._shown_until, self._shown, self._published = {}, {}, set(), set()
        self._intervals, self._from_before = {}, set()
        self._moved_at = {}
        """By a claim's UID. A move marks its IPAddress once the other cluster has both, and the claim only later."""

    def judge(self, events, began_at):
        """`began_at` is the revision up to which the events are only a listing."""
        for revision, change, each in events:
            self._revision, self._now = revision, self._times.get(revision)
            is_gone, self._is_listed = change in ("DELETED", "VANISHED"), revision <= began_at
            if each["kind"] == "AddressRecord" and "outside" not in each["spec"]:
                self._record(each, is_gone)
            elif each["kind"] == "AddressHistory" and not is_gone:
                self._page(each, change)
            elif each["kind"] == "IPAddress":
                claim = each["spec"].get("claimRef") or each["spec"]["claim"]
                self._published.add((each["spec"]["address"], claim["name"], each["metadata"]["creationTimestamp"]))
                for owner in each["metadata"].get("ownerReferences", ()) if _MARK in _annotations(each) else ():
                    self._moved_at.setdefault(owner["uid"], self._now)
            elif each["kind"] in ("IPAddressClaim", "IPClaim"):
                self._claim(each, is_gone)
        for text, interval in self._intervals.items():
            if text not in self._from_before and not any(interval in run.stored for run in self._runs_for(interval)):
                self._found.append(f"wrong interval: no record was as in {interval}")
        return self._found

    def _claim(self, claim, is_gone):
        uid, status = claim["metadata"]["uid"], claim.get("status", {})
        if is_gone or "deletionTimestamp" in claim["metadata"]:
            if uid in self._shown:
                self._shown.remove(uid)
                self._shown_until[uid] = self._now
        elif status.get("addressRef") or status.get("address"):
            self._shown.add(uid)

    def _record(self, record, is_gone):
        uid, spec = record["metadata"]["uid"], record["spec"]
        key = spec["network"], _address_in(spec), tuple(sorted(spec["claim"].items()))
        is_in_use = spec["state"] in _IN_USE and not is_gone
        if (run := self._open.get(uid)) and not (is_in_use and run.key == key):
            self._close(self._open.pop(uid), None if is_gone else spec["state"])
        if self._holder_since.get(uid, (None,))[0] != key or spec["state"] in ("Resting", "MovedAway"):
            is_unknown = self._is_listed or _KEY + "lost-in-restore" in _annotations(record)
            self._holder_since[uid] = key, -math.inf if is_unknown else self._now
        if is_in_use:
            if uid not in self._open:
                self._open[uid] = _Run(key, self._holder_since[uid][1], self._now)
                self._runs.setdefault(key, []).append(self._open[uid])
            self._open[uid].states.append(record)

    def _page(self, page, change):
        is_restored = change == "ADDED" and any("restore" in label for label in page["metadata"]["labels"])
        for interval in intervals_on(page) if page["spec"]["intervals"].startswith(_GZIP) else ():
            text = json.dumps(interval)
            if self._is_listed or is_restored:
                self._from_before.add(text)
            if text not in self._intervals:
                self._intervals[text] = interval
                for run in self._runs_for(interval):
                    run.stored += [interval] * self._fits(interval, run)

    def _runs_for(self, interval):
        return self._runs.get((interval["network"], interval["address"], tuple(sorted(interval["claim"].items()))), [])

    def _fits(self, interval, run):
        """Whether the interval names what the record did, and claims no time outside the run."""
        names = {role: interval[role] for role in ("machine", "cluster", "host") if role in interval}
        if not any(names == _names_in(state) and interval["pool"] == state["spec"]["pool"] for state in run.states):
            return False
        if self._now is None:
            return True
        since, until = _moment(interval["since"]), _moment(interval["until"])
        published = run.states[0]["spec"]["assignment"]["address"], interval["claim"]["name"], interval["since"]
        is_early = since < run.earliest - _SLACK and not (published in self._published or self._was_late(run, since))
        return not is_early and since <= run.began + _SLACK and since <= until <= min(run.ended, self._now) + _SLACK

    def _was_late(self, run, since):
        """Whether the start is that of a write which was under way for long. Its record was nobody else's by then."""
        others = (other for key, runs in self._runs.items() if key[:2] == run.key[:2] for other in runs)
        ends = (_moment(one["until"]) for other in others if other.began < run.began for one in other.stored[:1])
        return _KEY + "since" in _annotations(run.states[0]) and all(end <= since + _SLACK for end in ends)

    def _copies_of(self, run):
        """The times since the run's start at which its claim got a record of the address in another network."""
        others = (one for one in self._holder_since.values() if one[0] != run.key and one[0][1:] == run.key[1:])
        return [since for _, since in others if since and since >= run.began]

    def _close(self, run, following):
        run.ended, last = self._now or math.inf, run.states[-1]
        said = f"at revision {self._revision}: {last['metadata']['name']} of {last['spec']['claim']['name']}"
        if following is None and last["metadata"]["name"] in self._deleted_by_hand:
            return
        if not run.stored:
            self._found.append(f"missing interval {said} went from {last['spec']['state']} to {following}")
            return
        latest = max(reversed(run.stored), key=lambda interval: interval["until"])
        shown_until = self._shown_until.get(last["spec"]["claim"]["uid"])
        if latest["end"] == "Moved":
            shown_until = self._moved_at.get(last["spec"]["claim"]["uid"], shown_until)
        if latest["end"] == "NetworkChanged" and shown_until:
            shown_until = min([shown_until, *self._copies_of(run)])
        if shown_until and self._now and _moment(latest["until"]) < min(shown_until, run.ended) - _SLACK:
            self._found.append(f"wrong interval {said} ends before its claim let go: {latest}")
        if latest["end"] == "Released" and not _was_released(last, following):
            self._found.append(f"wrong interval {said} was not seen to be released: {latest}")


def _was_released(last, following):
    if last["spec"]["state"] == "Bound":
        return following in (None, "Resting")
    return following != "MovedAway" and _KEY + "released-at" in _annotations(last)


def _annotations(each):
    return each["metadata"].get("annotations", {})


def _names_in(record):
    given = dict(parse_qsl(_annotations(record).get(_KEY + "given-to", "")))
    roles = ("host",) if "host" in given and "keepers" not in given else ("machine", "cluster", "host")
    return {role: given[role] for role in roles if role in given}


def _address_in(spec):
    given = spec["assignment"]
    is_block = given.get("isBlock") or spec["pool"]["kind"].endswith("PrefixPool")
    network = ipaddress.ip_network(given["address"] + (f"/{given['prefix']}" if is_block else ""), strict=False)
    return str(network if network.num_addresses > 1 else network[0])


def _moment(stamp):
    return datetime.fromisoformat(stamp).timestamp()
