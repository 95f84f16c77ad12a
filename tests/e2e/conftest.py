"""A control plane for the whole folder, and a namespace with its own managers and operator for each test."""

import contextlib

import pytest

from moorage.kube.client import Client
from moorage.sandbox.control_plane import ControlPlane, sandbox_crds
from tests.e2e import programs
from tests.e2e.background import in_the_background
from tests.e2e.lab import Lab
from tests.e2e.managers import managers_in
from tests.e2e.providers import SHORT_STALE_READ_WINDOW, SHORT_WAITS, InClusterProvider, Moorage, failures_in
from tests.e2e.stand_in.kinds import IN_CLUSTER_POOLS


@contextlib.asynccontextmanager
async def management_cluster(managers, provider):
    """Start a control plane with everybody's CRDs and webhooks, and yield a function that opens a lab on it."""
    definitions = [*sandbox_crds(), *managers.definitions(), *provider.definitions()]
    last_of_each = {each["metadata"]["name"]: each for each in definitions}
    async with (
        ControlPlane.running(definitions=list(last_of_each.values())) as plane,
        Client.connect(plane.login) as client,
    ):
        await plane.apply([*managers.webhook_configurations(), *provider.webhook_configurations()])

        @contextlib.asynccontextmanager
        async def open_lab(logs, pool_kind=IN_CLUSTER_POOLS, flags=()):
            lab = Lab(plane, client, managers, pool_kind)
            await lab.create_namespace()
            async with (
                managers.running(plane, client, lab.namespace, logs),
                provider.running(plane, logs, [*SHORT_WAITS, *flags], secret_namespaces=(lab.namespace,)),
                in_the_background(lab.boots.follow()),
            ):
                yield lab

        yield open_lab


@pytest.fixture(scope="package")
async def open_lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers")
    async with management_cluster(managers_in(folder), Moorage(folder)) as opener:
        yield opener


@pytest.fixture
def pool_kind():
    return IN_CLUSTER_POOLS


@pytest.fixture
def moorage_flags():
    return SHORT_STALE_READ_WINDOW


@pytest.fixture
async def lab(open_lab, tmp_path, pool_kind, moorage_flags):
    """An empty namespace that Moorage and the managers serve. Their logs are in the test's `tmp_path`."""
    async with open_lab(tmp_path, pool_kind, moorage_flags) as opened:
        yield opened
    assert failures_in(tmp_path) == []


@pytest.fixture
async def lab_without_moorage(tmp_path):
    """An empty namespace in a cluster of its own, where the real in-cluster provider serves the claims."""
    program = programs.program(programs.IN_CLUSTER)
    if program is None:
        pytest.skip(f"needs {programs.IN_CLUSTER} and {programs.IN_CLUSTER}_CONFIG")
    async with (
        management_cluster(managers_in(tmp_path), InClusterProvider(tmp_path, program)) as opener,
        opener(tmp_path) as opened,
    ):
        yield opened
