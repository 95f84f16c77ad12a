"""Each form of `moorage share` is killed at every write, and another run may come between any two."""

import contextlib
import itertools

import pytest

from tests.support.moving import belonging, move, populate
from tests.support.sharing import RANGE, Command, Killed, assert_one_wire, further_site, held, listed, pivot, settle
from tests.support.tester import GLOBAL_POOL

pytestmark = pytest.mark.slow


async def two_data_centres(home, edge):
    pool, _ = [await site.user.pool(addresses=RANGE, kind=GLOBAL_POOL) for site in (home, edge)]
    await home.user.bind("web", pool)
    await populate(edge.user, pool, in_cluster=True)
    await settle(home, edge)


async def partly_used(home, edge):
    pool = await pivot(home, edge)
    await Command(home, edge).give(6)
    await edge.user.bind("new", pool, await belonging(edge.user, in_cluster=True))
    await edge.user.release("db")


async def moved_back(home, edge):
    await partly_used(home, edge)
    await move(edge, home)
    await settle(home, edge)


async def handed_over(home, edge):
    pool = await edge.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
    await populate(edge.user, pool, in_cluster=True)
    await settle(home, edge)
    await move(edge, home)
    await settle(home, edge)
    await home.user.release("db")
    await home.user.bind("new", pool)


def give(home, edge, **options):
    return Command(home, edge, **options).give(6)


def take_back(home, edge, **options):
    return Command(home, edge, **options).take_back()


def take_all(home, edge, **options):
    return Command(edge, home, **options).take_all()


CASES = [
    (pivot, give),
    (two_data_centres, give),
    (partly_used, take_back),
    (moved_back, take_back),
    (partly_used, take_all),
    (handed_over, take_all),
]


@contextlib.asynccontextmanager
async def prepared(servers, site, prepare):
    async with further_site(servers, site) as home, further_site(servers, site) as edge:
        await prepare(home, edge)
        yield home, edge


async def outcome(home, edge):
    await settle(home, edge)
    await assert_one_wire(home, edge)
    return [(await held(site), sorted(await listed(site))) for site in (home, edge)]


def at_write(number, action):
    """Return a hook that awaits `action` ahead of that write. Reads change nothing, so it stands for those before."""
    writes = itertools.count()

    async def before(request):
        if request.is_write and next(writes) == number:
            await action()

    return before


async def die():
    raise Killed


@pytest.mark.parametrize(("prepare", "run"), CASES)
async def test_a_run_that_is_killed_is_finished_by_the_next(servers, site, prepare, run):
    async with prepared(servers, site, prepare) as sites:
        writes, expected = (await run(*sites)).writes, await outcome(*sites)
        assert not (await run(*sites)).steps
    for number, write in enumerate(writes):
        async with prepared(servers, site, prepare) as sites:
            with pytest.raises(Killed):
                await run(*sites, before=at_write(number, die))
            # Two data centres may both give the same addresses until one is closed.
            if any([await one.user.all("SharedRange") for one in sites]):
                await outcome(*sites)
            await run(*sites)
            assert await outcome(*sites) == expected, write


async def if_closed(run, home, edge):
    if await edge.user.all("SharedRange"):
        await run(home, edge)


async def at_the_same_time(sites, first, second, number):
    await first(*sites, before=at_write(number, lambda: if_closed(second, *sites)))


async def after_a_kill(sites, first, second, number):
    """The write that the dead run was sending lands only when the other run is over."""
    with pytest.raises(Killed) as killed:
        await first(*sites, before=at_write(number, die))
    await if_closed(second, *sites)
    await if_closed(outcome, *sites)
    await killed.value.land()


@pytest.mark.parametrize("mix", [after_a_kill, at_the_same_time])
@pytest.mark.parametrize(
    ("prepare", "first", "second"),
    [
        (partly_used, take_back, give),
        pytest.param(two_data_centres, give, take_back, marks=pytest.mark.nightly),
        pytest.param(moved_back, take_back, give, marks=pytest.mark.nightly),
    ],
)
async def test_giving_and_returning_can_be_mixed(servers, site, prepare, first, second, mix):
    async with prepared(servers, site, prepare) as sites:
        writes = (await first(*sites)).writes
        await take_back(*sites)
        expected = await outcome(*sites)
    for number, write in enumerate(writes):
        async with prepared(servers, site, prepare) as sites:
            await mix(sites, first, second, number)
            await if_closed(outcome, *sites)
            await give(*sites)
            await outcome(*sites)
            await take_back(*sites)
            assert await outcome(*sites) == expected, write
