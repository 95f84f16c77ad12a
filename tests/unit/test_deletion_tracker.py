"""How long the operator remembers how an object went."""

from moorage.api.meta import Departure
from moorage.base import clock
from moorage.controllers.moves import DeletionTracker


def test_a_departure_is_remembered_for_ten_minutes_at_least_and_twenty_at_most(monkeypatch):
    now = 0
    monkeypatch.setattr(clock, "monotonic", lambda: now)
    seen = DeletionTracker(longest_wait=30)
    for now in range(0, 4000, 50):
        seen.saw(Departure.MOVED, str(now))
        ages = {now - then for then in range(0, now + 1, 50) if seen.departure(str(then)) is Departure.MOVED}
        assert set(range(0, min(now, 600) + 1, 50)) <= ages <= set(range(1200))
    last, now = now, now + 1200
    assert seen.departure(str(last)) is None


def test_what_is_known_of_a_living_owners_parts_is_kept(monkeypatch):
    now = 0
    monkeypatch.setattr(clock, "monotonic", lambda: now)
    seen = DeletionTracker(longest_wait=30, living=lambda: {"alive"})
    for owner in ("alive", "gone"):
        seen.saw(Departure.MOVED, owner, "part")
        seen.missing_for(owner, "other")
    now = 86400
    assert (seen.departure("alive", "part"), seen.missing_for("alive", "other")) == (Departure.MOVED, 86400)
    assert (seen.departure("gone", "part"), seen.missing_for("gone", "other")) == (None, 0)
