"""The webhooks' server, with no cluster behind it."""

import asyncio

import pytest
from aiohttp import web

from moorage.manager import webhooks


@pytest.mark.parametrize("path", [webhooks.VALIDATE_PATH, webhooks.FILL_PATH, webhooks.CONVERT_PATH])
async def test_a_caller_that_hangs_up_during_its_request_is_no_error(path):
    begun, ended = asyncio.Event(), asyncio.Future()

    @web.middleware
    async def observe(request, handler):
        begun.set()
        try:
            return await handler(request)
        except Exception as error:
            ended.set_result(error)
            raise

    app = webhooks.application(client=None)
    app.middlewares.append(observe)
    runner = web.AppRunner(app)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        _, writer = await asyncio.open_connection(*runner.addresses[0])
        writer.write(f"POST {path} HTTP/1.1\r\nHost: moorage\r\nContent-Length: 100\r\n\r\n{{".encode())
        await begun.wait()
        writer.close()
        assert isinstance(await ended, web.HTTPBadRequest)
    finally:
        await runner.cleanup()
