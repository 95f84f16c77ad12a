"""A few seeded runs, and the proof that such runs can fail and can be replayed. `make sim` runs many more."""

import collections
import os
import re
import subprocess
import sys

import pytest

from tests.sim.report import KINDS, kind_of, outcome_of, plain_kind_of
from tests.sweep.guards import GUARDS
from tests.sweep.home_guards import HOME_GUARDS
from tests.sweep.run_guards import RUN_GUARDS
from tests.sweep.scripted_guards import SCRIPTED_GUARDS
from tests.sweep.use_guards import USE_GUARDS

_IN_MEMORY = "memory or sharing"
"""The tests in tests/sharing run in memory without saying so in their names."""
ANY_SEED = ("mixed", "clusters")
GUARDS_BY_KIND = {"claims": GUARDS, "machines": USE_GUARDS, "clusters": HOME_GUARDS, **RUN_GUARDS}
LIKELY_SEEDS = {
    "a record that exists is another's": 92,
    "deletes are conditional": 134,
    "the claim's finalizer goes last": 380,
    "the collector reads the claim live": 192,
    "a pending record without a claim is freed": 64,
    "nothing is freed without evidence": 156,
    "an orphan gets its grace": 16,
    "a slow writer's address is deleted": 801,
    "a marked claim is not released": 16,
    "an endpoint is a use": 11,
    "what a Metal3Data rendered is a use": 163,
    "a claim that is made again gets its machine's address": 23,
    "an orphan is kept while its machine lives": 27,
    "a held address goes only to its own machine": 75,
    "a record tells what an unread Secret holds": 75,
    "a pool waits for a Secret that alone shows an address": 55,
    "a pivot makes the target the home": 12,
    "an endpoint that moved is held": 19,
    "a use counts in its namespace's networks": 22,
    "a use counts for the global pools that allow it": 49,
    "a use does not count for a pool that shuts it out": 81,
    "a use that its claim backs counts only there": 177,
    "a Machine's address is a use": 22,
    "a pod network counts against blocks": 113,
    "a request for one's own use passes no limit": 81,
    "a hosted control plane has only a port": 54,
    "a gateway binds the network": 81,
    "a pre-allocation binds the network": 17,
    "pools that share an address share their exclusions": 17,
    "a carved-out pool is not affected": 49,
    "a gateway that was given is not given away": 758,
    "a pool that arrives waits for its claims": 8,
    "an arrival is recalled once it is served": 8,
    "an IPAddress tells of an arrival once it is served": 8,
    "an arrival counts from its creation": 8,
    "the younger of two overlapping records gives way": 93,
    "deadlines go by the API server's clock": 34,
    "a released address is held for its machine": 45,
    "a record names its machine": 17,
    "a Cluster that was paused proves nothing": 16,
    "a restore is noticed": 14,
    "lost records are written back": 30,
    "the state file is read": 20,
    "the state file is believed only on evidence": 30,
    "the state file is kept until the write-back is done": 46,
    "an answer that may be late is read again": 36,
}
"""Tried first, to save time. A change to the product may move them; the test prints the seeds that it found."""


@pytest.mark.parametrize(
    ("kind", "seed"), [("etcd", 500152), ("etcd", 3396), ("mixed", 4167), ("claims", 3328), ("claims", 2188)]
)
def test_a_seed_that_found_a_fault_passes(kind, seed):
    assert outcome_of(seed, kind)[0] is None


def test_some_seeds_break_no_promise():
    outcomes = {seed: outcome_of(seed, plain_kind_of(seed)) for seed in range(31)}
    assert {seed: violation for seed, (violation, _) in outcomes.items() if violation} == {}
    struck = {name for _, counts in outcomes.values() for name in counts}
    assert struck >= {"crash", "freeze", "miss events", "moves", "restores", "requests: late", "users: force out"}
    assert struck >= {"users: replace unseen", "users: add vm", "replacements judged", "tenant: flood"}
    assert struck >= {"etcd restores", "lost addresses judged", "users: edit group", "claims served through a group"}


def test_some_runs_of_three_clusters_break_no_promise():
    outcomes = {seed: outcome_of(seed, "clusters") for seed in range(6)}
    assert {seed: violation for seed, (violation, _) in outcomes.items() if violation} == {}
    assert {name for _, counts in outcomes.values() for name in counts} >= {"moves", "boots", "crash", "etcd restores"}


@pytest.mark.slow
@pytest.mark.nightly
def test_more_runs_of_three_clusters_break_no_promise():
    outcomes = {seed: outcome_of(seed, "clusters") for seed in range(6, 60)}
    assert {seed: violation for seed, (violation, _) in outcomes.items() if violation} == {}
    struck = {name for _, counts in outcomes.values() for name in counts}
    assert struck >= {"moves: failed", "restores", "edges", "calm pivots judged", "waits: NeedsShare"}
    assert struck >= {"share --size", "share --return", "share --take-all", "outages for a whole move"}


def test_two_seeds_in_five_are_mixed_and_every_kind_has_some():
    kinds = collections.Counter(map(kind_of, range(5000)))
    assert kinds["mixed"] == 2000
    assert kinds.keys() == KINDS.keys() - {"clusters"}


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "kind"), [("6", "claims"), ("7", "machines"), ("16", "mixed"), ("3", "clusters")])
def test_a_seed_replays_the_very_same_run_in_another_process(seed, kind):
    def trace():
        command = [sys.executable, "-m", "tests.sim", "--replay", seed, "--kind", kind]
        return re.sub(r"\n\d+ s\n", "\n", subprocess.run(command, capture_output=True, text=True, check=True).stdout)

    first = trace()
    assert first.count("\n") > 100
    assert trace() == first


@pytest.mark.slow
@pytest.mark.nightly
@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind, guards in GUARDS_BY_KIND.items() for name in guards])
def test_some_seed_fails_without_this_guard(monkeypatch, record_property, kind, name):
    GUARDS_BY_KIND[kind][name].cut_out(monkeypatch)
    seeds = [seed for seed in (LIKELY_SEEDS.get(name, 0), *range(1500)) if kind in (*ANY_SEED, plain_kind_of(seed))]
    seed = next((seed for seed in seeds if outcome_of(seed, kind)[0]), None)
    assert seed is not None, "no seed misses the guard"
    monkeypatch.undo()
    assert outcome_of(seed, kind)[0] is None, "the seed fails with the guard too"
    record_property("the seed that misses each guard", {name: seed})


@pytest.mark.slow
@pytest.mark.nightly
@pytest.mark.parametrize("name", SCRIPTED_GUARDS)
def test_a_simulator_test_fails_without_this_guard(name):
    _, tests = SCRIPTED_GUARDS[name]
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "tests.sweep.scripted_guards", "-k", _IN_MEMORY, tests]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"CUT_GUARD": name}, check=False)
    assert re.search(r"^E +(AssertionError|assert|Failed: DID NOT RAISE)", result.stdout, re.MULTILINE), result.stdout[
        -2000:
    ]
