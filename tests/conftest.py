import collections
import contextlib
import logging
import os
import ssl

import pytest
import structlog
from hypothesis import settings

pytest.register_assert_rewrite(
    "tests.support",
    "tests.sweep.run",
    "tests.sweep.scenarios",
    "tests.sweep.outside_scenarios",
    "tests.sweep.set_scenarios",
)

from tests.support.address_sets import SET_DIALECTS  # noqa: E402
from tests.support.clock import Clock  # noqa: E402
from tests.support.metal3 import DIALECTS  # noqa: E402
from tests.support.site import Site, control_plane, narrowed  # noqa: E402
from tests.support.systems import Systems  # noqa: E402

os.environ.setdefault("GOGC", "400")  # the servers trade some memory for time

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


@pytest.fixture(autouse=True)
def no_system_certificates(monkeypatch):
    """No test trusts them, and loading them is a tenth of what a run of the sweep costs."""
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)


@pytest.fixture
def clock(monkeypatch):
    return Clock().install(monkeypatch)


@pytest.fixture(scope="session")
async def first_plane():
    async with control_plane() as running:
        yield running


@pytest.fixture(scope="session")
async def second_plane():
    async with control_plane() as running:
        yield running


@pytest.fixture
def dialect():
    return "in-cluster"


@pytest.fixture
def families(dialect):
    if dialect in SET_DIALECTS:
        return ["address-sets", SET_DIALECTS[dialect].family]
    return ["metal3" if dialect in DIALECTS and dialect != "in-cluster" else dialect]


@pytest.fixture(scope="session")
async def systems():
    async with contextlib.AsyncExitStack() as stack:
        yield Systems(stack)


@pytest.fixture
async def system(systems, dialect):
    """The outside system that the dialect names, if it names one."""
    async with systems.use(dialect) as running:
        yield running


@pytest.fixture
async def site(first_plane, clock, dialect, families, system):
    """An empty cluster with no operator yet. Its end state and history are judged after the test."""
    plane, user = first_plane
    async with Site.opened(plane, narrowed(user, *families), clock, dialect, system) as opened:
        yield opened
        if not opened.judged:
            await opened.judge()


@pytest.fixture
async def other_site(site, second_plane, clock, dialect, families, system):
    plane, user = second_plane
    async with Site.opened(plane, narrowed(user, *families), clock, dialect, system) as opened:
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
