import os

import pytest

from tests.e2e.guides import stand_in
from tests.e2e.guides.reader import reading
from tests.e2e.guides.real_openstack import RealOpenStack
from tests.e2e.guides.real_proxmox import RealProxmox
from tests.e2e.guides.real_vsphere import RealVSphere
from tests.e2e.providers import failures_in

MANAGERS = {
    "vsphere": (RealVSphere, stand_in.VSphere),
    "proxmox": (RealProxmox, stand_in.Proxmox),
    "openstack": (RealOpenStack, stand_in.OpenStack),
}


@pytest.fixture
async def reader(guide, tmp_path):
    """A reader of the guide, under the real managers if the provider's variable is set. Logs are in `tmp_path`."""
    real, substitute = MANAGERS[guide]
    managers = (real if os.environ.get(real.variable) else substitute)(tmp_path)
    async with managers.platform(), reading(guide, managers, tmp_path) as opened:
        yield opened
    assert failures_in(tmp_path) == []
