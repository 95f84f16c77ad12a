"""How the API server's time is learnt from Date headers, which have whole seconds."""

from email.utils import formatdate
from types import SimpleNamespace

import pytest

from moorage.base import clock

START = 1_800_000_000.37


@pytest.fixture
def world(monkeypatch):
    world = SimpleNamespace(elapsed=0.0, host_error=0.0, server_error=0.0)
    host = SimpleNamespace(monotonic=lambda: world.elapsed, time=lambda: START + world.elapsed + world.host_error)
    monkeypatch.setattr(clock, "time", host)
    monkeypatch.setattr(clock, "_server", clock.ServerClock())
    return world


def ask(world, there=0.001, back=0.001):
    sent_at = world.elapsed
    date = formatdate(int(START + sent_at + there + world.server_error), usegmt=True)
    world.elapsed += there + back
    clock.note_reply(date, sent_at)


def error(world):
    return clock.now() - (START + world.elapsed + world.server_error)


def test_a_clock_that_agrees_is_left_alone_however_slow_the_replies(world):
    for there, back in [(0.001, 0.001), (15, 0), (0, 15), (0.3, 0.4)] * 20:
        ask(world, there, back)
        assert clock.now() == START + world.elapsed


@pytest.mark.parametrize("host_error", [3600, -3600, 2.5, -2.5])
def test_a_wrong_clock_is_right_to_a_second_after_one_reply_and_better_after_more(world, host_error):
    world.host_error = host_error
    ask(world)
    assert abs(error(world)) <= 1.002
    for _ in range(50):
        world.elapsed += 0.13
        ask(world)
    assert abs(error(world)) < 0.1


def test_a_step_of_the_hosts_clock_has_no_effect_even_before_the_next_reply(world):
    ask(world)
    world.host_error = 3600
    assert abs(error(world)) <= 1.002


@pytest.mark.parametrize("step", [3600, -3600])
def test_a_step_of_the_servers_clock_is_followed(world, step):
    ask(world)
    world.server_error = step
    ask(world)
    assert abs(error(world)) <= 1.002


@pytest.mark.parametrize("date", [None, "", "yesterday", "Thu, 31 Dec 99999999999 11:07:42 GMT"])
def test_a_date_that_cannot_be_read_teaches_nothing(world, date):
    clock.note_reply(date, 0)
    assert clock.now() == START
