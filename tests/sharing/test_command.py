"""`moorage share` as users run it, on two real control planes."""

import pytest

from moorage.base.failure import Failure
from tests.support.doctor import assert_one_line_failure, moorage
from tests.support.history import FREED_AFTER_A_MOVE
from tests.support.saved import run
from tests.support.sharing import RANGE, assert_one_wire, held, listed
from tests.support.tester import GLOBAL_POOL


@pytest.mark.slow
@pytest.mark.parametrize("where", ["real"])
async def test_a_share_is_given_and_returned_and_the_home_changes(home, edge):
    async def share(here, there, *flags):
        result = await moorage(
            "share", "pool", "--kubeconfig", here.plane.kubeconfig, "--to-kubeconfig", there.plane.kubeconfig, *flags
        )
        assert result.returncode == 0, result.stderr
        here.tolerate(FREED_AFTER_A_MOVE)
        return result.stdout.splitlines()[2:]

    pool, _ = [await site.user.pool(addresses=RANGE, kind=GLOBAL_POOL) for site in (home, edge)]
    assert await edge.user.bind("early", pool) == "10.0.0.8"
    *planned, last = await share(home, edge, "--size", 16)
    assert (last, await held(home)) == ("Nothing was changed. Add --apply to take 4 steps.", {})
    assert await share(home, edge, "--size", 16, "--apply") == [line.replace("would", "done ") for line in planned]
    assert [await site.user.bind("new", pool) for site in (home, edge)] == ["10.0.0.9", "10.0.0.48"]

    await edge.user.release("new")
    await share(home, edge, "--return", "--apply")
    assert (await held(home), await listed(edge)) == ({"10.0.0.8": "MovedAway", "10.0.0.9": "Bound"}, ["10.0.0.8"])

    await share(edge, home, "--take-all", "--apply")
    assert await edge.user.bind("next", pool) == "10.0.0.10"
    await assert_one_wire(home, edge)

    own = ("share", "pool", "--return", "--kubeconfig", home.plane.kubeconfig)
    assert_one_line_failure(await moorage(*own, "--to-kubeconfig", home.plane.kubeconfig), "this very cluster")
    assert_one_line_failure(await moorage(*own, "--to-context", "absent"), "absent")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "give one of --size, --return and --take-all"),
        (["--size", "4", "--return", "--to-context", "edge"], "give one of"),
        (["--size", "4"], "name the other management cluster"),
        (["--size", "0", "--to-context", "edge"], "give a number of addresses"),
        (["--take-all", "--to-kubeconfig", ""], "must name a file"),
        (["--take-all", "--to-context", ""], "must name a file"),
    ],
)
def test_flags_that_make_no_sense_are_refused_before_any_cluster_is_asked(flags, cause):
    with pytest.raises(Failure, match=cause):
        run("share", "pool", *flags)
