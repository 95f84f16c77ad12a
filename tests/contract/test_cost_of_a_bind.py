"""What a bind runs, counted in the simulator."""

import contextlib
import sys

import pytest

from moorage.catalog import FAMILIES
from moorage.sandbox.user import in_parallel
from tests.support.tester import KEY

pytestmark = pytest.mark.simulated


@contextlib.contextmanager
def calls_in_controllers():
    """Yield a list that gets the file of each function that is called."""
    files = []

    def note(frame, event, _argument):
        if event == "call" and "/moorage/controllers/" in frame.f_code.co_filename:
            files.append(frame.f_code.co_filename)

    sys.setprofile(note)
    try:
        yield files
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("families", [list(FAMILIES)], ids=["every family"])
async def test_a_plain_bind_and_its_recount_run_no_code_of_other_features(site, user, operator):
    pool = await user.pool()
    await user.bind("first", pool)
    await site.rest()
    with calls_in_controllers() as files:
        await user.bind("second", pool)
        await site.rest()
    of_the_bind = {file for file in files if "/homes/" not in file}
    assert 0 < len(of_the_bind) <= 20, sorted(of_the_bind)
    assert len(set(files) - of_the_bind) <= 9, "the check of the offers, and their review afterwards"


async def test_a_quota_is_not_counted_anew_for_each_bind(site, user):
    await site.start_operator(status_delay=3600)
    pool = await user.pool(addresses="10.0.0.0/24", metadata={"annotations": {KEY + "max-per-namespace": "200"}})

    async def calls_for(name):
        await site.rest()
        with calls_in_controllers() as files:
            await user.bind(name, pool)
        return [file for file in files if file.endswith(("quota.py", "gates.py"))]

    await user.bind("first", pool)
    beside_one = len(await calls_for("second"))
    await in_parallel(user.bind(f"node-{number}", pool) for number in range(60))
    assert 0 < len(await calls_for("last")) <= 2 * beside_one
