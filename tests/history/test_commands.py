"""`history` and `who --at`."""

import csv
import io
import json
import time

import msgspec
import pytest
from msgspec.structs import replace

from moorage.api.history import HISTORIES, Interval, page_of
from moorage.api.records import Holder, RecordedPool
from moorage.base.failure import Failure
from moorage.install import rbac
from moorage.install.parts import Choices
from tests.support.doctor import assert_one_line_failure, moorage
from tests.support.saved import IPAM, as_json, on, pool, record
from tests.support.tester import HISTORY, RECORD


def interval(name, address, since, until, end="Released", namespace="site-a", **names):
    claim, source = (
        Holder("IPAddressClaim", namespace, name, name),
        RecordedPool(IPAM, "InClusterIPPool", "site-a", "pool"),
    )
    return Interval("default", address, claim, source, f"2019-03-{since}Z", f"2019-03-{until}Z", end, **names)


def page(name, *intervals):
    fields = page_of(intervals, is_open=False)
    return HISTORIES.manifest(fields["metadata"] | {"name": name}, spec=fields["spec"])


EARLY = interval("early", "10.0.0.5", "01T08:00:00", "05T12:00:00", machine="web-1", cluster="edge")
OBJECTS = [
    page("a", EARLY, interval("lb", "10.0.0.16/28", "02T08:00:00", "06T08:00:00", "Moved", "site-b")),
    page("b", interval("late", "10.0.0.5", "05T18:00:00", "09T08:00:00", "Unobserved", host="=rack-1")),
    record("now", pool(), "10.0.0.5", "Bound"),
    record("rests", pool(), "10.0.0.6", "Resting"),
]


@pytest.fixture(autouse=True)
def in_tokyo(monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def claims(*arguments, objects=OBJECTS):
    found = on(objects, *arguments, read=as_json)
    return [each["claim"] for each in found.get("intervals", found.get("holders"))]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], ["early", "lb", "late", "now"]),
        (["10.0.0.5/24"], ["early", "late", "now"]),
        (["10.0.0.20"], ["lb"]),
        (["10.0.0.0/27", "-n", "site-b"], ["lb"]),
        (["Machine/web-1"], ["early"]),
        (["clusters/edge"], ["early"]),
        (["ipaddressclaim.ipam.cluster.x-k8s.io/late"], ["late"]),
        (["InClusterIPPool/pool", "--since", "2019-03-06T08:00:00Z", "--until", "2019-12-31"], ["lb", "late"]),
        (["--until", "2019-03-01"], ["early"]),
        (["--since", "30d"], ["now"]),
    ],
)
def test_history_is_narrowed_by_address_name_and_time(arguments, expected):
    assert claims("history", *arguments) == expected


@pytest.mark.parametrize(("short", "whole"), [("ma/web-1", "Machine/web-1"), ("claim/early", "IPAddressClaim/early")])
def test_history_takes_the_short_kinds_that_why_takes(short, whole):
    assert claims("history", short) == claims("history", whole) != []


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        ("2019-03-05T12:00:00.9Z", ["early"]),
        ("2019-03-05T12:00:01Z", []),
        ("2019-03-05 14:00+02:00", ["early"]),
        ("2019-03-05T21:00", ["early"]),
        ("2019-03-06", ["late"]),
        ("90m ago", ["now"]),
        ("0", ["now"]),
    ],
)
def test_who_had_it_at_a_time(at, expected):
    assert claims("who", "10.0.0.5", "--at", at) == expected


def test_an_answer_says_what_is_uncertain():
    assert "its end was not observed" in on(OBJECTS, "who", "10.0.0.5", "--at", "2019-03-07").stdout
    assert "answers for the time after" in on(OBJECTS, "who", "10.0.0.20", "--at", "2019-03-03").stdout
    assert (
        "nothing that ended before 2019-03-05T12:00:00Z" in on(OBJECTS, "who", "10.0.0.5", "--at", "2018-01-01").stdout
    )
    assert "Unobserved: no release was seen" in on(OBJECTS, "history").stdout
    assert "Who still has an address" in on(OBJECTS[:2], "history", read=as_json)["skipped"][0]


def test_an_interval_that_was_stored_twice_is_one():
    again = page("c", replace(EARLY, until="2019-03-05T13:00:00Z"))
    (found,) = on([*OBJECTS, again], "history", "Machine/web-1", read=as_json)["intervals"]
    assert found["until"] == "2019-03-05T13:00:00Z"
    stored = record("early", pool(), "10.0.0.5", "Bound", creationTimestamp=EARLY.since)
    stored["spec"]["claim"] = msgspec.to_builtins(EARLY.claim)
    assert [each["until"] for each in on([page("a", EARLY), stored], "history", read=as_json)["intervals"]] == [None]


def test_a_name_stays_text_in_a_spreadsheet():
    rows = list(csv.DictReader(io.StringIO(on(OBJECTS, "history", "10.0.0.5", "-o", "csv").stdout)))
    assert [row["host"] for row in rows] == ["", "'=rack-1", ""]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["who", "10.0.0.5", "--at", "last tuesday"], "is not a time"),
        (["who", "10.0.0.5", "--at", "9999-12-31T23:59-12:00"], "is not a time"),
        (["who", "10.0.0.5", "--at", "2999-01-01"], "nobody can say"),
        (["history", "--since", "1d", "--until", "2d"], "later than"),
        (["history", "Pod/a"], "one of these kinds"),
        (["history", "web-1"], "not an IP address"),
    ],
)
def test_a_question_that_cannot_be_read_is_refused(arguments, cause):
    with pytest.raises(Failure, match=cause):
        on(OBJECTS, *arguments)


def test_no_role_but_the_operators_may_read_the_history():
    roles = [each for each in rbac.manifests(Choices()) if "addresshistories" in json.dumps(each)]
    assert [each["metadata"]["name"] for each in roles] == ["moorage-claims"]


async def test_a_cluster_and_its_saved_objects_give_the_same_answer(site, user, operator, tmp_path):
    source = await user.pool()
    for name in ("gone", "here"):
        await user.bind(name, source)
    await user.release("gone")
    (tmp_path / "saved.json").write_text(json.dumps([*await user.all(RECORD), *await user.all(HISTORY)]))
    for where in (["--kubeconfig", site.plane.kubeconfig], ["--from", tmp_path / "saved.json"]):
        gone, here = json.loads((await moorage("history", "-o", "json", *where)).stdout)["intervals"]
        for each in (gone, here):
            found = await moorage("who", each["address"], "--at", each["since"], "-o", "json", *where)
            assert [holder["claim"] for holder in json.loads(found.stdout)["holders"]] == [each["claim"]]
    refused = await moorage("history", "--kubeconfig", site.plane.kubeconfig, "--as", "tenant")
    assert_one_line_failure(refused, "may list AddressRecords and AddressHistories")
