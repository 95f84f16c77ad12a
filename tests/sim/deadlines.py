"""Judges the deadlines in records by the server's clock, whatever the clocks of those who write and read them say."""

from datetime import datetime

from tests.sim.loop import server_time
from tests.support.history import CLAIM_KINDS
from tests.support.tester import RECORD

_SLACK = 1.5
"""An operator knows the server's time to within a second and one request."""


class DeadlineJudge:
    def __init__(self, site, settings):
        self.faults, self.judged = [], 0
        self._store, self._late_reply_window = site.plane.api.store, settings.late_reply_window
        self._longest = max(settings.orphan_grace, settings.stale_read_window)
        self._let_go_at = {}
        self._store.listeners.append(self._changed)

    def _changed(self, change):
        metadata = change.object["metadata"]
        if change.object["kind"] in CLAIM_KINDS and (change.new is None or "deletionTimestamp" in metadata):
            self._let_go_at.setdefault(metadata["uid"], server_time())
        elif change.object["kind"] == RECORD and (until := change.object["spec"].get("until")):
            deadline = datetime.fromisoformat(until).timestamp()
            if change.new is None:
                self._judge_end(change, deadline)
            elif change.old and change.old["spec"].get("until") != until:
                self._judge_beginning(change, deadline)

    def _judge_beginning(self, change, deadline):
        """A delay begins after its claim was deleted, and before it is stored."""
        spec = change.new["spec"]
        shortest, longest = (self._late_reply_window,) * 2 if spec["state"] == "Released" else (0, self._longest)
        if (missing := self._let_go_at.get(spec["claim"]["uid"], 0) + shortest - deadline) > _SLACK:
            self._report(change, f"was given a deadline at least {missing:.0f} s too early")
        if (excess := deadline - server_time() - longest) > _SLACK:
            self._report(change, f"was given a deadline at least {excess:.0f} s too late")

    def _judge_end(self, change, deadline):
        self.judged += 1
        if (left := deadline - server_time()) > _SLACK and not self._has_a_copy(change):
            self._report(change, f"was deleted {left:.0f} s before its deadline")

    def _has_a_copy(self, change):
        """Whether a change of network has left the address held by another record."""
        others = (other.new["spec"] for other in self._store.latest[change.kind].values())
        return any(spec["assignment"] == change.old["spec"]["assignment"] and "outside" not in spec for spec in others)

    def _report(self, change, fault):
        name, state = change.object["metadata"]["name"], change.object["spec"]["state"]
        self.faults.append(f"wrong delay at revision {change.revision}: the {state} record {name} {fault}")
