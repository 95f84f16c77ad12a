"""What can go wrong at one request.

Each fault is called in place of the request. It returns a response, None to let the request through,
or raises Hangup. What it leaves in `run.after_play` and `run.after_reuse` is called at those moments.
"""

import asyncio

from tests.support.proxy import Hangup, failure


async def crash_before(run, _request):
    await run.operator.crash()
    await run.operator.start(wait=False)
    raise Hangup


async def crash_after(run, request):
    await run.forward(request)
    await crash_before(run, request)


async def reply_lost(run, request):
    await run.forward(request)
    raise Hangup


async def lands_after_the_retry(run, request):
    run.after_play.append(lambda: run.forward(request))
    raise Hangup


async def lands_after_the_release(run, request):
    run.after_reuse.append(lambda: run.forward(request))
    raise Hangup


async def error_after_success(run, request):
    await run.forward(request)
    return failure(500, "InternalError")


async def conflict(_run, request):
    return failure(409, "AlreadyExists" if request.method == "POST" else "Conflict")


async def throttled(_run, _request):
    return failure(429, "TooManyRequests", {"Retry-After": "0"})


async def server_error(_run, _request):
    return failure(500, "InternalError")


async def stale_watch(run, _request):
    run.operator.proxy.hold_watches()
    run.after_play.append(run.operator.proxy.release_watches)


async def missed_events(run, _request):
    run.operator.proxy.miss_events()
    run.after_play.append(run.operator.proxy.expire_watches)


async def claim_deleted(run, _request):
    run.claim_disturbed = True
    await run.delete_node()


async def claim_forced_out(run, _request):
    """The API server's own race looks like this to the operator, and so does a finalizer stripped by hand."""
    run.claim_disturbed = True
    await run.force_node_out()


async def name_reused(run, _request):
    run.claim_disturbed = True
    await run.replace_node()


async def frozen(run, request):
    await _freeze(run, request, run.after_play)


async def frozen_until_reuse(run, request):
    run.reuse_the_name = True
    await _freeze(run, request, run.after_reuse)


async def _freeze(run, request, moment):
    """Another operator goes on. This one wakes in mid-request, and acts on its old view before it sees more."""
    sleeper, thawed = run.operator, asyncio.Event()

    async def stall(_request):
        await thawed.wait()

    async def thaw():
        sleeper.proxy.interceptors.remove(stall)
        sleeper.frozen = False
        thawed.set()
        await run.rest()
        await sleeper.proxy.release_watches()

    sleeper.proxy.hold_watches()
    sleeper.proxy.interceptors.append(stall)
    run.on_exit.callback(thawed.set)
    moment.append(thaw)
    await run.site.start_operator(wait=False, **run.settings)
    sleeper.frozen = True
    await stall(request)


FAULTS = {
    fault.__name__.replace("_", "-"): fault
    for fault in (
        crash_before,
        crash_after,
        reply_lost,
        lands_after_the_retry,
        lands_after_the_release,
        error_after_success,
        conflict,
        throttled,
        server_error,
        stale_watch,
        missed_events,
        claim_deleted,
        claim_forced_out,
        name_reused,
        frozen,
        frozen_until_reuse,
    )
}

WRITES_ONLY = {"crash-after", "lands-after-the-retry", "lands-after-the-release", "error-after-success"}
"""A read changes nothing, so at a read these are the same as crash-before, reply-lost and server-error."""

BLINDING = {"crash-before", "crash-after", "missed-events"}
"""After these the operator may not know how a claim went, and must hold its address."""
