"""Serving a mock of an HTTP API on loopback."""

import contextlib

from aiohttp import web

from moorage.sandbox.processes import LOOPBACK


@contextlib.asynccontextmanager
async def serving(routes):
    """Yield the URL of a server for these routes. A request that none of them matches fails the test."""
    unknown = []

    async def refuse(request):
        unknown.append(f"{request.method} {request.path_qs}")
        raise web.HTTPNotImplemented

    application = web.Application(client_max_size=2**24)
    application.add_routes([*routes, web.route("*", "/{path:.*}", refuse)])
    runner = web.AppRunner(application, shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, LOOPBACK, 0).start()
        yield f"http://{LOOPBACK}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
        assert sorted(set(unknown)) == []


def route(method, path, answer, status=200):
    """Return a route. `answer` is the JSON to send, or an async function of the request that returns it."""

    async def handle(request):
        body = await answer(request) if callable(answer) else answer
        return web.Response(status=204) if body is None else web.json_response(body, status=status)

    return web.route(method, path, handle)
