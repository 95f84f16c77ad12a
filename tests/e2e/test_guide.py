"""The Metal3 guide's pool, placeholder and data template, on the install that it advises."""

import pytest
import yaml

from moorage.kube.objects import NAMESPACES
from tests.e2e import specs
from tests.e2e.guides.shell import Guide
from tests.e2e.managers import RealManagers
from tests.e2e.stand_in.bare_metal import NICS
from tests.e2e.stand_in.kinds import METAL3_CLUSTERS, METAL3_POOLS, SET_TEMPLATES
from tests.support.filling import OPTED_IN, placeholder

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture
def pool_kind():
    return METAL3_POOLS


async def test_a_host_boots_with_the_pools_address_and_the_endpoint_has_another(lab):
    guide, nic = Guide("metal3"), next(iter(NICS))
    pool, template = yaml.safe_load_all(guide.blocks("1.")[0][2])
    data_template = yaml.safe_load(yaml.safe_dump(guide.fields("2.")["spec"]).replace("eno1", nic))
    await lab.api.patch(NAMESPACES, await lab.api.get(NAMESPACES, "", lab.namespace), metadata=OPTED_IN)
    await lab.create(SET_TEMPLATES, template["metadata"]["name"], spec=template["spec"])
    await lab.build(hosts=1, addresses=0, endpoint=placeholder(), is_inspected=True, pool=pool["spec"])
    await lab.deploy(1, data_template=data_template | {"clusterName": specs.CLUSTER})

    (boot,) = await lab.running(1)
    assert (await lab.get(METAL3_CLUSTERS, specs.CLUSTER)).spec["controlPlaneEndpoint"]["host"] == "10.20.0.10"
    assert boot.addresses == ["10.20.0.11"]
    await lab.until_claimed(boot)
    if isinstance(lab.managers, RealManagers):  # the stand-in renders addresses only
        data = boot.content["networkData"]
        routes = [(each["network"], each["gateway"]) for each in data["networks"][0]["routes"]]
        assert (data["links"][0]["ethernet_mac_address"], routes) == (NICS[nic], [("0.0.0.0", "10.20.0.1")])
        assert [each["address"] for each in data["services"]] == ["10.20.0.2"]
