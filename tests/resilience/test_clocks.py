"""A delay lasts as long as it should, whatever the clocks of the operators' hosts say."""

import pytest

from moorage.audit.doctor import Doctor
from moorage.audit.read.live import Reader
from tests.support.tester import CONSUMER_FINALIZER, resting_for

HOUR = 3600
pytestmark = pytest.mark.simulated(also_real="nightly")


async def rest_an_address(user):
    await user.bind("node", await user.pool(metadata=resting_for("10m")))
    await user.release("node")
    return "Resting", 10 * 60


async def orphan_an_address(user):
    await user.bind("node", await user.pool(), {"finalizers": [CONSUMER_FINALIZER]})
    await user.force_delete(user.claim_kind, "node")
    return "Orphaned", 15 * 60


@pytest.mark.parametrize("hold", [rest_an_address, orphan_an_address])
@pytest.mark.parametrize(("writer", "reader"), [(-HOUR, 0), (HOUR, 0), (0, HOUR), (0, -HOUR)])
@pytest.mark.parametrize("is_restarted", [True, False], ids=["a successor", "a clock that steps"])
async def test_a_delay_ends_on_time(site, user, hold, writer, reader, is_restarted):
    operator = await site.start_operator(wait=False)
    operator.clock_error = writer
    state, seconds = await hold(user)
    await user.records_become({"10.0.0.10": state})
    operator.clock_error = reader
    if is_restarted:
        await operator.crash()
        await operator.start()
    operator.resync()
    await site.time_passes(seconds - 30)
    assert await user.records() == {"10.0.0.10": state}
    await site.time_passes(35)
    assert await user.records() == {}


@pytest.mark.parametrize("error", [HOUR, -HOUR])
async def test_doctor_goes_by_the_api_servers_clock(site, user, clock, error):
    async def codes(min_age):
        report = await Doctor(Reader(user.client), min_age=min_age, placeholders=False).report()
        return sorted(finding.code for finding in report.findings)

    await user.claim("node", await user.pool())
    overdue, young = await codes(0), await codes(300)
    assert overdue != young
    clock.clock_error = error
    assert (await codes(0), await codes(300)) == (overdue, young)
    await site.start_operator()
