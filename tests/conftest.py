import asyncio
import collections
import contextlib
import gc
import logging
import os
import ssl

import pytest
import structlog
from hypothesis import settings

pytest.register_assert_rewrite(
    "tests.compatibility.upgrade",
    "tests.support",
    "tests.sweep.run",
    "tests.sweep.scenarios",
    "tests.sweep.outside_scenarios",
    "tests.sweep.set_scenarios",
)

from tests.sim.loop import Policy  # noqa: E402
from tests.sim.servers import MemoryServers  # noqa: E402
from tests.support.address_sets import SET_DIALECTS  # noqa: E402
from tests.support.clock import Clock  # noqa: E402
from tests.support.metal3 import DIALECTS  # noqa: E402
from tests.support.servers import RealServers  # noqa: E402
from tests.support.site import Site, narrowed  # noqa: E402

os.environ.setdefault("GOGC", "400")  # the servers trade some memory for time
gc.set_threshold(100_000, 5, 5)  # and so do the tests
ALL_REAL = any(os.environ.get(each) for each in ("MOORAGE_TEST_REAL", "MOORAGE_TEST_CRDS", "CLUSTERCTL"))
asyncio.set_event_loop_policy(Policy())

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def log_lines():
    """What the operator logs. An exception that it did not foresee fails the test."""
    lines = []

    def keep(_logger, level, line):
        lines.append({"level": level, **line})
        return line

    structlog.configure(
        processors=[structlog.processors.format_exc_info, keep, structlog.processors.KeyValueRenderer()],
        wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG),
        logger_factory=structlog.PrintLoggerFactory(),
    )
    yield lines
    assert not [line["exception"] for line in lines if line["level"] == "error"]


@pytest.fixture(scope="session", autouse=True)
def state_home(tmp_path_factory):
    """No operator that a test starts writes into the user's own state folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def no_system_certificates(monkeypatch):
    """No test trusts them, and loading them is a tenth of what a run of the sweep costs."""
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)


def pytest_generate_tests(metafunc):
    """Choose between servers in memory and real ones. Each variable in `ALL_REAL` makes all real."""
    simulated = metafunc.definition.get_closest_marker("simulated")
    is_real = ALL_REAL or metafunc.definition.get_closest_marker("real")
    if simulated and "where" in metafunc.fixturenames and not is_real:
        also_real = simulated.kwargs.get("also_real")
        marks = [pytest.mark.slow, *([pytest.mark.nightly] if also_real == "nightly" else [])]
        real = [pytest.param("real", marks=marks)] if also_real else []
        is_slow = metafunc.definition.get_closest_marker("slow_in_memory")
        metafunc.parametrize("where", [pytest.param("memory", marks=[pytest.mark.slow] if is_slow else []), *real])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if hasattr(item, "callspec") and item.callspec.params.get("where") == "memory":
            item.own_markers[:] = [mark for mark in item.own_markers if mark.name != "netbox"]


def pytest_collection_finish():
    """The modules and the collected tests live for ever, so the garbage collector need not search them again."""
    gc.freeze()


@pytest.fixture
def where():
    return "real"


@pytest.fixture(scope="session")
async def real_servers():
    async with contextlib.AsyncExitStack() as stack:
        yield RealServers(stack)


@pytest.fixture(scope="session")
async def loop():
    return asyncio.get_running_loop()


@pytest.fixture
def servers(where, loop, real_servers, monkeypatch):
    if where == "memory":
        with MemoryServers.on(loop) as simulated:
            yield simulated
    else:
        real_servers.clock = Clock().install(monkeypatch)
        yield real_servers


@pytest.fixture
def clock(servers):
    return servers.clock


@pytest.fixture
def dialect():
    return "in-cluster"


@pytest.fixture
def families(dialect):
    if dialect in SET_DIALECTS:
        return ["address-sets", SET_DIALECTS[dialect].family]
    return ["metal3" if dialect in DIALECTS and dialect != "in-cluster" else dialect]


@pytest.fixture
async def system(servers, dialect):
    """The outside system that the dialect names, if it names one."""
    async with servers.system(dialect) as running:
        yield running


@pytest.fixture
async def site(servers, clock, dialect, families, system):
    """An empty cluster with no operator yet. Its end state and history are judged after the test."""
    async with (
        servers.plane(0) as (plane, user),
        Site.opened(plane, narrowed(user, *families), clock, dialect, system) as opened,
    ):
        yield opened
        if not opened.judged:
            await opened.judge()


@pytest.fixture
async def other_site(site, servers, clock, dialect, families, system):
    async with (
        servers.plane(1) as (plane, user),
        Site.opened(plane, narrowed(user, *families), clock, dialect, system) as opened,
    ):
        opened.share_with(site)
        yield opened
        await opened.judge()
        await site.judge()
        site.judged = True  # it cannot be judged without its peer


@pytest.fixture
async def operator(site):
    return await site.start_operator()


@pytest.fixture
def user(site):
    return site.user


def pytest_terminal_summary(terminalreporter):
    """Adds up the figures that tests recorded with `record_property`."""
    totals = collections.defaultdict(collections.Counter)
    for report in terminalreporter.stats.get("passed", []):
        for topic, figures in report.user_properties:
            totals[topic].update(figures)
    for topic, figures in totals.items():
        terminalreporter.write_line(f"{topic}: " + ", ".join(f"{name} {figure}" for name, figure in figures.items()))
